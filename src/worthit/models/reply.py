"""What a model replied, whatever its provider."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from worthit.spec.validation import well_formed

_THINK_BLOCKS = re.compile(r"(?:\s*<(think(?:ing)?)>.*?(?:</\1>|\Z))+", re.DOTALL)
# Some chat templates write the opening tag themselves, so only the closing one comes back.
# Inside a sentence, quotation marks, brackets or a code block, it is a text that speaks of the tag.
_UNOPENED_BLOCK = re.compile(
    r"(?>```.*?(?:```|\Z)|(?!<think>).)*?(?<![ `'\"(\[{<])</think>(?![)\],.;:]| [a-z]|\s*\Z)", re.DOTALL
)
# litellm turns each of these into "stop", which would pass off half an answer as a whole one.
_BROKEN_OFF = {"error", "network_error", "abort", "insufficient_system_resource"}
BAD_TOOL_CALL_ENDINGS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")
MALFORMED_TOOL_CALL = "malformed_tool_call"
"""The finish reason of a reply in which the model asked for a tool in a way that its provider could not read."""

_OUTPUT_COUNTS = ("completion_tokens", "output_tokens", "candidatesTokenCount")
# What servers of OpenAI's format want back, if they sent it. Strict ones refuse any field that they don't know.
_ECHOED = ("reasoning_content", "reasoning_details")


class UnusableRequest(Exception):
    """A reply with a good status says that the request was at fault, and holds no answer."""


class BrokenReply(Exception):
    """A reply with a good status that holds no answer. It is retried like a 5xx."""


@dataclass(frozen=True)
class Usage:
    """Input includes cache reads and writes, and output includes reasoning."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    content: str
    finish_reason: str | None
    reasoning: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    message: dict[str, Any] = field(default_factory=dict)
    """The reply as a message to send back with tool results."""
    left_out: tuple[str, ...] = ()
    """The request's optional parameters that its model does not take."""

    @property
    def answer(self) -> str:
        return answer_in(self.content, self.reasoning)

    @property
    def transcript(self) -> str:
        return f"<think>{self.reasoning}</think>{self.content}" if self.reasoning else self.content


def answer_in(content: str, reasoning: str) -> str:
    """`reasoning` is what the provider sent apart from the content."""
    if reasoning and not _THINK_BLOCKS.match(content):
        return content.lstrip("\r\n")
    return without_reasoning(content)


def without_reasoning(text: str) -> str:
    thinking = _THINK_BLOCKS.match(text) or ("</think>" in text and _UNOPENED_BLOCK.match(text))
    return text[thinking.end() :].lstrip() if thinking else text


def read_reply(response: Any, body: Mapping[str, Any]) -> Reply:
    """`body` is the reply as the provider sent it, and `response` what litellm made of that."""
    if not response.choices:
        raise BrokenReply("the reply has no choices")
    choice = response.choices[0]
    extras = getattr(choice, "provider_specific_fields", None) or {}
    ending = str(extras.get("native_finish_reason") or choice.finish_reason)
    message = choice.message
    if ending == "MISSING_THOUGHT_SIGNATURE":
        raise UnusableRequest(f"the conversation that worthit sent lacked a signature ({ending})")
    if ending in BAD_TOOL_CALL_ENDINGS and not message.tool_calls:
        return Reply("", MALFORMED_TOOL_CALL)
    if extras.get("error") or ending.lower() in _BROKEN_OFF:
        raise BrokenReply(f"the reply was interrupted: {extras.get('error') or ending}")
    refusal = getattr(message, "refusal", None) or (message.provider_specific_fields or {}).get("refusal")
    content = _final_text(body["output"]) if body.get("object") == "response" else message.content or refusal
    tool_calls = [call.model_dump(exclude_none=True) for call in message.tool_calls or []]
    return Reply(
        content=well_formed(content or ""),
        finish_reason=choice.finish_reason,
        reasoning=well_formed(getattr(message, "reasoning_content", None) or ""),
        tool_calls=tool_calls,
        message=_to_send_back(message, tool_calls, body) if tool_calls else {},
    )


def _final_text(output: list[dict[str, Any]]) -> str:
    """Of the Responses API, whose refusals litellm drops and whose commentary it joins to the answer."""
    messages = [item for item in output if item.get("type") == "message" and item.get("phase") != "commentary"]
    return "".join(
        part.get("text") or part.get("refusal") or "" for item in messages for part in item.get("content") or ()
    )


def _to_send_back(message: Any, tool_calls: list[dict[str, Any]], body: Mapping[str, Any]) -> dict[str, Any]:
    if not body.get("choices"):  # litellm translates for any other format, and finds the signatures in its own fields.
        return dict(message.model_dump(exclude_none=True))
    sent = body["choices"][0]["message"]
    # Gemini's OpenAI-compatible address puts its thought signatures there.
    extras = {call.get("id"): call.get("extra_content") for call in sent.get("tool_calls") or ()}
    calls = []
    for call in tool_calls:
        function = {key: call["function"].get(key) for key in ("name", "arguments")}
        extra = {"extra_content": extras[call["id"]]} if extras.get(call["id"]) else {}
        calls.append({"id": call["id"], "type": "function", "function": function, **extra})
    echoed = {key: sent[key] for key in _ECHOED if sent.get(key)}
    return {"role": "assistant", "content": message.content, "tool_calls": calls, **echoed}


def read_usage(response: Any, body: Mapping[str, Any]) -> Usage | None:
    """litellm fills in a zero for each count that the provider left out."""
    usage = getattr(response, "usage", None)
    if not usage or not usage.prompt_tokens:
        return None
    sent = body.get("usage") or body.get("usageMetadata")
    has_text = any(choice.message.content for choice in response.choices)
    if has_text and sent and not usage.completion_tokens and all(sent.get(name) is None for name in _OUTPUT_COUNTS):
        return None
    return usage_of(usage)


def usage_of(usage: Any) -> Usage:
    given, written = usage.prompt_tokens_details, usage.completion_tokens_details
    return Usage(
        input_tokens=usage.prompt_tokens,
        # Some providers, such as xAI and Gemini, count reasoning only in the total.
        output_tokens=max(usage.completion_tokens or 0, (usage.total_tokens or 0) - usage.prompt_tokens),
        cached_tokens=_count(given, "cached_tokens"),
        cache_write_tokens=_count(given, "cache_write_tokens") or _count(given, "cache_creation_tokens"),
        reasoning_tokens=_count(written, "reasoning_tokens"),
    )


def json_object(text: str) -> dict[str, Any]:
    """Empty if the text is anything else."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def tool_arguments(text: str) -> Any:
    """An object, or the model's text if that is no valid one."""
    parsed = json_object(text)
    return parsed if parsed or "".join(text.split()) in ("", "{}") else text


def _count(details: Any, name: str) -> int:
    return getattr(details, name, None) or 0
