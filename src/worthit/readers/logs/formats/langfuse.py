"""Langfuse's observations, from its API, its app or its export to blob storage."""

import functools
import re
from contextlib import suppress
from typing import Any

from worthit.models.reply import Usage
from worthit.readers.logs.bodies import read_call, require_tools
from worthit.readers.logs.bodies.messages import PART_TYPES, ROLES
from worthit.readers.logs.bodies.responses import failed
from worthit.readers.logs.bodies.usage import counted, read_usage
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.columns import describe
from worthit.readers.logs.entry import Entry, Lineage, Skip, unsupported
from worthit.readers.logs.values import (
    Json,
    as_amount,
    as_count,
    as_id,
    as_object,
    elapsed_ms,
    first,
    parsed,
    unpacked,
)
from worthit.spec.validation import as_text

_OTHER_TYPES = {"SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"}
_FROM_THE_TRACE = ("sessionId", "userId", "tags", "release", "environment")
_DESCRIBING = (
    *("id", "traceId", "sessionId", "name", "traceName", "userId", "tags", "metadata"),
    *("environment", "version", "release", "promptName", "promptVersion"),
)
# Langfuse's OpenAI client records these for a request that has none of them.
_FILLED_IN = {"temperature": 1, "top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}
_BESIDE_AN_INPUT = {"instructions", "tools", "tool_choice", "parallel_tool_calls", "model"}
_NO_METADATA = re.compile(r"(response_format|text_format|attributes|resourceAttributes|scope)(\.|$)|ls_")


def find_generations(record: Json) -> list[Entry] | None:
    if isinstance(observations := record.get("observations"), list) and "id" in record:
        inherited = {name: record.get(name) for name in _FROM_THE_TRACE}
        inherited |= {"traceId": record["id"], "traceName": record.get("name")}
        observations = [
            inherited | own | {"metadata": as_object(record.get("metadata")) | as_object(own.get("metadata"))}
            for own in ({name: value for name, value in as_object(item).items() if value} for item in observations)
        ]
    elif "type" in record and ("traceId" in record or ("trace_id" in record and "start_time" in record)):
        observations = [_decoded(record) if str(record["type"]).startswith('"') else record]
    else:
        return None
    return [_entry(observation) for observation in observations if _is_model_call(observation)]


def _decoded(row: Json) -> Json:
    """Some versions of the app write each cell of a CSV file as JSON."""
    decoded = dict(row)
    for name, cell in row.items():
        with suppress(ValueError, TypeError):
            decoded[name] = parsed(cell)
    return decoded


def _is_model_call(observation: Json) -> bool:
    model = first(observation, "model", "providedModelName", "provided_model_name")
    kind = str(observation.get("type")).strip().upper()
    # One of an unknown type that names a model is reported, so that it is not lost in silence.
    return (kind == "GENERATION" or (bool(model) and kind not in _OTHER_TYPES)) and "embed" not in str(model)


def _entry(observation: Json) -> Entry:
    ids = [("traceId", "trace_id"), ("id",), ("parentObservationId", "parent_observation_id")]
    metadata = {"metadata": as_object(observation["metadata"])} if observation.get("metadata") else {}
    return Entry(observation | metadata, read_generation, Lineage(*(as_id(first(observation, *own)) for own in ids)))


@functools.lru_cache(maxsize=1024)
def _camel_case(name: str) -> str:
    return re.sub(r"_([a-z])", lambda found: found[1].upper(), name)


def read_generation(observation: Json) -> LoggedCall:
    fields = {_camel_case(name): value for name, value in observation.items() if value not in (None, "")}
    if str(fields.get("type", "GENERATION")).strip().upper() != "GENERATION":
        raise Skip("damaged", f'The observation names a model, but its type is "{fields["type"]}", not GENERATION.')
    if str(fields.get("level")).strip().upper() == "ERROR":
        raise failed(fields.get("statusMessage"))
    if "input" not in fields or "output" not in fields:
        raise Skip(
            "no content",
            "The generation has no input or no output. Include `io` in the export's fields, and don't set"
            " `capture_input` or `capture_output` to false.",
        )
    metadata = as_object(fields.get("metadata"))
    request = _parameters(fields) | _request(fields["input"])
    request.setdefault("response_format", metadata.get("response_format"))
    request["model"] = first(fields, "model", "providedModelName") or request.get("model")
    call = read_call(request, _response(fields["output"]))
    require_tools(call)
    call.usage = _usage(fields) or call.usage
    # Langfuse gives a cost of 0 to a model that it has no price for.
    costs = (as_object(fields.get("costDetails")).get("total"), first(fields, "totalCost", "calculatedTotalCost"))
    call.cost_usd = next(filter(None, map(as_amount, costs)), None)
    # `latency` is in seconds in some exports and in milliseconds in others.
    call.duration_ms = elapsed_ms(fields.get("startTime"), fields.get("endTime"))
    fields["metadata"] = {name: value for name, value in metadata.items() if not _NO_METADATA.match(name)}
    fields["tags"] = unpacked(first(fields, "tags", "traceTags"))
    describe(call, {name: fields.get(name) for name in _DESCRIBING})
    return call


def _parameters(fields: Json) -> Json:
    given = as_object(fields.get("modelParameters"))
    if not given.keys() >= _FILLED_IN.keys():
        return given
    return {name: value for name, value in given.items() if as_amount(value) != _FILLED_IN.get(name, -1)}


def _request(given: Any) -> Json:
    value = unpacked(given)
    if isinstance(value, str):
        return {"messages": value}
    if isinstance(value, dict) and ("messages" in value or ("input" in value and value.keys() & _BESIDE_AN_INPUT)):
        return value
    items = value if isinstance(value, list) else [value]
    if not all(map(_is_message, items)):
        raise unsupported("has an input that is not messages, such as the arguments of a function")
    # Langfuse's LangChain handler lists each tool's definition as a message.
    tools = [item["content"] for item in items if _is_tool_definition(item)]
    messages = [_with_tool_calls(item) for item in items if not _is_tool_definition(item)]
    return {"messages": messages, "tools": tools} if tools else {"messages": messages}


def _is_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if str(first(item, "role", "type")).lower() in ROLES:
        return any(name in item for name in ("content", "parts", "tool_calls", "function_call"))
    # An answer may be JSON with a `type` of its own.
    kind = str(item.get("type"))
    has_id = "id" in item or "call_id" in item
    return (kind in ("text", "thinking") and kind in item) or (
        has_id and (kind in PART_TYPES or kind.endswith("_call"))
    )


def _is_tool_definition(item: Json) -> bool:
    content = item.get("content")
    return (
        item.get("role") == "tool"
        and "tool_call_id" not in item
        and isinstance(content, dict)
        and ("function" in content or "input_schema" in content)
    )


def _with_tool_calls(message: Json) -> Json:
    calls = message.get("tool_calls") or as_object(message.get("additional_kwargs")).get("tool_calls")
    return message | {"tool_calls": calls} if calls else message


def _response(given: Any) -> Any:
    value = unpacked(given)
    if isinstance(value, dict) and "usage" in value and ("choices" in value or "output" in value):
        return value
    choices = as_object(value).get("choices")
    if isinstance(choices, list) and choices and "message" in as_object(choices[0]):
        return value
    items = value if isinstance(value, list) else [value]
    if not items or not all(map(_is_message, items)):
        return as_text(given)  # Langfuse parses an answer that is JSON.
    if all("role" in item and item.get("type") != "message" for item in items) or "stop_reason" in items[0]:
        return _with_tool_calls(items[0])  # Any others are further choices.
    if any(item.get("type") in ("text", "tool_use") for item in items):  # Anthropic's content alone.
        return {"content": items}
    return items


def _usage(fields: Json) -> Usage | None:
    details = as_object(fields.get("usageDetails"))
    if "prompt_tokens" in details or "input_tokens" in details:
        return read_usage(details)
    if not details:
        older = as_object(fields.get("usage"))
        if older.get("unit") not in (None, "TOKENS"):
            return None
        details = {
            "input": first(older, "input") or fields.get("promptTokens"),
            "output": first(older, "output") or fields.get("completionTokens"),
        }
    counts = {name: count for name, value in details.items() if (count := as_count(value)) is not None}

    def total(*words: str) -> int:
        return sum(count for name, count in counts.items() if any(word in name for word in words))

    # Langfuse takes each detail, such as `input_cached_tokens`, out of `input`. The total shows if a client did not.
    is_inclusive = counts.get("total") == counts.get("input", 0) + counts.get("output", 0)
    return counted(
        counts.get("input") if is_inclusive else total("input"),
        counts.get("output") if is_inclusive or "output" not in counts else total("output", "reasoning"),
        cached=total("cached", "cache_read"),
        cache_write=total("cache_creation", "cache_write"),
        reasoning=total("reasoning"),
    )
