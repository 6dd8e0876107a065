"""What a task keeps of the production call that it was made from."""

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt

from worthit.spec.validation import Definition, Name, Text

LOGGED = "logged"
"""The subject whose trials are the logged answers."""

Objects = list[dict[str, JsonValue]]


class LoggedRequest(Definition):
    """What the call sent that a task's own fields can't hold. All of it is in OpenAI's chat format."""

    before: Objects = Field(default_factory=list)
    """The messages before the prompt, if `history` only describes them, as it does tool calls."""
    after: Objects = Field(default_factory=list)
    """The tool calls and results that followed the prompt."""
    tools: Objects = Field(default_factory=list)
    """They are offered, and never run."""
    params: dict[str, JsonValue] = Field(default_factory=dict)


class LoggedAnswer(Definition):
    output: Text
    is_tool_call: bool = False
    is_cut_off: bool = False
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cached_tokens: NonNegativeInt = 0
    cache_write_tokens: NonNegativeInt = 0
    reasoning_tokens: NonNegativeInt = 0
    cost_usd: NonNegativeFloat | None = None
    duration_ms: NonNegativeFloat | None = None


class Logged(Definition):
    request: LoggedRequest = Field(default_factory=LoggedRequest)
    model: Name | None = None
    answer: LoggedAnswer | None = None
    is_reference: bool = False
    """No right answer is known, so the task's `expected` is the logged one."""
