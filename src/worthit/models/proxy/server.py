"""The proxy's server. A token says which attempt a request belongs to."""

import asyncio
import contextlib
import logging
import math
import re
import socket
from collections.abc import Callable, Mapping
from typing import Protocol

from aiohttp import web

from worthit.models import access
from worthit.models.faults import Rejected
from worthit.models.proxy.adaptation import REPLY_LIMITS, adapted, needs_responses_api
from worthit.models.proxy.formats import CHAT, FORMATS, TOKEN_COUNTS, Format, Json, tool_results
from worthit.models.proxy.relay import Relay
from worthit.models.proxy.routing import STORED_PROMPT, Endpoint, endpoint_of, model_of
from worthit.models.proxy.translation import obstacle
from worthit.models.reply import json_object
from worthit.models.request import Request
from worthit.spec.errors import Incomplete, InputError
from worthit.spec.model_settings import ModelSettings
from worthit.spec.secrets import Secrets

MAX_REQUEST_BYTES = 100_000_000
_NO_BACKGROUND = "a background response has to be fetched later, and its cost would not be seen"
_UNSERVED_HINT = "Change the agent's request, or run the agent without the meter."


class Client(Protocol):
    """An attempt, as the proxy sees it."""

    use_model: str | None

    async def relay(self, request: Request, role: str, tool_results: Json) -> None: ...

    def fail(self, error: Exception) -> None: ...

    def refuse(self, refusal: Rejected, *, is_minor: bool) -> None: ...

    def note_unsupported(self, route: str) -> None: ...


class Proxy:
    def __init__(
        self, models: Mapping[str, ModelSettings], secrets: Secrets, notify: Callable[[str], None], *, needs_price: bool
    ) -> None:
        self.clients: dict[str, Client] = {}
        """By token. One that is not here is refused."""
        self._models, self._secrets, self._notify, self._needs_price = models, secrets, notify, needs_price
        self._checks: dict[tuple[str, bool], asyncio.Task[None]] = {}
        self._endpoints: dict[tuple[str, Format], Endpoint | None] = {}
        self._listening = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port: int = self._listening.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    async def start(self) -> None:
        application = web.Application(client_max_size=MAX_REQUEST_BYTES)
        application.router.add_route("*", "/{path:.*}", self._handle)
        logging.getLogger("aiohttp.server").setLevel(logging.CRITICAL)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, self._listening, backlog=1024).start()

    async def serve_sent_socket(self, channel: socket.socket) -> None:
        """Until it is cancelled, also serves the listening socket that a sandbox without a network sends."""
        loop, has_arrived = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(channel, has_arrived.set)
        try:
            await has_arrived.wait()
        finally:
            loop.remove_reader(channel)
        _, [descriptor], _, _ = socket.recv_fds(channel, 1, 1)
        assert self._runner.server
        server = await loop.create_server(self._runner.server, sock=socket.socket(fileno=descriptor), backlog=1024)
        with contextlib.closing(server):
            await loop.create_future()

    async def close(self) -> None:
        await self._runner.cleanup()

    async def _handle(self, asked: web.Request) -> web.StreamResponse:
        tokens = [asked.headers.get("x-api-key", ""), asked.headers.get("authorization", "").removeprefix("Bearer ")]
        if not (client := next(filter(None, map(self.clients.get, tokens)), None)):
            return _error(401, "worthit's proxy doesn't know this key, or its trial has ended.")
        format = FORMATS.get(re.sub("^(/v1)*/", "", asked.path).rstrip("/"))
        if not format or asked.method != "POST":
            client.note_unsupported(route := f"{asked.method} {asked.path[:100]}")
            client.refuse(Rejected(f"worthit's proxy doesn't serve {route}.", _UNSERVED_HINT), is_minor=True)
            return _error(
                404, f"worthit's proxy doesn't serve {route}. It serves POST on /v1/{', /v1/'.join(FORMATS)}."
            )
        sent = json_object(await asked.text())
        own_model = model_of(sent, format, self._models)
        if not sent or not (model := (None if format.has_own_models else client.use_model) or own_model):
            return _error(400, "The request should be a JSON object, with the plain name of a model in `model`.")
        try:
            await self._require_access(model, needs_price=self._needs_price and not format.is_free)
        except InputError as error:
            client.fail(Incomplete(f"An agent asked for {model}. {error}"))
            return _error(403, str(error))
        settings = self._models.get(model) or ModelSettings()
        endpoint = self._endpoint(model, settings, format)
        if endpoint and model != own_model:
            if format is CHAT and needs_responses_api(model, sent, endpoint.url):
                endpoint = None
            else:
                sent = adapted(format, sent, model)
        if format in TOKEN_COUNTS and not endpoint:  # The model's provider can't be asked.
            return web.json_response({"input_tokens": math.ceil(Request(model, [sent]).tokens)})
        if cause := _NO_BACKGROUND if sent.get("background") else None if endpoint else obstacle(format, sent):
            refusal = Rejected(f"worthit's proxy can't serve a request for {model}: {cause}.", _UNSERVED_HINT)
            client.refuse(refusal, is_minor=False)
            return _error(400, refusal.cause)
        return await self._relay(client, format, model, Relay(asked, format, sent, endpoint, settings, self._models))

    def _endpoint(self, model: str, settings: ModelSettings, format: Format) -> Endpoint | None:
        if (model, format) not in self._endpoints:
            self._endpoints[model, format] = endpoint_of(model, settings, format)
        return self._endpoints[model, format]

    async def _relay(self, client: Client, format: Format, model: str, relay: Relay) -> web.StreamResponse:
        limit = {"max_tokens": next(filter(None, map(relay.sent.get, REPLY_LIMITS)), None)}
        request = Request(model, [], params=limit, transport=relay, is_open_ended=True, is_free=format.is_free)
        problem = "The provider gave no answer."
        try:
            await client.relay(request, format.role, tool_results(relay.sent))
        except Exception as error:
            problem, relay.body = str(error), {}
        if relay.stream is not None:
            return relay.stream
        if relay.body and not relay.body.get("error"):
            return web.json_response(relay.body)
        if refusal := relay.refusal:
            text = self._secrets.mask_error(refusal.text)
            return web.Response(status=refusal.status_code, text=text, content_type="application/json", headers=_FINAL)
        return _error(400, self._secrets.mask_error(problem))

    async def _require_access(self, model: str, *, needs_price: bool) -> None:
        """Which models an agent uses is known only when it asks, so they are checked then."""

        def check() -> None:
            if problems := access.problems([model], self._models, needs_price=needs_price and model != STORED_PROMPT):
                raise InputError(" ".join(problems))
            access.load_local_models([model], self._notify)

        if (model, needs_price) not in self._checks:
            self._checks[model, needs_price] = asyncio.create_task(asyncio.to_thread(check))
        await asyncio.shield(self._checks[model, needs_price])


_FINAL = {"x-should-retry": "false"}
"""The gateway has done the retrying. OpenAI's and Anthropic's clients both heed this."""


def _error(status: int, message: str) -> web.Response:
    """In a shape that both providers' clients read."""
    kind = "authentication_error" if status == 401 else "invalid_request_error"
    return web.json_response(
        {"type": "error", "error": {"type": kind, "message": message}}, status=status, headers=_FINAL
    )
