"""What the scripted provider can reply, each in OpenAI's and in Anthropic's format."""

import json
import math
from dataclasses import dataclass, field

ANTHROPIC_STOP_REASONS = {
    "stop": "end_turn",
    "length": "max_tokens",
    "content_filter": "refusal",
    "tool_calls": "tool_use",
}
RESPONSES_INCOMPLETE_REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}


@dataclass
class Usage:
    """`input` includes cache reads and writes, and `output` includes reasoning."""

    input: int = 100
    output: int = 20
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    cost: float | None = None
    more: dict = field(default_factory=dict)  # further keys, as they go on the wire

    def openai(self):
        return {
            "prompt_tokens": self.input,
            "completion_tokens": self.output,
            "total_tokens": self.input + self.output,
            "prompt_tokens_details": {"cached_tokens": self.cache_read, "cache_write_tokens": self.cache_write},
            "completion_tokens_details": {"reasoning_tokens": self.reasoning},
            **({} if self.cost is None else {"cost": self.cost}),
            **self.more,
        }

    def responses(self):
        return {
            "input_tokens": self.input,
            "output_tokens": self.output,
            "total_tokens": self.input + self.output,
            "input_tokens_details": {"cached_tokens": self.cache_read, "cache_write_tokens": self.cache_write},
            "output_tokens_details": {"reasoning_tokens": self.reasoning},
            **self.more,
        }

    def anthropic(self):
        return {
            "input_tokens": self.input - self.cache_read - self.cache_write,
            "cache_read_input_tokens": self.cache_read,
            "cache_creation_input_tokens": self.cache_write,
            "output_tokens": self.output,
            "output_tokens_details": {"thinking_tokens": self.reasoning},
            **self.more,
        }


@dataclass
class Say:
    text: str | None
    finish: str = "stop"
    usage: Usage | None = field(default_factory=Usage)
    reasoning: str | None = None
    refusal: str | None = None
    tool_calls: list = field(default_factory=list)  # of (name, arguments)
    delay: float = 0

    def render(self, request):
        if request.is_responses:
            return 200, {}, self._responses(request)
        return 200, {}, self._anthropic(request) if request.is_anthropic else self._openai(request)

    def _openai(self, request):
        message = {"role": "assistant", "content": self.text, "refusal": self.refusal}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        if self.tool_calls:
            message["tool_calls"] = [
                {
                    "id": f"call_{n}",
                    "type": "function",
                    "function": {"name": name, "arguments": _as_json(args)},
                }
                for n, (name, args) in enumerate(self.tool_calls)
            ]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if self.tool_calls else self.finish}
        body = {"id": "reply", "object": "chat.completion", "created": 1, "model": request.model, "choices": [choice]}
        return body | ({"usage": self.usage.openai()} if self.usage else {})

    def _responses(self, request):
        parts = [{"type": "output_text", "text": self.text, "annotations": []}] if self.text else []
        if self.refusal:
            parts.append({"type": "refusal", "refusal": self.refusal})
        message = {"id": "message", "type": "message", "role": "assistant", "status": "completed", "content": parts}
        output = [message] if parts else []
        for n, (name, args) in enumerate(self.tool_calls):
            output.append({"type": "function_call", "call_id": f"call_{n}", "name": name, "arguments": _as_json(args)})
        body = {"id": "reply", "object": "response", "created_at": 1, "model": request.model, "output": output}
        body |= {"status": "completed", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        if reason := RESPONSES_INCOMPLETE_REASONS.get(self.finish):
            body |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        return body | ({"usage": self.usage.responses()} if self.usage else {})

    def _anthropic(self, request):
        blocks = [{"type": "thinking", "thinking": self.reasoning, "signature": "s"}] if self.reasoning else []
        text, tool_calls = self.text or self.refusal, self.tool_calls
        if request.verdict_tool and _is_object(text):
            text, tool_calls = None, [("json_tool_call", json.loads(text))]
        if text:
            blocks.append({"type": "text", "text": text})
        for n, (name, args) in enumerate(tool_calls):
            blocks.append({"type": "tool_use", "id": f"call_{n}", "name": name, "input": args})
        finish = "tool_calls" if tool_calls else self.finish
        body = {"id": "reply", "type": "message", "role": "assistant", "model": request.model, "content": blocks}
        body["stop_reason"] = ANTHROPIC_STOP_REASONS.get(finish, finish)
        return body | ({"usage": self.usage.anthropic()} if self.usage else {})


def _as_json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _is_object(text):
    try:
        return isinstance(json.loads(text or ""), dict)
    except ValueError:
        return False


@dataclass
class Refuse:
    status: int
    message: str = "refused"
    code: str = "api_error"
    headers: dict = field(default_factory=dict)
    delay: float = 0

    def render(self, request):
        if request.is_anthropic:
            body = {"type": "error", "error": {"type": self.code, "message": self.message}}
        else:
            body = {"error": {"message": self.message, "type": self.code, "param": None, "code": self.code}}
        return self.status, self.headers, body


@dataclass
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0

    def render(self, request):
        return self.status, self.headers, self.body


class Hangup:
    """Drops the connection with no reply."""

    delay = 0

    def render(self, request):
        return None


class Silence(Hangup):
    """Keeps the connection open and says nothing, until the provider is closed."""

    delay = math.inf


class Torn:
    """Drops the connection in the middle of a reply."""

    delay = 0

    def render(self, request):
        return 200, {"Content-Length": 5000, "Connection": "close"}, '{"id": "reply", "cho'


class Expire:
    """The batch's day runs out before this request is answered."""

    delay = 0

    def render(self, request):
        return Refuse(400, "Only a request in a batch can expire.", "invalid_request_error").render(request)


def try_again(status=429, message="refused", code="api_error"):
    """A refusal that asks for so short a wait that retries cost a test no time."""
    return Refuse(status, message, code, headers={"retry-after-ms": 1})
