"""What the two batch APIs have in common. Nothing here retries, since a batch that is sent twice is paid for twice."""

import abc
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, ClassVar, Literal
from urllib.parse import quote

import httpx

from worthit.models.batch.wire import Result, Route
from worthit.models.proxy.formats import Format, Json
from worthit.models.proxy.routing import endpoint_of
from worthit.models.reply import BrokenReply, json_object
from worthit.spec.model_settings import ModelSettings

_CONNECT_S = 20
_PAGE = 100

Lines = Iterable[tuple[str, bytes]]
"""Each request's id and body."""


class Undecided(Exception):
    """A batch that may be the one looked for is still running, and only its results will tell."""


@dataclass(frozen=True)
class State:
    ending: Literal["completed", "expired", "cancelled", "failed", "queue_full", "unsupported"] | None = None
    error: str | None = None
    files: list[str] = field(default_factory=list)
    """The paths of its results."""
    bad_lines: dict[int, Result] = field(default_factory=dict)
    """The requests that failed the whole batch, by their number from 0."""


class BatchApi(abc.ABC):
    FORMAT: ClassVar[Format]
    PATH: ClassVar[str]
    AFTER: ClassVar[str]
    MOST_REQUESTS: ClassVar[int]
    MOST_BYTES: ClassVar[int]

    def __init__(self, model: str, settings: ModelSettings, scratch: Path) -> None:
        endpoint = endpoint_of(model, settings, self.FORMAT)
        assert endpoint
        url = httpx.URL(endpoint.url)
        self._scratch = scratch
        self._query = dict(url.params)
        self._client = httpx.AsyncClient(
            base_url=url.copy_with(path=url.path.removesuffix(self.FORMAT.path), query=None),
            headers=endpoint.headers,
            timeout=httpx.Timeout(settings.timeout_s, connect=_CONNECT_S),
        )

    @abc.abstractmethod
    async def submit(self, name: str, route: Route, lines: Lines) -> str:
        """Returns the provider's id for it. Each request's id begins with `name`."""

    @abc.abstractmethod
    async def find(self, name: str, requests: int, newest_before: Json | None, known: Collection[str]) -> str | None:
        """The id of a batch whose submission was cut off. None if it never arrived. May raise Undecided."""

    @abc.abstractmethod
    async def state(self, id: str) -> State: ...

    @abc.abstractmethod
    async def delete(self, name: str, id: str | None) -> None:
        """Removes the prompts and replies from the provider."""

    @abc.abstractmethod
    def _result_in(self, line: Json) -> Result | None:
        """None for a request that was cancelled."""

    @abc.abstractmethod
    def _created(self, batch: Json) -> float: ...

    async def newest(self) -> Json | None:
        """Of the account. The provider's own date marks the place in its list, since our clock may be off."""
        batches = (await self._call("GET", self.PATH, {"limit": 1}, needs="data"))["data"]
        return {name: batches[0][name] for name in ("id", "created_at")} if batches else None

    async def cancel(self, id: str) -> None:
        await self._call("POST", f"{self._path_of(id)}/cancel")

    async def results(self, files: list[str]) -> AsyncGenerator[tuple[str, Result | None]]:
        """By way of the disk, so that neither the size of a file nor a slow reader can break its download."""
        for path in files:
            with self._scratch_file() as file:
                async with self._client.stream("GET", path, params=self._query) as reply:
                    if not reply.is_success:
                        await reply.aread()
                        reply.raise_for_status()
                    async for chunk in reply.aiter_bytes():
                        file.write(chunk)
                is_unread = bool(file.tell())
                file.seek(0)
                for line in (json_object(text.decode(errors="replace")) for text in file):
                    if isinstance(line.get("custom_id"), str):
                        is_unread = False
                        yield line["custom_id"], self._result_in(line)
                if is_unread:  # Such as a proxy's own page. To take it for the results would lose them all.
                    raise BrokenReply("the batch's results can't be read")

    async def close(self) -> None:
        await self._client.aclose()

    async def _since(self, newest_before: Json | None) -> AsyncIterator[Json]:
        """That batch may have been deleted since, so its date counts too."""
        async for batch in self._listed(self.PATH):
            if newest_before and (
                batch["id"] == newest_before["id"] or self._created(batch) < self._created(newest_before)
            ):
                return
            yield batch

    async def _listed(self, path: str, **query: Any) -> AsyncIterator[Json]:
        """Newest first."""
        while True:
            page = await self._call("GET", path, query | {"limit": _PAGE}, needs="data")
            for item in page["data"]:
                yield item
            if not (page.get("has_more") and page["data"]):
                return
            query[self.AFTER] = page["data"][-1]["id"]

    async def _call(
        self, method: str, path: str, query: Json | None = None, *, needs: str | None = None, **content: Any
    ) -> Json:
        reply = await self._client.request(method, path, params=self._query | (query or {}), **content)
        body = json_object(reply.raise_for_status().text)
        if needs and body.get(needs) is None:
            raise BrokenReply(f"the reply to {method} {path} has no `{needs}`")
        return body

    async def _remove(self, path: str) -> None:
        try:
            await self._call("DELETE", path)
        except httpx.HTTPStatusError as error:
            if error.response.status_code != httpx.codes.NOT_FOUND:
                raise

    def _path_of(self, id: str, folder: str | None = None) -> str:
        return f"{folder or self.PATH}/{quote(id, safe='')}"

    def _scratch_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._scratch)
