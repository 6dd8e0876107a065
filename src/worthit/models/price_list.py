"""What litellm's list says about a model. Nothing here goes online."""

import contextlib
import functools
import statistics
from typing import Any

from worthit.models.library import litellm
from worthit.spec.model_settings import Price

# For these, litellm asks a server about a model that is not on the list.
_LOOKED_UP_ONLINE = ("local", "ollama", "huggingface", "lemonade")
_TRIED_TOKENS = 1000


def provider_of(model: str) -> str | None:
    try:
        return str(litellm.get_llm_provider(model)[1])
    except litellm.BadRequestError:
        return None


def listed_entry(model: str) -> dict[str, Any] | None:
    """Only one with a price: `get_model_info` makes up a price of 0 for some unknown models."""
    if not (provider := provider_of(model)):
        return None
    name = litellm.get_llm_provider(_as_listed(model))[0]
    keys = [f"{provider}/{name}", name]
    if not provider.startswith(_LOOKED_UP_ONLINE):
        with contextlib.suppress(Exception):  # litellm raises nothing narrower.
            keys.append(litellm.get_model_info(name, provider)["key"])  # Such as a fine-tune's base model.
    for entry in (litellm.model_cost.get(key, {}) for key in keys):
        is_priced = "input_cost_per_token" in entry or "tiered_pricing" in entry
        if is_priced and entry.get("litellm_provider", "").startswith(provider):
            return dict(entry)
    return None


def listed_price(model: str) -> Price | None:
    """For a short prompt."""
    entry = listed_entry(model) or {}
    if "input_cost_per_token" in entry:
        return Price(input=entry["input_cost_per_token"] * 1e6, output=entry.get("output_cost_per_token", 0) * 1e6)
    if (provider_of(model) or "local").startswith(_LOOKED_UP_ONLINE):
        return None
    read, written = _costs(model, prompt_tokens=_TRIED_TOKENS, completion_tokens=_TRIED_TOKENS) or (0, 0)
    return Price(input=read / _TRIED_TOKENS * 1e6, output=written / _TRIED_TOKENS * 1e6) if read else None


def listed_cost(model: str, **usage: Any) -> float | None:
    """litellm knows each provider's tiers, such as more expensive long prompts and cheaper flex service."""
    costs = _costs(model, **usage)
    return float(sum(costs)) if costs else None


def search_usd(entry: dict[str, Any], size: str) -> float | None:
    """Of one web search. The list leaves it out for some models, which pay what their provider's others do."""
    rates = entry.get("search_context_cost_per_query") or {}
    return rates.get(f"search_context_size_{size}") or _usual_search_usd(entry.get("litellm_provider"))


@functools.cache
def _usual_search_usd(provider: str | None) -> float | None:
    entries = [entry for entry in litellm.model_cost.values() if provider and entry.get("litellm_provider") == provider]
    rates = [(entry.get("search_context_cost_per_query") or {}).get("search_context_size_medium") for entry in entries]
    return statistics.mode(known) if (known := list(filter(None, rates))) else None


def _costs(model: str, **usage: Any) -> tuple[float, float] | None:
    try:
        read, written = litellm.cost_per_token(model=_as_listed(model), **usage)
    except Exception:  # litellm raises nothing narrower, and a paid answer must not be lost over its price.
        return None
    return read, written


def _as_listed(model: str) -> str:
    return model.replace("/responses/", "/")  # That names a route, and is no part of the model's name.
