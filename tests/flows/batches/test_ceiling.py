"""The ceiling, in a run with batches."""

import os
from collections import Counter

import pytest

from support.batched import sizes, write_batched
from support.benchmarks import CALL_USD, JUDGE, MODEL, PRICE, tasks, write_benchmark
from support.provider import default_script
from support.wire import Say, Usage

pytestmark = pytest.mark.slow

LIMITED = {"price": PRICE, "params": {"max_tokens": 1000}}


def test_an_ample_ceiling_takes_no_more_rounds_and_each_batch_reserves_more_than_it_costs(cli, provider):
    cli("run", write_batched(count=60), "--max-cost", 10)

    assert sizes(provider) == [59, 59]
    assert cli.value("select bool_and(reserved_usd > cost_usd) from batches")


def test_replies_that_are_far_longer_than_the_pilots_stay_under_the_ceiling(cli, provider):
    provider.script = lambda it: (
        Say("MEETS-1", usage=Usage(5, 1000)) if it.batch and not it.schema else default_script(it)
    )

    report = cli.json(
        "run", write_batched(count=100, settings={"params": {"max_tokens": 1000}}), "--max-cost", 1, code=3
    )

    assert report["stopReason"] == "budget"
    assert 0.8 <= report["totalCostUsd"] <= 1.03


def test_a_ceiling_that_stops_the_run_leaves_whole_blocks_after_few_rounds(cli, provider):
    file = write_batched(count=200, patterns=["best-of-n"], settings={"params": {"max_tokens": 20}})

    report = cli.json("run", file, "--max-cost", 0.7, code=3)

    assert 0.8 * 0.7 <= report["totalCostUsd"] <= 0.7
    assert len(sizes(provider, "worker")) <= 6
    scored = Counter(row["subject"] for row in cli.sql("from trials join scores using (trial_id)"))
    assert scored["best-of-n"] == scored["single-generator"] == len(provider.requests) / 7
    cli("resume", "latest", "--max-cost", 10)
    assert cli.value("select sum(cost_usd + coalesce(saved_usd, 0)) from calls") == pytest.approx(200 * 7 * CALL_USD)


def test_an_ordinary_judge_does_not_spend_what_an_open_batch_has_reserved(cli, provider):
    provider.script = lambda it: Say(default_script(it), usage=Usage(5, 1000 if len(provider.requests) > 4 else 20))
    models = {MODEL: LIMITED | {"batch": True}, "anthropic/rival": LIMITED | {"batch": True}, JUDGE: LIMITED}
    provider.batches.holds = True
    file = write_benchmark(tasks=tasks(20), subjects=[{"model": "anthropic/rival"}], models=models)
    cli("run", file, "--max-cost", 1, "--no-wait", code=3)

    for batch in list(provider.batches.all):
        provider.batches.finish(batch)
        cli("resume", "latest", code=3)

    assert cli.value("select sum(cost_usd) from calls") <= 1 + 2 * 0.05


@pytest.mark.parametrize("model", [MODEL, "openrouter/other/model"])
def test_with_ordinary_subjects_whose_costs_jump_it_ends_with_whole_blocks_after_few_rounds(cli, provider, model):
    provider.script = lambda it: (
        default_script(it) if it.schema or len(provider.requests) < 5 else Say("", usage=Usage(5, 1000))
    )
    models = dict.fromkeys([model, "openrouter/some/model"], LIMITED) | {"openrouter/judge": {"price": PRICE}}
    keys = {"model": model, "judge_model": "openrouter/judge", "models": models, "batch": True}
    file = write_benchmark(tasks=tasks(100), subjects=[{"model": "openrouter/some/model"}], **keys)

    report = cli.json("run", file, "--max-cost", 1, code=3)

    assert 0.8 <= report["totalCostUsd"] <= 1
    assert len(sizes(provider)) <= 4
    counts = cli.sql("select count(*), count(score) from trials left join scores using (trial_id) group by subject")
    assert len({count for row in counts for count in row.values()}) == 1


def test_a_ceiling_that_cannot_reserve_one_request_says_so(cli, provider):
    ended = cli("run", write_batched(settings={"params": {"max_tokens": 100_000}}), "--max-cost", 1, code=3)

    assert "lower `max_tokens`" in ended.words
    assert sizes(provider) == []


def test_many_rejudgings_keep_one_ceiling_when_each_is_resumed_by_itself(cli, provider):
    run_ids = [cli.json("run", write_batched(batch=None, count=20))["runId"] for _ in range(2)]
    before_usd = cli.value("select sum(cost_usd) from calls")
    provider.script = lambda it: "Hm." if it.batch and "could not be used" not in it.text else default_script(it)
    file = write_batched(count=20, settings={"params": {"max_tokens": 20}})

    cli("rejudge", "--name", "bench", "--benchmark", file, "--max-cost", 0.06, "--no-wait", code=3)
    for run_id in run_ids:
        cli("resume", run_id, "--wait", code=3)

    assert 0.04 <= cli.value("select sum(cost_usd) from calls") - before_usd <= 0.06


def test_short_replies_under_a_close_ceiling_take_few_rounds(cli, provider):
    suite = [{"id": f"t{n}", "prompt": f"Question {n}", "checks": [{"contains": "MEETS"}]} for n in range(200)]

    cli("run", write_batched(tasks=suite), "--max-cost", 200 * CALL_USD)

    assert len(sizes(provider)) <= 4


@pytest.mark.parametrize("is_secret", [True, False])
def test_a_trial_with_a_credential_or_a_mask_buys_nothing_twice_while_another_batch_is_open(cli, provider, is_secret):
    word = os.environ["OPENAI_API_KEY"] if is_secret else "[masked]"
    provider.script = lambda it: default_script(it) if it.schema else word * (it.model == "worker") + " MEETS-1"
    rival = {"model": "anthropic/claude-haiku-4-5"}
    provider.batches.holds = True
    cli("run", write_batched(patterns=["best-of-n"], subjects=[rival]), "--max-cost", 20, "--no-wait", code=3)

    for _ in range(3):
        for batch in [it for it in provider.batches.all if it.model == "worker"]:
            provider.batches.finish(batch)
        cli("resume", "latest", code=3)

    assert len(provider.to("worker")) == 10 * 5
    assert sizes(provider, "worker") == ([36] if is_secret else [36, 9])
