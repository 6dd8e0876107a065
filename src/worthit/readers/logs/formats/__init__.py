"""A format finds the model calls in a record of a log."""

from collections.abc import Callable, Sequence

from worthit.readers.logs.entry import Entry
from worthit.readers.logs.formats import batch, fine_tuning, langfuse, litellm_payload, pairs, spans
from worthit.readers.logs.values import Json

Format = Callable[[Json], Sequence[Entry | batch.Half] | None]
"""Returns None if the record is not of its kind, and nothing if it is but holds no model call."""

# Fine-tuning comes last, since it takes any record with `messages`.
FORMATS: dict[str, Format] = {
    "OpenAI and Anthropic {request, response} pairs": pairs.find_pairs,
    "batch files": batch.find_halves,
    "OpenTelemetry GenAI and OpenInference spans": spans.find_spans,
    "Langfuse exports": langfuse.find_generations,
    "LiteLLM's logging payload": litellm_payload.find_payloads,
    "fine-tuning files": fine_tuning.find_examples,
}
