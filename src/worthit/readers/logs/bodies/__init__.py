"""Reads the bodies of requests and responses. Most kinds of log may hold those of any provider."""

import re
from typing import Any

from worthit.readers.logs.bodies.messages import chat_messages, system_messages
from worthit.readers.logs.bodies.params import chat_params, chat_tools
from worthit.readers.logs.bodies.placeholders import require_content
from worthit.readers.logs.bodies.responses import read_answer
from worthit.readers.logs.bodies.usage import read_usage
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.entry import Skip, unsupported
from worthit.readers.logs.values import Json, as_amount, as_id, as_object, first

_HOSTED = ("web_search_options", "mcp_servers", "data_sources")
_VENDORS = {"openai": re.compile(r"(ft:)?(gpt-(?!oss)|chatgpt-|o\d)"), "anthropic": re.compile(r"claude-")}


def read_call(request: Json, response: Any, provider: str | None = None) -> LoggedCall:
    """`response` is a body, a message or a text, or None if the log has only the request."""
    answer = None if response is None else read_answer(response)
    body = response if isinstance(response, dict) else {}
    _require_self_contained(request, body)
    messages = chat_messages(first(request, "messages", "input"))
    system = system_messages(first(request, "system", "instructions"))
    if messages[:1] != system:  # Some loggers have it in both places.
        messages = system + messages
    if not any(message["content"] for message in messages):
        raise Skip("no content", "The request was logged without its messages. Log its whole body.")
    usage = as_object(body.get("usage"))
    call = LoggedCall(
        model=model_name(as_id(request.get("model")) or as_id(body.get("model")), provider),
        messages=messages,
        tools=chat_tools(first(request, "tools", "functions")),
        params=chat_params(request),
        answer=answer,
        usage=read_usage(usage),
        cost_usd=as_amount(usage.get("cost")),
    )
    require_content(call)
    return call


def require_tools(call: LoggedCall) -> None:
    """For logs that may leave out the tools. No subject could make the logged call without them."""
    if call.answer and call.answer.tool_calls and not call.tools:
        raise Skip(
            "no content",
            "The answer is a tool call, but the tools' definitions were not recorded. Use an instrumentation that"
            " records them, such as OpenInference or OpenLLMetry.",
        )


def model_name(model: str | None, provider: str | None) -> str | None:
    if model is None:
        return None
    provider = provider or next((vendor for vendor, names in _VENDORS.items() if names.match(model)), None)
    return f"{provider}/{model}" if provider and not model.startswith(f"{provider}/") else model


def _require_self_contained(request: Json, response: Json) -> None:
    if request.get("previous_response_id") or response.get("previous_response_id"):
        raise unsupported("continues a response that the provider has stored (`previous_response_id`)")
    if (request.get("conversation") and "messages" not in request) or response.get("conversation"):
        raise unsupported("continues a conversation that the provider has stored (`conversation`)")
    if isinstance(request.get("prompt"), dict):
        raise unsupported("depends on a prompt that the provider has stored (`prompt`)")
    for name in _HOSTED:
        if request.get(name) not in (None, []):
            raise unsupported(f"uses a tool that the provider runs (`{name}`)")
    if "audio" in (request.get("modalities") or ()):
        raise unsupported("asks for audio")
