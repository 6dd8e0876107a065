"""Takes one request of an agent to its provider, and passes a stream back as it arrives."""

import contextlib
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx
from aiohttp import web

from worthit.models import http
from worthit.models.proxy.formats import CHAT, Format, Json
from worthit.models.proxy.routing import Endpoint
from worthit.models.proxy.translation import translated
from worthit.models.reply import BrokenReply, json_object
from worthit.models.request import Try
from worthit.spec.model_settings import ModelSettings

_PASSED_ON = ("anthropic-version", "anthropic-beta", "openai-beta")
_EVENT_END = re.compile(rb"\r?\n\r?\n")
_DATA = re.compile(rb"^data: ?(.*)", re.MULTILINE)


class Relay:
    """The gateway calls `send` for each try."""

    def __init__(
        self, asked: web.Request, format: Format, sent: Json, endpoint: Endpoint | None, settings: ModelSettings
    ) -> None:
        self.sent = sent
        self.body: Json = {}
        self.refusal: httpx.Response | None = None
        self.stream: web.StreamResponse | None = None
        self._asked, self._format, self._endpoint, self._params = asked, format, endpoint, settings.params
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

    async def send(self, arguments: Json) -> Any:
        self.body, self.refusal = {}, None
        try:
            async with self._upstream(arguments) as reply:
                self.body = reply if isinstance(reply, dict) else await self._pass_on(reply)
        except httpx.HTTPStatusError as error:
            self.refusal = error.response
            raise
        return self._format.as_response(self.body)

    def amend(self, outcome: Try) -> None:
        pass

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
        async with http.post(
            endpoint.url, endpoint.headers | headers, body | own.get("extra_body", {}) | {"model": endpoint.model}
        ) as reply:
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
