"""The spans of OTLP JSON, as the Collector's file exporter writes it."""

from collections.abc import Iterator
from typing import Any

from worthit.readers.logs.values import Json, as_count, as_id, first

_RESOURCES = ("resourceSpans", "resource_spans", "batches")


def is_otlp(record: Json) -> bool:
    return isinstance(first(record, *_RESOURCES), list)


def otlp_spans(record: Json) -> Iterator[Json]:
    for group in first(record, *_RESOURCES):
        resource = _mapping((group.get("resource") or {}).get("attributes"))
        for scoped in first(group, "scopeSpans", "scope_spans") or ():
            scope = (scoped.get("scope") or {}).get("name") or ""
            for span in scoped.get("spans") or ():
                yield _span(span, resource, scope)


def _span(span: Json, resource: Json, scope: str) -> Json:
    attributes = _mapping(span.get("attributes"))
    for event in span.get("events") or ():
        if str(event.get("name")).startswith(("gen_ai.content.", "gen_ai.client.inference.")):
            attributes = _mapping(event.get("attributes")) | attributes
    return {
        "name": span.get("name"),
        "trace_id": as_id(first(span, "traceId", "trace_id")),
        "span_id": as_id(first(span, "spanId", "span_id")),
        "parent_id": as_id(first(span, "parentSpanId", "parent_span_id")),
        "start_time": first(span, "startTimeUnixNano", "start_time_unix_nano"),
        "end_time": first(span, "endTimeUnixNano", "end_time_unix_nano"),
        "status": span.get("status") or {},
        "dropped_attributes": as_count(first(span, "droppedAttributesCount", "dropped_attributes_count")) or 0,
        "scope": scope,
        "resource": resource,
        "attributes": attributes,
    }


def _mapping(pairs: Any) -> Json:
    return {pair["key"]: _value(pair.get("value")) for pair in pairs or ()}


def _value(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    for kind, value in typed.items():
        if value is None:
            continue
        if kind in ("intValue", "int_value"):
            return int(value)
        if kind in ("arrayValue", "array_value"):
            return [_value(item) for item in value.get("values") or ()]
        if kind in ("kvlistValue", "kvlist_value"):
            return _mapping(value.get("values"))
        return value
    return None
