"""A span as a record of its own: from Phoenix's API or data frames, or from the Python SDK's console exporter."""

from typing import Any

from worthit.readers.logs.values import Json, as_id, as_object, first, unpacked

# Their values are objects in their own right, not further attributes.
_WHOLE = (
    *("metadata", ".value", "json_schema", "arguments", "parameters"),
    *("input.messages", "output.messages", "system_instructions", "tool.definitions"),
)
_LISTS = ("llm.input_messages", "llm.output_messages", "llm.tools")


def is_span(record: Json) -> bool:
    return "start_time" in record and (
        "context.trace_id" in record or "span_id" in as_object(record.get("context")) or "span_kind" in record
    )


def plain_span(record: Json) -> Json:
    context, status = as_object(record.get("context")), as_object(record.get("status"))
    given = as_object(record.get("attributes")) | {
        name.removeprefix("attributes."): value for name, value in record.items() if name.startswith("attributes.")
    }
    attributes: Json = {}
    for name, value in given.items():
        _flatten(name, unpacked(value) if name in _LISTS else value, attributes)
    if record.get("span_kind") not in (None, "UNKNOWN"):
        attributes.setdefault("openinference.span.kind", record["span_kind"])
    return {
        "name": record.get("name"),
        "trace_id": as_id(context.get("trace_id") or first(record, "context.trace_id", "trace_id")),
        "span_id": as_id(context.get("span_id") or first(record, "context.span_id", "span_id")),
        "parent_id": as_id(record.get("parent_id")),
        "start_time": record["start_time"],
        "end_time": record.get("end_time"),
        "status": {
            "code": record.get("status_code") or status.get("status_code"),
            "message": record.get("status_message") or status.get("description"),
        },
        "dropped_attributes": 0,
        "scope": "",
        "resource": as_object(as_object(record.get("resource")).get("attributes")),
        "attributes": attributes,
    }


def _flatten(name: str, value: Any, attributes: Json) -> None:
    if value is None or value != value:  # A data frame has NaN where a span lacks an attribute.
        return
    if name.endswith(_WHOLE):
        attributes[name] = value
    elif isinstance(value, dict):
        for key, part in value.items():
            _flatten(f"{name}.{key}", part, attributes)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for number, part in enumerate(value):
            _flatten(f"{name}.{number}", part, attributes)
    else:
        attributes[name] = value
