"""Spans of traces. How they were exported and which convention their attributes follow are separate matters."""

from collections.abc import Callable

from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.entry import Entry, Lineage
from worthit.readers.logs.formats.spans import gen_ai, langfuse_span, openinference
from worthit.readers.logs.formats.spans.otlp import is_otlp, otlp_spans
from worthit.readers.logs.formats.spans.phoenix import is_span, plain_span
from worthit.readers.logs.values import Json, as_id


def find_spans(record: Json) -> list[Entry] | None:
    if is_otlp(record):
        spans = otlp_spans(record)
    elif is_span(record):
        spans = iter([plain_span(record)])
    else:
        return None
    return [Entry(span, read, _lineage(span)) for span in spans if (read := _reader(span["attributes"]))]


def _lineage(span: Json) -> Lineage:
    response = as_id(span["attributes"].get("gen_ai.response.id"))
    return Lineage(span["trace_id"], span["span_id"], span["parent_id"], response)


def _reader(attributes: Json) -> Callable[[Json], LoggedCall] | None:
    """None for a span that is no model call."""
    if kind := attributes.get(langfuse_span.KIND):
        return langfuse_span.read_span if kind == "generation" else None
    if kind := attributes.get(openinference.KIND):
        if str(kind).upper() != "LLM":
            return None
        # Phoenix gives a kind to spans of the other convention too.
        if openinference.has_own_content(attributes) or not gen_ai.is_call(attributes):
            return openinference.read_span
    return gen_ai.read_span if gen_ai.is_call(attributes) else None
