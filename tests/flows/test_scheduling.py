import asyncio

import pytest

import worthit
from support.benchmarks import CALL_USD, tasks, write_benchmark
from support.cli import wait_until
from support.provider import default_script
from support.wire import Refuse, Say


def held(is_held, until):
    """The default script, whose reply to some requests waits for a condition."""

    def script(request):
        if is_held(request):
            wait_until(until, 60)
        return default_script(request)

    return script


@pytest.mark.parametrize("slow_model", ["worker", "judge"])
@pytest.mark.parametrize("ceiling", [None, 2 * 200 * CALL_USD])
@pytest.mark.slow
def test_no_trial_waits_for_a_slow_call(cli, provider, slow_model, ceiling):
    others = 2 * 100 - (slow_model == "worker")
    provider.script = held(
        lambda request: request.model == slow_model and "Question 9?" in request.text,
        until=lambda: len(provider.requests) >= others,
    )

    report = cli.json("run", write_benchmark(tasks=tasks(100), concurrency=2, max_cost_usd=ceiling))

    assert (report["status"], len(provider.requests)) == ("complete", 200)
    assert cli.value("select count(error) from calls") == 0, "the slow call was answered, and not given up on"


@pytest.mark.slow
def test_the_rest_waits_for_the_pilot(cli, provider):
    provider.script = lambda request: Say("no verdict", delay=0.3 * ("Question 0?" in request.text))

    assert cli.json("run", write_benchmark(tasks=tasks(50)), code=3)["stopReason"] == "judge"
    assert len(provider.to("worker")) == 4


@pytest.mark.slow
def test_a_slow_judge_holds_generating_back(cli, provider):
    ahead = []

    def script(request):
        ahead.append(len(provider.to("worker")) - len(provider.to("judge")))
        return Say(default_script(request), delay=0.05 * bool(request.schema))

    provider.script = script
    cli("run", write_benchmark(tasks=tasks(40), concurrency=1))

    assert 2 <= max(ahead) <= 4


@pytest.mark.slow
def test_a_run_returns_the_report_that_is_read_later(cli, provider):
    provider.script = lambda request: Say(default_script(request), delay=0.02)
    complete = cli.json("run", write_benchmark(tasks=tasks(20), concurrency=1), "--name", "complete")
    provider.script = lambda request: Refuse(401, "Bad key")
    stopped = cli.json("run", "benchmark.json", "--name", "stopped", code=3)

    assert [complete, stopped] == [cli.json("report", name) for name in ("complete", "stopped")]
    stages, total = complete["timing"]["stages"], complete["timing"]["totalMs"]
    assert stages["judge"] < total < sum(stages.values()) - stages["generate"] / 2, "side-by-side time counts once"


def test_an_error_in_a_task_that_a_subject_left_behind_is_logged(home, provider, caplog):
    async def careless(prompt: str):
        asyncio.get_running_loop().call_soon(int, "left behind")
        return "x"

    worthit.run_benchmark(subjects=[careless], tasks=[{"prompt": "?", "checks": {"exact": "x"}}], runs=1)

    assert "ValueError" in caplog.text and "left behind" in caplog.text


@pytest.mark.slow
def test_a_judge_that_fails_lets_the_trials_under_way_finish(cli, provider):
    def script(request):
        if request.schema:
            return Refuse(401, "Bad key") if len(provider.to("judge")) > 6 else default_script(request)
        return Say("An answer.", delay=0.05 * (1 + len(provider.requests) % 4))

    provider.script = script
    keys = {"tasks": tasks(40), "patterns": [{"debate": {"rounds": 1}}], "baseline": False, "concurrency": 4}

    assert "Bad key" in cli("run", write_benchmark(**keys), code=3).words
    [trials] = cli.sql("select status, count(*) as count from trials group by all")
    assert trials["status"] == "ok" and 3 * trials["count"] == len(provider.to("worker")) < 3 * 20


def test_a_check_that_cancels_itself_leaves_its_trial_unscored(home):
    async def cancelling(output):
        raise asyncio.CancelledError

    task = {"prompt": "?", "checks": [cancelling]}
    report = worthit.run_benchmark(subjects=[lambda prompt: "x"], tasks=[task], runs=6)

    assert report.stats[0].unscored_trials == 6


@pytest.mark.slow
def test_a_ceiling_that_leaves_nothing_for_the_controls_stops_the_run(cli, provider):
    keys = {"tasks": tasks(1), "patterns": [{"debate": {"rounds": 1}}], "equal_cost": "best-of-n"}

    assert cli.json("run", write_benchmark(**keys, max_cost_usd=6 * CALL_USD), code=3)["stopReason"] == "budget"
    assert cli.json("resume", "latest", "--max-cost", 1)["controls"]
