"""The files and batches of the scripted batch service, and how each vendor writes them."""

import random
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from support.request import Request

DAY_S = 86_400
OPENAI_ENDPOINTS = ("/v1/chat/completions", "/v1/responses")
OPENAI_UNANSWERED = {
    "expired": ("batch_expired", "This request could not be executed before the completion window expired."),
    "canceled": ("batch_cancelled", "This request was not executed because the batch was cancelled."),
}
ANTHROPIC_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    504: "timeout_error",
    529: "overloaded_error",
}


@dataclass
class File:
    id: str
    filename: str
    purpose: str
    content: bytes = field(repr=False)
    created_at: float = field(default_factory=time.time)

    def render(self):
        body = {"id": self.id, "object": "file", "filename": self.filename, "purpose": self.purpose}
        return body | {"bytes": len(self.content), "created_at": int(self.created_at), "status": "processed"}


@dataclass
class Result:
    kind: str  # succeeded, errored, expired or canceled
    status: int | None = None
    body: object = None


@dataclass(eq=False)
class Batch:
    id: str
    headers: dict = field(repr=False)
    status: str  # in its vendor's word
    custom_ids: list = field(default_factory=list, repr=False)
    requests: list = field(default_factory=list, repr=False)
    results: list = field(default_factory=list, repr=False)  # of the first so many requests
    errors: list = field(default_factory=list)  # why OpenAI's validation fails it
    reached_at: dict = field(default_factory=dict, repr=False)  # by status
    created_at: float = field(default_factory=time.time)
    looks: int = 0
    is_foreign: bool = False
    is_deleted: bool = False

    @property
    def model(self):
        return self.requests[0].model if self.requests else None

    @property
    def is_cancelling(self):
        return self.status in ("cancelling", "canceling")

    @property
    def is_open(self):
        return self.is_cancelling or self.status in ("validating", "in_progress")

    def add(self, custom_id, body, path):
        self.custom_ids.append(custom_id)
        self.requests.append(Request(body, self.headers, path, batch=self.id))

    def move_to(self, status):
        self.status = status
        self.reached_at[status] = time.time()

    def shuffled_results(self):
        pairs = list(zip(self.custom_ids, self.results, strict=True))
        random.Random(self.id).shuffle(pairs)
        return pairs


@dataclass(eq=False)
class OpenAIBatch(Batch):
    vendor = "openai"
    status: str = "validating"
    endpoint: str = OPENAI_ENDPOINTS[0]
    metadata: dict | None = None
    input_file_id: str = "file-foreign"
    output_file_id: str | None = None
    error_file_id: str | None = None

    def render(self):
        is_valid = "in_progress" in self.reached_at
        completed = sum(result.kind == "succeeded" for result in self.results)
        counts = {"total": len(self.requests), "completed": completed, "failed": len(self.results) - completed}
        body = {
            "id": self.id,
            "object": "batch",
            "endpoint": self.endpoint,
            "model": self.model if is_valid else None,
            "errors": {"object": "list", "data": self.errors} if self.status == "failed" else None,
            "input_file_id": self.input_file_id,
            "completion_window": "24h",
            "status": self.status,
            "output_file_id": self.output_file_id,
            "error_file_id": self.error_file_id,
            "created_at": int(self.created_at),
            "expires_at": int(self.created_at) + DAY_S,
            "request_counts": counts if is_valid else dict.fromkeys(counts, 0),
            "metadata": self.metadata,
        }
        for status in ("in_progress", "finalizing", "completed", "failed", "expired", "cancelling", "cancelled"):
            body[f"{status}_at"] = int(self.reached_at[status]) if status in self.reached_at else None
        return body

    def lines(self, *kinds):
        for n, (custom_id, result) in enumerate(self.shuffled_results()):
            if result.kind not in kinds:
                continue
            line = {"id": f"batch_req_{n}", "custom_id": custom_id, "response": None, "error": None}
            if result.kind in OPENAI_UNANSWERED:
                code, message = OPENAI_UNANSWERED[result.kind]
                line["error"] = {"code": code, "message": message}
            else:  # A refused request has a response too, and no `error`.
                line["response"] = {"status_code": result.status, "request_id": f"req_{n}", "body": result.body}
            yield line


@dataclass(eq=False)
class AnthropicBatch(Batch):
    vendor = "anthropic"
    status: str = "in_progress"
    provider_url: str = ""

    def render(self):
        # Nothing shows how far a batch has come until it has ended.
        kinds = ["processing"] * len(self.requests) if self.is_open else [result.kind for result in self.results]
        counts = {kind: kinds.count(kind) for kind in ("processing", "succeeded", "errored", "canceled", "expired")}
        return {
            "id": self.id,
            "type": "message_batch",
            "processing_status": self.status,
            "request_counts": counts,
            "created_at": _rfc3339(self.created_at),
            "expires_at": _rfc3339(self.created_at + DAY_S),
            "ended_at": _rfc3339(self.reached_at.get("ended")),
            "cancel_initiated_at": _rfc3339(self.reached_at.get("canceling")),
            "archived_at": None,
            "results_url": None if self.is_open else f"{self.provider_url}/v1/messages/batches/{self.id}/results",
        }

    def lines(self):
        for custom_id, result in self.shuffled_results():
            outcome = {"type": result.kind}
            if result.kind == "succeeded":
                outcome["message"] = _at_batch_tier(result.body)
            elif result.kind == "errored":
                outcome["error"] = _anthropic_error(result)
            yield {"custom_id": custom_id, "result": outcome}


def _at_batch_tier(message):
    if not isinstance(message, dict) or not message.get("usage"):
        return message
    return message | {"usage": message["usage"] | {"service_tier": "batch"}}


def _anthropic_error(result):
    """A result has no HTTP status, so the error's type must say what the status would have."""
    error = result.body.get("error") if isinstance(result.body, dict) else None
    if not isinstance(error, dict):
        error = {"message": str(result.body)}
    kind = error.get("type")
    if kind == "api_error" or kind not in ANTHROPIC_ERROR_TYPES.values():  # The first is `wire.Refuse`'s default.
        kind = ANTHROPIC_ERROR_TYPES.get(result.status, "invalid_request_error" if result.status < 500 else "api_error")
    return {"type": "error", "error": error | {"type": kind}, "request_id": None}


def _rfc3339(seconds):
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
