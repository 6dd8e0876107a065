"""How far subjects agree with a log's own answers. That says nothing of which is right."""

from worthit.report.run.cost_words import at_what_cost
from worthit.report.run.lost_labels import lost_labels
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.spec.logged import LOGGED
from worthit.spec.part import Part
from worthit.stages.rank import Ranked
from worthit.stages.rank.comparison import Comparison
from worthit.warehouse.facts import Facts

_NAMED = 5
_NOT_ACCURACY = "Agreement does not show which answer is right"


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
                "Each score is agreement with the logged answers, which may be wrong, so a lower one only shows that a"
                " subject differs. To learn which is right, give some tasks a known answer with `labels`."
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
            sentences.append(f"Agreement with the logged answers: {first_few(means, _NAMED)}.")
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


def headline(ranked: Ranked) -> str | None:
    """For a decision that rests on agreement alone. The logged answers then score 1 whatever they are worth."""
    decision = ranked.decision
    row = ranked.overall().get(decision.challenger or "")
    if not (row and ranked.facts.tasks["is_agreement"].all()):
        return None
    if ranked.facts.kinds[row.reference] != LOGGED or row.reference_mean != 1:
        return None
    spread = ""
    if row.ci_low is not None and row.ci_high is not None:
        spread = f" (95% interval {figures.score(max(0, 1 + row.ci_low))} to {figures.score(min(1, 1 + row.ci_high))})"
    agrees = f"{row.subject} has an agreement of {figures.score(row.mean)} with the logged answers{spread}"
    finding = f"{_opening(ranked, row)}: {agrees}{at_what_cost(ranked, row)}."
    least = 1 - ranked.facts.run["margin"]
    own = [weak for weak in decision.weaknesses if (weak.subject, weak.reference) == (row.subject, row.reference)]
    if not (weak := [each for each in own if (each.mean or 0) < least or each.is_worst_case]):
        lost = lost_labels(ranked)
        return f"{finding} {lost[:-1]}; {_NOT_ACCURACY.lower()}." if lost else f"{finding} {_NOT_ACCURACY}."
    first, *others = dict.fromkeys(each.slice for each in weak)
    where = f"the category {first}" if first in ranked.facts.categories else first
    how = "it lacks scores" if weak[0].is_worst_case else f"that is {figures.score(weak[0].mean)}"
    more = f", and it also differs in {first_few(others, _NAMED)}" if others else ""
    return f"{finding} In {where} {how}{more}; {_NOT_ACCURACY.lower()}."


def _opening(ranked: Ranked, row: Comparison) -> str:
    decision = ranked.decision
    if decision.action == "use":
        return "Close enough and cheaper"
    if decision.reason == "weak-slice" or row.subject in decision.ruled_out:
        return "Not a drop-in replacement"
    if decision.reason == "may-be-good-enough":
        return "Cheaper, but not yet shown to be close enough"
    return "No saving is shown"


def caveat(ranked: Ranked) -> str | None:
    """For any other decision of a run in which some tasks are graded by agreement."""
    facts, subject = ranked.facts, ranked.decision.challenger
    if not facts.agreement:
        return None
    if categories := facts.tasks.filter("is_agreement")["category"].unique(maintain_order=True).to_list():
        scores = "The scores" if facts.tasks["is_agreement"].all() else f"The scores in {figures.listed(categories)}"
        return f"{scores} are agreement with the logged answers, which does not show which answer is right."
    labelled = f"That is on the {counted(facts.tasks.height, 'labelled task')}"
    if subject not in facts.agreement.means:
        return f"{labelled}."
    return (
        f"{labelled}; on the other {facts.agreement.tasks:,}, its agreement with the logged answers is"
        f" {figures.score(facts.agreement.means[subject])}."
    )
