"""One span, in the same shape whichever export has it, and what all conventions for its attributes share."""

import re
from collections.abc import Iterable
from typing import Any

from worthit.readers.logs.bodies.responses import failed
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.columns import describe
from worthit.readers.logs.entry import Skip
from worthit.readers.logs.values import Json, as_id, elapsed_ms, first, ids_of

_ERROR = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_CONVERSATIONS = ("gen_ai.conversation.id", "session.id")
# What the conventions say about the call itself, or about the way that it took.
_NO_COLUMN = re.compile(
    r"(gen_ai|llm|input|output|openinference|langfuse|traceloop|openai|anthropic|litellm|hidden_params"
    r"|http|url|server|network|telemetry|process|error|exception|span)(\.|$)"
)
_OWN_PROPERTIES = ("traceloop.association.properties.", "metadata.")
_RENAMED = {"gen_ai.agent.name": "agent", "traceloop.workflow.name": "workflow", "tag.tags": "tags"}
_PROVIDERS = {
    "azure.ai.openai": "azure",
    "az.ai.openai": "azure",
    "azure.ai.inference": "azure_ai",
    "aws.bedrock": "bedrock",
    "aws": "bedrock",
    "gcp.gemini": "gemini",
    "gcp.gen_ai": "gemini",
    "google": "gemini",
    "gcp.vertex_ai": "vertex_ai",
    "vertexai": "vertex_ai",
    "mistral_ai": "mistral",
    "mistralai": "mistral",
    "x_ai": "xai",
    "together": "together_ai",
    "fireworks": "fireworks_ai",
} | {
    name: name
    for name in (
        *("openai", "anthropic", "azure", "bedrock", "gemini", "vertex_ai", "mistral", "xai"),
        *("cohere", "deepseek", "groq", "ollama", "openrouter", "perplexity"),
    )
}


def provider_of(name: Any) -> str | None:
    """As litellm names it. Some instrumentations put a framework's name here."""
    return _PROVIDERS.get(str(name).lower())


def indexed(attributes: Json, prefix: str) -> list[Json]:
    """The list that attributes such as `PREFIX.0.role` and `PREFIX.1.role` spell out."""
    prefix += "."
    items: dict[int, Json] = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            number, _, rest = name[len(prefix) :].partition(".")
            if number.isdecimal():
                items.setdefault(int(number), {})[rest] = value
    return [items[number] for number in sorted(items)]


def require_success(span: Json) -> None:
    status, error = span["status"], span["attributes"].get("error.type")
    if status.get("code") in _ERROR or error:
        raise failed(status.get("message") or error)


def require_all_attributes(span: Json) -> None:
    """For messages that are spelled out in many attributes, of which the SDK keeps 128."""
    if span["dropped_attributes"]:
        raise Skip(
            "no content",
            "The span lost some of its attributes, so its messages may be incomplete. Raise"
            " OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT.",
        )


def describe_span(call: LoggedCall, span: Json, ids: Iterable[Any] = ()) -> None:
    attributes = span["attributes"]
    call.ids = ids_of(span["span_id"], *ids)
    call.trace = span["trace_id"]
    call.conversation = as_id(first(attributes, *_CONVERSATIONS))
    call.duration_ms = elapsed_ms(span["start_time"], span["end_time"])
    own: Json = {}
    for name, value in (span["resource"] | attributes).items():
        if name in _RENAMED:
            own[_RENAMED[name]] = value
        elif name.startswith(_OWN_PROPERTIES):
            own[name.removeprefix(_OWN_PROPERTIES[0]).removeprefix(_OWN_PROPERTIES[1])] = value
        elif not _NO_COLUMN.match(name):
            own[name] = value
    describe(call, {"name": span["name"]} | own)
