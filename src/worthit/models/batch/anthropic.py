"""Anthropic's Message Batches: all requests go in one call, and a batch can't be given a name."""

import contextlib
import json
from collections.abc import AsyncIterator, Collection
from datetime import datetime
from typing import IO

from worthit.models.batch.api import BatchApi, Lines, State, Undecided
from worthit.models.batch.wire import EXPIRED, Result, Route
from worthit.models.proxy.formats import MESSAGES, Json

_CHUNK_BYTES = 1 << 20
# An error in a batch has the type, but not the status, that it would have had by itself.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}


class AnthropicBatches(BatchApi):
    FORMAT, PATH, AFTER = MESSAGES, "messages/batches", "after_id"
    MOST_REQUESTS, MOST_BYTES = 100_000, 256_000_000

    async def submit(self, name: str, route: Route, lines: Lines) -> str:
        with self._scratch_file() as file:
            file.write(b'{"requests": [')
            for number, (id, body) in enumerate(lines):
                file.write(b'%b{"custom_id": %b, "params": %b}' % (b"," * bool(number), json.dumps(id).encode(), body))
            file.write(b"]}")
            headers = {"Content-Type": "application/json", "Content-Length": str(file.tell())}
            headers |= {"anthropic-beta": route.betas} if route.betas else {}
            return str((await self._call("POST", self.PATH, needs="id", content=_chunks(file), headers=headers))["id"])

    async def find(self, name: str, requests: int, newest_before: Json | None, known: Collection[str]) -> str | None:
        """A newer batch of the same size may be someone else's, so it counts only once its results show our ids."""
        is_undecided = False
        async for batch in self._since(newest_before):
            if batch["id"] in known or sum(batch["request_counts"].values()) != requests:
                continue
            if batch["processing_status"] != "ended":
                is_undecided = True
            elif await self._is_named(name, batch["id"]):
                return str(batch["id"])
        if is_undecided:
            raise Undecided
        return None

    async def _is_named(self, name: str, id: str) -> bool:
        async with contextlib.aclosing(self.results([self._results_of(id)])) as results:
            async for request_id, _ in results:
                return request_id.startswith(name)
        return False

    async def state(self, id: str) -> State:
        batch = await self._call("GET", self._path_of(id), needs="processing_status")
        if batch["processing_status"] != "ended":
            return State()
        counts, files = batch["request_counts"], [self._results_of(id)]
        if counts.get("canceled"):
            return State("cancelled", files=files)
        return State("expired" if counts.get("expired") else "completed", files=files)

    async def delete(self, name: str, id: str | None) -> None:
        if id:
            await self._remove(self._path_of(id))

    def _results_of(self, id: str) -> str:
        """Not the batch's `results_url`: the key goes only to the address that the user gave."""
        return f"{self._path_of(id)}/results"

    def _result_in(self, line: Json) -> Result | None:
        result = line["result"]
        if result["type"] == "succeeded":
            return Result(200, result["message"])
        if result["type"] in ("expired", "canceled"):
            return EXPIRED if result["type"] == "expired" else None
        body = result.get("error") or {}
        return Result(_STATUSES.get((body.get("error") or body).get("type", ""), 500), body)

    def _created(self, batch: Json) -> float:
        return datetime.fromisoformat(batch["created_at"]).timestamp()


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    file.seek(0)
    while chunk := file.read(_CHUNK_BYTES):
        yield chunk
