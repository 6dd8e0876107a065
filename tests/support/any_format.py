"""A reply in the format that an agent asked for: Chat Completions, Responses, Messages or embeddings."""

import json
import uuid
from dataclasses import dataclass

from support.streams import Stream
from support.wire import Say, Usage


@dataclass
class Reply:
    """Text, or one call of a tool. It always takes 100 tokens in and 20 out."""

    text: str | None = None
    tool: str | None = None
    arguments: dict | None = None
    delay: float = 0

    def render(self, request):
        if request.path.endswith("/embeddings"):
            data = [{"object": "embedding", "index": 0, "embedding": [0.5]}]
            return (
                200,
                {},
                {
                    "object": "list",
                    "model": request.model,
                    "data": data,
                    "usage": {"prompt_tokens": 100, "total_tokens": 100},
                },
            )
        if request.body.get("stream") and not request.path.endswith("/completions"):
            return Stream(self.text, self.tool, self.arguments).render(request)
        if request.path.endswith("/responses"):
            return 200, {}, self._response(request)
        status, headers, body = Say(self.text, tool_calls=[(self.tool, self.arguments)] * bool(self.tool)).render(
            request
        )
        return (status, headers, body) if not request.body.get("stream") else self._chunks(request, body)

    def _response(self, request):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": self.text, "annotations": []}],
        }
        if self.tool:
            item = {
                "type": "function_call",
                "call_id": uuid.uuid4().hex,
                "name": self.tool,
                "arguments": json.dumps(self.arguments),
            }
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
        whole = {"id": "resp", "object": "response", "created_at": 1, "model": request.model, "status": "completed"}
        return whole | {"output": [item | {"id": uuid.uuid4().hex, "status": "completed"}], "usage": usage}

    def _chunks(self, request, body):
        [choice] = body["choices"]
        delta = choice["message"] | {
            "tool_calls": [call | {"index": 0} for call in choice["message"].get("tool_calls", ())] or None
        }
        chunks = [
            {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        ]
        if request.body.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], "usage": Usage().openai()})
        common = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": request.model}
        events = [*(json.dumps(common | chunk) for chunk in chunks), "[DONE]"]
        return 200, {"Content-Type": "text/event-stream"}, "".join(f"data: {event}\n\n" for event in events)
