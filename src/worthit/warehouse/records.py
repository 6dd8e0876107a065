"""The records of a journal: one class for each table, one field for each column."""

import json
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, AwareDatetime, Field
from pydantic_core import from_json

from worthit.spec.digest import digest
from worthit.spec.validation import well_formed


def _valid_json(text: str) -> str:
    from_json(text)
    return text


# These limits make a line that DuckDB would refuse fail alone, before it can fail its whole batch.
Json = Annotated[str, AfterValidator(_valid_json)]
Integer = Annotated[int, Field(gt=-(2**31), lt=2**31)]
Tokens = Annotated[int, Field(gt=-(2**63), lt=2**63)] | None

TrialStatus = Literal["ok", "failed", "incomplete"]
Status = Literal["running", "complete", "stopped", "crashed"]
StopReason = Literal["budget", "provider", "judge", "waiting", "interrupt", "storage", "error"]
CallKind = Literal["subject", "tool", "user", "judge", "audit", "explain", "writer"]
BatchEnding = Literal["completed", "expired", "cancelled", "failed", "queue_full", "unsupported", "unsent", "lost"]


def now() -> datetime:
    return datetime.now(UTC)


def new_id(length: int = 20) -> str:
    return secrets.token_hex(length // 2)


def trial_id_of(run_id: str, subject: str, task_id: str, repetition: int) -> str:
    return digest(run_id, subject, task_id, repetition, length=20)


def to_json(value: Any) -> str:
    return well_formed(json.dumps(value, ensure_ascii=False, default=str))


@dataclass(kw_only=True)
class Record:
    TABLE: ClassVar[str]
    TEXTS: ClassVar[tuple[str, ...]] = ()
    """The fields with text from outside, which may repeat a credential. No other field is ever masked in a journal."""
    JSON_TEXTS: ClassVar[tuple[str, ...]] = ()
    run_id: str


@dataclass(kw_only=True)
class RunRecord(Record):
    TABLE = "raw.runs"
    name: str
    kind: Literal["sweep", "import", "bench", "arena", "study"]
    model: str | None
    started_at: AwareDatetime = field(default_factory=now)
    suite_hash: str
    git_sha: str | None = None
    tags: list[str] = field(default_factory=list)
    repetitions: Integer
    min_runs: Integer
    margin: float
    settings: Json
    origin: Json


@dataclass(kw_only=True)
class EventRecord(Record):
    TABLE = "raw.events"
    TEXTS = ("message",)
    judging_id: str
    execution_id: str
    generates: bool
    status: Status
    stop_reason: StopReason | None = None
    message: str | None = None
    max_cost_usd: float | None = None
    budget_exceeded: bool = False
    settings: Json
    recorded_at: AwareDatetime = field(default_factory=now)
    fingerprints: Json | None = None


@dataclass(kw_only=True)
class TaskRecord(Record):
    TABLE = "tasks"
    task_id: str
    position: Integer
    category: str
    prompt: str | None
    system: str | None = None
    expected: str | None = None
    metadata: Json = "{}"
    brief_hash: str
    definition: Json
    group_name: str | None = None


@dataclass(kw_only=True)
class ImageRecord(Record):
    TABLE = "images"
    sha256: str
    media_type: str
    base64: str


@dataclass(kw_only=True)
class SubjectRecord(Record):
    TABLE = "subjects"
    subject: str
    position: Integer
    kind: str
    model: str | None = None
    options: Json = "{}"
    is_baseline: bool = False
    is_primary_baseline: bool = False
    definition: Json = "{}"


@dataclass(kw_only=True)
class ControlRecord(Record):
    TABLE = "controls"
    subject: str
    control: str
    samples: Integer
    matched_on: Literal["cost", "tokens"]


@dataclass(kw_only=True)
class AttemptRecord(Record):
    TABLE = "raw.attempts"
    TEXTS, JSON_TEXTS = ("output", "error"), ("details",)
    trial_id: str
    attempt_id: str
    subject: str
    task_id: str
    repetition: Integer
    status: TrialStatus
    output: str | None = None
    error: str | None = None
    limiter: str | None = None
    duration_ms: float | None = None
    input_tokens: Tokens = None
    output_tokens: Tokens = None
    cost_usd: float | None = None
    is_cost_partial: bool = False
    details: Json | None = None
    reused_from: str | None = None
    started_at: AwareDatetime
    recorded_at: AwareDatetime = field(default_factory=now)


@dataclass(kw_only=True)
class ReferenceOutputRecord(Record):
    TABLE = "reference_outputs"
    trial_id: str
    reference_repetition: Integer
    status: TrialStatus
    output: str | None
    details: Json | None


@dataclass(kw_only=True)
class CallRecord(Record):
    TABLE = "calls"
    TEXTS, JSON_TEXTS = ("response", "error"), ("request", "tool_calls", "replay")
    call_id: str = field(default_factory=new_id)
    trial_id: str | None = None
    attempt_id: str | None = None
    judging_id: str | None = None
    kind: CallKind
    role: str
    model: str | None = None
    request: Json | None = None
    response: str | None = None
    tool_calls: Json | None = None
    input_tokens: Tokens = None
    cached_tokens: Tokens = None
    cache_write_tokens: Tokens = None
    output_tokens: Tokens = None
    reasoning_tokens: Tokens = None
    cost_usd: float | None = None
    is_cost_partial: bool = False
    estimated_cost_usd: float | None = None
    finish_reason: str | None = None
    error: str | None = None
    started_at: AwareDatetime
    duration_ms: float | None
    batch_id: str | None = None
    saved_usd: float | None = None
    replay: Json | None = None


@dataclass(kw_only=True)
class BatchRecord(Record):
    """One is written for each step, and the last one stands."""

    TABLE = "raw.batches"
    TEXTS = ("error",)
    judging_id: str
    batch_id: str = field(default_factory=new_id)
    model: str
    step: Literal["submitting", "submitted", "collected", "deleted"] = "submitting"
    ending: BatchEnding | None = None
    provider_batch_id: str | None = None
    requests: Integer
    estimated_tokens: float
    reserved_usd: float
    newest_before: Json | None = None
    """The account's newest batch before this one. If a crash loses this one's id, it is among those that follow."""
    rejected: Json = "{}"
    """What each model was known not to take, so that a resume spends no round on finding it out again."""
    error: str | None = None
    started_at: AwareDatetime = field(default_factory=now)
    recorded_at: AwareDatetime = field(default_factory=now)


@dataclass(kw_only=True)
class BatchRequestRecord(Record):
    TABLE = "raw.batch_requests"
    JSON_TEXTS = ("request",)
    batch_id: str
    call_id: str
    trial_id: str
    attempt_id: str
    judging_id: str | None
    kind: CallKind
    role: str
    request: Json
    key: str
    variant: str


@dataclass(frozen=True)
class Block:
    task_id: str
    repetition: Integer


@dataclass(kw_only=True)
class WaveRecord(Record):
    """Says that these trials are finished. The aggregate stage checks that their rows are there."""

    TABLE = "raw.waves"
    blocks: list[Block]
    subjects: list[str]


@dataclass(kw_only=True)
class JudgingRecord(Record):
    TABLE = "raw.judgings"
    judging_id: str
    kind: Literal["model", "checks", "verify", "import"]
    judge_models: list[str] = field(default_factory=list)
    changed_tasks: Json = "[]"
    judge_instructions: str | None = None
    is_pairwise: bool = False
    is_to_be_promoted: bool = False
    """It was started with --promote, and waits for batches, so a resume may be what finishes it."""
    started_at: AwareDatetime = field(default_factory=now)


@dataclass(kw_only=True)
class PromotionRecord(Record):
    TABLE = "raw.promotions"
    judging_id: str
    recorded_at: AwareDatetime = field(default_factory=now)


@dataclass(kw_only=True)
class AcceptanceRecord(Record):
    TABLE = "raw.acceptances"
    is_automatic: bool = False
    recorded_at: AwareDatetime = field(default_factory=now)


@dataclass(kw_only=True)
class CriterionRecord(Record):
    TABLE = "criteria"
    judging_id: str
    task_id: str
    criterion: str
    kind: str
    text: str
    weight: float
    is_agreement: bool = False
    field: str | None = None
    expected_labels: list[str] | None = None


@dataclass(frozen=True)
class Vote:
    criterion: str
    judge_model: str | None
    met: bool
    reason: str | None
    is_readable: bool | None = None
    value: float | None = None
    """From 0 to 1. None where `met` says it all, as for a judge and in earlier releases."""
    answer: str | None = None

    @property
    def counted(self) -> float:
        """What it counts in a score."""
        return float(self.met) if self.value is None else self.value


@dataclass(kw_only=True)
class GradingRecord(Record):
    TABLE = "raw.gradings"
    TEXTS = ("error",)
    judging_id: str
    trial_id: str
    score: float | None
    error: str | None = None
    votes: list[Vote] = field(default_factory=list)
    is_reused: bool = False
    recorded_at: AwareDatetime = field(default_factory=now)


@dataclass(kw_only=True)
class LabelRecord(Record):
    TABLE = "raw.labels"
    trial_id: str
    kind: Literal["criterion", "preference", "score"]
    criterion_text: str | None = None
    baseline_trial_id: str | None = None
    value: Annotated[float, Field(ge=0, le=1)] | None
    """None takes the label back."""
    source: Literal["page", "sheet", "file"]
    is_random: bool
    recorded_at: AwareDatetime = field(default_factory=now)


@dataclass(kw_only=True)
class ConclusionRecord(Record):
    TABLE = "raw.conclusions"
    judging_id: str
    kind: Literal[
        "verdicts",
        "effects",
        "checks",
        "validations",
        "audits",
        "explanations",
        "headline",
        "decision",
        "gate",
        "search",
    ]
    rows: Json
    recorded_at: AwareDatetime = field(default_factory=now)


@dataclass(kw_only=True)
class TimingRecord(Record):
    TABLE = "stage_timings"
    judging_id: str
    stage: str
    started_at: AwareDatetime
    duration_ms: float


RECORDS: dict[str, type[Record]] = {record.TABLE: record for record in Record.__subclasses__()}
