"""Makes one body of a response that was logged as a stream's events."""

from typing import Any

from worthit.readers.logs.bodies.responses import failed
from worthit.readers.logs.values import Json, as_object, parsed

_RESPONSE_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_ENDED_EARLY = "the stream ended before the answer did"


def assembled(response: Any) -> Any:
    """Anything that is no stream stays as it is.

    The proxy's assemblers keep only what a price needs, and import litellm, which takes seconds.
    """
    if isinstance(response, str) and response.startswith(("data: {", "data:{", "event: ")):
        lines = (line[5:].strip() for line in response.split("\n") if line.startswith("data:"))
        response = [parsed(line) for line in lines if line != "[DONE]"]
    if not isinstance(response, list) or not response:
        return response
    events = [event for event in map(as_object, response) if event]
    for event in events:
        if event.get("error") or event.get("type") == "error":
            raise failed(event)
    kind = str(events[0].get("type")) if events else ""
    if kind == "message_start":
        return _anthropic(events)
    if kind.startswith("response."):
        return _responses(events)
    return _chat(events) if any("choices" in event for event in events) else response


def _chat(events: list[Json]) -> Json:
    whole: Json = {}
    texts: list[str] = []
    calls: dict[int, Json] = {}
    ending = None
    for event in events:
        whole |= {name: event[name] for name in ("id", "model", "usage") if event.get(name)}
        for choice in event.get("choices") or ():
            if choice.get("index"):
                continue
            delta = choice.get("delta") or choice.get("message") or {}
            ending = choice.get("finish_reason") or ending
            texts.append(delta.get("content") or delta.get("refusal") or "")
            for part in delta.get("tool_calls") or ():
                call = calls.setdefault(part.get("index", len(calls)), {"name": "", "arguments": ""})
                for name in call:
                    call[name] += (part.get("function") or {}).get(name) or ""
    if not ending:
        raise failed(_ENDED_EARLY)
    message = {"content": "".join(texts), "tool_calls": list(calls.values())}
    return whole | {"choices": [{"message": message, "finish_reason": ending}]}


def _responses(events: list[Json]) -> Json:
    endings = [event["response"] for event in events if event.get("type") in _RESPONSE_ENDINGS]
    if not endings:
        raise failed(_ENDED_EARLY)
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    return {**endings[-1], "output": endings[-1].get("output") or items}


def _anthropic(events: list[Json]) -> Json:
    whole = dict(events[0]["message"])
    blocks: dict[int, Json] = {}
    for event in events:
        if event["type"] == "content_block_start":
            block = blocks[event["index"]] = dict(event["content_block"])
            block.pop("input", None)
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for part, name in (("text", "text"), ("partial_json", "input")):
                if part in event["delta"]:
                    block[name] = block.get(name, "") + event["delta"][part]
        elif event["type"] == "message_delta":
            counts = {name: count for name, count in (event.get("usage") or {}).items() if count}
            whole |= {"stop_reason": event["delta"].get("stop_reason"), "usage": (whole.get("usage") or {}) | counts}
    if not whole.get("stop_reason"):
        raise failed(_ENDED_EARLY)
    return whole | {"content": list(blocks.values())}
