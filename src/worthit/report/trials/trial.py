"""A trial in full: what was asked, what came back, each call, and each criterion with its reason."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from worthit.spec.image import Image
from worthit.spec.pairs import PairOutcome
from worthit.spec.part import Part
from worthit.stats.levels import EQUAL_WITHIN, PASS_MARK

FAILS_BELOW = PASS_MARK - EQUAL_WITHIN


class Call(Part):
    kind: str
    role: str
    model: str | None
    request: Any
    response: str | None
    tool_calls: Any
    tool_uses: list[dict[str, Any]]
    """For an agent, each tool that this reply asked for, with its `arguments` and its shortened `result`."""
    error: str | None
    finish_reason: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    is_cost_partial: bool
    started_at: datetime
    duration_ms: float | None
    """None if it went in a batch."""
    batch_id: str | None = None
    saved_usd: float | None = None
    is_abandoned: bool
    """It belongs to an attempt that was stopped, so it is money spent but not the subject's cost."""


class Vote(Part):
    judge_model: str | None
    met: bool
    reason: str | None
    value: float
    is_readable: bool | None
    answer: str | None
    """What the check read."""


class CriterionResult(Part):
    criterion: str
    kind: str
    field: str | None
    text: str
    weight: float
    is_agreement: bool
    met: float | None
    votes: list[Vote]


class Side(Part):
    """What one subject made of a task."""

    subject: str
    status: str
    output: str | None
    error: str | None
    conversation: list[dict[str, str]]
    """In a task of several turns: all messages from the prompt on."""
    context: list[str] = Field(default_factory=list)
    """The passages that the subject gave with its output."""

    @property
    def characters(self) -> int:
        """Of all its replies."""
        replies = [said["content"] for said in self.conversation if said["role"] == "assistant"]
        return sum(map(len, replies or [self.output or ""]))

    @property
    def own_passages(self) -> dict[str, str]:
        return _by_heading("Context of the output", self.context)


class Order(Part):
    shown_as: Literal["A", "B"]
    """The trial's own output. A is the first."""
    votes: list[Vote]


class Pair(Part):
    against: Literal["baseline", "reference"]
    """The same subject's output in the reference run is for the gate, and no part of the score."""
    rival: Side
    score: float | None
    outcome: PairOutcome | None
    orders_disagree: bool
    orders: list[Order]

    @property
    def unjudged_reason(self) -> str | None:
        """Why it needed no judge."""
        return next((vote.reason for vote in self.orders[0].votes if not vote.judge_model), None)


class Trial(Side):
    trial_id: str
    task_id: str
    category: str
    repetition: int
    prompt: str | None
    system: str | None
    history: list[dict[str, str]] = Field(default_factory=list)
    images: list[Image] = Field(default_factory=list)
    user_goal: str | None = None
    expected: str | None
    task_context: list[str] = Field(default_factory=list)
    """The task's source material, which only the judge sees."""
    limiter: str | None
    score: float | None
    score_error: str | None
    duration_ms: float | None
    cost_usd: float | None
    is_cost_partial: bool
    details: dict[str, Any]
    reused_from: str | None
    criteria: list[CriterionResult]
    pairs: list[Pair] = Field(default_factory=list)
    calls: list[Call]
    tool_uses: list[dict[str, Any]] = Field(default_factory=list)
    """From a coding agent's own events. With the meter they are in `calls` instead."""

    @property
    def batch_note(self) -> str | None:
        """Why its calls add up to less than its cost."""
        if not any(call.batch_id and call.kind == "subject" for call in self.calls):
            return None
        return "A batched call shows what was paid for it, and has no time. The trial's cost is at ordinary prices."

    @property
    def expected_heading(self) -> str:
        is_logged = any(criterion.is_agreement for criterion in self.criteria)
        return "Logged answer, which may be wrong" if is_logged else "Expected"

    @property
    def task_passages(self) -> dict[str, str]:
        return _by_heading("Context for the judge", self.task_context)


def _by_heading(heading: str, passages: list[str]) -> dict[str, str]:
    if len(passages) == 1:
        return {heading: passages[0]}
    return {f"{heading}, {n} of {len(passages)}": passage for n, passage in enumerate(passages, 1)}


def is_failure(score: float | None) -> bool:
    return score is not None and score < FAILS_BELOW
