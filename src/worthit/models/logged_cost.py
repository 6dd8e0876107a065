"""What a logged call cost."""

from collections.abc import Mapping

from worthit.models.pricing import Prices
from worthit.models.reply import Usage
from worthit.spec.logged import Logged, as_named
from worthit.spec.model_settings import ModelSettings


class LoggedCosts:
    def __init__(self, settings: Mapping[str, ModelSettings]) -> None:
        self._prices = Prices(settings)
        self._priced = [model for model, own in settings.items() if own.price]

    def usd(self, logged: Logged) -> float | None:
        """The log's own figure, else that of its tokens at the user's price or the list price."""
        if not (answer := logged.answer) or answer.cost_usd is not None:
            return answer.cost_usd if answer else None
        if not logged.model or answer.input_tokens is None or answer.output_tokens is None:
            return None
        further = answer.cached_tokens, answer.cache_write_tokens, answer.reasoning_tokens
        usage = Usage(answer.input_tokens, answer.output_tokens, *further)
        return self._prices[as_named(logged.model, self._priced)].of_usage(usage)
