"""Arenas and comparisons from end to end, and the other commands on their runs."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import worthit
from support.agents import order_of_trials, processes_running, reporting, task, trial_folders
from support.cli import finish, wait_until
from worthit.runtime.progress import Progress, watched_by

# On a busy machine, repetitions of a few milliseconds spread widely.
LENIENT = ["--max-cv", "9"]


@pytest.fixture
def sides(repository):
    repository.write({"lean.md": "lean", "full.md": "full"})
    repository.project(profiles={name: {"files": {"AGENTS.md": f"{name}.md"}} for name in ("lean", "full")})
    return ["--left", "lean", "--right", "full"]


SPENDING = reporting(tokens=10, costUsd=0.25)


@pytest.mark.slow
def test_an_arena_alternates_whole_passes_and_every_command_reads_it(cli, repository, sides, home):
    manifest = repository.manifest(task("a", SPENDING), task("b", SPENDING, "grep full AGENTS.md"))

    report = cli.json("bench", "arena", "--task", manifest, *sides, "--yes", *LENIENT, "--remote", "shared")

    assert worthit.pull(remote="shared", home="other") == [report["runId"]]
    order = ["lean", "full", "full", "lean", "lean", "full"]
    assert order_of_trials(cli) == [f"{name}-{id}" for name in order for id in "ab"]
    assert (report["name"], report["kind"], report["winner"]) == ("lean-vs-full", "arena", "right")
    assert [(it["id"], it["status"]) for it in report["checklist"]["checks"][:5]] == [
        ("repetitions", "pass"),
        ("spread", "pass"),
        ("limiter", "pass"),
        ("task-done", "warn"),
        ("same-setup", "pass"),
    ]
    assert [it["successRate"] for it in report["sides"]] == [0.5, 1]
    assert (report["paired"]["pairedDelta"], report["totalCostUsd"], report["warnings"]) == (0.5, 3, [])
    assert json.loads((home / "arena" / "lean-vs-full.json").read_text()) == report == cli.json("report")
    shown = cli("report").words
    for text in ("success rate", "duration", "tokens", "cost", "spread", "0 of 3", "Winner: right", "may be chance"):
        assert text in shown
    assert cli.json("runs")[0]["headline"] == report["headline"]
    passes = cli.sql("select sum(duration_ms) as ms from trials where subject = 'lean' group by repetition order by 1")
    assert [it["ms"] for it in passes] == pytest.approx(sorted(report["sides"][0]["passDurationsMs"]))
    assert cli.value("select count(*) from checks") == len(report["checklist"]["checks"])
    assert cli.value("select bool_and(success) from validations") is True
    assert cli.json("show", "--losses", "full") == []
    assert "the clones are deleted" in cli("rejudge", "latest", code=2).err
    assert "nothing to resume" in cli("resume", "latest").err
    assert "shows its sides" in cli("bench", "compare", "latest", "latest", code=2).err
    cli("export", "latest", "--output", "run.jsonl")
    cli("import", "run.jsonl", "--home", "other")
    assert cli.json("report", "--home", "other")["sides"] == report["sides"]


@pytest.mark.slow
def test_compare_sets_two_runs_side_by_side_and_refuses_unlike_ones(cli, repository, sides, home, tmp_path):
    (tmp_path / "check.sh").write_text("grep full AGENTS.md")
    checked = task("b") | {"verify": {"command": "sh", "args": ["{manifestDir}/check.sh"]}}

    def run(name, config, *flags, tasks=(task("a"), checked)):  # noqa: B008
        manifest = repository.manifest(*tasks)
        cli("bench", "run", "--tasks", manifest, "--config", config, "--name", name, "--yes", *flags)

    run("base", "lean", "--runs", "2")
    run("candidate", "full", "--runs", "3", tasks=[checked, task("a")])
    run("other-model", "full", "--model", "big")
    run("fewer", "full", tasks=[task("a")])
    (tmp_path / "check.sh").write_text("true")
    run("laxer", "full")
    repository.commit({})
    run("later", "full")

    compared = cli.json("bench", "compare", "base", "candidate", *LENIENT, "--strict")
    assert (compared["winner"], [it["label"] for it in compared["sides"]]) == ("right", ["base", "candidate"])
    assert compared["checklist"]["checks"][0]["status"] == "warn"
    assert "Do not publish" not in cli("bench", "compare", "base", "candidate", *LENIENT).out
    unlike = cli("bench", "compare", "base", "other-model", "--strict", code=4).words
    assert "Do not publish this result" in unlike and "model not set against big" in unlike
    assert 'only "base" has b' in cli("bench", "compare", "base", "fewer", code=2).err
    assert "b has a different verifier" in cli("bench", "compare", "base", "laxer", code=2).err
    assert "different revisions" in cli("bench", "compare", "laxer", "later", code=2).err
    assert json.loads((home / "bench" / "base.json").read_text())["sides"][0]["verified"] == 2
    diff = cli.json("diff", "base", "candidate")
    assert [(it["meanA"], it["meanB"]) for it in diff["subjects"]] == [(0.5, 1)]
    assert "rubrics" in [it["what"] for it in cli.json("diff", "candidate", "laxer")["changes"]]


@pytest.mark.slow
def test_a_profile_that_picks_another_model_is_refused_but_may_meet_itself(cli, repository):
    repository.project(profiles={"big": {"env": {"ANTHROPIC_MODEL": "big"}}})
    flags = ["--tasks", repository.manifest(task("a")), "--runs", "2", "--yes", *LENIENT, "--left", "big", "--right"]

    refused = cli("bench", "arena", *flags, "current", code=2)
    itself = cli.json("bench", "arena", *flags, "big")

    assert "model big against not set" in refused.words
    assert (itself["subjects"], itself["checklist"]["publishable"]) == (["big-left", "big-right"], True)


@pytest.mark.slow
def test_the_ceiling_stops_a_run_and_resume_repeats_no_trial(cli, repository, sides, home):
    manifest = repository.manifest(task("a", SPENDING), task("b", SPENDING))
    flags = ["--task", manifest, *sides, "--yes", "--runs", "1", "--min-runs", "1"]

    stopped = cli.json("bench", "arena", *flags, "--max-cost", "0.9", code=3)

    assert (stopped["stopReason"], stopped["totalCostUsd"], stopped["winner"]) == ("budget", 0.75, "none")
    assert [side["trials"] for side in stopped["sides"]] == [1, 1]
    manifest.unlink()
    repository.commit({"full.md": "edited"})
    assert '"full" has changed since this run began: AGENTS.md' in cli("resume", "latest", code=2).err
    repository.write({"full.md": "full"})

    resumed = cli.json("resume", "latest", "--max-cost", "1")

    assert order_of_trials(cli) == ["lean-a", "lean-b", "full-a", "full-b"]
    assert (resumed["status"], resumed["revision"]) == ("complete", stopped["revision"])
    assert json.loads((home / "arena" / "lean-vs-full.json").read_text())["totalCostUsd"] == 1


def hanging_once(repository, signals):
    """Its second task spends, and then hangs until the file `go` exists."""
    repository.project(sandbox={"read": [str(signals)]})
    hang = f"test -e {signals}/go || {{ sleep {duration_of(signals)} & wait; }}"
    return repository.manifest(task("quick"), task("hangs", f"{reporting(costUsd=1)}; {hang}", timeoutMs=400_000))


def duration_of(signals):
    """It tells this test's agent from those of others."""
    return f"300.{signals.stat().st_ino}"


def hung_process(signals):
    wait_until(lambda: processes_running("sleep", duration_of(signals)))
    return processes_running("sleep", duration_of(signals))[0]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_cancel_off_the_main_thread_ends_the_agent_and_keeps_its_cost(home, repository, machine, signals):
    class Cancelling(Progress):
        is_cancelled = False

        def cancelled(self):
            return self.is_cancelled

    def run():
        with watched_by(progress):
            return worthit.bench_run(hanging_once(repository, signals))

    progress = Cancelling()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run)
        try:
            agent = hung_process(signals)
        finally:
            progress.is_cancelled = True
        report = running.result()

    assert (report.status, report.sides[0].verified, report.total_cost_usd) == ("stopped", 1, 1)
    assert has_ended(agent) and not trial_folders(machine)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_agent_and_the_run_resumes(cli, repository, machine, signals, number):
    process = cli.start("bench", "run", "--tasks", hanging_once(repository, signals), "--name", "cut", "--yes")
    agent = hung_process(signals)
    cli("bench", "run", "--tasks", repository.manifest(task("beside")), "--yes")
    assert len(trial_folders(machine)) == 1 and not has_ended(agent)

    process.send_signal(number)
    ended = finish(process)
    wait_until(lambda: has_ended(agent), 10)

    is_killed = number == signal.SIGKILL
    assert (ended.code, len(trial_folders(machine))) == ((-9, 1) if is_killed else (3, 0))
    assert is_killed or "passed 1 of 1" in ended.words
    (signals / "go").touch()
    assert cli.json("resume", "cut")["sides"][0]["verified"] == 2
    assert not trial_folders(machine)
    assert cli.value("select count(*) from raw.attempts where task_id = 'quick'") == 1
