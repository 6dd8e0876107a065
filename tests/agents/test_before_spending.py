"""What can't work is refused before the first trial, and an agent that never started has no score."""

import sys

import pytest

import worthit
from support.agents import install, sh, task, trial_folders
from worthit.processes.commands import Ended
from worthit.stages.generate.environments.repository.startup import failure_to_start

PROMPTED = {"id": "a", "prompt": "Go.", "verify": sh("true")}


def agent(*words):
    return {"agent": {"command": words[0], "args": [*words[1:], "{prompt}"]}}


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["./agnet.sh"], "starts ./agnet.sh, which is not in the commit of a"),
        (["sh", "uncommitted.sh"], "write {manifestDir}/uncommitted.sh"),
        (["env", "A=1", "sh", "{manifestDir}/agnet.sh"], "agnet.sh, which doesn't exist"),
        (["env", "A=1", "agnet"], '"agnet" is not on the PATH'),
        (["sh", "agent.sh"], None),
        (["sh", "placed.sh"], None),
        (["built/agent"], None),
        (["sh", "-c", "agnet.sh"], None),
    ],
)
def test_the_preview_refuses_an_agent_whose_script_will_be_missing(cli, repository, words, problem):
    repository.commit({"agent.sh": "", ".gitignore": "built/"})
    repository.write({"uncommitted.sh": ""})
    repository.project(profiles={"p": agent(*words) | {"files": {"placed.sh": "uncommitted.sh"}}})
    manifest = repository.manifest(PROMPTED | {"setup": sh("make")}, agent="claude")

    problems = cli.json("bench", "run", "--tasks", manifest, "--config", "p", "--dry-run")["problems"]

    assert [problem in said for said in problems] == [True] * bool(problem), problems


def test_setup_may_bring_the_test_runner_but_excuses_no_missing_agent(cli, repository, machine):
    (machine / "bin" / "python").symlink_to(sys.executable)
    own = PROMPTED | {"setup": sh("true"), "verify": {"command": "installed-by-setup"}}

    preview = cli.json("bench", "run", "--tasks", repository.manifest(own, **agent("agnet")), "--dry-run")

    assert preview["problems"] == ['The command "agnet" is not on the PATH.']


def test_all_that_is_missing_is_reported_at_once_and_nothing_is_stored(cli, repository, machine, tmp_path, home):
    (machine / "home" / "settings").touch()
    install(machine, "claude", "exec no-such-runtime")
    (tmp_path / "agent.py").write_text("import helper")
    (tmp_path / "helper.py").touch()
    repository.project(profiles={"own": agent("{python}", "{manifestDir}/agent.py")})
    broken = PROMPTED | {"id": "b", "solution": sh("true"), "verify": sh(f"cat {machine}/home/settings")}
    flags = ["--tasks", repository.manifest(PROMPTED, broken, agent="claude"), "--config", "bare", "--config", "own"]

    said = cli("bench", "run", *flags, "--yes", code=2).words

    assert "With the solution of b, verify exited with 1" in said and f"hides {machine}/home/settings." in said
    assert '"bare" can\'t start' in said and "no-such-runtime" in said
    assert f"start: The sandbox hides {tmp_path}/helper.py." in said
    assert not list(home.glob("*/*.jsonl*")) and not trial_folders(machine)


def test_a_verifier_that_lacks_a_program_is_found_without_a_solution(home, repository):
    with pytest.raises(worthit.InputError, match='The command "pytset" is not on the PATH'):
        worthit.bench_run(repository.manifest(task("a", verify="pytset")))


def test_an_agent_that_misses_its_own_file_is_refused_and_one_that_misses_the_solution_is_not(cli, repository):
    repository.write({"bench/settings": "", "bench/fix.patch": "", "bench/agent.sh": 'echo Hi; cat "${0%/*}/$WANTED"'})
    own = {"solution": sh("cat {manifestDir}/fix.patch")}
    manifest = repository.manifest(PROMPTED | own, repo="..", **agent("sh", "{manifestDir}/agent.sh"))
    wanted = ["settings", "fix.patch", "tasks.json", "../README.md"]
    repository.project(profiles={f"p{n}": {"env": {"WANTED": name}} for n, name in enumerate(wanted)})

    with pytest.raises(worthit.InputError) as refusal:
        worthit.bench_run(manifest.rename(repository.folder / "bench/tasks.json"), config=["p0", "p1", "p2", "p3"])

    _, problem = str(refusal.value).splitlines()
    assert problem.startswith(f'The agent of "p0" can\'t start: The sandbox hides {repository.folder}/bench/settings.')


@pytest.mark.slow
def test_a_verifier_sees_the_files_beside_it_or_else_stops_the_run(cli, repository, tmp_path):
    files = {"expected": "42", "check.sh": 'test -f out && ! cat "${0%/*}/tasks.json" && cat "${0%/*}/expected"'}
    repository.write({f"{folder}/{name}": text for name, text in files.items() for folder in ("bench", "..")})
    own = task("a", f"! cat {repository.folder}/bench/expected && touch out") | {
        "verify": sh("sh {manifestDir}/check.sh")
    }

    stopped = cli("bench", "run", "--tasks", repository.manifest(own), "--yes", code=3)
    assert f"hides {tmp_path}/expected." in stopped.words and not cli.sql("from scores")

    manifest = repository.manifest(own, repo="..").rename(repository.folder / "bench/tasks.json")
    assert worthit.bench_run(manifest).sides[0].verified == 1


def test_a_named_agent_gets_its_usual_login_unless_the_project_passes_one(cli, repository, machine, monkeypatch):
    install(machine, "claude", "")
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "CODEX_API_KEY", "OWN"):
        monkeypatch.setenv(name, "made-up")
    flags = ["bench", "run", "--tasks", repository.manifest(PROMPTED, agent="claude"), "--dry-run"]

    preview = cli.json(*flags)

    assert (preview["inherited"]["authEnv"], preview["warnings"]) == (["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"], [])
    assert cli.json(*flags, "--meter")["inherited"]["authEnv"] == []
    repository.project(auth={"env": ["OWN"]})
    assert cli.json(*flags)["inherited"]["authEnv"] == ["OWN"]


@pytest.mark.slow
def test_an_agent_that_never_started_has_no_score(cli, repository):
    tasks = [task("fine"), task("absent", "no-such-agent"), task("worked", "touch new; no-such-tool")]

    report = cli.json("bench", "run", "--tasks", repository.manifest(*tasks), "--yes")

    assert {it["taskId"]: it["score"] for it in cli.json("show")} == {"fine": 1, "absent": None, "worked": 0}
    assert "did not start" in " ".join(report["warnings"])


TRACEBACK = 'Traceback (most recent call last):\n  File "agent.py", line 1\n    import sdk\n'


@pytest.mark.parametrize(
    ("code", "stdout", "stderr", "cause"),
    [
        (2, "", "python: can't open file 'a.py': [Errno 2] No such file or directory\n", "can't open file"),
        (2, "", "sh: 0: cannot open a.sh: No such file\n", "cannot open"),
        (1, "", f"{TRACEBACK}ModuleNotFoundError: No module named 'sdk'\n", "No module named 'sdk'"),
        (1, "", "node:internal/modules/cjs/loader:1\n  throw err;\n\nError: Cannot find module '/a'\n  at x", "'/a'"),
        (1, "", f"{TRACEBACK}ValueError: the model gave up\n", None),
        (1, "", f"Running the tests\n{TRACEBACK}ModuleNotFoundError: No module named 'sdk'\n", None),
        (1, "", "cat: answer: No such file or directory\n", None),
        (127, "Starting", "sh: 1: tool: not found\n", "tool: not found"),
    ],
)
def test_a_failure_to_start_is_told_from_a_failure_at_work(code, stdout, stderr, cause):
    found = failure_to_start(Ended(code, stdout, stderr))
    assert cause in found if cause else found is None
