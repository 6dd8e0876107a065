"""What the gate found, and how that is printed."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field

from worthit.report.document import Block, Bullets, Heading, Paragraph, Table, Verbatim
from worthit.report.paired import PairedTest, Ratios
from worthit.report.render.junit import Case, to_junit
from worthit.report.result import Result
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.part import Part
from worthit.stages.rank.costs import Unit
from worthit.stages.rank.gate import Measure
from worthit.stats.outcome import Method
from worthit.stats.permutation import Direction
from worthit.warehouse.setup import PROMPTS

COMPARED = "the comparison could be made"

Outcome = Literal["passed", "regression", "incomparable"]


class SubjectDiff(Ratios, PairedTest):
    """The test is on B, the later run, minus A. Costs and times are means for one trial."""

    subject: str
    subject_a: str
    """Its name in A, or the first configuration of a study."""
    tasks: int
    mean_a: float
    mean_b: float
    on_these_tasks: Direction | None = None
    cost_a: float | None
    cost_b: float | None
    latency_ms_a: float | None
    latency_ms_b: float | None

    @property
    def names(self) -> str:
        """Both, if it had another in the earlier run."""
        return self.subject if self.subject_a == self.subject else f"{self.subject_a} → {self.subject}"


class GateCheck(Part):
    subject: str
    measure: Measure
    bucket: str
    """A category, a declared slice, or `overall`."""
    tasks: int
    before: float
    after: float
    p_value: float
    """One-sided, and not adjusted."""
    has_failed: bool
    sentence: str


class Limits(Part):
    max_score_drop: float
    max_cost_rise: str
    max_latency_rise: str


class SetupChange(Part):
    what: str
    how: str
    diff: str | None
    """The changed lines of a long prompt."""


class MovedTask(Part):
    task_id: str
    subject: str
    subject_a: str
    score_a: float
    score_b: float
    delta: float


class Gate(Result):
    outcome: Outcome
    headline: str
    advice: str | None = None
    """Why the biggest drop is not yet shown to be a regression, and what would settle it."""
    comparable: bool
    regression: bool
    method: Method
    reference_run_id: str | None
    pooled_run_ids: list[str]
    paired_tasks: int = 0
    """On how many a judge compared the two runs' outputs."""
    is_against_accepted: bool = Field(exclude=True)
    knows_the_changes: bool = Field(exclude=True)
    shows_a_decline: bool
    """Whether something is shown to have got worse, even if the limits tolerate it."""
    is_unchanged: bool
    """Whether the set-up and the tasks are those of the reference."""
    limits: Limits
    cost_unit: Unit
    subjects: list[SubjectDiff]
    checks: list[GateCheck]
    """Those that failed come first."""
    changes: list[SetupChange]
    moved_tasks: list[MovedTask]
    warnings: list[str]

    def to_junit(self) -> str:
        """A test case for each check, and one for whether the comparison could be made."""
        cases = [
            Case(
                check.subject,
                f"{check.measure}: {check.bucket}",
                "failure" if check.has_failed else None,
                check.sentence,
            )
            for check in self.checks
        ]
        is_blocked = self.outcome == "incomparable"
        whole = Case("gate", COMPARED, "error" if is_blocked else None, self.headline)
        return to_junit([*cases, whole], str(self))

    def without_prompts(self) -> Self:
        edited = {"how": "It was edited.", "diff": None}
        changes = [change.model_copy(update=edited) if change.what in PROMPTS else change for change in self.changes]
        return self.model_copy(update={"changes": changes})

    def _document(self) -> list[Block]:
        against = f", against run {self.reference_run_id}" if self.reference_run_id else ""
        return [Heading(f"The gate{against}"), *self._answer(), *self._details("reference", "this run")]

    def _answer(self) -> Iterator[Block]:
        yield Paragraph(self.headline, is_key=True)
        if self.advice:
            yield Paragraph(self.advice)

    def _details(self, a: str, b: str) -> Iterator[Block]:
        if self.subjects:
            rows = [_score_cells(row) for row in self.subjects]
            yield Table(["subject", a, b, "change", "verdict", "95% interval"], rows, prose=("verdict",))
            cost = "cost" if self.cost_unit == "cost" else "tokens"
            rows = [[row.names, *self._expense_cells(row)] for row in self.subjects]
            yield Table(["subject", f"{cost} of a trial", "ratio", "latency", "ratio"], rows)
        yield Paragraph(" ".join(self._notes()))
        if failed := [check.sentence for check in self.checks if check.has_failed]:
            yield from (Heading("What failed"), Bullets(failed))
        yield from self._setup()
        if self.moved_tasks:
            rows = [
                [
                    move.task_id,
                    move.subject,
                    *map(figures.score, (move.score_a, move.score_b)),
                    figures.signed(move.delta),
                ]
                for move in self.moved_tasks
            ]
            yield Heading("Tasks that changed most")
            yield Table(["task", "subject", a, b, "change"], rows, prose=("subject",))
        yield from (Paragraph(f"Warning: {warning}") for warning in self.warnings)

    def _setup(self) -> Iterator[Block]:
        if not self.knows_the_changes:
            return
        yield Heading("Set-up")
        changes = [[change.what, change.how] for change in self.changes]
        yield Table(["changed", "how"], changes, prose=("how",)) if changes else Paragraph("Nothing changed.")
        for change in self.changes:
            if change.diff:
                yield Verbatim(
                    change.diff, f"What changed in the {change.what} prompt of {change.how.partition(': ')[0]}"
                )

    def _notes(self) -> Iterator[str]:
        limits = self.limits
        rises = f"{limits.max_cost_rise} for a rise in cost, and {limits.max_latency_rise} for a rise in latency"
        yield f"The gate's limits are {limits.max_score_drop:g} for a drop in score, {rises}."
        if self.paired_tasks:
            yield (
                f"On {counted(self.paired_tasks, 'task')}, a judge compared each output with the reference's. There the"
                " reference scores 0.5, a win 1 and a loss 0."
            )
        if self.pooled_run_ids:
            yield f"The reference is pooled with {counted(len(self.pooled_run_ids), 'later run')} of the same set-up."
        if self.method == "sequential":
            yield "A run stopped when its answer was clear, so these verdicts and intervals are sequential."

    def _expense_cells(self, row: SubjectDiff) -> list[str]:
        return [
            f"{expense(row.cost_a, self.cost_unit)} → {expense(row.cost_b, self.cost_unit)}",
            figures.multiple(row.cost_ratio, 2),
            f"{figures.duration(row.latency_ms_a)} → {figures.duration(row.latency_ms_b)}",
            figures.multiple(row.latency_ratio, 2),
        ]


def expense(amount: float | None, unit: Unit) -> str:
    return figures.usd(amount) if unit == "cost" or amount is None else f"{amount:,.0f}"


def _score_cells(row: SubjectDiff) -> list[str]:
    verdict = row.verdict or figures.UNKNOWN
    if row.on_these_tasks and row.verdict in ("inconclusive", "equivalent"):
        verdict = f"{row.on_these_tasks} on these tasks"
    means = map(figures.score, (row.mean_a, row.mean_b))
    return [row.names, *means, figures.signed(row.paired_delta), verdict, figures.interval(row.ci_low, row.ci_high)]
