"""What a call costs: the provider's own figure, else the user's price, else litellm's price list."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from worthit.models.fees import tool_fees
from worthit.models.library import litellm
from worthit.models.price_list import listed_cost, listed_entry, listed_price
from worthit.models.reply import Usage, usage_of
from worthit.models.tokens import ASSUMED_REPLY_TOKENS
from worthit.spec.model_settings import ModelSettings, Price

_FREE_PROVIDERS = ("local/", "ollama/", "ollama_chat/")
_REPORTING_PROVIDERS = ("openrouter/",)
_OWN_ITERATIONS = ("message", "compaction")
_USUAL_BATCH_SHARE = 0.5
_FORETOLD_PER_REPLY = 10


@dataclass(frozen=True)
class Cost:
    usd: float | None
    is_partial: bool = False
    """The reply reports something more, which has no known price."""
    saved_usd: float | None = None


class Pricing:
    def __init__(self, model: str, given: Price | None) -> None:
        self.model = model
        self.entry = listed_entry(model) or {}
        self._given = given or (Price(input=0, output=0) if model.startswith(_FREE_PROVIDERS) else None)
        self.price = self._given or listed_price(model)
        self.is_known = self.price is not None or reports_cost(model)
        self._paid_usd = 0.0
        self._paid_calls = self._earlier_replies = 0
        self._largest_output = 0
        self._highest_cost_usd = 0.0
        self._unforeseen_usd = 0.0
        """The most that a call has cost beyond its length: for tools, a stored context, or dense text."""

    @property
    def is_free(self) -> bool:
        return self.price is not None and not any(self.price.model_dump().values())

    def of_tokens(self, counted: Any, usage: Usage | None, tier: str | None) -> float | None:
        """`counted` is the usage as litellm gives it."""
        if self.is_free:
            return 0.0
        if not (usage and self.price):
            return None
        return (
            cost_at(self._given, usage)
            if self._given
            else listed_cost(self.model, usage_object=counted, service_tier=tier)
        )

    def batch_share(self, tokens_in: float, tokens_out: float) -> float:
        """What such a call costs in a batch, as a share of its ordinary cost. A few listed models get less off."""
        ordinary = batched = 0.0
        for tokens, name in ((tokens_in, "input_cost_per_token"), (tokens_out, "output_cost_per_token")):
            rate = 0 if self._given else self.entry.get(name) or 0
            ordinary += tokens * rate
            batched += tokens * (self.entry.get(f"{name}_batches") or rate * _USUAL_BATCH_SHARE)
        return batched / ordinary if ordinary else _USUAL_BATCH_SHARE

    def of_usage(self, usage: Usage) -> float | None:
        """For a call that was made elsewhere."""
        counted = litellm.Usage(
            prompt_tokens=usage.input_tokens,
            completion_tokens=usage.output_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            cache_read_input_tokens=usage.cached_tokens,
            cache_creation_input_tokens=usage.cache_write_tokens,
        )
        return self.of_tokens(counted, usage, None)

    def learn(self, cost_usd: float, tokens_in: float | None, tokens_out: int) -> None:
        """From a paid call, for later estimates. `tokens_in` is the estimate that money was reserved for."""
        self._paid_usd += cost_usd
        self._paid_calls += 1
        self._highest_cost_usd = max(self._highest_cost_usd, cost_usd)
        self._largest_output = max(self._largest_output, tokens_out)
        if self.price and tokens_in is not None:
            self._unforeseen_usd = max(
                self._unforeseen_usd, cost_usd - self._by_length(self.price, tokens_in, tokens_out)
            )

    def recall(self, replies: int, longest_tokens: int) -> None:
        """Those of an earlier command."""
        self._earlier_replies, self._largest_output = replies, max(self._largest_output, longest_tokens)

    def likely_most_in_a_batch(self, tokens_in: float, reply_limit: int | None, place: int) -> float:
        """Nothing can stop a batch that turns out expensive, so each reply vouches for the length of only a few more.

        `place` is how many requests of this model come before it in the round.
        """
        is_foretold = self._largest_output and place < _FORETOLD_PER_REPLY * (self._paid_calls + self._earlier_replies)
        longest = reply_limit or max(self._largest_output, 0 if is_foretold else ASSUMED_REPLY_TOKENS)
        return self.likely_most(tokens_in, longest) * self.batch_share(tokens_in, longest)

    def likely_most(self, tokens_in: float, reply_limit: int | None) -> float:
        """Of a call: its prompt, and the longest reply allowed or else seen. If unpriced, the highest cost so far."""
        if not self.price:
            return self._highest_cost_usd
        return self._by_length(self.price, tokens_in, reply_limit or self._largest_output) + self._unforeseen_usd

    def estimate(self, tokens_in: float, tokens_out: float) -> float | None:
        """For a call of unknown cost: by its length at the price, or the mean of the model's calls if that is more."""
        by_length = [self._by_length(self.price, tokens_in, int(tokens_out) + 1)] if self.price else []
        by_mean = [self._paid_usd / self._paid_calls] if self._paid_calls else []
        return max(by_length + by_mean, default=None)

    def _by_length(self, price: Price, tokens_in: float, tokens_out: int) -> float:
        usage = Usage(int(tokens_in) + 1, tokens_out)
        if self._given:
            return cost_at(price, usage)
        in_tiers = listed_cost(self.model, prompt_tokens=usage.input_tokens, completion_tokens=tokens_out)
        return in_tiers or cost_at(price, usage)


class Prices:
    """The pricing of every model, since one reply may report the work of several."""

    def __init__(self, settings: Mapping[str, ModelSettings]) -> None:
        self._settings = settings
        self._pricings: dict[str, Pricing] = {}

    def __getitem__(self, model: str) -> Pricing:
        if model not in self._pricings:
            self._pricings[model] = Pricing(model, self._settings.get(model, ModelSettings()).price)
        return self._pricings[model]

    def cost(
        self,
        model: str,
        request: Any,
        response: Any,
        usage: Usage | None,
        body: Mapping[str, Any],
        *,
        is_batched: bool = False,
    ) -> Cost:
        """`body` is the reply as the provider sent it, and `response` what litellm made of that."""
        pricing, counted = self[model], getattr(response, "usage", None)
        share = (
            pricing.batch_share(*((usage.input_tokens, usage.output_tokens) if usage else (0, 0))) if is_batched else 1
        )
        reported = reported_cost(body.get("usage"))
        reported = reported_cost(dict(counted or {})) if reported is None else reported
        if reported or (reported == 0 and usage):  # Beside no tokens, a cost of zero is as made up as they are.
            return Cost(reported, saved_usd=reported / share - reported if is_batched else None)
        tier = getattr(response, "service_tier", None) or getattr(counted, "service_tier", None)
        own, *others = self._of_each_model(pricing, counted, usage, None if is_batched else tier, body.get("usage"))
        fees = list(tool_fees(model, pricing.entry, counted, body, request))
        if own is None:
            return Cost(None)
        tokens_usd = own + sum(filter(None, others))
        saved_usd = tokens_usd * (1 - share) if is_batched else None  # Fees for tools get no discount.
        return Cost(tokens_usd - (saved_usd or 0) + sum(filter(None, fees)), None in others + fees, saved_usd)

    def _of_each_model(
        self, pricing: Pricing, counted: Any, usage: Usage | None, tier: str | None, sent: Any
    ) -> Iterator[float | None]:
        """First the model's own tokens. Anthropic lists those of an advisor or a fallback model among them."""
        iterations = (sent.get("iterations") if isinstance(sent, dict) else None) or []
        others = [each for each in iterations if each.get("type", "message") not in _OWN_ITERATIONS]
        if not others:
            yield pricing.of_tokens(counted, usage, tier)
            return
        count = litellm.AnthropicConfig().calculate_usage
        own = [each for each in iterations if each not in others]
        counted = count(sent | {"iterations": own}, None)
        yield pricing.of_tokens(counted, usage_of(counted), tier)
        for each in others:
            counted = count({"inference_geo": sent.get("inference_geo")} | each, None)
            other = self[
                f"{pricing.model.partition('/')[0] if '/' in pricing.model else 'anthropic'}/{each.get('model')}"
            ]
            yield other.of_tokens(counted, usage_of(counted), tier)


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
    if isinstance(cost, Mapping):  # Perplexity's form.
        cost = cost.get("total_cost")
    if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
        return None
    # With the user's own upstream key, OpenRouter's `cost` is only its fee.
    details = usage.get("cost_details") if usage.get("is_byok") else None
    return float(cost + ((details or {}).get("upstream_inference_cost") or 0))
