"""Unreadable answers, changed checks and the sandbox, as a user meets them."""

import contextlib
import gzip
import json
import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

import worthit
from support.benchmarks import MODEL, PRICE, check, ranking, write_benchmark
from support.cli import finish, wait_until
from worthit.processes import sandbox

OTHER = "openai/other"
CODE = {"id": "double", "prompt": "Write double.", "checks": [{"code": "assert double(2) == 4"}]}
RIGHT = "```python\ndef double(x):\n    return 2 * x\n```"

needs_sandbox = pytest.mark.skipif(bool(sandbox.problem()), reason="there is no sandbox")


def fake_bubblewrap(monkeypatch, script):
    Path("bin").mkdir()
    Path("bin/bwrap").write_text(f"#!/bin/sh\n{script}\n")
    Path("bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.slow
def test_a_subject_that_loses_on_formatting_is_flagged_and_changed_checks_mend_it(cli, provider):
    tasks = [{"id": f"t{n}", "prompt": f"Question {n}?", "expected": "1/2", "checks": "number"} for n in range(2)]
    keys = {"baseline_models": [OTHER], "models": {MODEL: {"price": PRICE}, OTHER: {"price": PRICE}}}
    provider.script = lambda request: r"\boxed{2^{-1}}" if request.model == "other" else "0.5"

    item = check(cli.json("run", write_benchmark(tasks=tasks, **keys)), "readable")

    assert item["status"] == "warn"
    assert "2 of 4 outputs" in item["message"] and "pure-other 100.0%, single-generator 0.0%" in item["message"]
    assert r'pure-other on t0 ends "\boxed{2^{-1}}"' in item["message"]
    assert cli.value("select count(*) from criterion_votes where not is_readable and not met") == 2

    mended = write_benchmark(tasks=[task | {"checks": "math"} for task in tasks], **keys)
    report = cli.json("rejudge", "latest", "--benchmark", mended)

    assert (check(report, "readable")["status"], ranking(report, "pure-other")["mean"]) == ("pass", 1)
    assert len(provider.requests) == 4


@pytest.mark.slow
def test_rejudging_with_a_benchmark_runs_an_edited_python_check_again(cli, provider):
    Path("edited.py").write_text("def passes(output):\n    return False\n")
    file = write_benchmark(tasks=[{"prompt": "Question?", "checks": [{"python": "edited:passes"}]}])
    cli("run", file)
    Path("edited.py").write_text("def passes(output):\n    return bool(output)\n")
    worthit.usercode.loading.forget_users_modules()

    assert ranking(cli.json("rejudge", "latest", "--benchmark", file), "single-generator")["mean"] == 1
    assert ranking(cli.json("rejudge", "latest"), "single-generator")["mean"] == 1


@needs_sandbox
@pytest.mark.slow
def test_tests_come_from_columns_and_a_change_in_them_is_noticed(cli, provider):
    def write(wanted):
        row = {"task_id": "H/0", "prompt": 'def double(x):\n    """Twice."""\n', "entry_point": "double"}
        row["test"] = f"def check(candidate):\n    assert {{2: candidate(2)}} == {{2: {wanted}}}\n"
        Path("tasks.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
        checks = [{"code": "{test}\ncheck({entry_point})", "starter": "{prompt}"}]
        return write_benchmark(tasks={"path": "tasks.jsonl.gz", "checks": checks})

    provider.script = lambda request: "    return 2 * x"
    first = cli.json("run", write(4))
    second = cli.json("run", write(5), "--reuse", "latest")

    assert [ranking(report, "single-generator")["mean"] for report in (first, second)] == [1, 0]
    assert len(provider.requests) == 1
    assert "graded differently" in cli("diff", first["runId"], second["runId"]).words


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ("{tset}", 'line 1: the "code" check names "tset", which is not one of the columns. Columns found'),
        ("{test}", "run nothing, so any program would pass"),
        ("{test}\ncheck(", "are not valid Python"),
    ],
)
def test_tests_that_cannot_work_are_refused(cli, tests, cause):
    Path("tasks.jsonl").write_text(json.dumps({"prompt": "Write it.", "test": "def check(f):\n    assert f()"}))
    file = write_benchmark(tasks={"path": "tasks.jsonl", "checks": [{"code": tests}]})

    assert cause in cli("tasks", file, code=2).words


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_without_a_working_sandbox_each_command_needs_the_flag(cli, provider, monkeypatch, workers):
    fake_bubblewrap(monkeypatch, "echo 'No permissions to create a new namespace' >&2; exit 1")
    provider.script = lambda request: RIGHT
    file = write_benchmark(tasks=[CODE], runs=3, max_cost_usd=1)

    for command in (["run", file], ["schedule", file, "--cron", "0 3 * * *"]):
        refusal = cli(*command, code=2).words
        assert "No permissions" in refusal and "--allow-unsandboxed" in refusal
    with pytest.raises(worthit.InputError, match="allow_unsandboxed=True"):
        worthit.run_benchmark(file)
    assert not provider.requests

    cli("run", file, "--allow-unsandboxed", "--max-cost", 0.002, code=3)
    for command in ("resume", "rejudge"):
        arguments = (command, "latest", "--max-cost", 1, "--workers", workers)
        assert "--allow-unsandboxed" in cli(*arguments, code=2).words
        assert ranking(cli.json(*arguments, "--allow-unsandboxed"), "single-generator")["mean"] == 1


def test_a_benchmark_file_cannot_waive_the_sandbox(cli):
    assert "unknown key" in cli("run", write_benchmark(tasks=[CODE], allow_unsandboxed=True), code=2).words


@needs_sandbox
@pytest.mark.slow
def test_a_sandbox_that_breaks_during_a_run_leaves_the_trial_unscored(cli, provider, monkeypatch):
    broken = Path("broken").absolute()
    fake_bubblewrap(monkeypatch, f'[ -e {broken} ] && echo "no room" >&2 && exit 1\nexec {shutil.which("bwrap")} "$@"')
    provider.script = lambda request: broken.touch() or RIGHT

    cli("run", write_benchmark(tasks=[CODE]))

    [row] = cli.sql("select score, error from scores")
    assert row["score"] is None and "no room" in row["error"]
    broken.unlink()
    assert ranking(cli.json("resume", "latest"), "single-generator")["mean"] == 1


@needs_sandbox
@pytest.mark.slow
def test_an_interrupt_ends_a_running_program_and_scores_nothing(cli, provider):
    provider.script = lambda request: "while True: pass"
    process = cli.start("run", write_benchmark(tasks=[CODE]))

    def programs():
        found = []
        for child in psutil.Process(process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                found += [child] * ("code_process.py" in " ".join(child.cmdline()))
        return found

    wait_until(lambda: len(programs()) > 2, process=process)
    running = programs()
    process.send_signal(signal.SIGINT)

    assert finish(process, timeout=30).code == 3
    assert not [it for it in running if it.is_running() and it.status() != psutil.STATUS_ZOMBIE]
    assert cli.value("select count(*) from scores") == 0
