import time

import pytest

from support.benchmarks import CALL_USD, MODEL, PRICE, check, tasks, write_benchmark
from support.provider import default_script
from support.wire import Say, Usage
from worthit import Answer

BLOCK_USD = (3 + 1 + 2) * CALL_USD  # A debate of one round, the baseline, and two verdicts.
KEYS = {"tasks": tasks(30, ["a", "b", "c"]), "patterns": [{"debate": {"rounds": 1}}], "concurrency": 64}


@pytest.mark.parametrize("blocks", [0.4, 2.9, 17.5])
@pytest.mark.slow
def test_a_ceiling_is_mostly_used_and_passed_by_a_block_at_most(cli, provider, blocks):
    ceiling = blocks * BLOCK_USD

    report = cli.json("run", write_benchmark(**KEYS), "--max-cost", ceiling, "--strict", code=3)

    spent = len(provider.requests) * CALL_USD
    assert 0.8 * ceiling <= spent <= ceiling + BLOCK_USD
    assert (report["budgetExceeded"], report["totalCostUsd"]) == (True, pytest.approx(spent))
    assert check(report, "complete")["status"] == "warn"
    counts = cli.sql("select count(*) as trials, count(score) as scores from trials left join scores using (trial_id)")
    assert counts == [{"trials": 2 * round(spent / BLOCK_USD), "scores": 2 * round(spent / BLOCK_USD)}]
    by_category = [row["trials"] for row in report["stats"] if row["category"] != "overall"]
    assert max(by_category) - min(by_category) <= 1, "the blocks take the categories in turn"


@pytest.mark.slow
def test_resume_counts_earlier_spend_and_pays_for_nothing_twice(cli, provider):
    file = write_benchmark(**KEYS | {"tasks": tasks(8)}, max_cost_usd=3 * BLOCK_USD)
    cli("run", file, code=3)
    asked = len(provider.requests)

    assert "ceiling" in cli("resume", "latest", code=3).words
    assert len(provider.requests) == asked

    report = cli.json("resume", "latest", "--max-cost", 8 * BLOCK_USD)
    assert (report["status"], report["budgetExceeded"]) == ("complete", False)
    assert len(provider.requests) == 8 * 6
    assert "nothing to resume" in cli("resume", "latest").err
    assert len(provider.requests) == 8 * 6


def test_a_cheap_pilot_does_not_let_dear_blocks_run_away(cli, provider):
    def script(request):
        is_cheap = request.schema or "Question 0?" in request.text
        return Say(default_script(request), usage=Usage(1, 0) if is_cheap else Usage(10_000, 0))

    provider.script = script

    report = cli.json("run", write_benchmark(tasks=tasks(200), concurrency=64), "--max-cost", 1, code=3)

    assert 0.8 <= report["totalCostUsd"] <= 1.1 + 1e-9


def checked(prompts):
    return [
        {"id": f"t{n}", "prompt": f"{n}: {prompt}", "checks": {"contains": "x"}} for n, prompt in enumerate(prompts)
    ]


@pytest.mark.parametrize("flags", [[], pytest.param(["--workers", 2], marks=pytest.mark.slow)])
def test_a_jump_in_the_size_of_prompts_passes_the_ceiling_by_a_block_at_most(cli, provider, flags):
    provider.script = lambda request: Say("x", usage=Usage(len(request.text) // 4, 0), delay=0.2)
    file = write_benchmark(tasks=checked(["word " * 80] * 80 + ["word " * 8000] * 120), concurrency=64)

    spent = cli.json("run", file, "--max-cost", 2, *flags, code=3)["totalCostUsd"]

    assert 0.8 * 2 <= spent <= 2 + 0.1


@pytest.mark.slow
def test_workers_share_the_ceiling_when_one_request_costs_much_of_it(cli, provider):
    provider.script = lambda request: Say("x", usage=Usage(len(request.text) // 4, 0), delay=0.3)
    file = write_benchmark(tasks=checked(["word"] * 40 + ["word " * 17_000] * 20), concurrency=16)

    spent = cli.json("run", file, "--max-cost", 0.5, "--workers", 2, code=3)["totalCostUsd"]

    assert 0.5 * 0.8 <= spent <= 0.5 + 0.2126


@pytest.mark.slow
def test_a_chinese_prompt_is_not_taken_for_a_quarter_of_its_tokens(cli, provider):
    provider.script = lambda request: Say("x", usage=Usage(len(request.text), 0), delay=0.2)
    file = write_benchmark(tasks=checked(["问题"] * 80 + ["问题" * 5000] * 120), concurrency=64)

    assert 0.8 * 2 <= cli.json("run", file, "--max-cost", 2, code=3)["totalCostUsd"] <= 2 + 0.101


def declaring(prompt):
    time.sleep(0.1)
    return Answer("x", cost_usd=0.1 if "dear" in prompt else 0.001)


@pytest.mark.slow
def test_a_function_whose_cost_jumps_is_held_once_that_is_known(cli):
    subject = {"function": f"{__name__}:declaring", "cost_per_trial_usd": 0.001, "concurrency": 4}
    file = write_benchmark(tasks=checked(["cheap"] * 40 + ["dear"] * 60), subjects=[subject], baseline=False)

    assert 0.8 <= cli.json("run", file, "--max-cost", 1, code=3)["totalCostUsd"] <= 1.1 + 1e-9


@pytest.mark.parametrize(
    ("turns", "keys", "words"),
    [
        (60, {}, '"single-generator" needs at least 60 model calls for the 60 turns of the task "talk"'),
        (20, {"patterns": [{"debate": {"rounds": 1}}]}, '"debate" needs at least 60 model calls'),
        (60, {"subjects": [{"command": ["true"]}], "baseline": False}, '"true" needs at least 60 model calls'),
    ],
)
def test_a_task_that_cannot_finish_within_max_calls_is_refused(cli, provider, turns, keys, words):
    task = {"id": "talk", "turns": ["More."] * turns, "checks": {"contains": "x"}}

    assert words in cli("run", write_benchmark(tasks=[task], **keys), code=2).words
    assert not provider.requests


@pytest.mark.parametrize(
    ("max_tokens", "concurrency", "most_usd"),
    [(2000, 64, 2 + 0.1), pytest.param(None, 16, 2 + 0.1, marks=pytest.mark.slow)],
)
@pytest.mark.slow
def test_a_jump_in_the_size_of_outputs_is_held_once_it_is_known(cli, provider, max_tokens, concurrency, most_usd):
    provider.script = lambda request: Say("x", usage=Usage(1, 2000 if "long" in request.text else 20), delay=0.2)
    models = {MODEL: {"price": PRICE, "params": {"max_tokens": max_tokens} if max_tokens else {}}}
    file = write_benchmark(tasks=checked(["short"] * 80 + ["long"] * 120), concurrency=concurrency, models=models)

    assert 0.8 * 2 <= cli.json("run", file, "--max-cost", 2, code=3)["totalCostUsd"] <= most_usd + 0.001
