"""The scripted provider's batch service: OpenAI's Batch and Files APIs, and Anthropic's Message Batches.

No clock drives it. A batch moves on when a client looks at it, or when a test says so.
"""

import itertools
import json
import re
import threading
from collections import Counter
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from urllib.parse import parse_qsl, urlsplit

from support import wire
from support.batch_objects import (
    ANTHROPIC_ERROR_TYPES,
    OPENAI_ENDPOINTS,
    OPENAI_UNANSWERED,
    AnthropicBatch,
    File,
    OpenAIBatch,
    Result,
)
from support.request import Request

OPENAI_MAX_REQUESTS, OPENAI_MAX_BYTES = 50_000, 200_000_000
ANTHROPIC_MAX_REQUESTS, ANTHROPIC_MAX_BYTES = 100_000, 256_000_000
ANTHROPIC_CUSTOM_ID = "^[a-zA-Z0-9_-]{1,64}$"


def is_batch_path(target):
    return bool({"files", "batches"} & set(urlsplit(target).path.split("/")))


@dataclass
class _Call:
    vendor: str
    id: str | None  # of the batch or file in the path
    query: dict
    headers: dict
    content: bytes

    def json(self):
        body = _parse_object(self.content)
        if body is None:
            raise _Refusal(400, "The request body is not a JSON object.")
        return body


class _Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.status, self.message, self.headers = status, message, headers or {}

    def reply(self, vendor):
        if vendor == "anthropic":
            kind = "request_too_large" if self.status == 413 else ANTHROPIC_ERROR_TYPES[self.status]
            return wire.Refuse(self.status, self.message, kind, self.headers)
        error = {"message": self.message, "type": "invalid_request_error", "param": None, "code": None}
        return wire.Raw({"error": error}, self.status)


class Batches:
    """The provider's `script` answers each request of a batch, when the batch is worked on.

    `on_step(step, moment)` is called "before" each step and, unless the service refuses it, "after". If it returns one
    of the replies in `wire`, that is sent in place of the service's own.
    """

    def __init__(self, provider):
        self.all = []  # oldest first, deleted ones included
        self.files = {}  # by id
        self.holds = False  # Batches stay in progress. They are still validated, and a cancelled one still ends.
        self.queue_limit = None  # in requests, for each model
        self.unsupported_models = set()
        self.is_offered = True
        self.page_size = None
        self.on_step = lambda step, moment: None
        self._provider = provider
        self._numbers = itertools.count(1)
        self._lock = threading.RLock()
        self._routes = {
            "POST /v1/files": ("upload", self._upload),
            "GET /v1/files": ("list", self._list_files),
            "GET /v1/files/ID": ("retrieve", lambda call: self._file(call.id).render()),
            "GET /v1/files/ID/content": ("results", lambda call: self._file(call.id).content),
            "DELETE /v1/files/ID": ("delete", self._delete_file),
            "POST /v1/batches": ("create", self._create_openai),
            "GET /v1/batches": ("list", self._list),
            "GET /v1/batches/ID": ("retrieve", self._retrieve),
            "POST /v1/batches/ID/cancel": ("cancel", self._cancel_openai),
            "POST /v1/messages/batches": ("create", self._create_anthropic),
            "GET /v1/messages/batches": ("list", self._list),
            "GET /v1/messages/batches/ID": ("retrieve", self._retrieve),
            "GET /v1/messages/batches/ID/results": ("results", self._anthropic_results),
            "POST /v1/messages/batches/ID/cancel": ("cancel", self._cancel_anthropic),
            "DELETE /v1/messages/batches/ID": ("delete", self._delete_anthropic),
        }

    def finish(self, batch=None):
        """Ends this batch, or every open one, whatever `holds` says."""
        with self._lock:
            for each in [batch] if batch else list(self.all):
                self.work_on(each, len(each.requests))
                if each.is_open:
                    self._end(each)

    def work_on(self, batch, n):
        """Answers those of the first n requests that have no answer yet, and leaves the batch open."""
        with self._lock:
            self._end_validation(batch)
            if batch.status == "in_progress":
                for request in batch.requests[len(batch.results) : n]:
                    batch.results.append(self._answer(batch, request))

    def add_foreign(self, vendor, requests, model=None):
        """Someone else's open batch. With no model, it takes up room in the queue of every model.

        It ends like any other, but leaves no trace in `files` or in the provider's `requests`.
        """
        with self._lock:
            batch = self._new_batch(vendor, {}, is_foreign=True)
            body = {"model": model, "max_tokens": 1, "messages": [{"role": "user", "content": "Another's question."}]}
            for n in range(requests):
                batch.add(f"foreign-{n}", body, _ordinary_path(vendor))
            batch.move_to("in_progress")
            self.all.append(batch)
            return batch

    def serve(self, method, target, headers, content):
        url = urlsplit(target)
        vendor = "anthropic" if url.path.startswith("/v1/messages/") else "openai"
        parts = re.fullmatch(r"(/v1/(?:files|batches|messages/batches))/([^/]+)(.*)", url.path)
        route = f"{method} {parts[1]}/ID{parts[3]}" if parts else f"{method} {url.path}"
        if self.is_offered and route in self._routes:
            call = _Call(vendor, parts[2] if parts else None, dict(parse_qsl(url.query)), headers, content)
            reply = self._take_step(*self._routes[route], call)
        else:
            reply = wire.Raw({"detail": "Not Found"}, 404)
        # A reply takes its format from the path of a request.
        return self._provider.render(reply, Request({}, headers, _ordinary_path(vendor)))

    def _take_step(self, step, act, call):
        """The hook runs outside the lock, so that it may wait for another client."""
        if reply := self._hook(step, "before"):
            return reply
        try:
            if call.vendor == "anthropic" and "anthropic-version" not in call.headers:
                raise _Refusal(400, "anthropic-version: header is required")
            with self._lock:
                body = act(call)
        except _Refusal as refusal:
            return refusal.reply(call.vendor)
        if reply := self._hook(step, "after"):
            return reply
        if isinstance(body, bytes):
            return wire.Raw(body.decode(), headers={"Content-Type": "application/octet-stream"})
        return wire.Raw(body)

    def _hook(self, step, moment):
        reply = self.on_step(step, moment)
        return reply if hasattr(reply, "render") else None

    # The life of a batch

    def _new_batch(self, vendor, headers, **fields):
        number = next(self._numbers)
        if vendor == "anthropic":
            return AnthropicBatch(f"msgbatch_{number:06}", headers, provider_url=self._provider.url, **fields)
        return OpenAIBatch(f"batch_{number:06}", headers, **fields)

    def _look_at(self, batch):
        batch.looks += 1
        self._end_validation(batch)
        if batch.is_cancelling or (batch.looks >= 2 and not self.holds):
            self.finish(batch)
        return batch.render()

    def _end_validation(self, batch):
        if batch.status == "validating":
            batch.move_to("failed" if batch.errors else "in_progress")

    def _answer(self, batch, request):
        if batch.is_foreign:
            reply, request = wire.Say("Another's answer."), Request({"model": "foreign"}, {}, request.path)
        else:
            reply = self._anthropic_objection(request) or self._provider.reply_in_batch(request)
        if isinstance(reply, wire.Expire):
            return Result("expired")
        if isinstance(reply, wire.Hangup | wire.Torn):  # There is no connection to drop.
            reply = wire.Refuse(500, "The server had an error while processing your request.")
        status, _, body = reply.render(request)
        if isinstance(body, str):
            body = _parse_object(body) or body
        return Result("succeeded" if status == 200 else "errored", status, body)

    def _end(self, batch):
        batch.results += [Result("canceled")] * (len(batch.requests) - len(batch.results))
        if batch.vendor == "anthropic":
            batch.move_to("ended")
            return
        if "in_progress" in batch.reached_at and not batch.is_foreign:
            batch.output_file_id = self._store_lines(f"{batch.id}_output", batch.lines("succeeded"))
            batch.error_file_id = self._store_lines(f"{batch.id}_error", batch.lines("errored", *OPENAI_UNANSWERED))
        if batch.is_cancelling:
            batch.move_to("cancelled")
        elif any(result.kind == "expired" for result in batch.results):
            batch.move_to("expired")
        else:
            batch.move_to("finalizing")
            batch.move_to("completed")

    def _overflows_queue(self, batch):
        if self.queue_limit is None:
            return False
        others = [other for other in self.all if other.vendor == batch.vendor and other.is_open and not other.errors]
        enqueued = Counter(request.model for other in others for request in other.requests)
        added = Counter(request.model for request in batch.requests)
        return any(count + enqueued[model] + enqueued[None] > self.queue_limit for model, count in added.items())

    # Routes of both vendors

    def _batch(self, call):
        for batch in self.all:
            if (batch.id, batch.vendor) == (call.id, call.vendor) and not batch.is_deleted:
                return batch
        raise _Refusal(404, f"No batch found with id '{call.id}'.")

    def _retrieve(self, call):
        return self._look_at(self._batch(call))

    def _list(self, call):
        batches = [batch for batch in reversed(self.all) if batch.vendor == call.vendor and not batch.is_deleted]
        if call.vendor == "openai":
            return {"object": "list"} | self._page(batches, self._look_at, call, usual=20, most=100)
        return self._page(batches, self._look_at, call, usual=20, most=1_000)

    def _page(self, items, render, call, *, usual, most):
        limit = call.query.get("limit", str(usual))
        if not limit.isdigit() or not 1 <= int(limit) <= most:
            raise _Refusal(400, f"limit: must be between 1 and {most}.")
        size = min(int(limit), self.page_size or most)
        if call.vendor == "anthropic" and "before_id" in call.query:
            items = items[: _place_of(call.query["before_id"], items)]
            page = items[-size:]
        else:
            after = call.query.get("after_id" if call.vendor == "anthropic" else "after")
            items = items[_place_of(after, items) + 1 :] if after else items
            page = items[:size]
        ends = {"first_id": page[0].id if page else None, "last_id": page[-1].id if page else None}
        return {"data": [render(item) for item in page], "has_more": len(items) > size} | ends

    # OpenAI's routes

    def _file(self, file_id):
        if file_id not in self.files:
            raise _Refusal(404, f"No such File object: {file_id}")
        return self.files[file_id]

    def _store(self, filename, purpose, content):
        file = File(f"file-{next(self._numbers):06}", filename, purpose, content)
        self.files[file.id] = file
        return file

    def _store_lines(self, name, lines):
        """A file that would be empty is not made."""
        content = _jsonl(lines)
        return self._store(f"{name}.jsonl", "batch_output", content).id if content else None

    def _upload(self, call):
        form = _parse_form(call.headers.get("content-type", ""), call.content)
        for name in ("file", "purpose"):
            if name not in form:
                raise _Refusal(400, f"'{name}' is a required property")
        (filename, content), purpose = form["file"], form["purpose"][1].decode()
        if purpose == "batch" and not (filename or "").endswith(".jsonl"):
            raise _Refusal(400, "Invalid file format for Batch API. Must be .jsonl")
        if len(content) > OPENAI_MAX_BYTES:
            raise _Refusal(413, "The file is larger than 200 MB.")
        return self._store(filename, purpose, content).render()

    def _list_files(self, call):
        files = [file for file in self.files.values() if call.query.get("purpose") in (None, file.purpose)]
        if call.query.get("order") != "asc":
            files.reverse()
        return {"object": "list"} | self._page(files, File.render, call, usual=10_000, most=10_000)

    def _delete_file(self, call):
        del self.files[self._file(call.id).id]
        return {"id": call.id, "object": "file", "deleted": True}

    def _create_openai(self, call):
        body = call.json()
        if body.get("endpoint") not in OPENAI_ENDPOINTS:
            raise _Refusal(400, f"Invalid value for 'endpoint'. Supported values are: {OPENAI_ENDPOINTS}.")
        if body.get("completion_window") != "24h":
            raise _Refusal(400, "Invalid value for 'completion_window'. Supported values are: '24h'.")
        if not _is_metadata(body.get("metadata") or {}):
            raise _Refusal(400, "Invalid 'metadata': at most 16 strings of 512 characters, under keys of 64.")
        file = self.files.get(body.get("input_file_id"))
        if not file or file.purpose != "batch":
            raise _Refusal(400, "Invalid 'input_file_id': expected a file that was uploaded with purpose 'batch'.")
        batch = self._new_batch(
            "openai", call.headers, endpoint=body["endpoint"], metadata=body.get("metadata"), input_file_id=file.id
        )
        # The verdict is reached now, against the queue as it stands, and is told when validation ends.
        batch.errors = self._read_lines(batch, file.content) or self._check_size(batch)
        self.all.append(batch)
        return batch.render()

    def _read_lines(self, batch, content):
        """Adds the file's requests to the batch, and returns what is wrong with its lines."""
        errors, seen = [], set()
        for number, text in enumerate(content.splitlines(), 1):
            line = _parse_object(text)
            error = _check_shape(line)
            if not error:
                batch.add(line["custom_id"], line["body"], batch.endpoint)
                error = self._check_line(batch, line, seen)
                seen.add(line["custom_id"])
            if error:
                errors.append(error | {"line": number})
        return errors

    def _check_line(self, batch, line, seen):
        model = line["body"].get("model")
        if line["custom_id"] in seen:
            message = "The custom_id for this request is a duplicate of another request."
            return _batch_error("duplicate_custom_id", message, "custom_id")
        if line["url"] != batch.endpoint:
            message = "The URL provided for this request does not match the batch endpoint."
            return _batch_error("invalid_url", message, "url")
        if not model or model in self.unsupported_models:
            message = f"The provided model '{model}' is not supported by the Batch API."
            return _batch_error("model_not_found", message, "body.model")
        if model != batch.model:
            message = (
                "The model for this request does not match the rest of the batch. "
                "Each batch must contain requests for a single model."
            )
            return _batch_error("mismatched_model", message, "body.model")
        return None

    def _check_size(self, batch):
        if not batch.requests:
            return [_batch_error("empty_file", "The input file is empty.")]
        if len(batch.requests) > OPENAI_MAX_REQUESTS:
            return [_batch_error("too_many_tasks", f"A batch can hold at most {OPENAI_MAX_REQUESTS:,} requests.")]
        if not self._overflows_queue(batch):
            return []
        mean_characters = sum(len(json.dumps(request.body)) for request in batch.requests) / len(batch.requests)
        message = (
            f"Enqueued token limit reached for {batch.model} in organization org-scripted. "
            f"Limit: {int(self.queue_limit * mean_characters / 4):,} enqueued tokens. "
            "Please try again once some in_progress batches have been completed."
        )
        return [_batch_error("token_limit_exceeded", message)]

    def _cancel_openai(self, call):
        batch = self._batch(call)
        if not batch.is_open:
            raise _Refusal(409, f"Cannot cancel a batch with status '{batch.status}'.")
        if not batch.is_cancelling:
            batch.move_to("cancelling")
        return batch.render()

    # Anthropic's routes

    def _create_anthropic(self, call):
        if len(call.content) > ANTHROPIC_MAX_BYTES:
            raise _Refusal(413, "Request exceeds the maximum allowed number of bytes.")
        body = call.json()
        _check_anthropic_body(body)
        batch = self._new_batch("anthropic", call.headers)
        for item in body["requests"]:
            batch.add(item["custom_id"], item["params"], _ordinary_path("anthropic"))
        if self._overflows_queue(batch):
            message = f"This would exceed your limit of {self.queue_limit:,} batch requests in the processing queue."
            raise _Refusal(429, message, {"retry-after": 1})
        self.all.append(batch)
        return batch.render()

    def _anthropic_objection(self, request):
        """Anthropic checks a request's parameters only when it works on it."""
        if not request.is_anthropic:
            return None
        if request.model in self.unsupported_models:
            return wire.Refuse(404, f"model: {request.model}")
        if not request.body.get("max_tokens"):
            return wire.Refuse(400, "max_tokens: must be at least 1 in a batch")
        if request.body.get("stream"):
            return wire.Refuse(400, "stream: not supported in a batch")
        return None

    def _ended_batch(self, call):
        batch = self._batch(call)
        if batch.is_open:
            raise _Refusal(400, f"Message Batch {batch.id} has not finished processing.")
        return batch

    def _anthropic_results(self, call):
        return _jsonl(self._ended_batch(call).lines())

    def _cancel_anthropic(self, call):
        batch = self._batch(call)
        if not batch.is_open:
            raise _Refusal(400, f"Message Batch {batch.id} has already finished processing.")
        if not batch.is_cancelling:
            batch.move_to("canceling")
        return batch.render()

    def _delete_anthropic(self, call):
        self._ended_batch(call).is_deleted = True
        return {"id": call.id, "message_batch_id": call.id, "type": "message_batch_deleted"}


def _ordinary_path(vendor):
    return {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}[vendor]


def _place_of(cursor, items):
    ids = [item.id for item in items]
    if cursor not in ids:
        raise _Refusal(400, f"The cursor '{cursor}' names nothing in this list.")
    return ids.index(cursor)


def _is_metadata(pairs):
    fits = (len(key) <= 64 and isinstance(value, str) and len(value) <= 512 for key, value in pairs.items())
    return len(pairs) <= 16 and all(fits)


def _batch_error(code, message, param=None):
    return {"code": code, "message": message, "param": param, "line": None}


def _check_shape(line):
    if line is None:
        return _batch_error("invalid_json_line", "This line is not parseable as valid JSON.")
    for name, kind in {"custom_id": str, "method": str, "url": str, "body": dict}.items():
        if not isinstance(line.get(name), kind):
            return _batch_error("missing_required_parameter", f"Missing required parameter: '{name}'.", name)
    if line["method"] != "POST":
        return _batch_error("invalid_method", "The method must be POST.", "method")
    return None


def _check_anthropic_body(body):
    if extra := sorted(body.keys() - {"requests"}):
        raise _Refusal(400, f"{extra[0]}: Extra inputs are not permitted")
    if not 1 <= len(body.get("requests") or []) <= ANTHROPIC_MAX_REQUESTS:
        raise _Refusal(400, f"requests: List should have from 1 to {ANTHROPIC_MAX_REQUESTS} items")
    seen = set()
    for n, item in enumerate(body["requests"]):
        if item.keys() != {"custom_id", "params"}:
            raise _Refusal(400, f"requests.{n}: Input should have custom_id and params, and nothing else")
        if not isinstance(item["custom_id"], str) or not re.fullmatch(ANTHROPIC_CUSTOM_ID, item["custom_id"]):
            raise _Refusal(400, f"requests.{n}.custom_id: String should match pattern '{ANTHROPIC_CUSTOM_ID}'")
        if item["custom_id"] in seen:
            raise _Refusal(400, f"requests.{n}.custom_id: must be unique within a batch")
        seen.add(item["custom_id"])


def _parse_form(content_type, content):
    """The file name and content of each field of a multipart body."""
    boundary = BytesHeaderParser().parsebytes(f"Content-Type: {content_type}".encode()).get_boundary()
    if not boundary:
        raise _Refusal(400, "The body must be multipart/form-data.")
    form = {}
    for part in (b"\r\n" + content).split(f"\r\n--{boundary}".encode())[1:-1]:
        head, _, value = part.partition(b"\r\n\r\n")
        headers = BytesHeaderParser().parsebytes(head.lstrip())
        form[headers.get_param("name", header="content-disposition")] = (headers.get_filename(), value)
    return form


def _parse_object(text):
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _jsonl(lines):
    # Unescaped, so that a client that splits lines at U+2028 is found out. Only a lone surrogate stays escaped.
    return "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines).encode(errors="backslashreplace")
