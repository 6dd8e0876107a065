"""Agents whose calls go through the proxy."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from support.any_format import Reply
from support.benchmarks import CALL_USD, PRICE, check, stat, write_benchmark
from support.cli import wait_until
from support.provider import fair_judge, in_turn
from support.streams import Stream
from support.wire import Raw, Refuse, Say, Usage, try_again

CLIENT = """
import json, os, sys, time, urllib.request, urllib.error

def send(route, key=None, timeout=60, **body):
    headers = {"Authorization": "Bearer " + (key or os.environ["OPENAI_API_KEY"])}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + route, json.dumps(body).encode(), headers)
    try:
        return urllib.request.urlopen(request, timeout=timeout)
    except urllib.error.HTTPError as error:
        return error

def ask(text="?", model="worker", route="/chat/completions", **more):
    is_chat = route in ("/chat/completions", "/messages")
    said = {"messages": [{"role": "user", "content": text}]} if is_chat else {"input": text}
    return send(route, model=model, **said, **more).read().decode()
"""
MODELS = {model: {"price": PRICE} for model in ("openai/worker", "openai/judge", "anthropic/other")}


@pytest.fixture
def run(cli, provider):
    """Runs this code as an agent, by default on one task that any output with an x in it passes."""

    def run(code, exit_code=0, subject=None, flags=(), **keys):
        Path("agent.py").write_text(f"{CLIENT}\n{code}")
        agent = {"name": "agent", "command": [sys.executable, "-S", "agent.py"]} | (subject or {})
        usual = {"tasks": [{"prompt": "Why?", "checks": {"contains": "x"}}], "baseline": False, "models": MODELS}
        return cli.json("run", write_benchmark(subjects=[agent], **usual | keys), *flags, code=exit_code)

    provider.script = lambda request: Reply("x")
    return run


@pytest.mark.slow
def test_every_format_is_passed_on_whole_and_priced_streamed_or_not(cli, provider, run):
    code = """
for stream in (False, True):
    print(ask(stream=stream, novel={"a": 1}, api_base="http://127.0.0.1:1"))
    print(ask(route="/responses", stream=stream, novel={"a": 1}))
    print(ask(route="/messages", model="other", stream=stream, novel={"a": 1}))
ask(route="/embeddings", novel={"a": 1})
"""
    report = run(code)

    assert [request.body["novel"] for request in provider.requests] == [{"a": 1}] * 7
    assert {request.headers.get("x-api-key") or request.headers["authorization"] for request in provider.requests} == {
        "Bearer sk-openai-0123456789abcdef",
        "sk-anthropic-0123456789abcdef",
    }
    assert [row["response"] for row in cli.sql("select response from calls order by started_at")] == [*"xxxxxx", ""]
    assert [(row["model"], row["role"], row["calls"], row["costUsd"]) for row in report["spending"]] == [
        ("openai/worker", "agent", 4, 4 * CALL_USD),
        ("anthropic/other", "agent", 2, 2 * CALL_USD),
        ("openai/worker", "embedding", 1, 0.001),
    ]
    assert '"choices": []' not in cli.value("select output from trials")
    assert check(report, "metered")["status"] == "pass"


@pytest.mark.parametrize(
    ("route", "target"),
    [("/chat/completions", "anthropic/other"), ("/responses", "anthropic/other"), ("/messages", "openai/worker")],
)
@pytest.mark.slow
def test_use_model_translates_across_providers(cli, provider, run, route, target):
    provider.script = lambda request: Reply("xyzzy")
    asked = f"route='{route}', model='big', stream=stream, max_tokens=9, api_base='http://127.0.0.1:1'"
    code = f"for stream in (False, True): print('xyzzy' in ask({asked}))"

    report = run(code, subject={"use_model": target})

    assert cli.value("select output from trials") == "True\nTrue"
    assert [request.model for request in provider.requests] == [target.partition("/")[2]] * 2
    assert stat(report, "agent")["costUsd"] == 2 * CALL_USD


def test_a_stream_reaches_the_agent_before_it_ends(provider, run):
    def parts():
        yield 'data: {"choices": [{"index": 0, "delta": {"content": "x"}}]}\n\n'
        wait_until(Path("seen").exists, timeout=20)
        yield 'data: {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}\n\n'

    provider.script = lambda request: Raw(parts())

    report = run(
        "reply = send('/chat/completions', model='worker', stream=True)\n"
        "print(reply.readline()); open('seen', 'w'); reply.read()"
    )

    assert stat(report, "agent")["mean"] == 1


def test_the_agent_has_a_key_of_its_own_and_nothing_else_works(cli, provider, run, monkeypatch):
    monkeypatch.setenv("A_COPY", f"Bearer {os.environ['OPENAI_API_KEY']}")
    code = """
earlier = open("key").read() if os.path.exists("key") else "wrong"
open("key", "w").write(os.environ["OPENAI_API_KEY"])
open("environment", "w").write(repr(os.environ))
print(send("/chat/completions", earlier, model="worker").status, send("/files").status, end=" ")
print(os.environ["MINE"] == os.environ["OPENAI_BASE_URL"])
print(send("/chat/completions", model="huggingface/http://127.0.0.1:1").status)
"""
    report = run(code, runs=2, concurrency=1, subject={"env": {"MINE": "${OPENAI_BASE_URL}"}})

    assert cli.value("select distinct output from trials") == "401 404 True\n400"
    assert "0123456789abcdef" not in Path("environment").read_text()
    assert not provider.requests
    assert stat(report, "agent")["costUsd"] is None
    assert "agent answered 2 times without a metered call" in check(report, "metered")["message"]
    assert any("agent asked for POST /v1/files" in warning for warning in report["warnings"])


@pytest.mark.parametrize("fault", [try_again(503), Refuse(401), Stream(cut_after=3)], ids=["down", "key", "torn"])
@pytest.mark.slow
def test_an_outage_leaves_the_trial_incomplete_though_the_agent_swallows_it(cli, provider, run, fault):
    provider.script = lambda request: fault

    run("try: ask(route='/messages', model='other', stream=True)\nfinally: print('x')", exit_code=3)

    assert cli.value("select status from trials") == "incomplete"


def test_calls_are_retried_and_an_agent_may_recover_from_its_own_bad_request(cli, provider, run):
    provider.script = in_turn(try_again(), Refuse(400, "no such parameter"), Reply("x"))

    report = run("print(ask()); print(ask())")

    assert "no such parameter" in cli.value("select output from trials")
    assert (stat(report, "agent")["mean"], cli.value("select count(*) from calls")) == (1, 3)


@pytest.mark.slow
def test_an_abandoned_call_is_still_recorded(provider, run):
    provider.script = lambda request: Reply("x", delay=1)

    report = run("try: ask(timeout=0.5)\nexcept TimeoutError: print('x')")

    assert stat(report, "agent")["costUsd"] == CALL_USD


def test_an_agent_that_never_stops_asking_fails_at_max_calls(cli, provider, run):
    run("while True: ask()", max_calls=3)

    assert (len(provider.requests), cli.value("select limiter from trials")) == (3, "calls")


def test_a_ceiling_refuses_a_model_with_no_price_before_it_is_called(provider, run):
    report = run("ask(model='unheard-of')", exit_code=3, max_cost_usd=1)

    assert not provider.requests
    assert "openai/unheard-of has no known price" in " ".join(report["warnings"])


def test_a_command_gets_the_brief_and_the_prompt_as_text(cli, run):
    code = "print(sys.argv[1:], repr(sys.stdin.read()), open(os.environ['WORTHIT_BRIEF']).read())"
    code += "; print('Thinking', file=sys.stderr)"
    task = {"turns": ["a", "$(b) {prompt}"], "system": "Be kind.", "checks": {"contains": "x"}}

    run(code, tasks=[task], subject={"command": [sys.executable, "agent.py", "--ask={prompt}"]})

    output = cli.value("select output from trials")
    assert output.startswith("['--ask=$(b) {prompt}'] '' ")
    brief = json.loads(output.partition(" '' ")[2])
    assert (brief["system"], brief["history"][0]) == ("Be kind.", {"role": "user", "content": "a"})
    assert "Stderr: Thinking" in cli("show").words


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("sys.exit('Out of luck')", "failed", "exited with 1. Out of luck"),
        ("sys.exit(75)", "incomplete", "which signals an outage"),
        ("while True: print('x' * 9999)", "failed", "past the limit of 1 MB"),
    ],
)
@pytest.mark.slow
def test_how_a_command_ends(cli, run, code, status, words):
    run(code, exit_code=3 * (status == "incomplete"))

    assert words in cli.value(f"select error from trials where status = '{status}'")
    if "MB" in words:
        report = cli("report", "--full").words
        assert "1 past the size limit for an output" in report and "token limit" not in report


@pytest.mark.slow
def test_a_timeout_ends_the_whole_process_group(cli, run):
    run(
        "import subprocess; open('pid', 'w').write(str(subprocess.Popen(['sleep', '99']).pid)); time.sleep(99)",
        trial_timeout_s=1,
    )

    pid = int(Path("pid").read_text())
    wait_until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie", timeout=10)
    assert cli.value("select limiter from trials") == "timeout"


FUNCTION = """
from worthit import Answer

KEY_AT_IMPORT = os.environ["OPENAI_API_KEY"]

def answer(brief):
    if brief.prompt == "hang":
        open("pid", "w").write(str(os.getpid()))
        time.sleep(99)
    if brief.prompt == "exit":
        os._exit(0)
    print("noise")
    return Answer(ask(brief.prompt, key=KEY_AT_IMPORT) + brief.tools[0].function("6 * 7"), cost_usd=5)
"""


@pytest.mark.slow
def test_a_metered_function_is_counted_once_and_really_stopped(cli, run):
    tasks = [
        {"id": n, "prompt": prompt, "tools": ["calculator"], "checks": {"contains": "42"}}
        for n, prompt in enumerate(["a", "b", "hang", "exit", "c"])
    ]
    subject = {"command": None, "function": "agent:answer", "meter": True, "concurrency": 1}

    run(FUNCTION, tasks=tasks, subject=subject, trial_timeout_s=5)

    rows = cli.sql("select score, cost_usd from ranked_trials order by task_id")
    assert [(row["score"], row["cost_usd"]) for row in rows] == [(1, CALL_USD)] * 2 + [(0, None)] * 2 + [(1, CALL_USD)]
    assert not psutil.pid_exists(int(Path("pid").read_text()))
    assert "agent" not in sys.modules or not hasattr(sys.modules["agent"], "KEY_AT_IMPORT")


TOOL_LOOP = """
[call] = json.loads(ask())["choices"][0]["message"]["tool_calls"]
result = {"role": "tool", "tool_call_id": call["id"], "content": "RESULT"}
send("/chat/completions", model="worker", messages=[result]).read()
print("x")
"""


@pytest.mark.slow
def test_checks_and_the_judge_see_what_an_agent_and_a_pattern_did(cli, provider, run):
    def script(request):
        if request.schema:
            return fair_judge(request)
        is_first = request.body["messages"][-1]["role"] == "user"
        return Reply(tool="calculator", arguments={"expression": "1 + 1"}) if is_first else Reply("x")

    provider.script = script
    checks = [
        {"tool_called": "calculator", "arguments": {"expression": "1 + 1"}},
        {"tool_called": "calculator", "arguments": {"expression": "2"}},
        {"tool_called": "delete", "weight": -1},
        {"max_cost_usd": 2 * CALL_USD},
        {"max_cost_usd": CALL_USD},
        {"max_duration_s": 60},
        {"max_duration_s": 1e-6},
    ]
    task = {"prompt": "Why?", "tools": ["calculator"], "rubric": ["Good"], "checks": checks}

    run(TOOL_LOOP, tasks=[task], baseline=True, judge_sees="transcript")
    cli("rejudge", "latest")

    votes = cli.sql(
        "select list(met order by criterion) as met from criterion_votes where judge_model is null"
        " group by trial_id, judging_id"
    )
    assert [row["met"] for row in votes] == [[True, False, False, True, False, True, False]] * 4
    assert all('calculator({"expression": "1 + 1"})' in request.text for request in provider.to("judge"))
    assert sum("RESULT" in request.text for request in provider.to("judge")) == 2
    assert cli("show").words.count('calculator({"expression": "1 + 1"}) →') == 2


def test_a_metered_agent_gets_a_control_of_equal_cost(run):
    tasks = [{"prompt": f"Why {n}?", "checks": {"contains": "x"}} for n in range(4)]

    report = run("print(ask(), ask(), ask())", tasks=tasks, equal_cost="self-consistency")

    assert [(row["subject"], row["control"], row["costRatio"]) for row in report["controls"]] == [
        ("agent", "self-consistency-3", 1)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["command", "function"])
def test_agents_hold_conversations_on_workers_under_a_ceiling_and_resume(cli, provider, run, way):
    tasks = [{"turns": [f"a{n}", "b"], "checks": {"contains": "x"}} for n in range(6)]
    code = "def answer(brief): return ask(brief.prompt)\nif __name__ == '__main__': print(ask())"
    subject = {"command": None, "function": "agent:answer", "meter": True} if way == "function" else None

    run(code, exit_code=3, subject=subject, tasks=tasks, max_cost_usd=6 * CALL_USD, flags=["--workers", 2])
    report = cli.json("resume", "latest", "--max-cost", 1, "--workers", 2)

    assert (len(provider.requests), stat(report, "agent")["mean"], report["totalCostUsd"]) == (12, 1, 12 * CALL_USD)


@pytest.mark.parametrize(
    ("subject", "words"),
    [
        ({"command": "node agent.js"}, "should be a list"),
        ({"command": ["no-such-program"]}, '"no-such-program" was not found'),
        ({"command": ["true"], "env": {"A": "${NOT_SET_HERE}"}}, "which is not set"),
        ({"function": "nowhere:answer", "meter": True}, 'there is no module "nowhere"'),
        ({"function": "json:dumps", "use_model": "openai/a"}, "`use_model` needs `meter: true`"),
        ({"url": "http://127.0.0.1:1", "output": "a.["}, "not a JMESPath expression"),
        ({"url": "http://127.0.0.1:1", "body": {"a": "b"}}, "would never be sent"),
        ({"command": ["true"], "output": "a"}, "`output` is only for a subject with a `url`"),
    ],
)
def test_a_subject_that_cannot_work_is_refused_before_any_call(cli, provider, subject, words):
    assert words in cli("run", write_benchmark(subjects=[subject]), code=2).err
    assert not provider.requests


def test_counting_compacting_moderating_and_a_stored_prompt_are_passed_on(cli, provider, run):
    def script(request):
        if request.path.endswith(("count_tokens", "input_tokens", "moderations")):
            return Raw({"input_tokens": 7, "results": []})
        return Raw(Reply("x")._response(request) | {"model": "worker"})

    provider.script = script
    code = """
print(send("/messages/count_tokens", model="other", messages=[]).status, end="")
print(send("/responses/input_tokens", model="worker", input="?").status, end="")
print(send("/moderations", input="?").status, end="")
print(send("/responses/compact", model="worker", input="?").status, end="")
print(send("/responses", prompt={"id": "pmpt_1"}).status, "x")
"""
    report = run(code, max_calls=2, max_cost_usd=1)

    assert cli.value("select output from trials") == f"{'200' * 5} x"
    assert provider.requests[-1].body == {"prompt": {"id": "pmpt_1"}}
    assert [tuple(row.values()) for row in cli.sql("select role, model, cost_usd from calls order by started_at")] == [
        ("token count", "anthropic/other", 0),
        ("token count", "openai/worker", 0),
        ("moderation", "openai/omni-moderation-latest", 0),
        ("compaction", "openai/worker", CALL_USD),
        ("agent", "openai/worker", CALL_USD),
    ]
    assert (stat(report, "agent")["costUsd"], report["isCostPartial"]) == (2 * CALL_USD, False)


@pytest.mark.slow
def test_an_agent_can_count_tokens_on_any_model_or_do_without(cli, provider, run):
    provider.script = lambda request: Refuse(404) if "tokens" in request.path else Reply("x")
    code = """
print(json.load(send("/messages/count_tokens", model="big", messages=["word " * 400]))["input_tokens"] // 100)
print(send("/responses/input_tokens", model="big", input="?").status, "x" in ask() and "x")
"""
    report = run(code, subject={"use_model": "openai/worker"})

    assert (cli.value("select output from trials"), report["isCostPartial"]) == ("5\n404 x", False)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("ask(route='/responses', background=True); print('no answer')", "a background response"),
        ("ask(route='/responses', model='other', previous_response_id='r'); print('x')", "is stored at OpenAI"),
        ("sys.exit(send('/files').status > 200)", "doesn't serve POST /v1/files"),
    ],
)
@pytest.mark.slow
def test_what_the_proxy_cannot_serve_is_not_paid_for_and_gives_no_score(cli, provider, run, code, words):
    run(code, exit_code=3)

    assert not provider.requests
    assert words in cli.value("select error from trials where status = 'incomplete'")


@pytest.mark.slow
def test_a_failure_after_the_agent_has_got_past_a_refusal_is_its_own(cli, run):
    run("send('/files'); ask(); sys.exit(1)")

    assert cli.value("select score from scores") == 0


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.slow
def test_a_custom_tool_call_is_passed_on_and_paid_for_once(cli, provider, run, stream):
    call = {"index": 0, "id": "call_1", "type": "custom", "custom": {"name": "shell", "input": "echo x"}}
    choice = {"index": 0, "finish_reason": "tool_calls", "delta" if stream else "message": {"tool_calls": [call]}}
    body = {"choices": [choice], "usage": Usage().openai()}
    provider.script = lambda request: Raw(iter([f"data: {json.dumps(body)}\n\n"]) if stream else body)
    task = {"prompt": "Why?", "checks": [{"contains": '"type": "custom"'}, {"tool_called": "shell"}]}

    report = run(f"print(ask(stream={stream}))", tasks=[task])

    assert (stat(report, "agent")["mean"], report["totalCostUsd"]) == (1, CALL_USD)


@pytest.mark.parametrize(
    ("target", "asked", "path", "sent"),
    [
        ("o3", "max_tokens=9, temperature=0.2, novel=1", "/chat/completions", {"max_completion_tokens": 9, "novel": 1}),
        ("gpt-5-pro", "max_tokens=99", "/responses", {"max_output_tokens": 99}),
        ("gpt-4o", "route='/responses', reasoning={'effort': 'low'}, top_p=0.5", "/responses", {"top_p": 0.5}),
    ],
)
@pytest.mark.slow
def test_use_model_adapts_a_request_within_one_provider(provider, run, target, asked, path, sent):
    report = run(f"print(ask(model='gpt-4.1', {asked}))", subject={"use_model": f"openai/{target}"})

    [request] = provider.requests
    settings = {key: value for key, value in request.body.items() if key not in ("messages", "input", "stream")}
    assert (request.path, settings) == (f"/v1{path}", sent | {"model": target})
    assert (stat(report, "agent")["mean"], report["isCostPartial"]) == (1, False)


@pytest.mark.slow
def test_a_reply_that_fills_the_context_window_is_cut_off(cli, provider, run):
    provider.script = lambda request: Say("x", finish="model_context_window_exceeded")

    run("print(ask(route='/messages', model='other'))", model="anthropic/other", baseline=True)

    assert cli.sql("select limiter from trials") == [{"limiter": "cut_off"}] * 2


@pytest.mark.slow
def test_the_agent_gets_no_key_of_the_benchmarks_models_under_any_name(cli, run, monkeypatch):
    for name in ("GOOGLE_API_KEY", "AZURE_OPENAI_API_KEY", "SEARCH_API_KEY"):
        monkeypatch.setenv(name, f"made-up-for-{name}")
    models = MODELS | {"gemini/gemini-2.5-flash": {}, "azure/mine": {}}

    run("print([name for name, value in os.environ.items() if 'made-up' in value])", models=models)
    subject = {"command": ["true"], "env": {"MINE": "${GOOGLE_API_KEY}"}}

    assert cli.value("select output from trials") == "['SEARCH_API_KEY']"
    assert "never gets such a key" in cli("run", write_benchmark(subjects=[subject], models=models), code=2).words


@pytest.mark.slow
def test_an_agents_parallel_calls_pass_the_ceiling_by_one_call_at_most(run):
    code = "from concurrent.futures import *\nlist(ThreadPoolExecutor(50).map(lambda n: ask(max_tokens=20), range(50)))"

    report = run(code, exit_code=3, max_cost_usd=10 * CALL_USD)

    assert report["stopReason"] == "budget"
    assert report["totalCostUsd"] <= 11 * CALL_USD + 1e-9
