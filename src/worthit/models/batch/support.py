"""Which models have a batch API, as far as can be told without asking."""

from worthit.models.batch.anthropic import AnthropicBatches
from worthit.models.batch.api import BatchApi
from worthit.models.batch.openai import OpenAiBatches
from worthit.models.local import is_local
from worthit.models.price_list import listed_entry, provider_of
from worthit.spec.model_settings import ModelSettings

APIS: dict[str | None, type[BatchApi]] = {"openai": OpenAiBatches, "anthropic": AnthropicBatches}
_OTHER_TIERS = ("flex", "priority", "fast")


def why_unbatched(model: str, settings: ModelSettings) -> str | None:
    """As the end of a sentence. A model that is not on litellm's list is tried, and its provider may yet refuse."""
    if is_local(model) or provider_of(model) not in APIS:
        return "only OpenAI's and Anthropic's batch APIs are supported"
    entry = listed_entry(model) or {}
    if (
        "/v1/batch" not in entry.get("supported_endpoints", ["/v1/batch"])
        and "input_cost_per_token_batches" not in entry
    ):
        return "its provider has no batches for it"
    for name in ("service_tier", "speed"):
        if settings.params.get(name) in _OTHER_TIERS:
            return f"a batch can't have `{name}: {settings.params[name]}`"
    return None
