"""The real Claude Code, against the scripted provider."""

import json
import re

import pytest

from support import wire
from support.agent_clis import KEY, MCP_SERVER, skill, uses_of
from support.agents import sh
from support.provider import in_turn
from support.streams import INPUT_TOKENS, OUTPUT_TOKENS, Stream

pytestmark = pytest.mark.slow

MODEL = ["--model", "claude-sonnet-4-6"]
IMPATIENT = {
    "CLAUDE_ENABLE_STREAM_WATCHDOG": "1",
    "CLAUDE_STREAM_IDLE_TIMEOUT_MS": "1000",
    "CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS": "1000",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
}


def test_an_arena_gives_each_side_its_own_instructions_skills_and_settings(cli, provider, repository, profiles):
    hook = {"hooks": [{"type": "command", "command": "echo MARK-hook"}]}
    settings = {
        "permissions": {"allow": ["Edit(~/outside.txt)"]},
        "env": {"ANTHROPIC_CUSTOM_HEADERS": "x-setting: MARK-setting"},
        "hooks": {"SessionStart": [hook]},
    }
    repository.commit(
        {
            "CLAUDE.md": "MARK-instructions. See @docs/style.md",
            "CLAUDE.local.md": "MARK-local",
            "docs/style.md": "As committed.",
            ".claude/rules/rule.md": "MARK-rule",
            ".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: MARK-skill\n---\nTidy up.",
            ".claude/settings.json": json.dumps(settings),
        }
    )
    repository.write({"docs/style.md": "MARK-import"})
    # Only the project's own rule allows this, and only in a clone that is trusted.
    write = Stream(tool="Write", arguments={"file_path": "~/outside.txt", "content": "x"})
    provider.script = lambda request: Stream() if "tool_result" in json.dumps(request.body["messages"]) else write
    manifest = repository.manifest({"id": "a", "prompt": "Go.", "verify": sh("test -f ~/outside.txt")}, agent="claude")
    flags = ["--left", "bare", "--right", "mine", "--runs", 1, "--min-runs", 1]
    flags += [*MODEL, "--effort", "low", "--budget", 1]

    report = cli.json("bench", "arena", "--tasks", manifest, *flags, "--yes")

    assert [side["verified"] for side in report["sides"]] == [0, 1], cli("show").out
    bare, _, mine, _ = (json.dumps([request.body, request.headers]) for request in provider.requests)
    marks = ["instructions", "local", "import", "rule", "skill", "setting", "hook"]
    assert [mark for mark in marks if f"MARK-{mark}" in mine] == marks and "MARK-" not in bare
    for request in provider.requests:
        assert (request.headers["x-api-key"], request.body["output_config"]["effort"]) == (KEY, "low")
    for side in report["sides"]:
        assert (side["tokensPerTrial"], side["reportedModels"]) == (2 * (INPUT_TOKENS + OUTPUT_TOKENS), MODEL[1:])
        assert side["costPerTrialUsd"] > 0
    assert [json.loads(trial["output"])["result"] for trial in cli.json("show")] == ["Done."] * 2
    [warning] = report["warnings"]
    assert warning.startswith("bare: claude was denied the use of Write.")


def test_the_stream_gives_the_calls_and_what_is_called_loaded_reached_the_model(cli, provider, repository, profiles):
    servers = {"my.words": {"command": "python3", "args": ["server.py"]}, "broken": {"command": "false"}}
    servers["idle"] = servers["my.words"]
    repository.commit(
        {
            "CLAUDE.md": "@style.md @notes.mdx",
            "AGENTS.md": "@for-codex.md @opened.md",
            **{name: f"MARK-{name}" for name in ("style.md", "notes.mdx", "for-codex.md", "opened.md")},
            ".claude/skills/tidy/SKILL.md": skill("tidy"),
            ".claude/skills/spare/SKILL.md": skill("spare"),
            ".claude/skills/manual/SKILL.md": skill("manual", "disable-model-invocation: true"),
            ".claude/skills/unlisted/SKILL.md": skill("unlisted", "user-invocable: false"),
            ".agents/skills/misplaced/SKILL.md": skill("misplaced"),
            ".claude/settings.json": json.dumps({"permissions": {"allow": ["mcp__my_words"]}}),
            ".mcp.json": json.dumps({"mcpServers": servers}),
            "server.py": MCP_SERVER,
        }
    )
    calls = {"Skill": {"skill": "tidy"}, "mcp__my_words__look_up": {"word": "x"}, "Read": {"file_path": "opened.md"}}
    calls["Bash"] = {"command": "echo $ANTHROPIC_API_KEY > key; grep -h '' key"}
    provider.script = in_turn(*(Stream(tool=name, arguments=given) for name, given in calls.items()), Stream())
    manifest = repository.manifest({"id": "a", "prompt": "Go.", "verify": sh("true")}, agent="claude")

    report = cli.json("bench", "run", "--tasks", manifest, "--config", "mine", *MODEL, "--yes")

    assert uses_of(report) == {
        "tidy": (True, True),
        "spare": (True, False),
        "manual": (False, False),
        "unlisted": (None, False),
        "misplaced": (False, False),
        "my.words": (True, True),
        "idle": (True, False),
        "broken": (False, False),
        "style.md": (True, None),
        "notes.mdx": (False, False),
        "for-codex.md": (False, False),
        "opened.md": (True, True),
    }
    offered = set(re.findall(r"MARK-([\w.-]+)", json.dumps(provider.requests[0].body)))
    assert offered == {"tidy", "spare", "unlisted", "style.md"}
    [trial] = cli.json("show")
    assert {use["name"]: use["arguments"] for use in trial["toolUses"]} == calls
    assert trial["toolUses"][1]["result"] == "x is a word" and KEY not in json.dumps(trial)


def test_a_metered_call_of_a_tool_is_listed_once(cli, provider, repository, profiles, dead_end):
    quiet = dead_end | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    repository.project(profiles={"quiet": {"env": quiet}})
    provider.script = in_turn(Stream(tool="Bash", arguments={"command": "echo heard"}), Stream())
    manifest = repository.manifest({"id": "a", "prompt": "Go.", "verify": sh("true")}, agent="claude")

    cli("bench", "run", "--tasks", manifest, "--config", "quiet", *MODEL, "--meter", "--yes")

    [trial] = cli.json("show")
    assert [use["result"].split()[0] for call in trial["calls"] for use in call["toolUses"]] == ["heard"]
    assert trial["toolUses"] == [] and cli("show").words.count("echo heard") == 1


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (wire.Hangup(), "incomplete"),
        (Stream(cut_after=3), "incomplete"),
        (Stream(cut_after=3, stalls=True), "incomplete"),
        (wire.Refuse(404, "model: claude-sonnet-4-6", "not_found_error"), "incomplete"),
        (wire.Refuse(400, "prompt is too long: 300000 tokens > 200000 maximum", "invalid_request_error"), "failed"),
    ],
    ids=["closed socket", "closed mid-response", "idle stream", "unknown model", "long prompt"],
)
def test_an_outage_is_not_scored_and_a_fault_of_the_trial_is(cli, provider, repository, profiles, reply, status):
    profiles(**IMPATIENT)
    provider.script = lambda request: reply
    manifest = repository.manifest({"id": "a", "prompt": "Go.", "verify": sh("true")}, agent="claude")

    cli("bench", "run", "--tasks", manifest, "--config", "bare", *MODEL, "--yes", code=0 if status == "failed" else 3)

    assert provider.requests and cli.value("select status from trials") == status


def test_retries_that_outlast_the_time_limit_are_an_outage(cli, provider, repository, profiles):
    profiles(CLAUDE_CODE_MAX_RETRIES="10")
    provider.script = lambda request: wire.Refuse(529, "Overloaded", "overloaded_error")
    task = {"id": "a", "prompt": "Go.", "verify": sh("true"), "timeoutMs": 12_000}
    manifest = repository.manifest(task, agent="claude")

    stopped = cli.json("bench", "run", "--tasks", manifest, "--config", "bare", *MODEL, "--yes", code=3)

    assert "retrying its provider (529, overloaded)" in stopped["warnings"][0]
