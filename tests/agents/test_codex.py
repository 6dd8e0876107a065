"""The real Codex, against the scripted provider."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from support import wire
from support.agent_clis import KEY, MCP_SERVER, skill, uses_of
from support.agents import install, sh
from support.provider import in_turn
from support.streams import INPUT_TOKENS, OUTPUT_TOKENS, Stream

pytestmark = pytest.mark.slow

MODEL = ["--model", "gpt-5.4"]
NO_SANDBOX = 'sandbox_mode = "danger-full-access"\n'
UNSHARE = shutil.which("unshare")


def has_user_namespaces():
    return (
        bool(UNSHARE)
        and not subprocess.run([UNSHARE, "--map-root-user", UNSHARE, "--version"], capture_output=True).returncode
    )


def touching(request):
    is_done = any(item.get("type") == "function_call_output" for item in request.body["input"])
    return Stream() if is_done else Stream(tool="exec_command", arguments={"cmd": "touch done", "login": False})


@pytest.fixture
def manifest(repository, profiles):
    if not has_user_namespaces():
        repository.write({"codex.toml": NO_SANDBOX + (repository.folder / "codex.toml").read_text()})
    return repository.manifest({"id": "a", "prompt": "Go.", "verify": sh("test -f done")}, agent="codex")


def test_an_arena_gives_each_side_its_own_instructions_skills_settings_and_hooks(cli, provider, repository, manifest):
    hook = {"hooks": [{"type": "command", "command": "echo MARK-hook"}]}
    repository.commit(
        {
            "AGENTS.override.md": "MARK-instructions",
            ".agents/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: MARK-skill\n---\nTidy up.",
            ".codex/config.toml": 'developer_instructions = "MARK-setting"',
            ".codex/hooks.json": json.dumps({"hooks": {"SessionStart": [hook]}}),
        }
    )
    provider.script = touching
    flags = ["--left", "bare", "--right", "mine", "--runs", 1, "--min-runs", 1, *MODEL, "--effort", "low"]

    report = cli.json("bench", "arena", "--tasks", manifest, *flags, "--yes")

    assert [side["verified"] for side in report["sides"]] == [1, 1], cli("show").out
    bare, _, mine, _ = (json.dumps(request.body) for request in provider.requests)
    marks = ["instructions", "skill", "setting", "hook"]
    assert [mark for mark in marks if f"MARK-{mark}" in mine] == marks and "MARK-" not in bare
    for request in provider.requests:
        sent = request.headers["authorization"], request.model, request.body["reasoning"]["effort"]
        assert sent == (f"Bearer {KEY}", MODEL[1], "low")
    assert [side["tokensPerTrial"] for side in report["sides"]] == [2 * (INPUT_TOKENS + OUTPUT_TOKENS)] * 2


def test_the_stream_gives_the_calls_and_only_what_it_shows_is_known(cli, provider, repository, manifest):
    server = 'command = "python3"\nargs = ["server.py"]\n'
    repository.commit(
        {
            "AGENTS.md": "@opened.md @closed.md",
            **{name: f"MARK-{name}" for name in ("opened.md", "closed.md")},
            ".agents/skills/tidy/SKILL.md": skill("tidy"),
            ".agents/skills/spare/SKILL.md": skill("spare"),
            ".agents/skills/malformed/SKILL.md": "MARK-malformed",
            ".claude/skills/misplaced/SKILL.md": skill("misplaced"),
            ".codex/config.toml": f"[mcp_servers.my-words]\n{server}[mcp_servers.idle]\n{server}",
            ".mcp.json": json.dumps({"mcpServers": {"for_claude": {"command": "python3", "args": ["server.py"]}}}),
            "server.py": MCP_SERVER,
        }
    )
    reading = {"cmd": "cat .agents/skills/tidy/SKILL.md opened.md", "login": False}
    looking_up = Stream(tool="look_up", namespace="mcp__my_words", arguments={"word": "x"})
    provider.script = in_turn(Stream(tool="exec_command", arguments=reading), looking_up, Stream())

    report = cli.json("bench", "run", "--tasks", manifest, "--config", "mine", *MODEL, "--yes")

    assert uses_of(report) == {
        "tidy": (True, True),
        "spare": (None, False),
        "malformed": (False, False),
        "misplaced": (False, False),
        "my-words": (True, True),
        "idle": (None, False),
        "for_claude": (False, False),
        "opened.md": (True, True),
        "closed.md": (False, False),
    }
    first = json.dumps(provider.requests[0].body)
    assert set(re.findall(r"MARK-([\w.-]+)", first)) == {"tidy", "spare"} and "for_claude" not in first
    [trial] = cli.json("show")
    command, looked_up = trial["toolUses"]
    assert reading["cmd"] in command["arguments"]["command"] and "MARK-opened.md" in command["result"]
    assert (looked_up["arguments"], looked_up["result"], trial["output"]) == ({"word": "x"}, "x is a word", "Done.")


def test_a_broken_sandbox_stops_the_run_unpaid_and_the_advice_works(cli, provider, repository, machine, manifest):
    if not has_user_namespaces():
        pytest.skip("It takes a user namespace to forbid further ones")
    # As in a container: Codex runs in a namespace of its own, within which no other can be made.
    real = (machine / "bin" / "codex").rename(machine / "bin" / "real-codex")
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$0" "$@"'
    install(machine, "codex", shlex.join([UNSHARE, "--map-root-user", "sh", "-c", forbid, str(real)]) + ' "$@"')
    provider.script = touching
    command = ["bench", "run", "--tasks", manifest, "--config", "mine", *MODEL, "--yes", "--allow-unsandboxed"]
    (machine / "bin" / "bwrap").unlink()

    stopped = cli.json(*command, code=3)

    assert (stopped["stopReason"], provider.requests) == ("error", [])
    assert cli.value("select status from trials") == "incomplete"
    assert "bwrap: " in stopped["warnings"][0] and NO_SANDBOX.strip() in stopped["warnings"][0]
    repository.write({".codex/config.toml": NO_SANDBOX})
    assert cli.json(*command)["sides"][0]["verified"] == 1


UNSUPPORTED = "The 'gpt-5.4' model is not supported when using Codex with a ChatGPT account."


@pytest.mark.parametrize(
    ("reply", "said", "status"),
    [
        (wire.Raw({"detail": UNSUPPORTED}, 400), "model is not supported", "incomplete"),
        (wire.Refuse(429, code="usage_not_included"), "upgrade to Plus", "incomplete"),
        (wire.Refuse(400, "Your input exceeds the context window.", "context_length_exceeded"), "context", "failed"),
    ],
    ids=["unsupported model", "plan", "long prompt"],
)
def test_an_outage_is_not_scored_and_a_fault_of_the_trial_is(cli, provider, manifest, reply, said, status):
    provider.script = lambda request: reply

    cli("bench", "run", "--tasks", manifest, "--config", "bare", *MODEL, "--yes", code=0 if status == "failed" else 3)

    [trial] = cli.sql("select status, error from trials")
    assert trial["status"] == status and said in trial["error"]
