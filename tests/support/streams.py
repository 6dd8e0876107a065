"""Streamed replies for the scripted provider, as the agent CLIs ask for them: Anthropic's, and OpenAI's Responses."""

import json
import uuid
from dataclasses import dataclass

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


@dataclass
class Stream:
    """Text, or one call of a tool."""

    text: str = "Done."
    tool: str | None = None
    arguments: dict | None = None
    cut_after: int | None = None  # events, and then the connection is dropped or, with `stalls`, left silent
    stalls: bool = False
    delay: float = 0
    namespace: str | None = None  # of the tool, as Codex has one for each MCP server

    def render(self, request):
        events = list(self._messages(request) if "messages" in request.body else self._responses())
        lines = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
        headers = {"Content-Type": "text/event-stream", "Content-Length": len("".join(lines))}
        if self.cut_after is not None and not self.stalls:
            headers["Connection"] = "close"
        return 200, headers, "".join(lines[: self.cut_after])

    def _messages(self, request):
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": request.model, "content": []}
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": self.text}
        if self.tool:
            block = {"type": "tool_use", "id": _id("toolu"), "name": self.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(self.arguments)}
        yield {"type": "message_start", "message": message | {"stop_reason": None, "usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        ending = {"stop_reason": "tool_use" if self.tool else "end_turn", "stop_sequence": None}
        yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}

    def _responses(self):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": self.text}]}
        if self.tool:
            call = {"call_id": _id("call"), "name": self.tool, "arguments": json.dumps(self.arguments)}
            item = {"type": "function_call", **call} | ({"namespace": self.namespace} if self.namespace else {})
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        response = {"id": _id("resp"), "usage": usage | {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}}
        yield {"type": "response.created", "response": {"id": response["id"]}}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item | {"id": _id("item")}}
        yield {"type": "response.completed", "response": response}


def _id(kind):
    return f"{kind}_{uuid.uuid4().hex}"
