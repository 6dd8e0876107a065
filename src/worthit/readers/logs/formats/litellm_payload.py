"""LiteLLM's StandardLoggingPayload, which its callbacks write to buckets, queues and files."""

from worthit.readers.logs.bodies import read_call
from worthit.readers.logs.bodies.placeholders import LITELLM_SETTING, refuse_placeholder
from worthit.readers.logs.bodies.responses import failed
from worthit.readers.logs.bodies.usage import counted, read_usage
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.columns import describe
from worthit.readers.logs.entry import Entry, Skip
from worthit.readers.logs.values import Json, as_amount, as_id, as_object, elapsed_ms, first, ids_of, unpacked

_CALL_TYPES = {"completion", "acompletion", "responses", "aresponses", "anthropic_messages", "aanthropic_messages"}
# The rest of `metadata` is the proxy's own bookkeeping, much of it about keys.
_OWN_METADATA = ("requester_metadata", "spend_logs_metadata")
_RENAMED = {"user_api_key_team_alias": "team", "user_api_key_alias": "key_alias", "user_api_key_user_id": "user_id"}


def find_payloads(record: Json) -> list[Entry] | None:
    record = as_object(record.get("standard_logging_object")) or record
    if "call_type" not in record or not ("startTime" in record or "model_parameters" in record):
        return None
    # A failure in the proxy itself has no call type.
    is_call = not record["call_type"] or record["call_type"] in _CALL_TYPES
    is_cache_hit = str(record.get("cache_hit")).lower() == "true"
    return [Entry(record, _read_payload)] if is_call and not is_cache_hit else []


def _read_payload(payload: Json) -> LoggedCall:
    if payload.get("status") == "failure" or payload.get("error_str"):
        raise failed(payload.get("error_str"))
    messages, response = unpacked(payload.get("messages")), unpacked(payload.get("response"))
    if not messages or not response:
        raise Skip("no content", LITELLM_SETTING)
    refuse_placeholder(as_object(response).get("text"))
    request = as_object(payload.get("model_parameters")) | {"model": payload.get("model"), "messages": messages}
    call = read_call(request, response, as_id(payload.get("custom_llm_provider")))
    metadata = as_object(payload.get("metadata"))
    call.usage = (
        call.usage
        or read_usage(as_object(metadata.get("usage_object")))
        or counted(payload.get("prompt_tokens"), payload.get("completion_tokens"))
    )
    # LiteLLM gives a cost of 0 to a model that it has no price for.
    call.cost_usd = as_amount(payload.get("response_cost")) or None
    # For a stream, `response_time` ends at the first token.
    call.duration_ms = elapsed_ms(payload.get("startTime"), payload.get("endTime"))
    call.ids = ids_of(first(payload, "id", "request_id"), payload.get("litellm_call_id"))
    own = {name: payload.get(name) for name in ("trace_id", "session_id", "end_user", "model_group")}
    own |= {column: metadata.get(name) for name, column in _RENAMED.items()}
    tags = [tag for tag in unpacked(payload.get("request_tags")) or () if not str(tag).startswith("User-Agent:")]
    for name in _OWN_METADATA:
        describe(call, as_object(metadata.get(name)))
    describe(call, own | {"tags": tags})
    return call
