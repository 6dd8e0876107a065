"""What a call costs: the provider's own figure, else the user's price, else litellm's price list."""

import math
from collections.abc import Mapping
from typing import Any

from worthit.models.library import litellm
from worthit.models.reply import Usage
from worthit.spec.model_settings import Price

CHARACTERS_PER_TOKEN = 4
_FREE_PROVIDERS = ("local/", "ollama/", "ollama_chat/")
_REPORTING_PROVIDERS = ("openrouter/",)


class Pricing:
    def __init__(self, model: str, given: Price | None) -> None:
        self._model = model
        self._given = given or (Price(input=0, output=0) if model.startswith(_FREE_PROVIDERS) else None)
        self.price = self._given or _listed_price(model)
        self.is_known = self.price is not None or reports_cost(model)
        self._paid_usd = 0.0
        self._paid_calls = 0
        self._largest_output = 0
        self._highest_cost_usd = 0.0

    @property
    def is_free(self) -> bool:
        return self.price is not None and not any(self.price.model_dump().values())

    def cost(self, response: Any, usage: Usage | None) -> float | None:
        cost = reported_cost(dict(getattr(response, "usage", None) or {}))
        if not cost and not usage:  # Beside no tokens, a cost of zero is as made up as they are.
            cost = None
        if cost is None and self.is_free:
            cost = 0.0
        elif cost is None and usage and self._given:
            cost = cost_at(self._given, usage)
        elif cost is None and usage and self.price:
            cost = _listed_cost(self._model, response)
        if cost is not None:
            self._paid_usd += cost
            self._paid_calls += 1
            self._highest_cost_usd = max(self._highest_cost_usd, cost)
        self._largest_output = max(self._largest_output, usage.output_tokens if usage else 0)
        return cost

    def likely_most(self, characters_in: int, reply_limit: int | None) -> float:
        """Of a call: its prompt, and the longest reply allowed or else seen. If unpriced, the highest cost so far."""
        if not self.price:
            return self._highest_cost_usd
        return cost_at(
            self.price, Usage(characters_in // CHARACTERS_PER_TOKEN + 1, reply_limit or self._largest_output)
        )

    def estimate(self, characters_in: int, characters_out: int) -> float | None:
        """For a call of unknown cost: by its length at the price, or the mean of the model's calls if that is more."""
        usage = Usage(characters_in // CHARACTERS_PER_TOKEN + 1, characters_out // CHARACTERS_PER_TOKEN + 1)
        by_length = [cost_at(self.price, usage)] if self.price else []
        by_mean = [self._paid_usd / self._paid_calls] if self._paid_calls else []
        return max(by_length + by_mean, default=None)


def reports_cost(model: str) -> bool:
    return model.startswith(_REPORTING_PROVIDERS)


def cost_at(price: Price, usage: Usage) -> float:
    fresh_tokens = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
    charges = [
        (fresh_tokens, price.input),
        (usage.cached_tokens, price.input if price.cache_read is None else price.cache_read),
        (usage.cache_write_tokens, price.input if price.cache_write is None else price.cache_write),
        (max(0, usage.output_tokens - usage.reasoning_tokens), price.output),
        (usage.reasoning_tokens, price.output if price.reasoning is None else price.reasoning),
    ]
    return sum(tokens * rate for tokens, rate in charges) / 1e6


def reported_cost(usage: Any) -> float | None:
    cost = usage.get("cost") if isinstance(usage, Mapping) else None
    if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
        return None
    # With the user's own upstream key, OpenRouter's `cost` is only its fee.
    details = usage.get("cost_details") if usage.get("is_byok") else None
    return float(cost + ((details or {}).get("upstream_inference_cost") or 0))


def _listed_cost(model: str, response: Any) -> float | None:
    """litellm knows each provider's tiers, such as more expensive long prompts and cheaper flex service."""
    tier = getattr(response, "service_tier", None) or getattr(response.usage, "service_tier", None)
    try:
        return float(sum(litellm.cost_per_token(model=model, usage_object=response.usage, service_tier=tier)))
    except Exception:  # litellm raises nothing narrower, and a paid answer must not be lost over its price.
        return None


def _listed_price(model: str) -> Price | None:
    if not (entry := listed_entry(model)):
        return None
    return Price(input=entry["input_cost_per_token"] * 1e6, output=entry.get("output_cost_per_token", 0) * 1e6)


def listed_entry(model: str) -> dict[str, Any] | None:
    """Straight from the list: `get_model_info` makes up a price of 0 for some unknown models, and may go online."""
    try:
        name, provider, *_ = litellm.get_llm_provider(model)
    except litellm.BadRequestError:
        return None
    for key in (f"{provider}/{name}", name):
        entry: dict[str, Any] = litellm.model_cost.get(key, {})
        if entry.get("litellm_provider", "").startswith(provider) and "input_cost_per_token" in entry:
            return entry
    return None
