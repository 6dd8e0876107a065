"""A run with batches gives what an ordinary run does, a round for each step, at half the price."""

import gzip
import json
import os
import time
from collections import Counter
from pathlib import Path

import pytest

from support.batched import (
    PILOT,
    VENDORS,
    assert_bought_once,
    assert_nothing_is_left,
    in_turns,
    ordinary,
    sizes,
    write_batched,
)
from support.benchmarks import CALL_USD, PRICE, ranking, stat, tasks, write_benchmark
from support.judges import by_merit, scripted_pairs
from support.provider import default_script, fair_judge
from support.searches import usual_script, write_search
from support.wire import Say
from worthit.patterns import default_registry
from worthit.spec.digest import digest

pytestmark = pytest.mark.slow

OWN_CODE = """
import asyncio, time, uuid
from pathlib import Path

async def fan_out(brief, model):
    drafts = await asyncio.gather(*(model.solve(brief) for _ in range(12)))
    return await model.ask("Choose: " + " ".join(drafts))

async def stamped(brief, model):
    return await model.solve(brief, notes=str(uuid.uuid4()))

async def dated(brief, model):
    return await model.solve(brief, notes=Path("day.txt").read_text())

async def first_draft(brief, model):
    draft = await model.solve(brief)
    await model.ask("Check: " + draft)
    return draft

def agent(prompt):
    return "MEETS-1"

def clock() -> str:
    '''Tells the time.'''
    with Path("uses.txt").open("a") as file:
        file.write("x")
    return str(time.time_ns())
"""


@pytest.mark.parametrize("vendor", VENDORS)
def test_after_the_pilot_all_answers_go_in_one_batch_and_all_verdicts_in_another(cli, provider, vendor):
    ended = cli("run", write_batched(vendor, batch=None), "--batch", "--format", "json")

    assert (sizes(provider), len(ordinary(provider))) == ([6, 6], 2 * PILOT)
    assert_bought_once(cli, provider, 10)
    assert ended.json["savedUsd"] == pytest.approx(6 * CALL_USD)
    assert cli.value("select sum(saved_usd) from batches where status = 'completed'") == pytest.approx(6 * CALL_USD)
    assert cli.value("select count(duration_ms) from calls") == 2 * PILOT
    assert cli.value("select count(duration_ms) from trials") == 0


def test_every_pattern_asks_and_answers_as_it_does_the_ordinary_way_and_no_step_takes_two_rounds(cli, provider):
    def script(request):
        if request.schema:
            return fair_judge(request)
        if "tools" in request.body and request.body["messages"][-1]["role"] != "tool":
            return Say(None, tool_calls=[("calculator", {"expression": "3 - 2"})])
        return f"1. MEETS-1 {digest(request.text)}\n2. Look again"

    def run(*flags):
        provider.requests.clear()
        run_id = cli.json("run", file, *flags)["runId"]
        query = (
            f"select subject, task_id, output, round(cost_usd, 9), output_tokens from trials where run_id = '{run_id}'"
        )
        return Counter(json.dumps(it.body, sort_keys=True) for it in provider.requests), cli.sql(
            f"{query} order by all"
        )

    provider.script = script
    patterns = sorted({*default_registry()} - {"cascade", "single-generator"})
    file = write_batched(patterns=patterns, tasks=[task | {"tools": ["calculator"]} for task in tasks(3)])

    assert run() == run("--no-batch")
    # The longest pattern has 14 steps with its tools, and each task has a trial in each batch.
    assert len(sizes(provider, "worker")) == 14
    assert all(size % 2 == 0 for size in sizes(provider))


def test_batching_one_subject_does_not_make_it_look_cheaper(cli, provider):
    models = {"openai/worker": {"price": PRICE}, "anthropic/rival": {"price": PRICE, "batch": True}}
    file = write_benchmark(tasks=tasks(12), subjects=[{"name": "rival", "model": "anthropic/rival"}], models=models)

    report = cli.json("run", file)

    assert sizes(provider) == [10]
    assert stat(report, "rival")["costUsd"] == pytest.approx(stat(report, "single-generator")["costUsd"])
    assert ranking(report, "rival")["costRatio"] == pytest.approx(1)
    assert cli.value("select sum(cost_usd) from calls where model like '%rival'") == pytest.approx(7 * CALL_USD)


def test_agents_other_providers_and_timed_tasks_go_the_ordinary_way(cli, provider):
    Path("mine.py").write_text(OWN_CODE)
    subjects = [{"function": "mine:agent"}, {"name": "routed", "model": "openrouter/some/model"}]
    timed = {"id": "timed", "prompt": "Quick?", "checks": [{"max_duration_s": 60}]}

    ended = cli("run", write_batched(subjects=subjects, tasks=[*tasks(6), timed]))

    assert "openrouter/some/model is asked the ordinary way, at the full price" in ended.err
    assert (sizes(provider, "worker"), sizes(provider, "judge")) == ([4], [8, 4])
    assert cli.value("select min(score) from scores join trials using (trial_id) where task_id = 'timed'") == 1


def test_a_users_pattern_keeps_its_samples_apart_and_a_tool_runs_once(cli, provider):
    def script(request):
        if "tools" in request.body and request.body["messages"][-1]["role"] != "tool":
            return Say(None, tool_calls=[("clock", {})])
        return default_script(request) if request.schema else f"draft-{len(provider.requests)}"

    Path("mine.py").write_text(OWN_CODE)
    provider.script = script
    suite = [task | {"tools": ["mine:clock"]} for task in tasks(6)]

    cli("run", write_batched(patterns=["mine:fan_out"], baseline=False, tasks=suite))

    assert sizes(provider, "worker") == [24, 24, 2]
    assert all(len(set(it.text.split())) == 13 for it in provider.batches.all[2].requests)
    assert len(Path("uses.txt").read_text()) == cli.value("select count(*) from calls where kind = 'tool'") == 6 * 12


def test_a_pattern_that_never_asks_the_same_is_found_out_before_a_batch_is_bought(cli, provider):
    Path("mine.py").write_text(OWN_CODE)

    ended = cli("run", write_batched(patterns=["mine:stamped"], baseline=False))

    assert "stamped asks something else each time" in ended.err
    assert sizes(provider, "worker") == []
    assert_bought_once(cli, provider, 10)


def test_a_prompt_that_changes_between_rounds_never_gets_the_old_reply_and_the_run_says_so(cli, provider):
    Path("mine.py").write_text(OWN_CODE)
    Path("day.txt").write_text("Monday")
    provider.script = lambda it: default_script(it) if it.schema else it.text.split()[-1]
    cli("run", write_batched(patterns=["mine:dated"], baseline=False), "--no-wait", code=3)
    Path("day.txt").write_text("Tuesday")
    provider.batches.finish()

    assert "no longer asks what it did" in cli("resume", "latest", "--wait").words
    assert cli.value("select count(*) from trials where output = 'Tuesday'") == 6


def test_a_reply_with_a_credential_is_scored_as_it_came_and_is_never_stored(cli, provider, home):
    key = os.environ["OPENAI_API_KEY"]
    Path("mine.py").write_text(OWN_CODE)
    provider.script = lambda request: f"The key is {key}"
    suite = [{"id": f"t{n}", "prompt": f"Question {n}", "checks": [{"regex": "sk-[a-z]+-[0-9]+"}]} for n in range(8)]

    in_turns(cli, provider, "run", write_batched(tasks=suite, patterns=["mine:first_draft"], baseline=False))

    assert (cli.value("select sum(score) from scores"), len(provider.requests)) == (8, 16)
    assert not any(key.encode() in gzip.decompress(path.read_bytes()) for path in home.glob("archive/*.gz"))


def test_an_ordinary_call_inside_a_batched_trial_is_not_made_again_in_later_rounds(cli, provider):
    provider.script = lambda it: default_script(it) if it.schema else f"MEETS-1 {len(provider.requests)}"
    user = {"goal": "Get help.", "model": "openrouter/some/user", "max_turns": 3}
    file = write_batched(tasks=[task | {"user": user} for task in tasks(6)])

    cli("run", file, "--no-wait", code=3)
    for code in (3, 3, 3, 0):
        provider.batches.finish()
        cli("resume", "latest", code=code)

    assert Counter(it.model for it in provider.requests) == {"worker": 18, "some/user": 12, "judge": 6}
    assert cli.value("select count(*) from calls") == 36


def test_a_pair_waits_for_a_baseline_that_takes_more_rounds(cli, provider):
    provider.script = scripted_pairs(by_merit(len), lambda request: "Long answer" if "Task" in request.text else "No")
    subjects = [{"name": "today", "pattern": "best-of-n"}, {"name": "plain", "system": "Task"}]

    report = cli.json("run", write_batched(subjects=subjects, baseline="today", pairwise=True))

    assert (sizes(provider, "judge"), stat(report, "plain")["mean"]) == ([16], 1)
    assert cli.value("select count(*) from raw.gradings where score is null") == 0


def test_waiting_does_not_count_against_the_time_limit(cli, provider):
    provider.batches.on_step = lambda step, moment: time.sleep(0.4 * (step == "retrieve"))

    cli("run", write_batched(patterns=["best-of-n"], trial_timeout_s=1))

    assert cli.value("select count(*) from trials where status = 'ok'") == 20


def test_controls_are_sized_the_ordinary_way_and_then_batched(cli, provider):
    report = cli.json("run", write_batched(patterns=["debate"], equal_cost="best-of-n"))

    assert stat(report, "best-of-4")["costUsd"] == pytest.approx(stat(report, "debate")["costUsd"])
    assert sizes(provider, "worker")[0] == 6 * 2 + 10 * 4


def test_until_clear_goes_in_waves_that_double_and_stops_early(cli, provider):
    provider.script = lambda it: "yes" if it.model == "rival" or int(it.text.split()[1]) % 5 else "no"
    suite = [{"id": f"t{n}", "prompt": f"Question {n}", "checks": [{"contains": "yes"}]} for n in range(900)]
    file = write_batched(tasks=suite, subjects=[{"name": "rival", "model": "openai/rival"}], order_seed=1)

    report = cli.json("run", file, "--until-clear")

    waves = sizes(provider, "worker")
    assert ranking(report, "rival")["verdict"] == "better"
    assert waves == [25, 27, 54, 108][: len(waves)]
    assert len(waves) > 1
    assert_nothing_is_left(provider)


def test_a_search_finds_in_batches_what_it_finds_the_ordinary_way(cli, provider):
    provider.script, file = usual_script, write_search("flash", "deep", "tiny")

    usual, batched = (cli.json("optimize", file, *flags) for flags in ([], ["--batch"]))

    assert batched["decision"]["subject"] == usual["decision"]["subject"] != "pro"
    assert len(sizes(provider, "pro")) <= 12
    assert_nothing_is_left(provider)


def test_what_batches_cannot_serve_is_refused_before_anything_is_spent(cli, provider):
    assert "one process" in cli("run", write_batched(), "--workers", 2, code=2).err
    assert (
        "unknown in batches"
        in cli("run", write_batched(), "--against", "accepted", "--max-latency-rise", "9%", code=2).err
    )
    assert "unknown in batches" in cli("optimize", write_search("flash"), "--batch", "--max-latency", 3, code=2).err
    assert not provider.requests
