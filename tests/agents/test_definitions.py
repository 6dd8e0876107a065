"""Manifests and configurations as the preview shows them, and what is refused before anything runs."""

import io
import json
from pathlib import Path

import pytest

import worthit
from support.agents import Repository, git, install, task, trial_folders
from worthit.api.bench import configuration_names, prepare


def preview(cli, manifest, *flags):
    return cli.json("bench", "run", "--tasks", manifest, "--dry-run", *flags)


def refusal(cli, manifest, *flags):
    return cli("bench", "run", "--tasks", manifest, "--yes", *flags, code=2).words


def applied(manifest, name):
    [subject] = prepare(manifest, [name])._bench.subjects
    return {path: file.content.decode() for path, file in subject.configuration.files.items()}


def test_preview_pins_the_revision_and_names_what_is_inherited_without_values(cli, repository, machine, monkeypatch):
    repository.commit({"sub/file": "x"})
    git(repository.folder, "tag", "--annotate", "--message", "One", "v1")
    (machine / "home" / ".login").write_text("the-file-secret")
    monkeypatch.setenv("AGENT_LOGIN", "the-variable-secret")
    repository.project(auth={"env": ["AGENT_LOGIN"], "files": ["~/.login"]}, profiles={"bare": None})
    manifest = repository.manifest(task("a", "echo 'a b'"), task("b"), repo="repository/sub", revision="v1")
    flags = ["--task", manifest, "--left", "bare", "--right", "current", "--model", "m", "--budget", "0.5", "--dry-run"]

    shown, data = cli("bench", "arena", *flags).words, cli.json("bench", "arena", *flags)

    assert (data["revision"], data["repository"]) == (repository.head, str(repository.folder))
    assert (data["name"], data["taskRuns"], data["tasks"][0]["timeoutMs"]) == ("bare-vs-current", 12, 120_000)
    assert data["tasks"][0]["commands"]["bare"] == ["sh", "-c", "echo 'a b'"]
    for text in (repository.head, "12 trials", "AGENT_LOGIN, ~/.login", "$0.50", "may cost money", "sandbox"):
        assert text in shown
    assert "secret" not in shown + json.dumps(data)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stdin", [io.StringIO("y\n"), Terminal("n\n"), Terminal("\n"), Terminal("")])
def test_nothing_runs_without_a_yes(cli, repository, machine, home, tmp_path, monkeypatch, stdin):
    manifest = repository.manifest(task("a", f"touch {tmp_path}/ran"))
    monkeypatch.setattr("sys.stdin", stdin)

    ended = cli("bench", "run", "--tasks", manifest, code=2)
    cli("bench", "run", "--tasks", manifest, "--dry-run", "--yes")

    assert "Preview of current" in ended.err
    assert ("declined" if stdin.isatty() else "--yes") in ended.err.splitlines()[-1]
    assert not (ended.out or home.exists() or (tmp_path / "ran").exists() or trial_folders(machine))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"version": 2}, "version: should be 1"),
        ({"revision": "nowhere"}, 'has no commit "nowhere"'),
        ({"revision": "--all"}, 'has no commit "--all"'),
        ({"repo": "missing"}, "is not a directory"),
        ({"repo": "machine"}, "is not in a git working tree"),
        ({"tasks": []}, "tasks: is empty"),
        ({"tasks": [task("a"), task("a")]}, 'tasks[1]: "a" is already the id'),
        ({"tasks": [task("a", timeoutMs=0)]}, "tasks[0].timeoutMs: should be greater than 0"),
        ({"tasks": [task("a", timeoutMs=True)]}, "tasks[0].timeoutMs: should be a whole number"),
        ({"tasks": [task("a", timeout=5)]}, 'Did you mean "timeoutMs"?'),
        ({"tasks": [task("a", prompt="Do it")]}, 'either "run" or "prompt"'),
        ({"tasks": [task("a") | {"run": None, "prompt": "Do it"}]}, 'needs an "agent"'),
        ({"tasks": [task("a") | {"verify": "npm test"}]}, "not run through a shell"),
        ({"tasks": [task("a") | {"run": {"command": "sh -c true"}}]}, 'arguments go in "args"'),
        ({"tasks": [task("a") | {"verify": {"command": "sh", "args": ["{manifestDir}/v"]}}]}, "/v doesn't exist"),
        ({"tasks": [task("a", "\0")]}, "NUL"),
        ({"agent": "claud"}, 'Did you mean "claude"?'),
        ({"agent": {"command": "sh", "args": ["-c"]}}, "has to contain {prompt}"),
        ({"agent": {"args": ["{prompt}"]}}, "agent.command: is required"),
        ({"agent": "codex", "tasks": [task("a") | {"run": None, "prompt": "x"}]}, '"codex" is not on the PATH'),
    ],
)
def test_a_bad_manifest_is_refused_with_its_place(cli, repository, keys, message):
    manifest = repository.manifest(task("a"))
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | keys))
    assert message in refusal(cli, manifest)


@pytest.mark.parametrize(
    ("project", "message"),
    [
        ({"profiles": {"pp": {}}}, 'Did you mean "pp"?'),
        ({"profiles": {"p": {"files": {"../out": "README.md"}}}}, "stay inside the clone or the home"),
        ({"profiles": {"p": {"files": {"/etc/x": "README.md"}}}}, "stay inside the clone or the home"),
        ({"profiles": {"p": {"home": {"~/a/../../x": "README.md"}}}}, "stay inside the clone or the home"),
        ({"profiles": {"p": {"files": {".GIT/hooks/x": "README.md"}}}}, "inside .git"),
        ({"profiles": {"p": {"files": {".": "README.md"}}}}, "needs a directory"),
        ({"profiles": {"p": {"files": {"AGENTS.md": "gone.md"}}}}, "gone.md doesn't exist"),
        ({"profiles": {"p": {"env": {"HOME": "/"}}}}, "a HOME of its own"),
        ({"profiles": {"p": {"env": {"A": "${NOT_SET}"}}}}, "${NOT_SET}, which is not set"),
        ({"profiles": {"p": {"extends": "q"}, "q": {"extends": "p"}}}, "cycle: p → q → p"),
        ({"profiles": {"p": {"extends": "q"}}}, '"p" extends "q"'),
        ({"profiles": {"current": {}}}, "is reserved for the agent files"),
        ({"sources": {"s": "https://example.invalid/a.git"}}, "pinned to a full commit"),
        ({"sources": {"s": "nowhere"}}, "there is no worthit.yaml in nowhere"),
        ({"sources": {"s": {"url": ".", "revision": "0" * 40}}}, "can't be fetched"),
        ({"profiles": {"p": {}}, "auth": {"env": ["NOT_SET"]}}, "NOT_SET is not set"),
        ({"profiles": {"p": {}}, "auth": {"files": ["~/.gone"]}}, ".gone doesn't exist"),
        ({"profiles": {"p": {}}, "auth": {"files": ["~/../tmp"]}}, "not inside your home"),
    ],
)
def test_a_bad_configuration_is_refused(cli, repository, project, message):
    repository.project(**project)
    assert message in refusal(cli, repository.manifest(task("a")), "--config", "p")


@pytest.mark.parametrize("flags", [("--name", "../x"), ("--name", ""), ("--budget", "0"), ("--max-cost", "nan")])
def test_bad_options_are_refused(cli, repository, flags):
    assert "The options" in refusal(cli, repository.manifest(task("a")), *flags)


def test_a_manifest_as_windows_tools_save_it_reads_the_same(cli, repository):
    manifest = repository.manifest(task("a", timeoutMs=5000.0), task("b", timeoutMs="5000"))
    manifest.write_text(json.dumps(json.loads(manifest.read_text()), indent=1), "utf-8-sig", newline="\r\n")
    repository.write({"worthit.yaml": "# Nothing yet.\n"})
    assert [it["timeoutMs"] for it in preview(cli, manifest)["tasks"]] == [5000, 5000]


def test_a_profile_replaces_the_agent_files_unless_it_extends(repository):
    repository.commit({"AGENTS.md": "old", "CLAUDE.md": "deleted", "lean.md": "lean", "skills/a/SKILL.md": "skill"})
    (repository.folder / "CLAUDE.md").unlink()
    repository.write({"AGENTS.md": "edited", ".claude/settings.json": "{}", ".claude/worktrees/w/file": "big"})
    lean = {"files": {"AGENTS.md": "lean.md"}}
    repository.project(profiles={"lean": lean, "more": {"extends": "current", "files": {".claude/skills": "skills"}}})
    manifest = repository.manifest(task("a"))

    current = {"AGENTS.md": "edited", ".claude/settings.json": "{}"}
    assert applied(manifest, "current") == current
    assert applied(manifest, "lean") == {"AGENTS.md": "lean"}
    assert applied(manifest, "more") == current | {".claude/skills/a/SKILL.md": "skill"}


def test_a_linked_file_follows_the_one_that_a_profile_replaces(repository):
    repository.write({"AGENTS.md": "old", "CLAUDE.md": Path("AGENTS.md"), "lean.md": "lean"})
    repository.project(profiles={"lean": {"extends": "current", "files": {"AGENTS.md": "lean.md"}}})

    assert applied(repository.manifest(task("a")), "lean") == {"AGENTS.md": "lean", "CLAUDE.md": "lean"}


def test_the_digest_follows_a_variables_value_unless_it_is_a_credential(cli, repository, monkeypatch):
    repository.project(profiles={"mine": {"env": {"THINK": "${DEPTH}", "LOGIN": "${MY_TOKEN}"}}})
    manifest, digests = repository.manifest(task("a")), []
    for depth, token in [("1", "old"), ("1", "renewed"), ("9000", "old")]:
        monkeypatch.setenv("DEPTH", depth)
        monkeypatch.setenv("MY_TOKEN", token)
        digests.append(preview(cli, manifest, "--config", "mine")["configurations"][0]["digest"])

    assert digests[0] == digests[1] != digests[2]


def test_the_digest_follows_content_and_not_the_name(cli, repository):
    repository.write({"a.md": "same", "b.md": "same", "c.md": "other"})
    profiles = {name: {"files": {"AGENTS.md": f"{name}.md"}} for name in "abc"}
    repository.project(profiles=profiles | {"d": {"extends": "a", "env": {"MODE": "1"}}})
    manifest = repository.manifest(task("a"))

    a, b, c, d = (preview(cli, manifest, "--config", name)["configurations"][0]["digest"] for name in "abcd")

    assert a == b and len({a, c, d}) == 3


def test_loadouts_come_from_folders_and_pinned_commits(cli, repository, tmp_path):
    profiles = {"base": {"files": {"AGENTS.md": "a.md"}}, "only": {"extends": "base"}}
    kit = Repository(tmp_path / "kit", {"a.md": "pinned", "worthit.yaml": json.dumps({"profiles": profiles})})
    pinned = kit.head
    kit.commit({"a.md": "later"})
    team = Repository(tmp_path / "team", {"a.md": "team"})
    team.project(profiles={"base": profiles["base"], "nosy": {"files": {"AGENTS.md": "../kit/a.md"}}})
    repository.project(sources=[f"file://{kit.folder}#{pinned}", "../team"])
    manifest = repository.manifest(task("a"))

    assert configuration_names(manifest) == ["current", "kit/base", "kit/only", "team/base", "team/nosy", "bare"]
    assert applied(manifest, "only") == {"AGENTS.md": "pinned"}
    assert applied(manifest, "team/base") == {"AGENTS.md": "team"}
    assert preview(cli, manifest, "--config", "team/base")["name"] == "team-base"
    assert "Write kit/base or team/base" in refusal(cli, manifest, "--config", "base")
    assert "outside the source's own directory" in refusal(cli, manifest, "--config", "nosy")


def test_a_configuration_past_the_size_limit_is_refused_unread(cli, repository):
    with (repository.folder / "CLAUDE.md").open("wb") as file:
        file.truncate(10**10)
    assert "over the limit of 50 MB" in refusal(cli, repository.manifest(task("a")))


def test_scaffold_writes_a_manifest_that_loads_and_overwrites_nothing(cli, repository, machine, tmp_path):
    install(machine, "claude", "exit 1")
    cli("bench", "scaffold", "--repo", repository.folder, "--revision", "trunk")
    manifest = tmp_path / "bench" / "tasks.json"
    written = json.loads(manifest.read_text())

    assert (written["revision"], written["agent"], written["repo"]) == (repository.head, "claude", "../repository")
    assert [it["timeoutMs"] for it in written["tasks"]] == [900_000] * 10
    shown = cli.json("bench", "run", "--dry-run")
    assert (shown["taskRuns"], shown["problems"]) == (10, [])
    assert "no login" in shown["warnings"][0]

    manifest.write_text("mine")
    assert "already exists" in cli("bench", "scaffold", "--repo", repository.folder, code=2).err
    assert manifest.read_text() == "mine"
    manifest.unlink()
    assert "verify_tasks.py already exists" in cli("bench", "scaffold", "--repo", repository.folder, code=2).err
    assert not manifest.exists()


def test_scaffold_takes_a_command_as_its_agent(repository, tmp_path):
    with pytest.raises(worthit.InputError, match="has to contain"):
        worthit.bench_scaffold(tmp_path / "b" / "t.json", repo=repository.folder, agent="aider --yes")
    assert not (tmp_path / "b").exists()

    manifest, _ = worthit.bench_scaffold(tmp_path / "t.json", repo=repository.folder, agent="'my agent' -m {prompt}")
    assert json.loads(manifest.read_text())["agent"] == {"command": "my agent", "args": ["-m", "{prompt}"]}
