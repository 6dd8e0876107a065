"""As much of OpenAI's Batch and Files APIs as a run needs. It checks nothing, and a batch ends at once."""

import itertools
import json
import re
import time
from collections.abc import Callable
from urllib.parse import parse_qs

Json = dict[str, object]


class BatchService:
    def __init__(self, answer: Callable[[str, str], Json]) -> None:
        """`answer` gives the completion for a tool and a model."""
        self.answer = answer
        self.files: dict[str, bytes] = {}
        self.batches: dict[str, Json] = {}
        self.numbers = itertools.count(1)

    def serve(self, tool: str, method: str, target: str, body: bytes) -> Json | bytes | None:
        """`target` is what follows the tool's own part of the path. None means that there is no such thing."""
        path, _, query = target.partition("?")
        match method, *path.split("/"):
            case "POST", "files":
                return self.upload(body)
            case "GET", "files", file_id, "content":
                return self.files.get(file_id)
            case "DELETE", "files", file_id if file_id in self.files:
                del self.files[file_id]
                return {"id": file_id, "object": "file", "deleted": True}
            case "POST", "batches":
                return self.create(tool, json.loads(body))
            case "GET", "batches":
                return self.page(parse_qs(query))
            case "GET", "batches", batch_id:
                return self.batches.get(batch_id)
        return None

    def store(self, content: bytes) -> str:
        file_id = f"file-{next(self.numbers)}"
        self.files[file_id] = content
        return file_id

    def upload(self, form: bytes) -> Json:
        boundary = form[: form.index(b"\r\n")]
        start = re.search(rb"filename=.*?\r\n\r\n", form, re.DOTALL).end()
        content = form[start : form.index(b"\r\n" + boundary, start)]
        file = {"id": self.store(content), "object": "file", "bytes": len(content), "created_at": int(time.time())}
        return file | {"filename": "requests.jsonl", "purpose": "batch", "status": "processed"}

    def create(self, tool: str, asked: Json) -> Json:
        lines = []
        for number, request in enumerate(map(json.loads, self.files[asked["input_file_id"]].splitlines())):
            completion = self.answer(tool, request["body"]["model"])
            response = {"status_code": 200, "request_id": f"req_{number}", "body": completion}
            line = {"id": f"batch_req_{number}", "custom_id": request["custom_id"], "response": response, "error": None}
            lines.append(f"{json.dumps(line)}\n".encode())
        batch = asked | {"id": f"batch_{next(self.numbers)}", "object": "batch", "created_at": int(time.time())}
        self.batches[batch["id"]] = batch | {
            "status": "completed",
            # Last first, so that a client can't save memory by counting on the order.
            "output_file_id": self.store(b"".join(reversed(lines))),
            "error_file_id": None,
            "request_counts": {"total": len(lines), "completed": len(lines), "failed": 0},
        }
        return batch | {"status": "validating"}  # The real service never says more at first.

    def page(self, query: dict[str, list[str]]) -> Json:
        ids = list(reversed(self.batches))
        if "after" in query:
            ids = ids[ids.index(query["after"][0]) + 1 :]
        limit = int(query.get("limit", ["20"])[0])
        data = [self.batches[batch_id] for batch_id in ids[:limit]]
        ends = {"first_id": data[0]["id"], "last_id": data[-1]["id"]} if data else {}
        return {"object": "list", "data": data, "has_more": len(ids) > limit} | ends
