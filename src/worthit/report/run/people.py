"""The differences as people would score them."""

from collections.abc import Iterator

from worthit.spec.figures import counted
from worthit.spec.part import Part
from worthit.stages.checklist.people import as_scored
from worthit.stages.rank import Ranked
from worthit.stages.rank.people import ByPeople, Corrected
from worthit.stages.rank.slices import CATEGORY


class PeopleComparison(Part):
    """Its figures are on the subject's ranking row."""

    subject: str
    labelled_tasks: int
    rules_out_verdict: bool
    more_labels: int | None
    """An estimate of how many further tasks need labels. 0 if it is settled, and None if the run has too few tasks."""


class People(Part):
    labelled_tasks: int
    """Those that are a random sample."""
    skipped_tasks: int
    uncounted_tasks: int
    """Those that are labelled only in part, or out of turn."""
    comparisons: list[PeopleComparison]
    sentence: str


def people_of(ranked: Ranked) -> People | None:
    if not (found := ranked.people):
        return None
    comparisons = [
        PeopleComparison(
            subject=row.judged.subject,
            labelled_tasks=row.correction.labelled,
            rules_out_verdict=row.is_ruled_out,
            more_labels=row.more_labels,
        )
        for row in found.overall
    ]
    return People(**vars(found), comparisons=comparisons, sentence=" ".join(_sentences(found)))


def people_figures(ranked: Ranked, column: str | None, value: str, subject: str) -> dict[str, float]:
    """The fields of one ranking row."""
    name = value if column in (None, CATEGORY) else f"{column}={value}"
    if not (ranked.people and (own := ranked.people.corrections.get((name, subject)))):
        return {}
    return {"people_delta": own.delta, "people_ci_low": own.low, "people_ci_high": own.high}


def _sentences(found: ByPeople) -> Iterator[str]:
    if found.overall:
        sample = counted(found.labelled_tasks, "random task")
        yield f"As people would score it against {found.overall[0].judged.reference}, from their labels on {sample}:"
        yield from (_in_words(row, found.labelled_tasks) for row in found.overall)
    else:
        yield "People's labels correct no figure yet. That takes a subject and the baseline labelled on the same tasks."
    if found.skipped_tasks:
        yield f"Skipping {counted(found.skipped_tasks, 'task')} of the sample has widened the intervals."
    if found.uncounted_tasks:
        yield (
            f"The labels on {counted(found.uncounted_tasks, 'task')} don't count yet, since a task counts only when it"
            " and the tasks drawn before it are labelled in full."
        )


def _in_words(row: Corrected, labelled_tasks: int) -> str:
    words = f"{row.judged.subject} {as_scored(row.correction)}"
    if row.correction.labelled < labelled_tasks:
        words += f" on {row.correction.labelled:,} of them"
    if row.is_ruled_out:
        return f"{words}, which rules out the judge's verdict."
    if row.more_labels is None:
        return f"{words}; at that size, more labels can't settle it, and more tasks are needed."
    if row.more_labels:
        return f"{words}; labels on about {counted(row.more_labels, 'more task')} would settle that."
    return f"{words}, which is settled."
