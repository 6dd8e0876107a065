import sys
import threading
from pathlib import Path

import psutil
import pytest

import worthit
from support.benchmarks import MODEL, check, stat, tasks, write_benchmark
from support.cli import finish, wait_until
from support.provider import default_script
from support.wire import Refuse, Say


@pytest.mark.slow
def test_resume_starts_unfinished_trials_again_and_fills_null_scores(cli, provider):
    def script(request):
        if request.schema:
            return "no verdict" if "Question 1?" in request.text else default_script(request)
        return Refuse(401, "Bad key") if "Question 6?" in request.text else "MEETS-1"

    provider.script = script
    stopped = cli.json("run", write_benchmark(tasks=tasks(8), concurrency=1), code=3)
    assert (stopped["status"], stat(stopped, "single-generator")["unscoredTrials"]) == ("stopped", 1)
    scored = cli.value("select count(score) from scores")
    provider.script, provider.requests = default_script, []
    Path("benchmark.json").unlink()

    report = cli.json("resume", "latest")

    assert sorted(request.text[-11:] for request in provider.to("worker")) == ["Question 6?", "Question 7?"]
    assert len(provider.to("judge")) == 8 - scored, "the NULL, any that the stop left unjudged, and the new ones"
    assert (report["runId"], stat(report, "single-generator")["scoredTrials"]) == (stopped["runId"], 8)
    assert [check(report, id)["status"] for id in ("complete", "judged", "data-quality")] == ["pass"] * 3
    assert cli.sql("select status, count(*) as n from trials group by all") == [{"status": "ok", "n": 8}]


def test_a_subject_that_cannot_be_imported_again_is_refused_before_spending(cli, provider):
    Path("vanishing.py").write_text("async def plain(brief, model):\n    return await model.solve(brief)\n")
    cli("run", write_benchmark(tasks=tasks(9), patterns=[{"pattern": "vanishing:plain"}]), "--max-cost", 0.01, code=3)
    Path("vanishing.py").unlink()
    del sys.modules["vanishing"]
    provider.requests.clear()

    assert "vanishing:plain can't be imported" in cli("resume", "latest", "--max-cost", 1, code=2).err
    assert not provider.requests


def test_a_live_run_shows_its_progress_and_is_refused(cli, provider):
    go_on = threading.Event()
    provider.script = lambda request: ("Question 5?" not in request.text or go_on.wait(120)) and default_script(request)
    sweep = threading.Thread(target=worthit.run_benchmark, args=[write_benchmark(tasks=tasks(6))])
    sweep.start()
    try:
        wait_until(lambda: len(provider.to("judge")) == 5)

        wait_until(lambda: cli.value("select count(*) from scores") == 5)
        assert [run["status"] for run in cli.json("runs")] == ["running"]
        for command in (["resume"], ["rejudge"], ["export", "--output", "run.jsonl"]):
            assert "still running" in cli(command[0], "latest", *command[1:], code=2).err
    finally:
        go_on.set()
        sweep.join()
    assert len(provider.requests) == 12


@pytest.mark.slow
@pytest.mark.parametrize("answered", [3, 17, 41])
def test_after_kill_9_only_requests_in_flight_are_lost(cli, provider, answered):
    turn, count = threading.Lock(), iter(range(10_000))

    def script(request):
        with turn:
            return Say(default_script(request), delay=0 if next(count) < answered else 600)

    provider.script = script
    # One model answers and judges, so one request is in flight at a time.
    process = cli.start("run", write_benchmark(tasks=tasks(15), runs=2, concurrency=1, judge_model=MODEL))
    wait_until(lambda: len(provider.requests) > answered, process=process)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    finish(process)

    assert [run["status"] for run in cli.json("runs")] == ["crashed"]
    assert cli.value("select count(*) from calls") == answered
    wait_until(lambda: not any(it.is_running() and it.status() != psutil.STATUS_ZOMBIE for it in children))

    provider.script = default_script
    assert cli.json("resume", "latest")["checklist"]["publishable"]
    assert (len(provider.requests), cli.value("select count(*) from calls")) == (60 + 1, 60)
