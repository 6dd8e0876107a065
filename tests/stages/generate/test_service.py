"""An agent that is a running service."""

from pathlib import Path

import pytest

from support.benchmarks import check, stat, write_benchmark
from support.provider import in_turn
from support.wire import Raw, Refuse, try_again
from worthit.spec.subject import Subject

TOKEN = "staging-0123456789abcdef"
GOOD = Raw({"reply": {"text": "x"}, "usage": {"usd": 0.25}})


@pytest.fixture
def benchmark(home, provider, monkeypatch):
    monkeypatch.setenv("STAGING", TOKEN)

    def write(task=None, keys=None, **own):
        subject = {"name": "staging", "url": f"{provider.url}/chat", "headers": {"Authorization": "Bearer ${STAGING}"}}
        subject |= {"body": {"message": "{prompt}"}, "output": "reply.text", "cost_usd": "usage.usd"} | own
        tasks = [{"checks": {"exact": "x"}} | (task or {"prompt": "Why?"})]
        return write_benchmark(tasks=tasks, subjects=[subject], baseline=False, **keys or {})

    return write


def test_values_go_in_as_json_and_the_answer_and_cost_come_out(cli, provider, benchmark):
    provider.script = in_turn(try_again(503), GOOD)
    prompt = 'Say "hi"\n${STAGING} {system}'

    report = cli.json("run", benchmark({"prompt": prompt}, {"max_cost_usd": 1}))

    assert [request.body for request in provider.requests] == [{"message": prompt}] * 2
    assert provider.requests[0].headers["authorization"] == f"Bearer {TOKEN}"
    assert (stat(report, "staging")["mean"], report["totalCostUsd"]) == (1, 0.25)
    assert check(report, "metered")["message"] == "The cost of staging is self-declared, not measured."


@pytest.mark.parametrize("header", ["Bearer ${STAGING}", f"Bearer {TOKEN}"])
@pytest.mark.slow
def test_an_outage_is_resumed_and_no_credential_is_stored(cli, provider, benchmark, header):
    provider.script = in_turn(Refuse(401, f"{TOKEN} is not known"), GOOD)
    file = benchmark(headers={"Authorization": header})

    stopped = cli("run", file, code=3)
    report = cli.json("resume", "latest", *["--benchmark", file] * ("$" not in header))
    cli("export", "latest", "-o", "run.jsonl")

    assert "The service of staging failed: HTTP 401: [masked] is not known" in stopped.words
    assert stat(report, "staging")["mean"] == 1
    assert provider.requests[1].headers["authorization"] == f"Bearer {TOKEN}"
    assert TOKEN not in Path("run.jsonl").read_text()


def test_an_output_that_finds_nothing_is_no_score(cli, provider, benchmark):
    provider.script = lambda request: Raw({"answer": "x"})

    assert 'finds nothing in the reply {"answer": "x"}' in cli("run", benchmark(), code=3).words


def test_a_conversation_needs_a_place_in_the_body(cli, provider, benchmark):
    provider.script = lambda request: GOOD

    refused = cli("run", benchmark({"turns": ["a", "b"]}), code=2)
    cli("run", benchmark({"turns": ["a", "b"]}, body={"messages": "{messages}", "session": "{trial}"}))

    first, second = (request.body for request in provider.requests)
    assert "needs {messages} or {history} or {trial}" in refused.err
    assert [message["content"] for message in second["messages"]] == ["a", "x", "b"]
    assert first["session"] == second["session"] != "{trial}"


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"url": "http://me:hunter2@${HOST}/chat"}, {"url": "http://[masked]@${HOST}/chat"}),
        ({"url": "http://${HOST}/chat?api_key=hunter2"}, {"url": "http://${HOST}/chat?api_key=[masked]"}),
        ({"body": {"login": {"user": "${USER}", "password": "hunter2"}}}, {"body": {"login": "[masked]"}}),
        ({"url": "http://me:${PASSWORD}@${HOST}/chat?api_key=${KEY}"}, {}),
        ({"body": {"login": {"user": "me", "password": "${PASSWORD}"}}}, {}),
    ],
)
def test_a_variable_beside_a_written_credential_does_not_keep_it_from_being_masked(given, stored):
    keys = {"url": "http://127.0.0.1/chat"} | given

    assert Subject(**keys).masked() == Subject(**keys | stored)
