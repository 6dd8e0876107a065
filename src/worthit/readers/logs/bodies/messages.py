"""Turns messages into OpenAI's chat format.

They may be those of Chat Completions, the Responses API, Anthropic, OpenTelemetry or LangChain. These name their parts
differently, so one reader takes them all.
"""

from typing import Any

from worthit.readers.logs.bodies.placeholders import refuse_placeholder
from worthit.readers.logs.entry import Skip, unsupported
from worthit.readers.logs.values import Json, as_id, as_object, first, unpacked
from worthit.spec.validation import as_text

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TEXTS = {"text", "input_text", "output_text", "refusal"}
_REASONING = {"thinking", "redacted_thinking", "reasoning"}
_IMAGES = {"image", "image_url", "input_image"}
_CALLS = {"tool_use", "tool_call", "function_call"}
_RESULTS = {"tool_result", "tool_call_response", "function_call_output"}
_FILES = {"input_audio", "file", "input_file", "document", "search_result", "blob", "uri"}
_NOT_CONTENT = _REASONING | _CALLS | _RESULTS
PART_TYPES = _TEXTS | _REASONING | _IMAGES | _CALLS | _RESULTS


def chat_messages(given: Any) -> list[Json]:
    if given is None:
        return []
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    messages: list[Json] = []
    for item in [given] if isinstance(given, dict) else given:
        if not isinstance(item, dict):
            raise Skip("damaged", "A message is not an object with a role and content.")
        role = item.get("role") or (item.get("type") if item.get("type") in ROLES else None)
        if role is None:
            _add_item(messages, item)
        else:
            messages += _messages(_role(role), item)
    _link_results(messages)
    return messages


def system_messages(given: Any) -> list[Json]:
    """Of a system prompt that stands apart from the messages."""
    return _messages("system", {"content": given}) if given else []


def parts_in_text(content: Any) -> Any:
    """A span's attribute has a message's parts as JSON. Any other JSON in it is what the message says."""
    if not isinstance(content, str) or not content.startswith("["):
        return content
    parts = unpacked(content)
    if isinstance(parts, list) and parts and all(map(_is_part, parts)):
        return parts
    return content


def _is_part(part: Any) -> bool:
    if not isinstance(part, dict) or str(part.get("type")) not in PART_TYPES | _FILES:
        return False
    return part["type"] != "text" or "text" in part or "content" in part


def _role(name: Any) -> str:
    if (role := ROLES.get(str(name).strip().lower())) is None:
        raise unsupported(f'has a message with the role "{name}"')
    return role


def _add_item(messages: list[Json], item: Json) -> None:
    """The Responses API has tool calls and their results between the messages."""
    if "type" not in item:
        raise Skip("damaged", "A message has no role.")
    if item["type"] in _RESULTS:
        messages.append(_result(item))
    elif item["type"] in _CALLS:
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": None})
        messages[-1].setdefault("tool_calls", []).append(_tool_call(item))
    elif item["type"] not in _REASONING:
        raise unsupported(f'has an item of the type "{item["type"]}"')


def _messages(role: str, item: Json) -> list[Json]:
    """One message, or several if it holds the results of tools."""
    content = item["parts"] if item.get("parts") is not None else item.get("content")
    if role == "tool" and not _has_results(content):
        return [_result({"id": item.get("tool_call_id"), "content": content})]
    if item.get("audio"):
        raise unsupported("has audio")
    calls = [_tool_call(call) for call in unpacked(item.get("tool_calls")) or ()]
    if not calls and item.get("function_call"):
        calls = [_tool_call(as_object(item["function_call"]))]
    results: list[Json] = []
    if not isinstance(content, str):
        parts = _parts(item.get("refusal") if content is None else content)
        results = [_result(part) for part in parts if part["type"] in _RESULTS]
        # LangChain has each call both as a part and in `tool_calls`.
        calls = calls or [_tool_call(part) for part in parts if part["type"] in _CALLS]
        content = _content(role, [part for part in parts if part["type"] not in _NOT_CONTENT])
    if calls:
        return [*results, {"role": "assistant", "content": content or None, "tool_calls": calls}]
    if results and not content:
        return results
    return [*results, {"role": "user" if role == "tool" else role, "content": content}]


def _has_results(content: Any) -> bool:
    return isinstance(content, list) and any(as_object(part).get("type") in _RESULTS for part in content)


def _parts(content: Any) -> list[Json]:
    if content is None:
        return []
    if isinstance(content, list):
        return [_part(part) for part in content]
    return [content if _is_part(content) else {"type": "text", "text": as_text(content)}]


def _part(part: Any) -> Json:
    if not isinstance(part, dict):
        return {"type": "text", "text": as_text(part)}
    if "type" in part:
        return part
    if "text" not in part:
        raise unsupported(f"has content of an unknown kind, with the keys {', '.join(part)}")
    return part | {"type": "reasoning" if part.get("thought") else "text"}


def _content(role: str, parts: list[Json]) -> str | list[Json]:
    content = [_text_or_image(part) for part in parts]
    if all(part["type"] == "text" for part in content):
        # An answer's parts are pieces of one text, which citations may divide in the middle of a sentence.
        return ("" if role == "assistant" else "\n").join(part["text"] for part in content)
    if role != "user":
        raise unsupported(f"has an image in a message of the role {role}")
    return content


def _text_or_image(part: Json) -> Json:
    if part["type"] in _TEXTS:
        text = first(part, "text", "content", "refusal")
        refuse_placeholder(text)
        return {"type": "text", "text": "" if text is None else as_text(text)}
    if part["type"] in _IMAGES or part.get("modality") == "image":
        return {"type": "image_url", "image_url": _image(part)}
    raise unsupported(f'has content of the type "{part.get("modality") or part["type"]}"')


def _image(part: Json) -> Json:
    own = first(part, "image_url", "source", "image") or part
    own = {"url": own} if isinstance(own, str) else own
    url = first(own, "url", "uri")
    if url is None and (data := first(own, "data", "content")) and (kind := first(own, "media_type", "mime_type")):
        url = f"data:{kind};base64,{data}"
    if not isinstance(url, str) or not url.startswith(("data:image/", "https://", "http://")) or _is_stand_in(url):
        raise unsupported("has an image that is not in the log")
    detail = own.get("detail") or part.get("detail")
    return {"url": url, "detail": detail} if detail else {"url": url}


def _is_stand_in(url: str) -> bool:
    """Loggers put a note in place of an image's data, and no note is valid base64."""
    return url.startswith("data:") and any(sign in url for sign in (" ", "@@@", "__REDACTED__"))


def _tool_call(call: Json) -> Json:
    if call.get("type") == "custom":
        raise unsupported("uses a custom tool, whose input is free text")
    own = call.get("function") or call
    arguments = first(own, "arguments", "input", "args")
    return {
        "id": as_id(first(call, "call_id", "id")),
        "type": "function",
        "function": {"name": as_text(own["name"]), "arguments": "{}" if arguments is None else as_text(arguments)},
    }


def _result(part: Json) -> Json:
    content = first(part, "content", "output", "response", "result")
    if isinstance(content, list) and content and all(map(_is_part, content)):
        content = _content("tool", content)
    id = as_id(first(part, "tool_use_id", "call_id", "id"))
    return {"role": "tool", "tool_call_id": id, "content": "" if content is None else as_text(content)}


def _link_results(messages: list[Json]) -> None:
    """Older logs have no ids for tool calls, and providers insist on them. Results come in the order of the calls."""
    waiting: dict[str, None] = {}
    for number, message in enumerate(messages):
        if "tool_calls" in message:
            for place, call in enumerate(message["tool_calls"]):
                call["id"] = call["id"] or f"call_{number}_{place}"
            waiting = dict.fromkeys(call["id"] for call in message["tool_calls"])
        elif message["role"] == "tool":
            id = message["tool_call_id"] = message["tool_call_id"] or next(iter(waiting), None)
            if id not in waiting:
                raise unsupported("has a tool's result without the tool call that it answers")
            del waiting[id]
