"""Which files make up a configuration, imports included."""

import pytest

from support.agents import Repository, task
from worthit.api.bench import prepare


def configuration(repository, name="current"):
    [previewed] = prepare(repository.manifest(task("a")), [name]).preview.configurations
    return previewed


@pytest.mark.parametrize("path", [".agents/skills/a/SKILL.md", "AGENTS.override.md", "CLAUDE.local.md", "docs/a.md"])
def test_an_edit_changes_the_digest(repository, path):
    repository.commit({"CLAUDE.md": "Follow @docs/a.md", path: "old"})
    before = configuration(repository).digest
    repository.write({path: "new"})

    assert configuration(repository).digest != before


def test_a_configuration_of_the_first_releases_files_keeps_its_digest(repository):
    text = "Ask @someone, or me@README.md. `@README.md` and @docs are no imports, and @AGENTS.md is here anyway."
    repository.write({"CLAUDE.md": text, "AGENTS.md": "a", ".claude/settings.json": "{}", "docs/a.md": "b"})

    assert configuration(repository).digest == "d329117759e44098"


@pytest.mark.parametrize(
    ("text", "imported"),
    [
        ("@a.md", ["a.md"]),
        ("\ufeff@a.md\r\n- see @./docs/b.md#part too\r\n", ["a.md", "docs/b.md"]),
        ("**@a.md** _@docs/b.md_ and @my\\ notes.md", ["a.md", "docs/b.md", "my notes.md"]),
        ("@docs/circle.md", ["docs/b.md", "docs/circle.md"]),
        ("@hop1.md", ["hop1.md", "hop2.md", "hop3.md", "hop4.md"]),
        ("A stray ` here.\n\n@a.md\n\nAnd ` here.", ["a.md"]),
        ("```sh\n@docs/b.md\n```\n@a.md\n~~~\n@docs/b.md\n", ["a.md"]),
        ("`see @a.md here` <!-- @a.md --> me@a.md @a.md, @gone.md @docs", []),
        (f"@../secret.md @docs/../../secret.md @.git/config @{'x' * 300} @a\0b", []),
    ],
)
def test_imports_are_followed_as_claude_code_follows_them(repository, text, imported):
    hops = {f"hop{number}.md": f"@hop{number + 1}.md" for number in range(1, 7)}
    files = dict.fromkeys(["a.md", "docs/b.md", "my notes.md", "../secret.md"], "text") | hops
    repository.write(files | {"CLAUDE.md": text, "docs/circle.md": "@b.md @circle.md @../CLAUDE.md"})

    assert sorted(configuration(repository).files) == ["CLAUDE.md", *imported]


def test_a_profile_has_only_the_imports_of_the_instructions_that_it_ends_up_with(repository):
    repository.write({"CLAUDE.md": "@old.md", "AGENTS.md": "x", "configs/c.md": "@new.md @AGENTS.md"})
    repository.write({"old.md": "old", "new.md": "new"})
    alone = {"files": {"CLAUDE.md": "configs/c.md"}}
    repository.project(profiles={"alone": alone, "on-top": alone | {"extends": "current"}})

    assert sorted(configuration(repository, "alone").files) == ["CLAUDE.md", "new.md"]
    assert sorted(configuration(repository, "on-top").files) == ["AGENTS.md", "CLAUDE.md", "new.md"]


def test_a_loadout_imports_nothing_from_the_working_tree(repository, tmp_path):
    team = Repository(tmp_path / "team", {"a.md": "@private.md"})
    team.project(profiles={"theirs": {"files": {"AGENTS.md": "a.md"}}})
    repository.write({"private.md": "private", "c.md": "@AGENTS.md"})
    mine = {"extends": "theirs", "files": {"CLAUDE.md": "c.md"}}
    repository.project(sources=["../team"], profiles={"mine": mine})

    assert configuration(repository, "theirs").files == ["AGENTS.md"]
    assert configuration(repository, "mine").files == ["AGENTS.md", "CLAUDE.md"]


def test_bare_has_no_committed_agent_file_and_an_import_changes_no_committed_code(cli, repository, machine):
    agent_files = dict.fromkeys([".agents/skills/a/SKILL.md", "AGENTS.override.md", "CLAUDE.local.md"], "agent\n")
    repository.commit(agent_files | {"style.md": "old-style\n", "app.py": "unsolved\n", "same.json": "{}"})
    repository.write({"style.md": "new-style\n", "app.py": "solved\n", "notes.txt": "notes\n"})
    repository.write({"CLAUDE.md": "@style.md @app.py @same.json @notes.txt @~/personal.md @/components"})
    (machine / "home" / "personal.md").touch()
    repository.project(profiles={"bare": {}})
    look = f"git status --short; cat {' '.join(agent_files)} style.md app.py notes.txt; true"
    flags = ["--tasks", repository.manifest(task("a", look)), "--left", "bare", "--right", "current", "--runs", 1]
    flags += ["--min-runs", 1]

    outside, code = cli.json("bench", "arena", *flags, "--dry-run")["warnings"]
    cli("bench", "arena", *flags, "--yes")

    assert "imports ~/personal.md from outside" in outside and "imports app.py, which differs" in code
    assert {trial["subject"]: trial["output"].split() for trial in cli.json("show")} == {
        "bare": ["old-style", "unsolved"],
        "current": ["agent", "agent", "agent", "new-style", "unsolved", "notes"],
    }
