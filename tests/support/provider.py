"""A scripted model provider on loopback that speaks OpenAI's and Anthropic's wire formats."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import wire


@dataclass
class Request:
    body: dict
    headers: dict
    path: str
    arrived: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def is_anthropic(self):
        return self.path.endswith("/messages")

    @property
    def text(self):
        """Everything that the model was given to read."""
        parts = [self.body.get("system"), *(message.get("content") for message in self.body["messages"])]
        return "\n".join(_flatten(part) for part in parts if part)

    @property
    def schema(self):
        if not self.is_anthropic:
            return self.body.get("response_format", {}).get("json_schema", {}).get("schema")
        native = self.body.get("output_format") or self.body.get("output_config", {}).get("format")
        return native["schema"] if native else self.verdict_tool

    @property
    def verdict_tool(self):
        """For a model with no structured output of its own, litellm sends the schema as a tool."""
        tools = self.body.get("tools", [])
        return next((tool["input_schema"] for tool in tools if tool.get("name") == "json_tool_call"), None)


def _flatten(content):
    if isinstance(content, str):
        return content
    return "\n".join(_flatten(block.get("text") or block.get("content") or "") for block in content)


def verdict(*met):
    return json.dumps({f"c{n}": {"reason": f"reason {n}", "met": value} for n, value in enumerate(met, 1)})


def fair_judge(request):
    """Criterion n is met when the output holds the word `MEETS-n`."""
    return verdict(*(f"MEETS-{key[1:]}" in request.text for key in request.schema["properties"]))


def default_script(request):
    return fair_judge(request) if request.schema else "MEETS-1"


class Provider:
    """`script` maps a request to a string or to one of the replies in `wire`."""

    def __init__(self):
        self.script = default_script
        self.requests = []
        self.peak_in_flight = 0
        self._in_flight = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def to(self, model):
        return [request for request in self.requests if request.model == model]

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            self._in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
        try:
            reply = self.script(request)
            reply = wire.Say(reply) if isinstance(reply, str) else reply
            self._closed.wait(min(reply.delay, threading.TIMEOUT_MAX))
            return reply.render(request)
        finally:
            with self._lock:
                self._in_flight -= 1


def in_turn(*replies):
    """A script that gives these replies in order, and then repeats the last."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.provider.answer(Request(body, headers, self.path))
        if response is None:
            self.close_connection = True
            return
        status, headers, payload = response
        self.send_response(status)
        if isinstance(payload, Iterator):  # A stream, whose parts are sent as the script yields them.
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Connection", "close")
            self.end_headers()
            for part in payload:
                self.wfile.write(part.encode())
            return
        content = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass
