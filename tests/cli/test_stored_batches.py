"""Commands and pages on a home whose runs used batches."""

import shutil
from dataclasses import replace

import pytest

from support.batch_records import batch, batched_run, store, waiting_run
from support.benchmarks import CALL_USD, tasks, write_benchmark
from support.homes import damage, stored_rows
from support.scored_runs import finished, scored_run
from support.web import serving

pytestmark = pytest.mark.slow


def test_a_run_with_open_batches_is_not_deleted(cli, home):
    store(home, waiting_run())
    refusal = cli("delete", "run", "--yes", code=2).words
    assert "it has open batches" in refusal
    assert "resume run --cancel" in refusal
    store(home, [batch("run", id, 1, step="collected", ending="cancelled") for id in ("old", "new")])
    cli("delete", "run", "--yes")
    assert not stored_rows(home)


def test_batches_survive_an_export_a_remote_and_a_repair(cli, home, tmp_path):
    run = waiting_run()
    # Two batches of one moment, as a coarse clock gives them, are not one row twice.
    twin = replace(run[-2], batch_id="twin")
    store(home, run)
    store(home, [twin])
    rows = stored_rows(home)
    cli("export", "run", "--output", "run.jsonl")
    cli("import", "run.jsonl", "--home", "imported")
    (tmp_path / "remote").mkdir()
    cli("push", "--remote", "remote")
    cli("pull", "--remote", "remote", "--home", "pulled")
    damage(shutil.copytree(home, tmp_path / "repaired"))
    cli("repair", "--home", "repaired")
    for copy in ("imported", "pulled", "repaired"):
        assert {it for it in stored_rows(tmp_path / copy) if "conclusions" not in it[0]} == set(rows), copy


def test_the_gate_sees_the_same_set_up_and_says_that_it_could_not_check_latency(cli, home):
    scores = {"base": [[0]] * 40, "mine": [[1]] * 40}
    store(home, finished(scored_run(scores, run="plain", costs={"base": 0.02, "mine": 0.02})))
    store(home, finished(batched_run("batched", batch=True, wait=False)))
    quiet = cli.json("diff", "plain", "batched")
    assert (quiet["outcome"], quiet["changes"], quiet["warnings"]) == ("passed", [], [])
    limited = cli.json("diff", "plain", "batched", "--max-latency-rise", "10%")
    assert limited["headline"].endswith("The limit on latency was not checked for mine.")
    assert "The latency of mine is not known in both runs" in limited["warnings"][0]


def test_a_real_run_reads_as_waiting_and_then_as_the_same_set_up(cli, provider):
    file = write_benchmark(tasks=tasks(10))
    cli("accept", cli.json("run", file)["runId"])
    provider.batches.holds = True
    waiting = cli.json("run", file, "--batch", "--no-wait", "--against", "accepted", code=3)
    assert (waiting["decision"]["reason"], waiting["warnings"]) == ("waiting", [])
    assert [(it["status"], it["requests"]) for it in waiting["batches"]] == [("open", 6)]
    assert waiting["gate"]["headline"].startswith("The gate has no result yet")

    provider.batches.holds = False
    done = cli.json("resume", "latest", "--wait")
    assert (done["gate"]["outcome"], done["gate"]["isUnchanged"]) == ("passed", True)
    assert (done["totalCostUsd"], done["savedUsd"]) == pytest.approx((14 * CALL_USD, 6 * CALL_USD))

    # Only the trial whose time is now checked has to run again.
    timed = [*tasks(9), tasks(10)[9] | {"checks": [{"max_duration_s": 60}]}]
    again = cli.json("run", write_benchmark(tasks=timed), "--reuse", done["runId"])
    assert again["totalCostUsd"] == pytest.approx(2 * CALL_USD)


def test_the_app_and_the_file_show_open_batches_and_the_saving(cli, home):
    run = waiting_run()
    store(home, run)
    with serving(home) as web:
        listed, page = web.get("/"), web.get("/runs/run")
        trial = web.get("/runs/run/trial", task="t0", subject="mine", repetition=1)
    for shown in (listed, page):
        text = " ".join(shown.texts("main"))
        assert "Waiting" in text
        assert "the oldest has waited 3 h 5 min" in text
        assert "Batches saved $0.65" in text
    assert "batch_old" in str(page.table("Open batches"))
    assert "batched" in " ".join(trial.texts("summary"))
    assert "3 h 5 min" in cli("report", "run", "--format", "html").out
