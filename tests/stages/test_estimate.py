from pathlib import Path

import pytest

from support.benchmarks import JUDGE, MODEL, PRICE, tasks, write_benchmark

BOUNDS = ("minCalls", "maxCalls", "minCostUsd", "maxCostUsd")


def test_a_dry_run_calls_and_stores_nothing_and_shows_the_work(cli, provider, home):
    ended = cli("run", write_benchmark(tasks=tasks(5), runs=3, patterns=["debate"], max_cost_usd=2), "--dry-run")

    assert not provider.requests and not home.exists()
    assert "2 subjects × 5 tasks × 3 repetitions = 30 trials" in ended.words
    assert all(it in ended.words for it in ("debate", "single-generator", JUDGE, "ceiling is $2.00", "4 characters"))


@pytest.mark.parametrize(
    ("more_rates", "least", "most"),
    [
        ({}, 1000 + 50, 1000 + 25_000),
        ({"cache_read": 1, "cache_write": 20, "reasoning": 100}, 100 + 50, 2000 + 50_000),
    ],
)
def test_the_bounds_of_a_plain_call(cli, provider, more_rates, least, most):
    models = {MODEL: {"price": PRICE | more_rates, "params": {"max_tokens": 500}}, JUDGE: {"price": PRICE}}
    hundred_tokens = [{"id": "t", "prompt": "word" * 100, "rubric": ["Is right"]}]
    plan = cli.json("run", write_benchmark(tasks=hundred_tokens, runs=2, models=models), "--dry-run")

    [subject], [judge] = plan["subjects"], plan["judges"]
    assert [subject[it] for it in BOUNDS] == pytest.approx([2, 2, 2 * least / 1e6, 2 * most / 1e6])
    assert (judge["minCalls"], judge["maxCalls"]) == (2, 6)
    assert [plan[it] for it in BOUNDS] == pytest.approx([subject[it] + judge[it] for it in BOUNDS])


def test_a_pattern_that_declares_no_bounds_leaves_the_total_open(cli, provider):
    Path("benchmark.py").write_text(
        "from worthit import define_benchmark\n"
        "from worthit.patterns import default_registry\n"
        "async def mine(brief, model):\n"
        "    return await model.solve(brief)\n"
        "registry = default_registry()\n"
        "registry.add(mine, 'mine')\n"
        f"benchmark = define_benchmark(tasks={tasks(1)!r}, patterns=['mine'], registry=registry, runs=1)\n"
    )
    plan = cli.json("run", "benchmark.py", "--dry-run")

    assert [plan["subjects"][0][it] for it in BOUNDS] == [None] * 4
    assert (plan["minCalls"], plan["maxCalls"], plan["maxCostUsd"]) == (3, None, None)
    words = cli("run", "benchmark.py", "--dry-run").words
    assert (
        "unknown" in words
        and "at least 3" in words
        and "can't be estimated for mine, because no bounds are declared" in words
    )


@pytest.mark.parametrize("ceiling", [None, 5])
def test_each_missing_key_and_price_is_named_once(cli, provider, monkeypatch, ceiling):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    models = {JUDGE: {"price": PRICE, "api_key_env": "JUDGE_KEY"}}
    others = ["anthropic/claude-haiku-4-5", "openrouter/maker/other"]
    plan = cli.json("run", write_benchmark(models=models, baseline_models=others, max_cost_usd=ceiling), "--dry-run")

    missing = ["set ANTHROPIC_API_KEY", "set JUDGE_KEY", f"{MODEL} has no known price"]
    assert [sum(it in problem for problem in plan["problems"]) for it in missing] == [1, 1, 1]
    assert len(plan["problems"]) == 3
    assert any("openrouter/maker/other is known once the provider reports it" in it for it in plan["assumptions"])


@pytest.mark.slow
def test_a_real_run_stays_within_the_bounds_on_calls(cli, provider):
    file = write_benchmark(patterns=[row["name"] for row in cli.json("patterns")], baseline=False)
    plan = cli.json("run", file, "--dry-run")
    cli("run", file)

    made = cli.sql(
        "select subject, count(*) as n from calls join trials using (trial_id) where kind = 'subject' group by 1"
    )
    calls = {row["subject"]: row["n"] for row in made}
    assert len(calls) == len(plan["subjects"]) > 5
    for subject in plan["subjects"]:
        assert subject["minCalls"] <= calls[subject["name"]] <= subject["maxCalls"], subject["name"]
