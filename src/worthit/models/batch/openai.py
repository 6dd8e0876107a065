"""OpenAI's Batch API: a file of requests is uploaded, a batch is made of it, and it is validated afterwards."""

import json
import time
from collections.abc import Collection

from worthit.models.batch.api import BatchApi, Lines, State
from worthit.models.batch.wire import EXPIRED, Result, Route, failure
from worthit.models.proxy.formats import CHAT, Json

_FILES = "files"
_LATEST_FILE_S = 25 * 3600
_OUTPUTS = ("output_file_id", "error_file_id")
_QUEUE_FULL = {"token_limit_exceeded", "request_limit_exceeded"}
_UNSUPPORTED = {"model_not_found", "unsupported_model"}


class OpenAiBatches(BatchApi):
    FORMAT, PATH, AFTER = CHAT, "batches", "after"
    MOST_REQUESTS, MOST_BYTES = 50_000, 200_000_000

    async def submit(self, name: str, route: Route, lines: Lines) -> str:
        url = f"/v1/{route.path}"
        with self._scratch_file() as file:
            for id, body in lines:
                head = json.dumps({"custom_id": id, "method": "POST", "url": url}).removesuffix("}")
                file.write(b'%b, "body": %b}\n' % (head.encode(), body))
            file.seek(0)
            upload = {"file": (_file_name(name), file, "application/jsonl")}
            uploaded = await self._call("POST", _FILES, needs="id", data={"purpose": "batch"}, files=upload)
        batch = {"input_file_id": uploaded["id"], "endpoint": url, "completion_window": "24h"}
        return str(
            (await self._call("POST", self.PATH, needs="id", json=batch | {"metadata": {"worthit": name}}))["id"]
        )

    async def find(self, name: str, requests: int, newest_before: Json | None, known: Collection[str]) -> str | None:
        async for batch in self._since(newest_before):
            if (batch.get("metadata") or {}).get("worthit") == name:
                return str(batch["id"])
        return None

    async def state(self, id: str) -> State:
        batch = await self._call("GET", self._path_of(id), needs="status")
        if batch["status"] == "failed":
            return _refusal((batch.get("errors") or {}).get("data") or [])
        # The status can be ahead of the file.
        lacks_output = (batch.get("request_counts") or {}).get("completed") and not batch.get("output_file_id")
        is_recent = time.time() - self._created(batch) < _LATEST_FILE_S
        if batch["status"] not in ("completed", "expired", "cancelled") or (lacks_output and is_recent):
            return State()
        files = [f"{self._path_of(batch[name], _FILES)}/content" for name in _OUTPUTS if batch.get(name)]
        return State(batch["status"], files=files)

    async def delete(self, name: str, id: str | None) -> None:
        if id:
            batch = await self._call("GET", self._path_of(id))
            files = [batch[name] for name in ("input_file_id", *_OUTPUTS) if batch.get(name)]
        else:  # The upload may have arrived without its batch.
            uploads = self._listed(_FILES, purpose="batch")
            files = [file["id"] async for file in uploads if file.get("filename") == _file_name(name)]
        for file in files:
            await self._remove(self._path_of(file, _FILES))

    def _result_in(self, line: Json) -> Result | None:
        response, error = line.get("response") or {}, line.get("error") or {}
        if response.get("status_code") and isinstance(response.get("body"), dict):
            return Result(response["status_code"], response["body"])
        code = str(error.get("code"))
        if code in ("batch_expired", "batch_cancelled"):
            return EXPIRED if code == "batch_expired" else None
        return failure(400 if "invalid" in code else 500, error.get("message") or "the request has no reply", code)

    def _created(self, batch: Json) -> float:
        return float(batch["created_at"])


def _file_name(name: str) -> str:
    return f"worthit-{name}.jsonl"


def _refusal(errors: list[Json]) -> State:
    codes = {error.get("code") for error in errors}
    message = str(errors[0].get("message") or errors[0].get("code")) if errors else "The provider gave no reason."
    if codes & (_QUEUE_FULL | _UNSUPPORTED):
        return State("queue_full" if codes & _QUEUE_FULL else "unsupported", message)
    bad_lines = {
        error["line"] - 1: failure(400, str(error.get("message")), error.get("code"))
        for error in errors
        if error.get("line")
    }
    return State("failed", message, bad_lines=bad_lines)
