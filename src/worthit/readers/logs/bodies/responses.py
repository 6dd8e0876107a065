"""Finds the answer in a response."""

import re
from typing import Any

from worthit.models.reply import without_reasoning
from worthit.readers.logs.bodies.messages import chat_messages
from worthit.readers.logs.call import Answer, ToolCall
from worthit.readers.logs.entry import Skip
from worthit.readers.logs.values import Json, as_object, first, unpacked
from worthit.spec.secrets import with_credentials_masked
from worthit.spec.validation import as_text

_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_TOOL_USE = {"tool_use", "tool_call", "tool_calls"}
_UNFINISHED = {"error", "failed", "cancelled", "queued", "in_progress"}
_CHARACTERS_SHOWN = 200
_UNPRINTABLE = re.compile(r"(?:\x1b\[[\d;]*m|[\s\x00-\x1f\x7f])+")


def failed(error: Any) -> Skip:
    while isinstance(error, dict):
        error = first(error, "message", "error", "error_message", "code", "type")
    if error is None or isinstance(error, bool):
        return Skip("failed", "The call failed.")
    # A provider's refusal may quote the key.
    text = with_credentials_masked(_UNPRINTABLE.sub(" ", as_text(error)[: 10 * _CHARACTERS_SHOWN]).strip())
    return Skip("failed", f"The call failed: {text[:_CHARACTERS_SHOWN].rstrip('.')}.")


def read_answer(response: Any) -> Answer:
    """Of a whole body, of its messages alone, or of its text."""
    if isinstance(response, str):
        return Answer(without_reasoning(response))
    if isinstance(response, list):
        return _answer(response, None)
    if response.get("error") or response.get("object") == "error":
        raise failed(response)
    if "choices" in response:
        if not response["choices"]:
            raise failed("the response has no choices")
        choice = response["choices"][0]
        if choice.get("error"):
            raise failed(choice["error"])
        message = {"content": choice["text"]} if "text" in choice and "message" not in choice else choice["message"]
        return _answer([message | {"role": "assistant"}], choice.get("finish_reason"))
    if "output" in response:
        ending = as_object(response.get("incomplete_details")).get("reason") or response.get("status")
        return _answer(response["output"], ending)
    if not any(name in response for name in ("content", "parts", "tool_calls", "function_call")):
        raise Skip("damaged", f"The response has no answer. Its keys are: {', '.join(response) or 'none'}.")
    return _answer([response | {"role": "assistant"}], first(response, "stop_reason", "finish_reason"))


def _answer(items: Any, ending: Any) -> Answer:
    if ending in _UNFINISHED:
        raise failed(f'the response ended as "{ending}"')
    if isinstance(items, list):
        items = [item for item in items if as_object(item).get("phase") != "commentary"]
    messages = chat_messages(items)
    calls = [_tool_call(call["function"]) for message in messages for call in message.get("tool_calls", ())]
    if not calls and ending in _TOOL_USE:
        raise Skip("no content", "The answer is a tool call, but the log does not have that call.")
    text = "".join(message["content"] or "" for message in messages)
    return Answer(without_reasoning(text), calls, str(ending).lower() in _CUT_OFF)


def _tool_call(function: Json) -> ToolCall:
    arguments = unpacked(function["arguments"])
    return ToolCall(function["name"], arguments if isinstance(arguments, dict) else function["arguments"])
