"""What a task keeps of the production call that it was made from."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt

from worthit.spec.validation import Definition, FreeForm, Name, Text

LOGGED = "logged"
"""The name and the kind of the subject whose trials are the logged answers."""
TOOL_CALLS = "tool-calls"
"""The category of the tasks whose logged answer is a tool call."""
TO_MEASURE_THE_COST = "To measure it, add the logged model as a subject, and make that the `baseline`."
IMAGE_NUMBER = "number"
"""In a logged message, an `image_url` has its place among the task's images instead of a `url`."""
PARAMETERS = (
    "temperature", "top_p", "top_k", "max_tokens", "max_completion_tokens", "stop", "seed", "frequency_penalty",
    "presence_penalty", "logit_bias", "reasoning_effort", "thinking", "verbosity", "response_format", "tool_choice",
    "parallel_tool_calls",
)  # fmt: skip
"""Those that shape an answer. Others could send a request, and its key, to an address that the file names."""

Objects = list[FreeForm]


def _shape_an_answer(params: dict[str, Any]) -> dict[str, Any]:
    for name in params.keys() - set(PARAMETERS):
        raise ValueError(f"can't contain `{name}`. A logged call keeps only these: {', '.join(PARAMETERS)}")
    return params


class LoggedRequest(Definition):
    """What the call sent that a task's own fields can't hold. All of it is in OpenAI's chat format."""

    before: Objects = Field(default_factory=list)
    """The messages before the prompt, if `history` can only describe them, as it does tool calls and images."""
    parts: Objects = Field(default_factory=list)
    """The prompt's texts and images, in order, if it has an image."""
    after: Objects = Field(default_factory=list)
    """The messages that followed the prompt: tool calls and their results, or the start of the answer."""
    tools: Objects = Field(default_factory=list)
    """They are offered, and never run."""
    params: Annotated[FreeForm, AfterValidator(_shape_an_answer)] = Field(default_factory=dict)

    def without_tools(self) -> Self:
        params = {name: value for name, value in self.params.items() if "tool" not in name}
        return self.model_copy(update={"tools": [], "params": params})


class LoggedAnswer(Definition):
    output: Text
    is_tool_call: bool = False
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
    caches_system: bool = False
    """Production read from its provider's cache, and other calls have the same system prompt."""
    is_reference: bool = False
    """No right answer is known, so the task's `expected` is the logged one."""

    @property
    def uses_tools(self) -> bool:
        has_results = any(message["role"] == "tool" for message in self.request.after)
        return has_results or bool(self.answer and self.answer.is_tool_call)


def as_named(model: str, names: Iterable[str]) -> str:
    """A log may name a model without its provider, or under another route. This is the benchmark's one name for it."""
    same = {name for name in names if name.rpartition("/")[2] == model.rpartition("/")[2]}
    return same.pop() if len(same) == 1 else model


def calls_as_output(calls: Iterable[tuple[str, Any]]) -> str:
    """Each tool's arguments under its name, so that no argument of a wrong tool counts as right.

    A tool that is called several times has a list.
    """
    by_name = defaultdict(list)
    for name, arguments in calls:
        by_name[name].append(arguments)
    return json.dumps({name: own if len(own) > 1 else own[0] for name, own in by_name.items()}, ensure_ascii=False)


def with_prefill(after: Sequence[Mapping[str, Any]], reply: str) -> str:
    """A request may end with the start of the answer, which Claude goes on from without repeating it."""
    last = after[-1] if after else {}
    start = text_of(last) if last.get("role") == "assistant" and not last.get("tool_calls") else ""
    return reply if reply.lstrip().startswith(start.strip()) else start + reply


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part).strip() or "(an image)"


def described(messages: Iterable[Mapping[str, Any]]) -> list[dict[str, str]]:
    """As texts of a user and an assistant, for a judge or an agent, which take no other messages."""
    texts = []
    for message in messages:
        role, content = message["role"], text_of(message)
        if role in ("system", "tool"):
            content = f"[{'Instructions' if role == 'system' else 'Result of the tool'}] {content}"
        functions = [call["function"] for call in message.get("tool_calls") or ()]
        lines = [content, *(f"[Calls a tool] {each['name']}({each['arguments']})" for each in functions)]
        text = "\n".join(filter(None, lines))
        texts.append({"role": role if role == "assistant" else "user", "content": text if text.strip() else "(empty)"})
    return texts
