"""The manual's examples, as a reader would type them, against the scripted provider."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from generate import commands

from support.docs import PAGES, ROOT, code_blocks


def command_lines(page, heading=""):
    lines = "\n".join(code_blocks(page, "sh", heading)).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("worthit ")]


@pytest.mark.slow
def test_the_walkthrough_runs_and_so_do_the_examples_of_history(cli, provider):
    guide, history = "guides/start-with-your-own-tasks.md", "reference/history.md"
    Path("tasks.csv").write_text(*code_blocks(guide, "csv"))
    Path("benchmark.yaml").write_text(*code_blocks(guide, "yaml"))

    for line in command_lines(guide) + command_lines(history, "Look") + command_lines(history, "Re-judge"):
        cli(*line)

    assert [run["status"] for run in cli.json("runs")] == ["complete"] * 2
    assert "self-refine" in Path("report.html").read_text("utf-8")


@pytest.mark.slow
def test_the_python_examples_run(cli, provider):
    for block in code_blocks("reference/python.md", "python"):
        exec(block, {"__name__": "example"})

    assert [run["status"] for run in cli.json("runs")] == ["complete"] * 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on the PATH")
@pytest.mark.parametrize("guide", ["did-it-get-worse", "does-agents-md-help"])
def test_a_guides_workflow_passes_actionlint(guide):
    [workflow] = code_blocks(f"guides/{guide}.md", "yaml")

    assert "--fail-on-regression" in workflow
    subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)


def test_every_command_in_the_manual_exists_with_its_flags():
    known = {
        name: {flag for it in command.params for flag in it.opts + it.secondary_opts} for name, command in commands()
    }
    used = [
        (page.name, *found)
        for page in PAGES
        for found in re.findall(r"(?:^|`)worthit ((?:bench )?[a-z]+)([^`\n#]*)[`\n#]", page.read_text("utf-8"), re.M)
        if page.name != "commands.md"
    ]
    typed = [
        (page, name, set(re.findall(r"--[a-z-]+", re.sub('"[^"]*"', "", rest))))
        for page, name, rest in used
        if name in known or "--" in rest
    ]

    assert len(typed) > 40
    assert [
        (page, name, flags - known.get(name, set())) for page, name, flags in typed if flags - known.get(name, set())
    ] == []


@pytest.mark.parametrize(
    ("guide", "file"),
    [
        ("is-a-pattern-worth-it", "patterns"),
        ("is-a-prompt-or-model-worth-it", "prompts"),
        ("is-my-agent-worth-it", "agent"),
    ],
)
def test_a_guide_shows_its_example_file_and_that_file_is_ready_to_run(cli, guide, file):
    path = ROOT / "examples/guides" / f"{file}.yaml"

    assert code_blocks(f"guides/{guide}.md", "yaml") == [path.read_text("utf-8").strip()]
    assert cli.json("run", path, "--dry-run")["trials"] > 100
