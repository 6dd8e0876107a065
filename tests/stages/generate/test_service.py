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
        return write_benchmark(subjects=[subject], baseline=False, **{"tasks": tasks} | (keys or {}))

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


def on_tasks(count, **keys):
    return {"tasks": [{"id": f"t{n}", "prompt": f"{n}", "checks": {"exact": "x"}} for n in range(count)], **keys}


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (Raw({"reply": None}), 'finds nothing in the reply {"reply": null}'),
        pytest.param(Raw("<h1>Sorry</h1>"), "finds nothing in the reply <h1>", marks=pytest.mark.slow),
        pytest.param(Raw(GOOD.body, delay=60), "past the time limit", marks=pytest.mark.slow),
        pytest.param(Raw("x" * 10_000_001), "past the limit of 10 MB", marks=pytest.mark.slow),
        pytest.param(Refuse(422, "too hard"), "HTTP 422: too hard", marks=pytest.mark.slow),
    ],
)
def test_its_own_failures_score_0(cli, provider, benchmark, failure, words):
    provider.script = lambda request: failure if int(request.body["message"]) >= 6 else GOOD

    report = cli.json("run", benchmark(keys=on_tasks(10, trial_timeout_s=3)))

    assert (stat(report, "staging")["mean"], stat(report, "staging")["trials"], len(provider.requests)) == (0.6, 10, 10)
    assert words in cli.value("select distinct error from trials where status = 'failed'")
    assert ("MB" in words) == ("4 past the size limit for an output" in str(report["checklist"]))


@pytest.mark.slow
@pytest.mark.parametrize(("status", "hard"), [(500, "0169"), (500, "6789"), (422, "0169")])
def test_a_crash_or_a_refusal_is_its_own_failure_wherever_the_hard_tasks_are(cli, provider, benchmark, status, hard):
    provider.script = lambda it: try_again(status) if it.body["message"] in hard else Raw(GOOD.body, delay=0.1)

    report = cli.json("run", benchmark(keys=on_tasks(10)))

    assert (stat(report, "staging")["mean"], stat(report, "staging")["trials"]) == (0.6, 10)
    assert stat(report, "staging")["costUsd"] == 6 * 0.25


@pytest.mark.slow
@pytest.mark.parametrize("status", [503, 404])
def test_another_error_on_one_task_leaves_it_out(cli, provider, benchmark, status):
    provider.script = lambda request: try_again(status) if request.body["message"] == "5" else GOOD

    cli("run", benchmark(keys=on_tasks(10)))

    assert cli.sql("select task_id, status from trials where status <> 'ok'") == [
        {"task_id": "t5", "status": "incomplete"}
    ]


@pytest.mark.slow
def test_an_outage_that_begins_in_a_run_is_no_score(cli, provider, benchmark):
    provider.script = in_turn(*[Raw(GOOD.body, delay=0.1)] * 6, try_again(500))

    cli("run", benchmark(keys=on_tasks(10)), code=3)

    assert cli.value("select min(score) from scores") == 1


@pytest.mark.slow
@pytest.mark.parametrize("status", [500, 422])
def test_a_service_that_answers_nothing_gets_no_score(cli, provider, benchmark, status):
    provider.script = lambda request: try_again(status)

    cli("run", benchmark(keys=on_tasks(10)), code=3)

    assert cli.value("select count(*) from scores") == 0


@pytest.mark.parametrize(
    "own", [{}, pytest.param({"cost_usd": None, "cost_per_trial_usd": 0.25}, marks=pytest.mark.slow)]
)
def test_a_reply_with_no_answer_counts_against_the_ceiling(cli, provider, benchmark, own):
    provider.script = lambda request: Raw({"usage": {"usd": 0.25}}) if int(request.body["message"]) % 3 else GOOD

    report = cli.json("run", benchmark(keys=on_tasks(30, max_cost_usd=1), **own), code=3)

    assert (report["totalCostUsd"], len(provider.requests)) == (1, 4)


@pytest.mark.slow
def test_a_service_that_declares_no_cost_cannot_run_past_a_ceiling(cli, provider, benchmark):
    provider.script = lambda request: Raw({"reply": {"text": "x"}})

    assert "Check the subject's `cost_usd`" in cli("run", benchmark(keys=on_tasks(30, max_cost_usd=1)), code=3).words
    assert len(provider.requests) == 1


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
        (
            {"body": {"login": {"user": "${USER}", "password": "hunter2"}}},
            {"body": {"login": {"user": "${USER}", "password": "[masked]"}}},
        ),
        ({"url": "http://me:${PASSWORD}@${HOST}/chat?api_key=${KEY}"}, {}),
        ({"body": {"login": {"user": "me", "password": "${PASSWORD}"}}}, {}),
    ],
)
def test_a_variable_beside_a_written_credential_does_not_keep_it_from_being_masked(given, stored):
    keys = {"url": "http://127.0.0.1/chat"} | given

    assert Subject(**keys).masked() == Subject(**keys | stored)
