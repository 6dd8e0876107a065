import pytest

from worthit.models.library import litellm
from worthit.models.logged_cost import LoggedCosts
from worthit.spec.logged import Logged
from worthit.spec.model_settings import ModelSettings

TOKENS = {"output": "", "input_tokens": 1000, "output_tokens": 100, "cached_tokens": 600, "reasoning_tokens": 40}


def usd(model, settings=None, **answer):
    return LoggedCosts(settings or {}).usd(Logged(model=model, answer=TOKENS | answer))


@pytest.mark.parametrize(("model", "written"), [("openai/gpt-5.4", 0), ("anthropic/claude-haiku-4-5", 300)])
def test_tokens_are_priced_with_their_cache_rates(model, written):
    rates = litellm.model_cost[model.partition("/")[2]]
    expected = (400 - written) * rates["input_cost_per_token"] + 600 * rates["cache_read_input_token_cost"]
    expected += written * (rates.get("cache_creation_input_token_cost") or 0) + 100 * rates["output_cost_per_token"]
    assert usd(model, cache_write_tokens=written) == pytest.approx(expected)


def test_the_logs_own_cost_comes_first_and_then_the_users_price():
    settings = {"openai/own": ModelSettings(price={"input": 1, "output": 10})}
    assert (usd("own", settings, cost_usd=0.5), usd("own", settings), usd("own")) == (0.5, 0.002, None)
