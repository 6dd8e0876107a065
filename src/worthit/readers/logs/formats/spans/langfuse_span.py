"""The attributes in which Langfuse's SDKs send an observation."""

from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.formats.langfuse import read_generation
from worthit.readers.logs.formats.spans.span import describe_span, require_success
from worthit.readers.logs.values import Json

KIND = "langfuse.observation.type"

_FIELDS = {
    "langfuse.observation.input": "input",
    "langfuse.observation.output": "output",
    "langfuse.observation.level": "level",
    "langfuse.observation.status_message": "statusMessage",
    "langfuse.observation.model.name": "model",
    "langfuse.observation.model.parameters": "modelParameters",
    "langfuse.observation.usage_details": "usageDetails",
    "langfuse.observation.cost_details": "costDetails",
    "langfuse.observation.prompt.name": "promptName",
    "langfuse.observation.prompt.version": "promptVersion",
    "langfuse.environment": "environment",
    "langfuse.trace.name": "traceName",
    "langfuse.trace.tags": "tags",
}
_METADATA = ("langfuse.trace.metadata.", "langfuse.observation.metadata.")


def read_span(span: Json) -> LoggedCall:
    require_success(span)
    attributes = span["attributes"]
    metadata = {
        name.removeprefix(prefix): value.strip('"') if isinstance(value, str) else value
        for prefix in _METADATA
        for name, value in attributes.items()
        if name.startswith(prefix)
    }
    call = read_generation({field: attributes.get(name) for name, field in _FIELDS.items()} | {"metadata": metadata})
    describe_span(call, span)
    return call
