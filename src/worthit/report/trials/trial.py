"""A trial in full: what was asked, what came back, each call, and each criterion with its reason."""

from datetime import datetime
from typing import Any

from pydantic import Field

from worthit.spec.image import Image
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
    """For an agent, each tool that this reply asked for, with its `arguments` and the start of its `result`."""
    error: str | None
    finish_reason: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    is_cost_partial: bool
    started_at: datetime
    duration_ms: float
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


class Trial(Part):
    trial_id: str
    task_id: str
    category: str
    subject: str
    repetition: int
    prompt: str | None
    system: str | None
    history: list[dict[str, str]] = Field(default_factory=list)
    images: list[Image] = Field(default_factory=list)
    user_goal: str | None = None
    conversation: list[dict[str, str]]
    """In a task of several turns: all messages from the prompt on."""
    expected: str | None
    task_context: list[str] = Field(default_factory=list)
    """The task's source material, which only the judge sees."""
    status: str
    output: str | None
    context: list[str] = Field(default_factory=list)
    """The passages that the subject gave with its output."""
    error: str | None
    limiter: str | None
    score: float | None
    score_error: str | None
    duration_ms: float | None
    cost_usd: float | None
    is_cost_partial: bool
    details: dict[str, Any]
    reused_from: str | None
    criteria: list[CriterionResult]
    calls: list[Call]
    tool_uses: list[dict[str, Any]] = Field(default_factory=list)
    """From a coding agent's own events. With the meter they are in `calls` instead."""

    @property
    def expected_heading(self) -> str:
        is_logged = any(criterion.is_agreement for criterion in self.criteria)
        return "Logged answer, which may be wrong" if is_logged else "Expected"

    @property
    def task_passages(self) -> dict[str, str]:
        return _by_heading("Context for the judge", self.task_context)

    @property
    def own_passages(self) -> dict[str, str]:
        return _by_heading("Context of the output", self.context)


def _by_heading(heading: str, passages: list[str]) -> dict[str, str]:
    if len(passages) == 1:
        return {heading: passages[0]}
    return {f"{heading}, {n} of {len(passages)}": passage for n, passage in enumerate(passages, 1)}


def is_failure(score: float | None) -> bool:
    return score is not None and score < FAILS_BELOW
