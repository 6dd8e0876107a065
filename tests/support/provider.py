"""A scripted model provider on loopback that speaks OpenAI's and Anthropic's wire formats."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

from support import wire
from support.batches import Batches, is_batch_path
from support.request import Request


def verdict(*met):
    return json.dumps({f"c{n}": {"reason": f"reason {n}", "met": value} for n, value in enumerate(met, 1)})


def fair_judge(request):
    """Criterion n is met when the output holds the word `MEETS-n`."""
    return verdict(*(f"MEETS-{key[1:]}" in request.text for key in request.schema["properties"]))


def default_script(request):
    return fair_judge(request) if request.schema else "MEETS-1"


@contextlib.contextmanager
def answering(script):
    """The script answers every openai/ model. This is for a fixture that outlasts one test."""
    with contextlib.closing(Provider()) as provider, mock.patch.dict(os.environ):
        provider.script = script
        os.environ.update(OPENAI_API_BASE=f"{provider.url}/v1", OPENAI_API_KEY="sk-0123456789abcdef")
        yield


class Provider:
    """`script` maps a request to a string or to one of the replies in `wire`."""

    def __init__(self):
        self.script = default_script
        self.requests = []
        self.batches = Batches(self)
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
            return self.render(self._ask_script(request), request)
        finally:
            with self._lock:
                self._in_flight -= 1

    def reply_in_batch(self, request):
        """A request in a batch holds no connection, so it is never in flight and its delay is ignored."""
        with self._lock:
            self.requests.append(request)
        return self._ask_script(request)

    def render(self, reply, request):
        self._closed.wait(min(reply.delay, threading.TIMEOUT_MAX))
        return reply.render(request)

    def _ask_script(self, request):
        reply = self.script(request)
        return wire.Say(reply) if isinstance(reply, str) else reply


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
        provider, content = self.server.provider, self._read_body()
        headers = {name.lower(): value for name, value in self.headers.items()}
        if self.command == "POST" and not is_batch_path(self.path):
            self._send(provider.answer(Request(json.loads(content), headers, self.path)))
        else:
            self._send(provider.batches.serve(self.command, self.path, headers, content))

    do_GET = do_DELETE = do_POST

    def _read_body(self):
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().partition(b";")[0].strip() or b"0", 16):
            chunks.append(self._read(size + 2)[:-2])
        self._read(2)
        return b"".join(chunks)

    def _read(self, size):
        content = self.rfile.read(size)
        if len(content) < size:
            raise ConnectionError("The client left in the middle of its request.")
        return content

    def _send(self, response):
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
