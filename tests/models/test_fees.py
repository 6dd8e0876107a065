"""All that a reply reports is priced, or else its cost is marked as partial."""

import pytest

from support.benchmarks import PRICE, check, stat, write_benchmark
from support.gateway import ask
from support.wire import Raw, Say, Usage
from worthit.models.library import litellm
from worthit.models.pricing import Pricing

SONNET, MINI = "anthropic/claude-sonnet-4-6", "openai/gpt-5.4-mini"


def usd(model, read, written):
    listed = litellm.model_cost[model.partition("/")[2]]
    return read * listed["input_cost_per_token"] + written * listed["output_cost_per_token"]


def cost_of(provider, model, reply, **settings):
    provider.script = lambda request: reply
    [only_try] = ask(model, **settings)[1]
    return only_try.cost_usd, only_try.is_cost_partial


def using(**more):
    return Say("x", usage=Usage(1000, 100, more=more))


def response(*items):
    text = {"type": "output_text", "text": "x", "annotations": []}
    message = {"type": "message", "id": "m", "status": "completed", "role": "assistant", "content": [text]}
    output = [*({"id": "i", "status": "completed"} | item for item in items), message]
    body = {"id": "r", "object": "response", "created_at": 1, "status": "completed", "model": "m", "output": output}
    return Raw(body | {"usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}})


def test_web_searches_are_charged_and_fetches_are_free(provider):
    reply = using(server_tool_use={"web_search_requests": 5, "web_fetch_requests": 2})

    assert cost_of(provider, SONNET, reply) == (pytest.approx(0.0545), False)
    assert cost_of(provider, SONNET, reply, price=PRICE) == (pytest.approx(0.015 + 0.05), False)
    assert cost_of(provider, "anthropic/claude-haiku-4-5", reply) == (pytest.approx(0.0015 + 0.05), False)
    assert cost_of(provider, "anthropic/unlisted", reply, price=PRICE) == (pytest.approx(0.015), True)


@pytest.mark.parametrize(
    ("item", "fee_usd", "is_partial"),
    [
        ({"type": "web_search_call", "action": {"type": "search", "query": "q"}}, 0.01, False),
        ({"type": "web_search_call", "action": {"type": "open_page", "url": "u"}}, 0, False),
        ({"type": "file_search_call", "queries": ["q"]}, 0.0025, False),
        ({"type": "code_interpreter_call", "container_id": "c", "code": "1", "outputs": []}, 0, True),
    ],
)
def test_the_tools_of_the_responses_api(provider, item, fee_usd, is_partial):
    cost = cost_of(provider, "openai/responses/gpt-5.4-mini", response(item, item))

    assert cost == (pytest.approx(usd(MINI, 1000, 100) + 2 * fee_usd), is_partial)


@pytest.mark.parametrize("advisor", ["claude-opus-4-7", "unheard-of"])
def test_an_advisors_tokens_have_the_advisors_price(provider, advisor):
    own = {"type": "message", "input_tokens": 500, "output_tokens": 50}
    advice = {"type": "advisor_message", "model": advisor, "input_tokens": 2000, "output_tokens": 700}
    is_listed = advisor in litellm.model_cost

    cost = cost_of(provider, SONNET, using(iterations=[own, advice, own]))

    advice_usd = usd(f"anthropic/{advisor}", 2000, 700) if is_listed else 0
    assert cost == (pytest.approx(usd(SONNET, 1000, 100) + advice_usd), not is_listed)


def test_a_partial_cost_is_never_reported_as_known(cli, provider):
    provider.script = lambda request: using(server_tool_use={"new_tool_requests": 1})

    report = cli.json("run", write_benchmark(model=SONNET, tasks=[{"prompt": "Go", "checks": {"exact": "x"}}]))

    assert (report["totalCostUsd"], report["isCostPartial"]) == (pytest.approx(0.0045), True)
    assert stat(report, "single-generator")["isCostPartial"] and check(report, "priced")["status"] == "warn"
    assert "cost at least $0.0045" in cli("show").words


@pytest.mark.parametrize(
    ("model", "read", "written"),
    [("openai/ft:gpt-4o-mini-2024-07-18:shop::a1b2", 0.3, 1.2), ("dashscope/qwen3-max", 1.2, 6)],
)
def test_a_model_that_litellm_prices_has_a_price(provider, model, read, written):
    assert Pricing(model, None).is_known
    assert cost_of(provider, model, using(), api_base=provider.url) == (
        pytest.approx((read + written / 10) / 1000),
        False,
    )


@pytest.mark.parametrize(
    "model", ["anthropic/claude-opus-99", "openai/worker", "huggingface/a/b", "hosted_vllm/gpt-4o"]
)
def test_no_price_is_made_up(model):
    assert not Pricing(model, None).is_known
