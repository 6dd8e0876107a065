"""The figures and verdicts that a report holds."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from worthit.report.batches import Batch, shown_status, still_open
from worthit.report.document import STATUS_LABELS, Block, Heading, Table
from worthit.report.gate.data import Gate
from worthit.report.paired import PairedTest, Ratios
from worthit.report.result import Result
from worthit.report.run.agreement import Agreement
from worthit.report.run.labels_and_fields import Classification, FieldAccuracy, FieldAgreement, LabelAgreement
from worthit.report.run.pairs import Pairwise
from worthit.report.run.people import People
from worthit.report.run.search import SearchReport
from worthit.report.spend import RunSpend
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.log_source import LogSummary
from worthit.spec.part import Part
from worthit.stages.checklist.finding import Finding
from worthit.stages.rank.decision import Candidate, Decision
from worthit.stats.levels import Status, worst
from worthit.stats.outcome import Method
from worthit.stats.permutation import Direction

State = Literal["running", "complete", "stopped", "crashed"]


class Stat(Part):
    subject: str
    category: str
    mean: float | None
    stddev: float | None
    repetition_stddev: float | None
    pass_rate: float | None
    pass_all_rate: float | None
    """pass^k: the share of tasks on which all of the run's k repetitions pass."""
    trials: int
    successful_trials: int
    failed_trials: int
    scored_trials: int
    unscored_trials: int
    cost_usd: float | None
    is_cost_partial: bool
    mean_latency_ms: float | None
    escalated_share: float | None
    """The share of a cascade's trials that went to the role `escalate`."""
    volume_cost_usd: float | None = None
    """What the report's `volume` of tasks would cost."""


class Ranking(Ratios, PairedTest):
    subject: str
    mean: float | None
    delta_vs_baseline: float | None
    credible: bool
    is_credible_withheld: bool = Field(False, exclude=True)
    usd_per_point: float | None
    on_frontier: bool | None
    method: Method = "fixed"
    tasks_used: int = 0
    on_these_tasks: Direction | None = None
    """By the exact test, which says nothing about other tasks."""
    people_delta: float | None = None
    """`paired_delta` as people would score it. None without their labels on a random sample of its tasks."""
    people_ci_low: float | None = None
    people_ci_high: float | None = None


class ControlTest(PairedTest):
    subject: str
    control: str
    samples: int
    matched_on: Literal["cost", "tokens"]
    cost_ratio: float | None
    """What the control used, divided by what the pattern used."""


class Checkpoint(Part):
    tasks: int
    ci_low: float
    ci_high: float


class SequentialComparison(PairedTest):
    family: str
    subject: str
    reference: str
    """A subject, or the earlier run if the family is `against`."""
    tasks: int
    more_tasks: int | None
    """If it is inconclusive, an estimate of how many further tasks would settle it."""
    checkpoints: list[Checkpoint]


class Sequential(Part):
    trials: int
    planned_trials: int
    order_seed: int
    """As `order_seed` in a benchmark, it gives this run's order again."""
    saved_usd: float | None
    against: str | None
    regression: bool
    comparisons: list[SequentialComparison]
    """Those that the run waits for."""
    sentence: str
    brief: str = Field("", exclude=True)
    """The same for the summary, with one estimate for all open comparisons."""


class RubricScore(PairedTest):
    """How a coding agent's diffs did on their rubrics. It is not part of the score."""

    subject: str
    mean: float | None
    judged_trials: int


class Reversal(Part):
    factor: str
    better_with: list[str]
    worse_with: list[str]


class Effect(Ratios, PairedTest):
    factor: str
    level: str
    reference: str
    combinations: int
    """How many combinations of the other factors both levels have."""
    tasks: int
    reversals: list[Reversal]
    sentence: str


class Spending(Part):
    subject: str
    model: str | None
    """None where an agent's calls were not seen."""
    role: str
    calls: int
    tokens: int | None
    cost_usd: float | None


class JudgeAgreement(Part):
    items: int
    rate: float | None
    alpha: float | None


class Check(Part):
    id: str
    status: Status
    message: str
    remedy: str | None = None
    """What to do about a warning or a failure."""


class NextStep(Part):
    purpose: str
    command: str

    def in_words(self) -> str:
        return f"{self.purpose}: `{self.command}`"


class Checklist(Part):
    checks: list[Check]
    publishable: bool

    @classmethod
    def _of(cls, findings: Mapping[str, Finding]) -> "Checklist":
        checks = [Check(id=id, **finding._asdict()) for id, finding in findings.items()]
        return cls(checks=checks, publishable=all(check.status != "fail" for check in checks))

    def _failed(self) -> list[str]:
        return [check.id for check in self.checks if check.status == "fail"]

    def _failures(self) -> str:
        failed = self._failed()
        return f"the check {failed[0]} fails" if len(failed) == 1 else f"the checks {figures.listed(failed)} fail"

    def _status(self) -> Status:
        return worst(check.status for check in self.checks)

    def _in_words(self) -> str:
        warnings = counted(sum(check.status == "warn" for check in self.checks), "warning")
        words = {"pass": "publishable", "warn": f"publishable only with its {warnings}", "fail": "not publishable"}
        return words[self._status()]

    def _document(self) -> list[Block]:
        rows = [
            [STATUS_LABELS[check.status], check.id, " ".join(filter(None, [check.message, check.remedy]))]
            for check in self.checks
        ]
        return [
            Heading(f"Checklist: {self._in_words()}"),
            Table(["status", "check", "why"], rows, prose=("check", "why")),
        ]


class Timing(Part):
    total_ms: float
    stages: dict[str, float]


class ReportData(Result):
    run_id: str
    judging_id: str
    name: str
    kind: str
    status: State
    """The judging's, or once that is complete, the run's."""
    stop_reason: str | None
    judging_status: State
    """It is complete when the judging has dealt with every stored trial, even if the run lacks others."""
    started_at: datetime
    model: str | None
    judge_model: str | None
    runs: int
    subjects: list[str]
    categories: list[str]
    baseline_subjects: list[str]
    primary_baseline: str | None
    method: Method = "fixed"
    sequential: Sequential | None = None
    search: SearchReport | None = None
    gate: Gate | None = None
    """For a run that was held against a reference, and for a study."""
    tasks: int
    groups: int
    """Related tasks are one group, and count as one observation."""
    log: LogSummary | None = None
    """What was found in the production log that the tasks came from."""
    agreement: Agreement | None = None
    pairwise: Pairwise | None = None
    people: People | None = None
    decision: Decision
    choice: str | None
    """What to use, in a sentence that is shown before the headline. It and the next five come from `decision`."""
    headline: str
    advice: str | None
    cheapest_good_enough: Candidate | None
    still_open: list[Candidate]
    settle_first: Candidate | None
    volume: int | None = None
    volume_sentence: str | None = None
    effects: list[Effect]
    stats: list[Stat]
    rankings: dict[str, list[Ranking]]
    slices: dict[str, dict[str, list[Ranking]]]
    """By column and value."""
    label_column: str | None = Field(None, exclude=True)
    is_by_label: bool = Field(False, exclude=True)
    """There may be many labels, so their slices are listed only on request."""
    classification: dict[str, Classification] = Field(default_factory=dict)
    """By subject, as are the next four."""
    label_agreement: dict[str, LabelAgreement] = Field(default_factory=dict)
    fields: dict[str, dict[str, FieldAccuracy]] = Field(default_factory=dict)
    field_agreement: dict[str, dict[str, FieldAgreement]] = Field(default_factory=dict)
    invented_fields: dict[str, int] = Field(default_factory=dict)
    """How many outputs have a field that is not expected."""
    cost_unit: Literal["cost", "tokens"]
    """What `cost_ratio` and `on_frontier` are based on: tokens, where the models are free or unpriced."""
    controls: list[ControlTest]
    rubric: list[RubricScore] = Field(default_factory=list)
    judge_agreement: JudgeAgreement | None
    checklist: Checklist
    spending: list[Spending]
    run_spend: RunSpend
    is_rejudging: bool
    total_cost_usd: float | None
    """The cost of generation and of this judging. `run_spend` also has the other judgings, and what came later."""
    saved_usd: float | None = None
    """What batches saved on that. The subjects' own costs are at ordinary prices."""
    batches: list[Batch] = Field(default_factory=list)
    """Of all the run's judgings, oldest first."""
    imported_cost_usd: float | None
    """What an import's trials cost elsewhere. It is not part of the total."""
    judge_cost_usd: float | None
    is_cost_partial: bool
    max_cost_usd: float | None
    budget_exceeded: bool
    warnings: list[str]
    warnings_in_checklist: list[str] = Field(default_factory=list, exclude=True)
    """The warnings that repeat a check, and so are left out of the summary."""
    next_steps: list[NextStep] = Field(default_factory=list, exclude=True)
    """The most useful first."""
    timing: Timing
    home: Path | None = Field(None, exclude=True)

    @property
    def open_batches(self) -> list[Batch]:
        """Those of this judging that are still at the provider."""
        return [batch for batch in still_open(self.batches) if batch.judging_id == self.judging_id]

    @property
    def judging_stop_reason(self) -> str | None:
        """What stopped this judging, and so the command that worked on it."""
        return None if self.judging_status == "complete" else self.stop_reason

    @property
    def _is_unfinished_rejudging(self) -> bool:
        return self.is_rejudging and self.judging_status != "complete"

    @property
    def _state(self) -> str:
        return shown_status(self.status, self.stop_reason)
