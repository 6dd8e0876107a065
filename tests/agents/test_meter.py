"""What --meter makes of its calls."""

import pytest

import worthit
from support import wire
from support.agents import sh, task
from support.streams import Stream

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
@pytest.mark.parametrize(("network", "score"), [("proxy", 0), ("open", 1)])
def test_a_metered_agent_reaches_only_the_proxy_and_setup_keeps_the_network(cli, repository, provider, network, score):
    repository.project(sandbox={"network": network}, models={"openai/coder": {"price": {"input": 1, "output": 1}}})
    provider.script = lambda request: wire.Say("Hi.")
    connect = f"import socket; socket.create_connection(('127.0.0.1', {provider.url.rpartition(':')[2]}))"
    direct = {"command": "{python}", "args": ["-c", connect]}
    tasks = [
        calling("proxy", 1) | {"setup": direct},
        task("agent") | {"run": direct},
        task("verify") | {"verify": direct},
    ]

    worthit.bench_run(repository.manifest(*tasks), meter=True)

    assert {it["taskId"]: it["score"] for it in cli.json("show")} == {"proxy": 1, "agent": score, "verify": score}
    assert len(provider.requests) == 1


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
