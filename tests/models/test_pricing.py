import pytest

from support.benchmarks import JUDGE, MODEL, PRICE, check, stat, tasks, write_benchmark
from support.cases import ANTHROPIC_IS_SLOW, FORMATS, calls_by_case, is_judge, trials_by_case, write_cases, write_for
from support.gateway import ask
from support.provider import default_script, verdict
from support.wire import Raw, Say, Usage
from worthit.models.library import litellm

# 300 fresh tokens, 600 read from the cache and 100 written to it; 50 of answer and 150 of reasoning.
MIXED = Usage(input=1000, cache_read=600, cache_write=100, output=200, reasoning=150)
RATES = {"input": 3, "cache_read": 0.3, "cache_write": 3.75, "output": 15, "reasoning": 20}
ROUTED = "openrouter/maker/worker"


def cost_of(provider, model, usage, **settings):
    provider.script = lambda request: Say("An answer.", usage=usage)
    [only_try] = ask(model, **settings)[1]
    return only_try.cost_usd


@pytest.mark.parametrize("vendor", FORMATS)
def test_each_kind_of_token_is_charged_once_and_a_reply_without_usage_is_unknown(cli, provider, vendor):
    answers = {"mixed": [Say("An answer.", usage=MIXED)], "silent": [Say("An answer.", usage=None)]}
    verdicts = {"mixed": [Say(verdict(True, True), usage=None)]}
    report = cli.json("run", write_cases(provider, vendor, answers, verdicts, settings={"price": RATES}))

    calls, trials = calls_by_case(cli), trials_by_case(cli)
    columns = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens", "cost_usd")
    mixed_usd = (900 + 180 + 375 + 750 + 3000) / 1e6
    assert [calls["mixed"][0][it] for it in columns] == [1000, 600, 100, 200, 150, pytest.approx(mixed_usd)]
    assert [[call[it] for it in columns] for call in calls["silent"]] == [[None] * 6]
    assert [trials["silent"][it] for it in ("input_tokens", "cost_usd", "score")] == [None, None, 0.5]
    assert trials["mixed"]["score"] == 1
    assert report["totalCostUsd"] == pytest.approx(mixed_usd + (300 + 300) / 1e6)
    assert report["isCostPartial"] and check(report, "priced")["status"] == "warn"
    words = cli("report", "--full").words
    assert "Spend: at least $0.0058" in words and "The cost of 2 calls" in words


@pytest.mark.parametrize("vendor", FORMATS)
def test_rates_that_a_price_leaves_out_are_those_of_input_and_output(provider, vendor):
    assert cost_of(provider, f"{vendor}/worker", MIXED, price=PRICE) == pytest.approx((10_000 + 10_000) / 1e6)


@pytest.mark.parametrize("model", ["anthropic/claude-haiku-4-5", "openai/gpt-5.4-mini"])
def test_a_listed_model_is_charged_at_the_lists_rates(provider, model):
    listed = litellm.model_cost[model.partition("/")[2]]
    fresh = listed["input_cost_per_token"]
    expected = (
        300 * fresh
        + 600 * listed["cache_read_input_token_cost"]
        + 100 * listed.get("cache_creation_input_token_cost", fresh)
        + 200 * listed["output_cost_per_token"]
    )
    assert cost_of(provider, model, MIXED) == pytest.approx(expected)
    assert cost_of(provider, model, MIXED, price=PRICE) == pytest.approx(0.02)


def test_a_service_tier_is_charged_at_its_own_rates(provider):
    listed = litellm.model_cost["gpt-5.4-mini"]
    provider.script = lambda request: Raw(Say("An answer.").render(request)[2] | {"service_tier": "priority"})
    [only_try] = ask("openai/gpt-5.4-mini")[1]
    expected = 100 * listed["input_cost_per_token_priority"] + 20 * listed["output_cost_per_token_priority"]
    assert only_try.cost_usd == pytest.approx(expected)


def test_reasoning_that_only_the_total_counts_is_charged(provider):
    usage = Usage(input=100, output=20, reasoning=500, more={"total_tokens": 620})
    assert cost_of(provider, MODEL, usage, price=RATES) == pytest.approx((300 + 300 + 10_000) / 1e6)


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        (Usage(cost=0.125), 0.125),
        (Usage(cost=0), 0),
        (Usage(cost=0.01, more={"is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}), 0.21),
        (Usage(cost=0.2, more={"is_byok": False, "cost_details": {"upstream_inference_cost": 0.2}}), 0.2),
        (Usage(cost=-1), 0.002),
        (Usage(), 0.002),
    ],
)
def test_a_reported_cost_goes_before_any_price(provider, usage, expected):
    assert cost_of(provider, ROUTED, usage, price=PRICE) == pytest.approx(expected)


def test_a_reply_that_broke_off_is_still_paid_for(provider):
    provider.script = lambda request: Say("Half", finish="error", usage=Usage(cost=0.125))
    [only_try] = ask(ROUTED, max_retries=0)[1]
    assert only_try.error and only_try.cost_usd == 0.125


def test_a_model_without_a_price_costs_null_not_zero(provider):
    assert cost_of(provider, MODEL, Usage()) is None


@pytest.mark.slow
def test_openrouter_needs_no_price_under_a_ceiling(cli, provider):
    provider.script = lambda request: Say(default_script(request), usage=Usage(cost=0.01))
    report = cli.json("run", write_for("openrouter", models={}, tasks=tasks(20)), "--max-cost", 0.1, code=3)

    assert report["budgetExceeded"] and not report["isCostPartial"]
    assert report["totalCostUsd"] == pytest.approx(0.01 * len(provider.requests)) == pytest.approx(0.1)


@pytest.mark.slow
@pytest.mark.parametrize("silent", ["worker", "judge"])
def test_a_pilot_that_reports_no_cost_stops_the_run(cli, provider, silent):
    provider.script = lambda it: Say(default_script(it), usage=Usage(cost=None if it.model == silent else 0.01))
    ended = cli("run", write_for("openrouter", models={}, tasks=tasks(20)), "--max-cost", 5, code=3)

    assert len(provider.requests) == 2
    assert f"--price openrouter/{silent}=INPUT,OUTPUT" in ended.words


@pytest.mark.parametrize("vendor", ANTHROPIC_IS_SLOW)
def test_under_a_ceiling_a_reply_without_usage_counts_at_an_estimate(cli, provider, vendor):
    def script(request):
        return Say(default_script(request), usage=Usage(cost=0)) if is_judge(request) else Say("w" * 4000, usage=None)

    provider.script = script
    report = cli.json("run", write_for(vendor, tasks=tasks(20)), "--max-cost", 0.11, code=3)

    # 4,000 characters are about 1,000 tokens, or $0.05.
    assert len(provider.to("worker")) == 2 and report["budgetExceeded"]
    assert cli.value("select count(cost_usd) from calls where kind = 'subject'") == 0
    assert any("The ceiling counted them at an estimate of $0.10" in warning for warning in report["warnings"])


@pytest.mark.slow
def test_a_price_from_the_command_line_keeps_the_models_other_settings(cli, provider):
    file = write_benchmark(models={MODEL: {"params": {"top_p": 0.5}, "price": PRICE}})
    report = cli.json("run", file, "--max-cost", 1, "--price", f"{MODEL}=1,2", "--price", f"{JUDGE}=3,4")

    assert stat(report, "single-generator")["costUsd"] == pytest.approx(2 * 140 / 1e6)
    assert report["judgeCostUsd"] == pytest.approx(2 * 380 / 1e6)
    assert {request.body["top_p"] for request in provider.to("worker")} == {0.5}


@pytest.mark.parametrize("price", ["1,2", f"{MODEL}=1", f"{MODEL}=one,two", f"{MODEL}=-1,2", f"{MODEL}=nan,2"])
def test_a_bad_price_is_refused_before_any_call(cli, provider, price):
    assert "price" in cli("run", write_benchmark(), "--price", price, code=2).err
    assert not provider.requests
