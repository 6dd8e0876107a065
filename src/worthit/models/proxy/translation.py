"""A request for a provider that speaks another format, by way of litellm."""

import json
from collections.abc import AsyncIterator
from typing import Any

from worthit.models.library import litellm
from worthit.models.proxy.formats import CHAT, EMBEDDINGS, MESSAGES, RESPONSES, Format, Json
from worthit.spec.model_settings import merged_params

# Only these reach litellm, which would read others, such as `api_base`, as orders to itself.
_SAMPLING = "temperature top_p stream tools tool_choice"
_FIELDS = {
    CHAT: f"{_SAMPLING} messages max_tokens max_completion_tokens stop n seed response_format reasoning_effort"
    " parallel_tool_calls presence_penalty frequency_penalty stream_options",
    RESPONSES: f"{_SAMPLING} input instructions max_output_tokens text reasoning parallel_tool_calls",
    MESSAGES: f"{_SAMPLING} messages system max_tokens stop_sequences thinking top_k output_config",
    EMBEDDINGS: "input dimensions encoding_format",
}

# Or Anthropic's format would go to OpenAI's Responses API, which most compatible servers lack.
litellm.use_chat_completions_url_for_anthropic_messages = True


def obstacle(format: Format, body: Json) -> str | None:
    """Why this request can't go to a model that doesn't speak its format."""
    if format not in _FIELDS:
        return f"only {format.vendor} serves {format.path}"
    if any(map(body.get, ("previous_response_id", "conversation", "prompt"))):
        return "it refers to a conversation or a prompt that is stored at OpenAI, which no other provider can see"
    if any(isinstance(tool, dict) and tool.get("type") == "mcp" for tool in body.get("tools") or ()):
        return "it names an MCP server, which worthit doesn't call for another provider"
    return None


async def translated(format: Format, body: Json, arguments: Json) -> Json | AsyncIterator[bytes]:
    """The reply in the agent's format, or its stream. `arguments` say how the model is reached."""
    call = {
        CHAT: litellm.acompletion,
        RESPONSES: litellm.aresponses,
        MESSAGES: litellm.anthropic.messages.acreate,
        EMBEDDINGS: litellm.aembedding,
    }[format]
    given = {name: body[name] for name in _FIELDS[format].split() if body.get(name) is not None}
    reply = await call(**merged_params(arguments, given) | {"drop_params": True, "no-log": True})
    return _events(reply, is_named=format is not CHAT) if given.get("stream") else _plain(reply)


async def _events(stream: AsyncIterator[Any], *, is_named: bool) -> AsyncIterator[bytes]:
    async for part in stream:
        if isinstance(part, bytes | str):
            yield part.encode() if isinstance(part, str) else part
        else:
            event = _plain(part)
            yield (f"event: {event['type']}\n" if is_named else "").encode() + f"data: {json.dumps(event)}\n\n".encode()
    if not is_named:
        yield b"data: [DONE]\n\n"


def _plain(reply: Any) -> Json:
    return dict(json.loads(json.dumps(reply, default=lambda part: part.model_dump(mode="json", exclude_none=True))))
