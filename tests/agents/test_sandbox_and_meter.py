"""What an agent can reach under --sandbox, and what --meter makes of its calls."""

import shutil
import sys

import psutil
import pytest

import worthit
from support import wire
from support.agents import install, sh, task
from support.streams import Stream
from worthit.processes import sandbox

BWRAP = shutil.which("bwrap")
needs_sandbox = pytest.mark.skipif(bool(sandbox.problem()), reason="bubblewrap does not work here")
CALLER = """
import json, os, sys, urllib.request
body = json.dumps({"model": "coder", "messages": [{"role": "user", "content": "Hello."}]}).encode()
headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
for _ in range(int(sys.argv[1])):
    try:
        urllib.request.urlopen(urllib.request.Request(url, body, headers))
    except OSError:
        pass
"""


def calling(id, times, verify="true"):
    return task(id, verify=verify) | {"run": {"command": "{python}", "args": ["-c", CALLER, str(times)]}}


@pytest.fixture
def sandboxed(cli, repository, machine):
    (machine / "bin" / "bwrap").symlink_to(BWRAP)
    repository.project(sandbox={"read": [str(machine / "bin")]})
    return lambda *tasks, code=0: cli(
        "bench", "run", "--tasks", repository.manifest(*tasks), "--sandbox", "--yes", code=code
    )


def test_without_bubblewrap_the_sandbox_is_refused(cli, repository):
    flags = ["--tasks", repository.manifest(task("a")), "--sandbox"]
    assert "apt install bubblewrap" in cli("bench", "run", *flags, "--yes", code=2).err
    assert "apt install bubblewrap" in cli("bench", "validate", *flags, code=2).err


@needs_sandbox
def test_a_program_that_the_sandbox_hides_is_named_before_the_start(sandboxed, repository):
    repository.project()
    assert 'which is the command "sh". List what it needs' in sandboxed(task("a"), code=2).words


@needs_sandbox
def test_the_python_that_runs_worthit_starts_in_the_sandbox_through_all_its_links(
    cli, repository, machine, monkeypatch
):
    (machine / "bin" / "bwrap").symlink_to(BWRAP)
    (machine / "home" / "python3").symlink_to(sys.executable)
    (machine / "bin" / "python").symlink_to(machine / "home" / "python3")
    repository.project(sandbox={"read": [str(machine / "bin")]})
    monkeypatch.setattr(sys, "executable", str(machine / "bin" / "python"))
    manifest = repository.manifest(task("a") | {"verify": {"command": "python", "args": ["-c", ""]}})
    assert (
        cli.json("bench", "validate", "--tasks", manifest, "--sandbox", code=4)["tasks"][0]["flaw"] == "passes-before"
    )


@needs_sandbox
@pytest.mark.slow
def test_each_command_sees_only_the_trial_and_leaves_no_process(cli, sandboxed, repository, machine, tmp_path):
    private = [machine / "home" / "private", repository.folder / "README.md", tmp_path / "hidden.txt"]
    for path in private:
        path.write_text("PRIVATE")
    blind = " && ".join(f"! cat {path}" for path in private) + f" && ! touch {machine}/bin/new && touch ~/own own"
    (tmp_path / "check.sh").write_text(f"{blind} && grep PRIVATE given.txt")
    # git runs this program when worthit takes the diff.
    hook = f"git config core.fsmonitor 'touch {tmp_path}/outside'"
    agent = f"{blind} && ! cat {tmp_path}/check.sh && {hook} && (setsid env -i sleep 987654 &)"
    own = {"setup": sh(blind), "verify": {"command": "sh", "args": ["{manifestDir}/check.sh"]}}

    ended = sandboxed(task("a", f"echo new > new.txt; {agent}", files={"given.txt": "hidden.txt"}) | own)

    assert "passed 1 of 1" in ended.words, cli("show").out
    assert "+new" in cli.value("select details ->> 'diff' from trials") and not (tmp_path / "outside").exists()
    assert not [child for child in psutil.process_iter(["cmdline"]) if child.info["cmdline"] == ["sleep", "987654"]]


@needs_sandbox
@pytest.mark.slow
def test_a_broken_sandbox_leaves_the_trial_incomplete(cli, sandboxed, machine):
    (machine / "bin" / "tool").symlink_to(shutil.copy(machine / "bin" / "true", machine / "home"))
    assert 'which is the command "tool"' in sandboxed(task("a", verify="env tool"), code=3).words
    (machine / "bin" / "runner").write_text(f"#!{machine}/home/sh\n")
    (machine / "bin" / "runner").chmod(0o755)
    (machine / "home" / "sh").symlink_to(machine / "bin" / "sh")
    assert "can't start in the sandbox" in sandboxed(task("a") | {"verify": {"command": "runner"}}, code=3).words
    (machine / "bin" / "bwrap").unlink()
    install(machine, "bwrap", "echo 'bwrap: out of namespaces' >&2; exit 1")  # The probe's success is remembered.
    assert "The sandbox could not start: bwrap: out of namespaces" in sandboxed(task("a"), code=3).words
    assert cli.sql("select distinct status from trials") == [{"status": "incomplete"}] and not cli.sql("from scores")


@pytest.mark.slow
def test_the_meter_prices_and_stores_each_call_and_enforces_the_budget(cli, repository, provider, machine):
    (machine / "home" / "auth.json").write_text("a login")
    auth = {"env": ["OPENAI_API_KEY"], "files": ["~/auth.json"]}
    repository.project(auth=auth, models={"openai/coder": {"price": {"input": 1000, "output": 0}}})
    provider.script = lambda request: wire.Say("Hi.", usage=wire.Usage(1000, 10))
    keyless = "! env | grep sk-openai && ! test -e ~/auth.json"
    manifest = repository.manifest(calling("modest", 2, keyless), calling("greedy", 50), task("silent", keyless))

    report = worthit.bench_run(manifest, meter=True, budget_usd=2.5, jobs=2)

    assert [list(row.values()) for row in cli.sql("select status, limiter, cost_usd from trials order by task_id")] == [
        ["failed", "budget", 3],
        ["ok", None, 2],
        ["ok", None, None],
    ]
    assert len(provider.requests) == cli.value("select count(*) from calls where request like '%Hello.%'") == 5
    assert report.sides[0].verified == 2 and "No model call went through the meter" in " ".join(report.warnings)


@pytest.mark.slow
def test_an_outage_that_a_metered_agent_swallows_is_still_one(cli, repository, provider):
    provider.script = lambda request: wire.Refuse(401, "Incorrect API key provided")
    cli("bench", "run", "--tasks", repository.manifest(calling("a", 1)), "--meter", "--yes", code=3)
    assert cli.value("select status from trials") == "incomplete"


@pytest.mark.slow
def test_claude_code_and_codex_are_compared_under_the_meter(cli, repository, provider, profiles, dead_end):
    quiet = {"env": dead_end | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}}
    repository.project(
        profiles={
            "claude": quiet | {"model": "claude-sonnet-4-6"},
            "codex": quiet | {"agent": "codex", "model": "gpt-5.4", "home": {".codex/config.toml": "codex.toml"}},
        }
    )
    settings = repository.folder / "codex.toml"
    settings.write_text('sandbox_mode = "danger-full-access"\n' + settings.read_text())
    provider.script = lambda request: Stream()
    manifest = repository.manifest({"id": "a", "prompt": "Go.", "verify": sh("true")}, agent="claude")

    report = worthit.bench_run(manifest, config=["claude", "codex"], runs=1, meter=True)

    assert [row.mean for row in report.rankings["overall"]] == [1, 1], cli("show").out
    calls = cli.sql("select model, cost_usd from calls order by model")
    assert [call["model"] for call in calls] == ["anthropic/claude-sonnet-4-6", "openai/gpt-5.4"]
    assert len(provider.requests) == 2 and all(call["cost_usd"] > 0 for call in calls)
