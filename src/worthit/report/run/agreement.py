"""How far subjects agree with a log's own answers. That says nothing of which is right, and the words never claim it."""

from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.spec.part import Part
from worthit.warehouse.facts import Facts

_SUBJECTS_NAMED = 5


class Agreement(Part):
    tasks: int
    """Those that are graded by agreement."""
    categories: list[str]
    """Those whose scores are agreement."""
    is_the_score: bool
    """Every task of the rankings is graded by agreement."""
    set_apart_tasks: int
    """Those that the rankings leave out, because their category has labelled tasks."""
    subjects: dict[str, float]
    """Each subject's mean agreement, on all of `tasks` that it has a score for."""

    def note(self, ranked_tasks: int) -> str:
        if self.is_the_score:
            return (
                "Each score is agreement with the logged answers, which may themselves be wrong. To learn which is"
                " right, give some tasks a known answer with `labels`."
            )
        ranked = self.tasks - self.set_apart_tasks
        sentences = []
        if self.set_apart_tasks:
            sentences.append(f"The scores leave out {counted(self.set_apart_tasks, 'task')} without a label.")
        if ranked:
            sentences.append(
                f"In {figures.listed(self.categories)} ({ranked:,} of the {ranked_tasks:,} tasks), the score is"
                " agreement with the logged answer, which may itself be wrong."
            )
        means = [f"{subject} {figures.score(mean)}" for subject, mean in self.subjects.items()]
        if means:
            sentences.append(f"Agreement with the logged answers: {first_few(means, _SUBJECTS_NAMED)}.")
        return " ".join(sentences)


def agreement_of(facts: Facts) -> Agreement | None:
    if not (found := facts.agreement):
        return None
    ranked = facts.tasks.filter("is_agreement")
    return Agreement(
        tasks=found.tasks,
        categories=ranked["category"].unique(maintain_order=True).to_list(),
        is_the_score=ranked.height == facts.tasks.height,
        set_apart_tasks=found.tasks - ranked.height,
        subjects=found.means,
    )
