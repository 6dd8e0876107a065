"""One call of a production log, in the same terms whatever wrote the log."""

from dataclasses import dataclass, field
from typing import Any, Literal

from worthit.models.reply import Usage

SkipReason = Literal["failed", "no content", "unsupported", "damaged"]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any
    """An object, or the model's text if that is no valid one."""


@dataclass(frozen=True)
class Answer:
    text: str = ""
    """Without reasoning."""
    tool_calls: list[ToolCall] = field(default_factory=list)
    is_cut_off: bool = False


@dataclass(kw_only=True)
class LoggedCall:
    place: str = ""
    """Such as `traffic.jsonl, line 7`."""
    record: int = 0
    """Which of the log's records has it. See `read_calls`."""
    ids: list[str] = field(default_factory=list)
    """Each id that the log gives this one call, with the one that its users would look it up by first."""
    model: str | None = None
    """As litellm names it, such as `openai/gpt-5.4`, where the log tells the provider."""
    messages: list[dict[str, Any]]
    """In OpenAI's chat format, with the roles system, user, assistant and tool.

    A `content` is text. Only a user's message with an image has a list of `text` and `image_url` parts, and only an
    assistant's with `tool_calls` may have None.
    """
    tools: list[dict[str, Any]] = field(default_factory=list)
    """In OpenAI's chat format."""
    params: dict[str, Any] = field(default_factory=dict)
    """Those that shape an answer, such as `temperature`, `response_format` and `tool_choice`, as litellm takes them."""
    answer: Answer | None = None
    """None if the log has only the request, as a batch's input file does."""
    usage: Usage | None = None
    cost_usd: float | None = None
    """Only if the log states it."""
    duration_ms: float | None = None
    conversation: str | None = None
    """The id of its conversation, session or thread."""
    trace: str | None = None
    columns: dict[str, Any] = field(default_factory=dict)
    """Its other attributes, flat and by name."""
    source: dict[str, Any] = field(default_factory=dict)
    """The call as the log has it, for `where`. A span's attributes are a plain mapping here."""


@dataclass(frozen=True)
class Skipped:
    """A call that can't become a task."""

    place: str
    reason: SkipReason
    detail: str = ""
    """A sentence or two for the user: what is wrong, or which setting records the content."""
    source: dict[str, Any] = field(default_factory=dict)
    """As far as it could be read, for `where`."""
