"""How much more data a run's verdicts need."""

from collections.abc import Iterator

from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.report.result import Result
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.part import Part


class PlannedComparison(Part):
    subject: str
    reference: str
    """The subject itself, in a run that has no other."""
    family_size: int
    task_variance: float | None
    repetition_variance: float | None
    task_share: float | None
    """The part of this run's variance that more repetitions leave as it is."""
    detectable: float | None
    tasks_needed: int
    """At this run's number of repetitions."""


class Design(Part):
    tasks: int
    runs: int
    trials: int
    cost_usd: float | None


class Settlement(Part):
    """What it takes to show whether a subject that is still open is good enough."""

    subject: str
    needed: Design | None
    """At this run's number of repetitions. None if it is too near the margin to tell."""
    sentence: str


class Plan(Result):
    run_id: str
    judging_id: str
    name: str
    detect: float
    power: float
    tasks: int
    groups: int
    runs: int
    detectable: float | None
    """The least difference that this run had the power for in every comparison. None if there is none."""
    is_enough: bool
    needed: Design
    """At this run's number of repetitions."""
    same_tasks: Design | None
    """The repetitions that are enough without new tasks. None if no number is sure to be enough."""
    can_repetitions_help: bool | None
    """Whether repetitions alone can reach `detect`. None if this run can't tell."""
    good_enough: Settlement | None
    """None if nothing is open."""
    designs: list[Design]
    comparisons: list[PlannedComparison]
    is_cost_partial: bool
    advice: str
    warnings: list[str]

    def _document(self) -> list[Block]:
        return [
            Heading(f"Plan for {self.name} (run {self.run_id})"),
            Paragraph(self.advice, is_key=True),
            *([Paragraph(self.good_enough.sentence, is_key=True)] if self.good_enough else []),
            *self._designs(),
            *self._comparisons(),
            *(Paragraph(f"Warning: {warning}") for warning in self.warnings),
        ]

    def _designs(self) -> Iterator[Block]:
        yield Heading(f"Ways to detect {self.detect:g} with {chance(self.power)} power")
        yield Table(
            ["repetitions", "tasks", "trials", "cost"],
            [
                [f"{row.runs}", f"{row.tasks:,}", f"{row.trials:,}", figures.usd(row.cost_usd, self.is_cost_partial)]
                for row in self.designs
            ],
        )
        yield Paragraph(
            "Each row is a complete new run of all subjects, including judging, on tasks like these. It is large"
            " enough for every comparison below, and allows for the number of comparisons and for the uncertainty in"
            " the measured variance."
        )

    def _comparisons(self) -> Iterator[Block]:
        for reference in dict.fromkeys(row.reference for row in self.comparisons):
            compared = [row for row in self.comparisons if row.reference == reference]
            rows = [
                [
                    row.subject,
                    *(_variance(part) for part in (row.task_variance, row.repetition_variance)),
                    figures.percent(row.task_share),
                    "none" if row.detectable is None else f"{row.detectable:.3f}",
                    f"{row.tasks_needed:,}",
                ]
                for row in compared
            ]
            is_rerun = compared[0].subject == reference
            yield Heading(f"Variance of the difference from {'a rerun' if is_rerun else reference}")
            yield Table(["subject", "by task", "by repetition", "task share", "detects", "needs"], rows)
        yield Paragraph(
            'More repetitions reduce the variance by repetition, but not the variance by task. "Detects" is the'
            ' smallest difference that this run could find. "Needs" is the number of tasks needed with'
            f" {counted(self.runs, 'repetition')}."
        )


def chance(power: float) -> str:
    return f"{100 * power:g}%"


def _variance(part: float | None) -> str:
    return figures.UNKNOWN if part is None else f"{part:.4f}"
