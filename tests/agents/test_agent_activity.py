"""What is kept of a named agent's events, against stand-ins. The real programs have test files of their own."""

import json
import re

import pytest

import worthit
from support.agent_clis import skill
from support.agents import install, sh
from support.web import serving
from worthit.spec.agents.configuration import Configuration, File
from worthit.stages.generate.solvers.coding_agent.activity import READERS, STREAM_CHARACTERS, part_uses

INIT = {"type": "system", "subtype": "init", "skills": ["tidy"], "mcp_servers": [{"name": "db", "status": "failed"}]}
RESULT = {"type": "result", "result": "Done."}
STARTED = {"type": "thread.started"}
GUIDE = "Always write the tests first.\nNever push to the main branch.\n"
TASK = {"id": "a", "prompt": "Go.", "verify": sh("true")}


def call(name, arguments, result=None, id="1", **more):
    blocks = [{"type": "tool_use", "id": id, "name": name, "input": arguments}]
    if result is not None:
        blocks.append({"type": "tool_result", "tool_use_id": id, "content": result, **more})
    return [{"message": {"content": [block]}} for block in blocks]


def command(words, output):
    item = {"id": "1", "type": "command_execution", "command": words, "aggregated_output": output}
    return {"type": "item.completed", "item": item}


def lines(*events):
    return "".join(f"{json.dumps(event)}\n" for event in events)


SKILL = {".claude/skills/tidy/SKILL.md": skill("tidy")}
IMPORT = {"AGENTS.md": "@docs/guide.md", "docs/guide.md": GUIDE}
SERVER = {".mcp.json": '{"mcpServers": {"db": {}}}'}
WITH_AGENTS_MD = INIT | {"plugins": [{"name": "cc-plugin-agents-md"}]}


@pytest.mark.parametrize(
    ("agent", "files", "events", "seen"),
    [
        ("claude", SKILL, [INIT, *call("Skill", {"skill": "tidy"}, "Launching")], (True, True)),
        ("claude", SKILL, [INIT, *call("Skill", {"skill": "tidy"}, "Denied", is_error=True)], (True, False)),
        ("claude", SKILL, [INIT | {"skills": []}], (False, False)),
        ("claude", SKILL, [RESULT], (None, None)),
        (
            "claude",
            SKILL,
            [INIT | {"skills": 3}, {"message": {"content": [None, {"type": "tool_use"}]}}],
            (False, False),
        ),
        ("claude", SERVER, [INIT | {"mcp_servers": [{"name": "db", "status": "pending"}]}], (None, False)),
        ("claude", IMPORT, [WITH_AGENTS_MD], (True, None)),
        ("claude", IMPORT | {"CLAUDE.local.md": ""}, [WITH_AGENTS_MD], (False, False)),
        ("claude", IMPORT, [INIT], (None, None)),
        ("codex", IMPORT, [STARTED, command("cd docs; head -1 guide.md", GUIDE.splitlines()[0])], (True, True)),
        ("codex", IMPORT, [STARTED, command("cat docs/*", GUIDE)], (True, True)),
        ("codex", IMPORT, [STARTED, command("wc -l docs/guide.md", "2")], (None, None)),
        ("codex", IMPORT, [STARTED, command("ls docs", "guide.md")], (False, False)),
        ("codex", IMPORT, [STARTED, {"item": {"type": "collab_tool_call"}}], (None, None)),
        (None, SKILL, [], (None, None)),
    ],
)
def test_a_part_is_loaded_or_used_only_as_far_as_the_events_show(agent, files, events, seen):
    configuration = Configuration("", "", {path: File(text.encode()) for path, text in files.items()})
    [use] = part_uses(agent, READERS[agent or "claude"](iter(events)), configuration, "Go.", "", str)
    assert (use.is_loaded, use.is_used) == seen


@pytest.mark.slow
def test_a_program_that_cannot_be_run_is_refused(home, repository, machine):
    install(machine, "claude", "")
    (machine / "bin" / "claude").write_text("#!/no/such/interpreter\n")
    with pytest.raises(worthit.InputError, match="can't start: claude: "):
        worthit.bench_run(repository.manifest(TASK, agent="claude"))


@pytest.mark.slow
def test_a_long_stream_that_is_cut_off_keeps_every_call_and_no_login(cli, repository, machine, home):
    login = "the-secret-of-the-login-file"
    (machine / "home" / ".login").write_text(login)
    calls = [call("Bash", {"command": f"step {n} {login}"}, f"{login} {n}" + "x" * 100_000, n) for n in range(200)]
    last = call("Bash", {"command": "<b>sleep</b>"}, id="last")
    repository.commit({"stream": lines(INIT, *(event for pair in calls for event in pair), *last)})
    repository.project(auth={"files": ["~/.login"]})
    install(machine, "claude", "[ $1 = --version ] || { cat stream; sleep 60; }")

    cli("bench", "run", "--tasks", repository.manifest(TASK | {"timeoutMs": 1500}, agent="claude"), "--yes")

    [trial] = cli.json("show")
    *finished, unfinished = trial["toolUses"]
    assert trial["limiter"] == "timeout" and "result" not in unfinished
    assert [use["arguments"]["command"] for use in finished] == [f"step {n} [masked]" for n in range(200)]
    assert finished[100]["result"].startswith("[masked] 100x") and len(finished[100]["result"]) == 2000
    assert len(trial["details"]["events"]) == STREAM_CHARACTERS and login not in json.dumps(trial)
    assert 'Bash({"command": "step 100 [masked]"})' in cli("show").words
    with serving(home) as web:
        page = web.get("/runs/latest/trial", task="a", subject="current", repetition=1)
    assert "201 tool calls" in page.text and "<b>sleep</b>" in page.text and "<b>sleep" not in page.response.text


@pytest.mark.slow
def test_every_report_counts_the_trials_that_used_a_part_and_warns_of_one_never_loaded(cli, repository, machine):
    using = lines(INIT, *call("Skill", {"skill": "tidy"}, "Launching"), RESULT)
    repository.commit(SKILL | SERVER | {"use": using, "skip": lines(INIT, RESULT)})
    install(machine, "claude", 'for prompt; do :; done; cat "$prompt"')
    manifest = repository.manifest(*(TASK | {"id": id, "prompt": id} for id in ("use", "skip")), agent="claude")

    worthit.bench_run(manifest, config=["bare", "current"], runs=1, name="study")
    worthit.bench_run(manifest, name="one")

    for run in ("study", "one"):
        report = cli.json("report", run)
        counts = [(it["subject"], it["name"], it["loaded"], it["used"]) for it in report["configurationParts"]]
        assert counts == [("current", "tidy", 2, 1), ("current", "db", 0, 0)]
        assert 'Never loaded in current: MCP server db (Claude Code gave its status as "failed")' in str(report)
        assert "| current | skill tidy | 2 of 2 | 1 of 2 |" in cli("report", run, "--format", "markdown").out
        page = cli("report", run, "--format", "html").out
        assert re.search("<td[^>]*>skill tidy</td><td[^>]*>2 of 2</td><td[^>]*>1 of 2</td>", page)
        assert "skill tidy" in cli("report", run).words
    assert len(cli.json("bench", "compare", "one", "one")["configurationParts"]) == 4
