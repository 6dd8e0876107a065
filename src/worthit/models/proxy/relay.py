"""Takes one request of an agent to its provider, and passes a stream back as it arrives."""

import contextlib
import re
from collections.abc import AsyncIterator, Collection
from typing import Any

import httpx
from aiohttp import web

from worthit.models import http
from worthit.models.proxy.formats import CHAT, EMBEDDINGS, MESSAGES, RESPONSES, Format, Json
from worthit.models.proxy.routing import Endpoint, model_meant
from worthit.models.proxy.translation import translated
from worthit.models.reply import BrokenReply, UnusableRequest, json_object
from worthit.models.request import Try
from worthit.spec.model_settings import ModelSettings

_PASSED_ON = ("anthropic-version", "anthropic-beta", "openai-beta")
_MISSING = (404, 405, 501)
_EVENT_END = re.compile(rb"\r?\n\r?\n")
_DATA = re.compile(rb"^data: ?(.*)", re.MULTILINE)


class Relay:
    """The gateway calls `send` for each try."""

    def __init__(
        self,
        asked: web.Request,
        format: Format,
        sent: Json,
        endpoint: Endpoint | None,
        settings: ModelSettings,
        known: Collection[str],
    ) -> None:
        self.sent = sent
        self.body: Json = {}
        self.refusal: httpx.Response | None = None
        self.stream: web.StreamResponse | None = None
        self._asked, self._format, self._endpoint, self._params = asked, format, endpoint, settings.params
        self._known_models = known
        # The stream's usage is always asked for. An agent that doesn't expect that last event may fail on it.
        options = sent.get("stream_options") or {}
        self._hides_usage = format is CHAT and bool(sent.get("stream")) and not options.get("include_usage")
        self._outgoing = sent | ({"stream_options": options | {"include_usage": True}} if self._hides_usage else {})

    @property
    def has_begun(self) -> bool:
        return self.stream is not None

    @property
    def is_abandoned(self) -> bool:
        return not self._asked.transport or self._asked.transport.is_closing()

    @property
    def answered_by(self) -> str | None:
        if self._endpoint and not self._endpoint.model:
            return model_meant(self.body.get("model"), self._format, self._known_models)
        return None

    async def send(self, arguments: Json) -> Any:
        self.body, self.refusal = {}, None
        try:
            async with self._upstream(arguments) as reply:
                self.body = reply if isinstance(reply, dict) else await self._pass_on(reply)
        except httpx.HTTPStatusError as error:
            self.refusal = error.response
            if self.refusal.status_code in _MISSING and not self._is_about_model:
                raise UnusableRequest(
                    f"HTTP {self.refusal.status_code} for {self._format.path}: {self.refusal.text}"
                ) from None
            raise
        return self._format.as_response(self.body)

    def amend(self, outcome: Try) -> None:
        if self.refusal is not None and outcome.cost_usd is None and self.refusal.status_code in _MISSING:
            outcome.cost_usd = 0.0

    @property
    def _is_about_model(self) -> bool:
        """Whether a 404 says that the model is unknown, and not that its server lacks a route or a stored prompt."""
        return self._format in (CHAT, MESSAGES, RESPONSES, EMBEDDINGS) and not self.sent.get("prompt")

    @contextlib.asynccontextmanager
    async def _upstream(self, arguments: Json) -> AsyncIterator[Json | AsyncIterator[bytes]]:
        if not (endpoint := self._endpoint):
            yield await translated(self._format, self._outgoing, arguments)
            return
        own: Json = self._params
        body = {
            name: value for name, value in self._outgoing.items() if name not in own.get("additional_drop_params", ())
        }
        headers = {name: self._asked.headers[name] for name in _PASSED_ON if name in self._asked.headers}
        body |= own.get("extra_body", {}) | ({"model": endpoint.model} if endpoint.model else {})
        async with http.post(endpoint.url, endpoint.headers | headers, body) as reply:
            is_stream = reply.content_type == "text/event-stream"
            yield reply.content.iter_any() if is_stream else json_object(await reply.text(errors="replace"))

    async def _pass_on(self, chunks: AsyncIterator[bytes]) -> Json:
        """To its end, also if the agent has left: the usage comes last."""
        events, unfinished = [], b""
        async for chunk in chunks:
            *whole, unfinished = _EVENT_END.split(unfinished + chunk)
            shown = []
            for text in whole:
                events.append(event := json_object(b"\n".join(_DATA.findall(text)).decode(errors="replace")))
                if event.get("error") or event.get("type") == "error":
                    raise BrokenReply(f"the stream was interrupted: {event.get('error') or event.get('message')}")
                if not (self._hides_usage and event.get("usage") and not event.get("choices")):
                    shown.append(text + b"\n\n")
            await self._write(b"".join(shown))
        if not self._format.assemble:
            raise BrokenReply("the reply is a stream")
        return self._format.assemble(events)

    async def _write(self, data: bytes) -> None:
        with contextlib.suppress(ConnectionError):
            if data and self.stream is None:
                self.stream = web.StreamResponse(
                    headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache"}
                )
                await self.stream.prepare(self._asked)
            if data and self.stream is not None and not self.is_abandoned:
                await self.stream.write(data)
