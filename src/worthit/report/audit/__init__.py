"""How far a judging's judges can be believed."""

from collections.abc import Iterator

from pydantic import Field

from worthit.report.document import STATUS_LABELS, Block, Heading, Paragraph, Table
from worthit.report.result import Result
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.part import Part
from worthit.stats.levels import Status

DISAGREEMENTS_SHOWN = 10


class ProbeResult(Part):
    probe: str
    status: Status
    rate: float | None
    """How often the judge went wrong. None without a case."""
    ci_low: float | None
    ci_high: float | None
    cases: int
    message: str


class SubjectLength(Part):
    subject: str
    length_ratio: float
    delta: float
    delta_at_equal_length: float | None


class Length(Part):
    reference: str
    score_per_doubling: float | None
    ci_low: float | None
    ci_high: float | None
    explained_share: float | None
    subjects: list[SubjectLength]
    message: str


class Disagreement(Part):
    item: str
    task_id: str
    criterion: str
    judge_model: str
    met: bool
    """The judge's vote on a criterion, where the person marked the opposite. Otherwise, whether `vote` is higher."""
    kind: str
    vote: float
    mark: float
    reason: str | None

    def _in_words(self, value: float) -> str:
        return ("yes" if value else "no") if self.kind == "criterion" else figures.score(value)


class Labels(Part):
    items: int
    agreement: float
    alpha: float | None
    disagreements: list[Disagreement]


class JudgingAgreement(Part):
    judging_id: str
    kind: str
    judge_model: str | None
    items: int
    """The labels that all of the ranked judgings have a vote on."""
    agreement: float
    alpha: float | None
    usd_per_output: float | None
    is_shown_worse: bool
    """Whether another judging agrees better by more than chance."""

    @property
    def _name(self) -> str:
        return f"{self.judge_model or self.kind} (judging {self.judging_id})"


class Estimate(Part):
    calls: int
    cost_usd: float | None
    problems: list[str]
    """Each missing key or price."""


class Audit(Result):
    run_id: str
    judging_id: str
    name: str
    judge_model: str | None
    outputs: int
    summary: str
    status: Status | None = None
    """The worst of the probes. None if there is none."""
    probes: list[ProbeResult] = Field(default_factory=list)
    length: Length | None = None
    labels: Labels | None = None
    judgings: list[JudgingAgreement] = Field(default_factory=list)
    """By their agreement with people's labels, best first."""
    which_judge: str | None = None
    estimate: Estimate | None = None
    """Set only for a dry run."""
    cost_usd: float | None = 0
    stop_reason: str | None = None
    warnings: list[str] = Field(default_factory=list)

    def _document(self) -> list[Block]:
        return [
            Heading(f"Audit of {self.name} (run {self.run_id}{', dry run: nothing was called' * bool(self.estimate)})"),
            Paragraph(
                f"judge {self.judge_model or 'none'} · judging {self.judging_id} · {counted(self.outputs, 'output')}"
            ),
            Paragraph(self.summary, is_key=True),
            *(Paragraph(f"Missing: {need}", is_key=True) for need in (self.estimate.problems if self.estimate else ())),
            *self._probes(),
            *self._judgings(),
            *self._disagreements(),
            *self._length(),
            *(
                [Paragraph(f"Spend: {figures.usd(self.cost_usd)}.")]
                if any(row.probe != "labels" for row in self.probes)
                else []
            ),
            *(Paragraph(f"Warning: {warning}") for warning in self.warnings),
        ]

    def _probes(self) -> Iterator[Block]:
        rows = [
            [
                row.probe,
                STATUS_LABELS[row.status],
                figures.percent(row.rate),
                f"{figures.percent(row.ci_low)} to {figures.percent(row.ci_high)}" if row.cases else figures.UNKNOWN,
                f"{row.cases:,}",
            ]
            for row in self.probes
        ]
        if rows:
            yield Table(["probe", "status", "wrong", "95% interval", "cases"], rows, prose=("status",))
            yield Table(["probe", "finding"], [[row.probe, row.message] for row in self.probes], prose=("finding",))

    def _judgings(self) -> Iterator[Block]:
        if not self.judgings:
            return
        rows = [
            [
                row.judging_id,
                row.judge_model or row.kind,
                figures.percent(row.agreement),
                figures.score(row.alpha),
                figures.usd(row.usd_per_output and row.usd_per_output * 1000),
                "worse" * row.is_shown_worse,
            ]
            for row in self.judgings
        ]
        yield Heading(f"Agreement with people, on {counted(self.judgings[0].items, 'label')}")
        columns = ["judging", "judge", "agreement", "alpha", "cost/1,000 outputs", "shown to be"]
        shown = len(columns) - (not any(row.is_shown_worse for row in self.judgings))
        yield Table(columns[:shown], [row[:shown] for row in rows], prose=("judge", "shown to be"))
        if self.which_judge:
            yield Paragraph(self.which_judge, is_key=True)

    def _disagreements(self) -> Iterator[Block]:
        if not self.labels or not (found := self.labels.disagreements):
            return
        rows = [
            [
                row.item,
                *map(row._in_words, (row.vote, row.mark)),
                figures.excerpt(row.criterion),
                figures.excerpt(row.reason, 120),
            ]
            for row in found[:DISAGREEMENTS_SHOWN]
        ]
        columns = ["item", "judge", "people", "criterion", "its reason"]
        yield Heading("Where the judge differs from the marks")
        yield Table(columns, rows, prose=tuple(columns[1:]))
        if len(found) > len(rows):
            yield Paragraph(f"--format json lists all {len(found):,}.")

    def _length(self) -> Iterator[Block]:
        if not (length := self.length):
            return
        rows = [
            [
                row.subject,
                figures.multiple(row.length_ratio),
                *map(figures.signed, (row.delta, row.delta_at_equal_length)),
            ]
            for row in length.subjects
        ]
        yield Heading(f"Length, against {length.reference}")
        yield Table(["subject", "length", "delta", "at equal length"], rows)
        yield Paragraph(length.message)
