"""The recipe in the docs, with the real mini-swe-agent against the scripted provider."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from support import wire
from support.docs import ROOT

PYTHON = os.environ.get("MINI_SWE_AGENT_PYTHON")


def model(request):
    """It anchors the pattern only if the instructions remind it."""
    if any(message["role"] == "tool" for message in request.body["messages"]):
        command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
    else:
        folder = "/trial-output/" if "Anchor ignore patterns" in request.text else "trial-output/"
        command = f"printf '%s\\n' '*.scratchpad' '!pinned.scratchpad' {folder} >> .gitignore"
    return wire.Say("Next step.", tool_calls=[("bash", {"command": command})])


@pytest.mark.slow
@pytest.mark.skipif(not PYTHON, reason="MINI_SWE_AGENT_PYTHON names no interpreter that has mini-swe-agent")
def test_mini_swe_agent_does_a_starter_task_in_an_arena(cli, provider, repository):
    provider.script = model
    repository.write({"lean.md": "Anchor ignore patterns."})
    offline = {"env": {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}}
    profiles = {"bare": offline, "lean": {"extends": "bare", "files": {"AGENTS.md": "lean.md"}}}
    repository.project(profiles=profiles, auth={"env": ["OPENAI_API_KEY", "OPENAI_API_BASE"]})
    agent = f"{shlex.quote(PYTHON)} {{manifestDir}}/mini.py {{prompt}}"
    cli("bench", "scaffold", "--repo", repository.folder, "--agent", agent)
    shutil.copy(ROOT / "examples/mini_swe_agent_wrapper.py", "bench/mini.py")
    manifest = json.loads(Path("bench/tasks.json").read_text())
    manifest["tasks"] = [task for task in manifest["tasks"] if task["id"] == "ignore-rules"]
    Path("bench/tasks.json").write_text(json.dumps(manifest))

    settings = ["--model", "openai/gpt-5.4-mini", "--budget", "0.50", "--runs", "2", "--max-cv", "9"]
    report = cli.json("bench", "arena", "--left", "bare", "--right", "lean", *settings, "--yes")

    assert [side["verified"] for side in report["sides"]] == [0, 2], cli("show").out
    assert (report["winner"], len(provider.requests)) == ("right", 8)
    assert all(side["tokensPerTrial"] > 0 and side["costPerTrialUsd"] > 0 for side in report["sides"])
    assert "Whether x/trial-output/log is ignored" in cli("show", "--subject", "bare").words
