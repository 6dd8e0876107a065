"""A request and its response in one record: Chat Completions, the Responses API or Anthropic's Messages."""

from typing import Any

from worthit.readers.logs.bodies import read_call
from worthit.readers.logs.bodies.responses import failed
from worthit.readers.logs.bodies.streams import assembled
from worthit.readers.logs.bodies.usage import read_usage
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.columns import describe
from worthit.readers.logs.entry import Entry, Skip, unsupported
from worthit.readers.logs.values import Json, as_count, as_object, first, ids_of, unpacked

_REQUESTS = ("request", "request_body", "requestBody")
RESPONSES = ("response", "response_body", "responseBody", "completion", "output", "answer", "reply", "result")
_OF_A_BODY = ("choices", "role", "stop_reason", "usage", "body", "object", "error")
_STATUSES = ("status_code", "statusCode", "http_status", "status")
_NO_COLUMNS = {*_REQUESTS, *RESPONSES, *_STATUSES, "error", "exception", "url", "method"}
_FIRST_EVENTS = ("message_start", "response.created")
_FAILURES = ("error", "failed", "failure", "timeout")
_OTHER_ENDPOINTS = ("embeddings", "moderations", "count_tokens", "input_tokens", "speech", "generations")


def find_pairs(record: Json) -> list[Entry] | None:
    given = first(record, *_REQUESTS)
    request = _body(given)
    if isinstance(request, str) and request.startswith("{") and ('"messages"' in request or '"model"' in request):
        return [Entry(record, read_pair)]
    if not isinstance(request, dict):
        return None
    has_prompt = "model" in request and ("input" in request or "prompt" in request)
    if "messages" not in request and not has_prompt and "id" not in as_object(request.get("prompt")):
        return None
    if _is_other_endpoint(record, as_object(given), request):
        return []
    # So that `where` can look inside a body that was logged as text.
    texts = {name: unpacked(record[name]) for name in (*_REQUESTS, *RESPONSES) if isinstance(record.get(name), str)}
    return [Entry(record | {name: body for name, body in texts.items() if not _is_answer(name, record)}, read_pair)]


def _is_answer(name: str, record: Json) -> bool:
    return name in RESPONSES and _is_the_answer(record[name])


def _is_the_answer(response: Any) -> bool:
    """Whether it is what the model wrote, as JSON text, and not the provider's body around that."""
    if not isinstance(response, str) or not isinstance(value := unpacked(response), dict | list):
        return False
    items = value[:1] if isinstance(value, list) else [value]
    is_event = isinstance(value, list) and any(as_object(item).get("type") in _FIRST_EVENTS for item in items)
    return not is_event and not any(name in as_object(item) for item in items for name in _OF_A_BODY)


def _is_other_endpoint(record: Json, wrapper: Json, request: Json) -> bool:
    url = first(record, "url", "endpoint", "path") or first(wrapper, "url", "path")
    if isinstance(url, str) and url.partition("?")[0].rpartition("/")[2] in _OTHER_ENDPOINTS:
        return True
    if "messages" in request:
        return False
    response = {} if _is_the_answer(given := first(record, *RESPONSES)) else as_object(_body(given))
    return "data" in response or "results" in response or "embed" in str(request.get("model"))


def read_pair(record: Json) -> LoggedCall:
    request, given = _body(first(record, *_REQUESTS)), first(record, *RESPONSES)
    response = given if _is_the_answer(given) else assembled(_body(given))
    _require_success(record, response)
    _require_success({} if _is_the_answer(given) else as_object(given), response)
    for name, body in (("request", request), ("response", response)):
        if isinstance(body, str) and body.startswith("{") and not _is_the_answer(body):
            raise Skip("damaged", f"The {name}'s body is cut off, or is not valid JSON.")
    if isinstance(request.get("prompt"), str | list) and "messages" not in request:
        raise unsupported("went to the Completions API, which has no messages")
    call = read_call(request, response)
    call.usage = call.usage or read_usage(as_object(record.get("usage")))
    describe(call, record, without=_NO_COLUMNS)
    describe(call, {name: request[name] for name in ("metadata", "user", "safety_identifier") if name in request})
    if not _is_the_answer(given):
        call.ids = ids_of(*call.ids, as_object(given).get("request_id"), as_object(response).get("id"))
    return call


def _body(given: Any) -> Any:
    given = unpacked(given)
    if isinstance(given, dict):
        for name in ("body", "json", "chunks"):
            if name in given:
                return unpacked(given[name])
    return given


def _require_success(wrapper: Json, response: Any) -> None:
    if error := wrapper.get("error") or wrapper.get("exception"):
        raise failed(error)
    status = first(wrapper, *_STATUSES)
    if status and ((as_count(status) or 0) >= 400 or str(status).lower() in _FAILURES):
        raise failed(as_object(response).get("error") or f"its status is {status}")
