"""The wire formats that the proxy serves. Each reply is read as litellm would give it, so the gateway can price it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from worthit.models.library import litellm
from worthit.models.reply import BrokenReply, json_object
from worthit.spec.validation import as_text

Json = dict[str, Any]


@dataclass(frozen=True)
class Format:
    path: str
    vendor: str
    as_response: Callable[[Json], Any]
    assemble: Callable[[list[Json]], Json] | None = None
    """Makes one reply of a stream's events."""
    role: str = "agent"
    """Of its calls."""
    is_free: bool = False
    has_own_models: bool = False
    """`use_model` can't stand in for them."""


def _response(text: str, tool_calls: list[Json], finish_reason: str, usage: Any) -> Any:
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls or None}
    return litellm.ModelResponse(choices=[{"message": message, "finish_reason": finish_reason}], usage=usage)


def _tool_call(id: Any, name: Any, arguments: Any) -> Json:
    """Of any kind of tool, as a function's call. A reply must never count as broken because its kind is new."""
    text = as_text(arguments)
    return {"id": str(id or ""), "type": "function", "function": {"name": str(name or ""), "arguments": text}}


def _chat_tool_call(call: Json) -> Json:
    own = call.get("function") or call.get("custom") or {}
    return _tool_call(call.get("id"), own.get("name"), own.get("arguments") or own.get("input") or "")


def _chat(body: Json) -> Any:
    if not body.get("choices"):
        raise BrokenReply("the reply has no choices")
    choice = body["choices"][0]
    message = dict(choice.get("message") or {})
    message["tool_calls"] = list(map(_chat_tool_call, message.get("tool_calls") or ())) or None
    if isinstance(parts := message.get("content"), list):
        message["content"] = "".join(part.get("text") or "" for part in parts)
    kept = {key: message.get(key) for key in ("content", "reasoning_content", "refusal", "tool_calls")}
    return litellm.ModelResponse(
        choices=[choice | {"message": kept, "logprobs": None}],
        usage=body.get("usage"),
        service_tier=body.get("service_tier"),
    )


def _assemble_chat(events: list[Json]) -> Json:
    whole: Json = {}
    message: Json = {"role": "assistant"}
    calls: dict[int, Json] = {}
    ending = None
    for event in events:
        whole |= {key: event[key] for key in ("usage", "service_tier") if event.get(key)}
        for choice in (choice for choice in event.get("choices") or () if not choice.get("index")):
            delta, ending = choice.get("delta") or {}, choice.get("finish_reason") or ending
            for key in ("content", "reasoning_content", "refusal"):
                if isinstance(delta.get(key), str):
                    message[key] = message.get(key, "") + delta[key]
            for part in delta.get("tool_calls") or ():
                call = calls.setdefault(part.get("index", len(calls)), _tool_call(part.get("id") or "", "", ""))
                for key, text in _chat_tool_call(part)["function"].items():
                    call["function"][key] += text
    if not ending:
        raise BrokenReply("the stream ended before the reply did")
    return whole | {
        "choices": [{"message": message | {"tool_calls": list(calls.values()) or None}, "finish_reason": ending}]
    }


def _responses(body: Json) -> Any:
    if body.get("status") == "failed" or "output" not in body:
        raise BrokenReply(f"the reply contains no output: {body.get('error')}")
    used, items = body.get("usage") or {}, body["output"]
    usage = used | {
        "prompt_tokens": used.get("input_tokens"),
        "completion_tokens": used.get("output_tokens"),
        "prompt_tokens_details": used.get("input_tokens_details"),
        "completion_tokens_details": used.get("output_tokens_details"),
    }
    calls = [
        _tool_call(
            item.get("call_id") or item.get("id"),
            item.get("name") or item["type"],
            item.get("arguments") or item.get("input") or "",
        )
        for item in items
        if item.get("type", "").endswith("_call")
    ]
    reason = (body.get("incomplete_details") or {}).get("reason")
    ending = {"max_output_tokens": "length", "content_filter": "content_filter"}.get(
        str(reason), "tool_calls" if calls else "stop"
    )
    response = _response("", calls, ending, usage if used else None)
    response.service_tier = body.get("service_tier")
    return response


def _assemble_responses(events: list[Json]) -> Json:
    if not (endings := [event for event in events if event.get("type") in _RESPONSE_ENDINGS]):
        raise BrokenReply("the stream ended before the reply did")
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    response: Json = endings[-1]["response"]
    return response | {"object": "response", "output": response.get("output") or items}


_RESPONSE_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


def _messages(body: Json) -> Any:
    if not isinstance(blocks := body.get("content"), list):
        raise BrokenReply("the reply has no content")
    uses = [block for block in blocks if block.get("type") in ("tool_use", "server_tool_use", "mcp_tool_use")]
    calls = [_tool_call(use["id"], use["name"], json.dumps(use.get("input"), ensure_ascii=False)) for use in uses]
    usage = litellm.AnthropicConfig().calculate_usage(body["usage"], None) if body.get("usage") else None
    text = "".join(block.get("text") or "" for block in blocks)
    return _response(text, calls, body.get("stop_reason") or "stop", usage)  # litellm translates that reason.


def _assemble_messages(events: list[Json]) -> Json:
    whole: Json = {"usage": {}}
    blocks: dict[int, Json] = {}
    for event in events:
        delta, used = event.get("delta") or {}, (event.get("message") or event).get("usage") or {}
        whole["usage"] |= {name: count for name, count in used.items() if count}
        if event.get("type") == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif event.get("type") == "content_block_delta":
            block = blocks.setdefault(event["index"], {})
            block |= {key: block.get(key, "") + delta[key] for key in ("text", "partial_json") if key in delta}
        elif event.get("type") == "message_delta":
            whole["stop_reason"] = delta.get("stop_reason")
    if "stop_reason" not in whole:
        raise BrokenReply("the stream ended before the reply did")
    content = [
        block | {"input": json_object(block["partial_json"])} if block.get("partial_json") else block
        for block in blocks.values()
    ]
    return whole | {"content": content}


def _embeddings(body: Json) -> Any:
    if not isinstance(body.get("data"), list):
        raise BrokenReply("the reply has no embeddings")
    usage = body.get("usage") and body["usage"] | {"completion_tokens": 0}
    return _response("", [], "stop", usage)


def _compaction(body: Json) -> Any:
    """Its output repeats the conversation, in which no tool is called anew."""
    return _responses(body | ({"output": []} if "output" in body else {}))


def _no_text(body: Json) -> Any:
    if not body or body.get("error"):
        raise BrokenReply(f"the reply contains no result: {body.get('error')}")
    return _response("", [], "stop", None)


CHAT = Format("chat/completions", "openai", _chat, _assemble_chat)
RESPONSES = Format("responses", "openai", _responses, _assemble_responses)
MESSAGES = Format("messages", "anthropic", _messages, _assemble_messages)
EMBEDDINGS = Format("embeddings", "openai", _embeddings, role="embedding", has_own_models=True)
COMPACTION = Format("responses/compact", "openai", _compaction, role="compaction")
MODERATION = Format("moderations", "openai", _no_text, role="moderation", is_free=True, has_own_models=True)
TOKEN_COUNTS = (
    Format("messages/count_tokens", "anthropic", _no_text, role="token count", is_free=True),
    Format("responses/input_tokens", "openai", _no_text, role="token count", is_free=True),
)
FORMATS = {
    format.path: format for format in (CHAT, RESPONSES, MESSAGES, EMBEDDINGS, COMPACTION, MODERATION, *TOKEN_COUNTS)
}


def tool_results(request: Json) -> dict[str, Any]:
    """What an agent sends back to the model from its tools, by the id of each tool call."""
    messages = request.get("messages") or request.get("input")
    items = [item for item in messages if isinstance(item, dict)] if isinstance(messages, list) else []
    items += [
        part
        for item in items
        if isinstance(item.get("content"), list)
        for part in item["content"]
        if isinstance(part, dict)
    ]
    keys = (("tool_call_id", "content"), ("tool_use_id", "content"), ("call_id", "output"))
    return {str(item[id]): item[result] for item in items for id, result in keys if id in item and result in item}
