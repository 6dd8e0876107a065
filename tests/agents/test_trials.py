"""What a trial gets, what is kept of it, and what it leaves behind."""

import json
import os
from pathlib import Path

import psutil
import pytest

import worthit
from support.agents import Repository, git, reporting, sh, task, trial_folders
from worthit.api.bench import prepare


def trials_of(cli, manifest, *flags):
    report = cli.json("bench", "run", "--tasks", manifest, "--yes", *flags)
    return report, {trial["taskId"]: trial for trial in cli.json("show")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_trial_has_a_fresh_clone_and_home_and_leaves_nothing(cli, repository, machine, tmp_path, monkeypatch):
    (tmp_path / "outside").mkdir()
    links = {"out": tmp_path / "outside", "AGENTS.md": Path("README.md")}
    pinned = repository.commit({"CLAUDE.md": "committed", "lean.md": "lean", "rc": "rc", **links})
    later = repository.commit({"solution": "x"})
    files = {"AGENTS.md": "lean.md", "out/new [1].md": "lean.md"}
    repository.project(profiles={"p": {"files": files, "home": {"~/.rc": "rc"}, "env": {"MODE": "a-${OUTER}"}}})
    for name, value in {"OUTER": "b", "UNLISTED": "c", "CLAUDE_CONFIG_DIR": "d", "XDG_CONFIG_HOME": "e"}.items():
        monkeypatch.setenv(name, value)
    manifest = repository.manifest(
        task("spoil", "touch junk ~/junk; rm -rf .git; mkdir -p ~/ro/in; chmod 500 ~/ro", "test -f junk -a -f ~/junk"),
        task("look", f"git status --short; git remote; git rev-parse HEAD; git cat-file -t {later}; ls -A ~; ls"),
        task("files", "cat AGENTS.md README.md out/*"),
        task("edit", "echo new > a.txt; git add a.txt; git commit -qm Mine; echo more >> AGENTS.md; echo b > b.txt"),
        task("env", "env"),
        revision=pinned,
    )
    before = contents(repository.folder)
    monkeypatch.setenv("GIT_DIR", str(repository.folder / ".git"))

    report, trials = trials_of(cli, manifest, "--config", "p", "--model", "m", "--effort", "high", "--budget", "2")

    assert [trial["score"] for trial in trials.values()] == [1] * 5
    assert trials["look"]["output"].split() == [pinned, ".rc", "AGENTS.md", "README.md", "lean.md", "out", "rc"]
    assert trials["files"]["output"] == "leanA sample.\nlean"
    assert "diff" not in trials["files"]["details"]
    diff = trials["edit"]["details"]["diff"]
    assert [line[6:] for line in diff.splitlines() if line.startswith("+++")] == ["AGENTS.md", "a.txt", "b.txt"]
    assert any("No diff could be taken" in warning for warning in report["warnings"])
    env = dict(line.split("=", 1) for line in trials["env"]["output"].splitlines())
    settings = {"PREFLIGHT_BENCH_MODEL": "m", "ANTHROPIC_MODEL": "m", "PREFLIGHT_BENCH_EFFORT": "high"}
    assert env.items() >= (settings | {"PREFLIGHT_BENCH_BUDGET_USD": "2", "MODE": "a-b"}).items()
    assert env.keys().isdisjoint({"OUTER", "UNLISTED", "CLAUDE_CONFIG_DIR", "GIT_DIR"})
    for name in (
        "HOME",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_CACHE_HOME",
        "XDG_STATE_HOME",
        "PWD",
        "GRADLE_USER_HOME",
    ):
        assert env[name].startswith(f"{machine}/tmp/worthit-trial-")
    assert env["MAVEN_OPTS"] == f"-Duser.home={env['HOME']}"
    assert not (trial_folders(machine) or contents(tmp_path / "outside") or contents(machine / "home"))
    assert contents(repository.folder) == before


@pytest.mark.slow
def test_a_trial_passes_only_if_agent_and_verify_both_do(cli, repository, tmp_path, unsandboxed):
    prompt = "it's $(touch x) {manifestDir} `y`"
    children = f"sleep 60 & echo $! > {tmp_path}/child; setsid sleep 60 & echo $! > {tmp_path}/stray"
    manifest = repository.manifest(
        task("wrong", "echo did it", "echo expected 4 >&2; exit 7"),
        task("crashed", "echo boom >&2; exit 3"),
        task("hung", f"trap '' TERM; {children}; echo so far; wait", timeoutMs=1000),
        task("verify-hung", "true", "sleep 60", timeoutMs=1000),
        task("daemon", f"sleep 60 & echo $! > {tmp_path}/daemon"),
        task("flood", "echo first; yes | head -c 30000000; printf 'last \\377\\0'"),
        {"id": "prompted", "prompt": prompt, "verify": sh("test ! -e x")},
        agent={"command": "sh", "args": ["-c", 'printf %s "$0"', "Task: {prompt}"]},
    )

    report, trials = trials_of(cli, manifest, unsandboxed)

    assert {id: (it["status"], it["score"], it["limiter"]) for id, it in trials.items()} == {
        "wrong": ("ok", 0, None),
        "crashed": ("failed", 0, None),
        "hung": ("failed", 0, "timeout"),
        "verify-hung": ("ok", 0, "timeout"),
        "daemon": ("ok", 1, None),
        "flood": ("ok", 1, None),
        "prompted": ("ok", 1, None),
    }
    assert all(is_gone((tmp_path / name).read_text()) for name in ("child", "stray", "daemon"))
    assert trials["hung"]["output"] == "so far\n"
    assert trials["prompted"]["output"] == f"Task: {prompt}"
    flood = trials["flood"]["output"]
    assert (len(flood), flood[:5], flood[-7:]) == (64_000, "first", "last \ufffd\0")
    shown = cli("show").words
    for why in ("expected 4", "Verify exited with 7", "exited with 3", "boom", "limit of 1 s"):
        assert why in shown
    assert (report["winner"], report["sides"][0]["verified"], report["totalCostUsd"]) == (None, 3, None)


def test_metrics_are_read_and_what_is_malformed_stays_unknown(cli, repository):
    manifest = repository.manifest(
        task("all", reporting(tokens=100, interventions=2, costUsd=0.5, model="m-1", limiter="turns", other=1)),
        task("over", reporting(costUsd=0.75)),
        task("partly", reporting(tokens="many", costUsd=0.25, limiter="mood")),
        task("torn", 'echo "{" > "$PREFLIGHT_METRICS"'),
        task("silent", "true", reporting(costUsd=9)),
    )

    report, trials = trials_of(cli, manifest, "--budget", "0.5")

    assert {id: (it["costUsd"], it["details"].get("tokens"), it["limiter"]) for id, it in trials.items()} == {
        "all": (0.5, 100, "turns"),
        "over": (0.75, None, "budget"),
        "partly": (0.25, None, None),
        "torn": (None, None, None),
        "silent": (None, None, None),
    }
    [side] = report["sides"]
    assert (side["verified"], side["tokensPerTrial"], side["interventionsPerTrial"]) == (5, 100, 2)
    assert (side["reportedModels"], report["totalCostUsd"], report["isCostPartial"]) == (["m-1"], 1.5, True)
    warnings = " ".join(report["warnings"])
    assert "tokens should be a valid integer" in warnings and "not valid JSON" in warnings


def test_credentials_reach_the_agent_and_are_stored_nowhere(cli, repository, machine, home, monkeypatch):
    login = machine / "home" / ".agent" / "login.json"
    login.parent.mkdir()
    login.write_text(json.dumps({"tokens": {"access": "file-s3cret-1234"}}))
    monkeypatch.setenv("LOGIN", "s3cret")
    monkeypatch.setenv("PEM", "first s3cret line\nsecond s4cret line")
    repository.project(auth={"env": ["LOGIN", "PEM"], "files": [".agent/login.json"]})
    renew = "echo renewed-$LOGIN-5678 | tr 3 4 > ~/.agent/login.json; cat ~/.agent/login.json"
    leak = f"cut=$(tr -d '\"{{}}' < ~/.agent/login.json); echo $LOGIN $cut > leak; cat leak; cat leak >&2; {renew}"
    leak += '; echo "$PEM" > key.pem'
    manifest = repository.manifest(task("leak", leak, "cat leak; test $(wc -w < leak) = 4"))

    _, trials = trials_of(cli, manifest)
    cli("export", "latest", "--output", "run.jsonl")

    assert trials["leak"]["score"] == 1
    assert trials["leak"]["output"] == "[masked] tokens: access: [masked]\n[masked]\n"
    assert "+[masked] tokens" in trials["leak"]["details"]["diff"]
    for stored in (*contents(home).values(), Path("run.jsonl").read_bytes()):
        assert b"s3cret" not in stored and b"s4cret" not in stored
    assert "file-s3cret" in login.read_text()


@pytest.mark.slow
def test_credentials_of_a_profile_are_masked_too(cli, repository, monkeypatch):
    monkeypatch.setenv("MY_PAT", "pat-s3cret")
    repository.write({"login.json": '{"access": "file-s3cret"}', "notes.md": "Personal instructions"})
    home = {".codex/auth.json": "login.json", "notes.md": "notes.md"}
    repository.project(profiles={"mine": {"env": {"GH_PAT": "${MY_PAT}"}, "home": home}})
    manifest = repository.manifest(task("leak", "echo $GH_PAT; cat ~/.codex/auth.json ~/notes.md"))

    _, trials = trials_of(cli, manifest, "--config", "mine")

    assert trials["leak"]["output"] == "[masked]\n[masked]Personal instructions"


@pytest.mark.slow
def test_a_verifier_that_changes_or_goes_scores_nothing(cli, repository, tmp_path, unsandboxed):
    verifier = tmp_path / "verify.sh"
    verifier.write_text("true")
    agent = f"test -e {tmp_path}/restored || rm {verifier}"
    manifest = repository.manifest(
        task("a", agent) | {"verify": {"command": "sh", "args": ["{manifestDir}/verify.sh"]}}
    )
    prepared = prepare(manifest, ["current"], allow_unsandboxed=True)
    verifier.write_text("false")
    with pytest.raises(worthit.InputError, match="was changed or deleted"):
        prepared.start()
    verifier.write_text("true")

    assert (
        "was changed or deleted"
        in cli("bench", "run", "--tasks", manifest, "--yes", "--runs", 2, unsandboxed, code=3).words
    )
    assert cli.sql("select status from trials") == [{"status": "incomplete"}]

    verifier.write_text("true")
    (tmp_path / "restored").touch()
    assert "--allow-unsandboxed" in cli("resume", "latest", code=2).err
    cli("resume", "latest", unsandboxed)
    assert cli.sql("select score from scores") == [{"score": 1}] * 2


def test_what_runs_is_what_was_previewed(home, repository, machine, monkeypatch):
    repository.write({"AGENTS.md": "previewed"})
    manifest = repository.manifest(task("a", "cat AGENTS.md; ls; echo $HOME"))
    prepared = prepare(manifest, ["current"])
    repository.commit({"AGENTS.md": "changed", "later": ""})
    manifest.unlink()
    monkeypatch.setenv("TMPDIR", str(repository.folder))

    report = prepared.start()

    *listed, trial_home = worthit.list_trials()[0].output.split()
    assert listed == ["previewedAGENTS.md", "README.md"]
    assert not trial_home.startswith(str(repository.folder)) and not os.path.lexists(trial_home)
    assert report.revision == prepared.preview.revision != repository.head


@pytest.mark.slow
@pytest.mark.parametrize("how", [["--depth=1"], ["--filter=blob:none"]])
def test_a_shallow_or_partial_clone_serves_as_the_repository(cli, machine, tmp_path, how):
    origin = Repository(tmp_path / "origin")
    origin.commit({"README.md": "second"})
    git(origin.folder, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", *how, f"file://{origin.folder}", "ci")
    before = contents(tmp_path / "ci")

    _, trials = trials_of(cli, origin.manifest(task("a", "cat README.md; git log --format=%H"), repo="ci"))

    assert trials["a"]["output"] == f"second{origin.head}\n"
    assert contents(tmp_path / "ci") == before


@pytest.mark.slow
def test_a_key_in_a_command_is_stored_nowhere_and_a_resume_reads_it_again(cli, repository, home, monkeypatch, signals):
    monkeypatch.setenv("PRODUCT", "Acme Cloud Drive")
    repository.project(profiles={"mine": {"env": {"PRODUCT": "${PRODUCT}"}}}, sandbox={"read": [str(signals)]})
    script = f'test -f {signals}/up || exit 75; echo "$PRODUCT $2" > said; cat said'
    agent = {"command": "sh", "args": ["-c", script, "agent", "--api-key", "hush-0123", "{prompt}"]}
    own = {"id": "a", "prompt": "Go", "verify": sh("test $(wc -c < said) = 27 # --token hush-4567")}
    manifest = repository.manifest(own, agent=agent)
    stopped = cli("bench", "run", "--tasks", manifest, "--config", "mine", "--yes", code=3)
    (signals / "up").touch()

    cli("resume", "latest")
    cli("export", "latest", "--output", "run.jsonl")

    [trial] = cli.json("show")
    assert (trial["score"], trial["output"]) == (1, "Acme Cloud Drive [masked]\n")
    assert "hush" not in stopped.words + Path("run.jsonl").read_text() + (home / "bench/mine.json").read_text()


@pytest.mark.slow
def test_deleting_a_run_removes_its_saved_report_and_no_later_one(cli, repository, home):
    manifest = repository.manifest(task("a"))
    first, second = (trials_of(cli, manifest, "--name", "nightly")[0]["runId"] for _ in range(2))

    cli("delete", first, "--yes")
    assert json.loads((home / "bench/nightly.json").read_text())["runId"] == second
    cli("delete", second, "--yes")
    assert list((home / "bench").iterdir()) == []
