"""The written module, and the guard beside it, send what the subject sent in the run."""

import base64
import io
import json
import threading
from pathlib import Path

import PIL.Image
import pytest

from support import logs, wire
from support.benchmarks import write_benchmark
from support.deployed import (
    CHEAP,
    MODELS,
    answers,
    decided,
    guard,
    number_in,
    outputs,
    right_but_for_the_baseline,
    sums,
    taken,
    written,
)
from support.provider import in_turn

pytestmark = pytest.mark.slow

AWKWARD = 'Say "yes" or \'no\'.\r\n""" {{ braces }} {% raw %} \\n é \u2028 # 1e5\n'


def assert_as_in_the_run(cli, provider, calls, subject="winner", **where):
    """`calls` are by task id."""
    sent, given = taken(provider), outputs(subject)
    cli("export", "latest", "--deploy", "out")

    assert answers(list(calls.values()), **where) == [given[id] for id in calls]
    assert taken(provider) == sent
    guard(cli)
    assert taken(provider) == sent


def prompts(tasks):
    return {task["id"]: {"messages": task["prompt"]} for task in tasks}


def picture():
    PIL.Image.new("RGB", (4, 4), "red").save(data := io.BytesIO(), "PNG")
    Path("red.png").write_bytes(data.getvalue())
    url = f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def test_a_plain_call_has_its_system_texts_template_history_images_params_address_and_key(cli, provider, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "sk-team-0123456789abcdef")
    provider.script = lambda request: f"<think>It is 5.</think>\n{right_but_for_the_baseline(request)}"
    params = {"max_tokens": 9, "temperature": 1e-05, "stop": ["1e5", "no", AWKWARD], "extra_body": {"a": 1}}
    own = {"api_base": f"{provider.url}/own", "api_key_env": "TEAM_KEY", "params": params, "price": CHEAP}
    history = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}]
    tasks, image = sums(), picture()
    tasks[0]["system"], tasks[1]["history"], tasks[2]["images"] = "Its own.", history, ["red.png"]
    subject = {"model": "openai/small", "system": AWKWARD, "template": "{Go}: {prompt}"}
    subject["params"] = {"max_completion_tokens": 50, "extra_body": {"b": None}}
    decided(cli, subject, tasks=tasks, system="Shared.", models=MODELS | {"openai/small": own})
    Path("red.png").unlink()

    calls = prompts(tasks)
    calls["t0"]["messages"] = [{"role": "system", "content": "Its own."}, {"role": "user", "content": "Question 0?"}]
    calls["t1"]["messages"] = [*history, {"role": "user", "content": "Question 1?"}]
    calls["t2"]["messages"] = [{"role": "user", "content": [image, {"type": "text", "text": "Question 2?"}]}]
    assert_as_in_the_run(cli, provider, calls)
    assert not [name for name, content in written().items() if b"0123456789abcdef" in content]


def test_a_pair_asks_both_at_once_and_escalates_when_they_disagree(cli, provider):
    def script(request):
        is_wrong = request.model == "other" and number_in(request) % 3 == 0
        text = "I say 777" if is_wrong else f"{request.model}: {right_but_for_the_baseline(request)}"
        return wire.Say(text, reasoning="Hm.")

    provider.script = script
    roles = {
        "first": {"model": "openai/small", "params": {"temperature": 0.5}, "template": "First: {prompt}"},
        "second": {"model": "anthropic/other", "system": "Be second."},
        "escalate": {"params": {"seed": 3}, "system": ""},
    }
    subject = {"pattern": "cascade", "model": "openai/big", "params": {"top_p": 0.9}, "template": "<{prompt}>"}
    subject |= {"roles": roles, "compare": ["json", "number"], "ignore": ["reason"]}
    tasks = sums(system="Every task has this.")
    decided(cli, subject, tasks=tasks, models=MODELS | {"anthropic/other": {"price": CHEAP}})
    assert len(provider.to("big")) == 10

    assert_as_in_the_run(cli, provider, prompts(tasks))
    assert b"label_answer" not in written()["answer.py"]
    both = threading.Barrier(2, timeout=10)
    provider.script = lambda request: f"{both.wait()} of two. The answer is 1."
    answers([{"messages": "Question 1?"}])
    assert len(provider.requests) == 2


@pytest.mark.parametrize("where", [{}, {"path": ".", "module": "out.answer"}])
def test_a_sampled_cascade_finds_final_answers_with_its_companion_files(cli, provider, where):
    seen = []

    def script(request):
        seen.append(number := number_in(request) if request.model == "small" else None)
        is_odd_one_out = number == 4 and seen.count(4) % 3 == 0
        return "So it is 1,000." if is_odd_one_out else f"{request.model}. {right_but_for_the_baseline(request)}"

    provider.script = script
    decided(cli, {"pattern": "cascade", "model": "openai/small", "roles": {"escalate": "openai/big"}}, system="Add.")
    assert len(provider.to("big")) == 1

    assert_as_in_the_run(cli, provider, prompts(sums()), **where)


def logged_calls():
    calls = []
    for n in range(40):
        request = {"temperature": 0, "seed": 7, "max_tokens": 30}
        if n % 2:
            said, answer = [f"Message {n}"], logs.tool_call("get_weather", city=f"City {n}")
            request["tools"] = [logs.WEATHER]
        else:
            said, answer = [f"Hello {n}.", "Hi.", f"Message {n}"], logs.label_of(n // 2)
        if n == 3:
            said += [
                logs.tool_call("get_weather", city="?"),
                {"role": "tool", "tool_call_id": "call_1", "content": "-"},
            ]
        if n == 5:
            said = [{"role": "user", "content": [{"type": "text", "text": "Message 5"}, picture()]}]
        if n == 7:
            parts = [{"type": "text", "text": text} for text in ("Context", "Message 7")]
            said = [{"role": "user", "name": "customer", "content": parts}]
        calls.append(logs.pair(f"c{n}", said, answer, request=request))
    return calls


def as_production(request):
    if (n := number_in(request)) % 2:
        return wire.Say(None, tool_calls=[("get_weather", {"city": f"City {n}"})])
    return logs.label_of(n // 2)


@pytest.mark.parametrize(
    "subject",
    [
        {"model": "anthropic/claude-small", "params": {"max_completion_tokens": 99}, "template": "A {prompt} Z"},
        {"pattern": "cascade", "model": "openai/small", "n": 2, "system": "Sort.", "roles": {"escalate": "openai/big"}}
        | {"compare": ["json", "label"], "labels": ["billing", "shipping"]},
    ],
)
def test_logged_calls_keep_their_messages_tools_and_the_params_that_the_model_takes(cli, provider, subject):
    provider.script = as_production
    logs.write_log(calls := logged_calls())
    models = MODELS | {"anthropic/claude-small": {"price": CHEAP}}
    decided(cli, subject, tasks={"logs": "traffic.jsonl"}, models=models, margin=0.5)
    Path("traffic.jsonl").unlink()

    assert json.loads(outputs()["c1"]) == {"get_weather": {"city": "City 1"}}
    assert_as_in_the_run(cli, provider, {call["response"]["id"]: call["request"] for call in calls})


def test_kept_logged_answers_become_a_plain_call_with_the_logged_prompt_and_params(cli, provider):
    provider.script = lambda request: "other" if request.model == "small" else logs.label_of(number_in(request))
    logs.write_log(logs.sorted_messages(30, request={"temperature": 1, "max_completion_tokens": 30}))
    cli("run", write_benchmark(tasks={"logs": "traffic.jsonl"}, models=MODELS, subjects=[{"model": "openai/small"}]))

    words = cli("export", "latest", "--deploy", "out").words

    assert "a plain call on openai/gpt-5.4" in words
    assert "your customers' data" in words
    assert answers([{"messages": "Message 1"}]) == ["billing"]
    asked = [{"role": "system", "content": logs.SYSTEM}, {"role": "user", "content": "Message 1"}]
    body = {"model": "gpt-5.4", "messages": asked, "temperature": 1, "max_completion_tokens": 30}
    assert provider.requests[-1].body == body
    guard(cli)
    assert guard(cli)["gate"]["outcome"] == "passed"
    provider.script = lambda request: "billing"
    assert guard(cli, code=4)["gate"]["regression"]


def test_credentials_that_the_run_masked_come_from_variables(cli, provider, monkeypatch):
    provider.script = right_but_for_the_baseline
    secret = "Zq81xK27mN93pL45vB60"
    address = provider.url.replace("//", f"//me:{secret}1@") + f"/v1?api_key={secret}2&region=eu"
    own = {"api_base": address, "params": {"extra_headers": {"X-Team": f"Bearer {secret}3"}}, "price": CHEAP}
    decided(cli, {"model": "openai/small"}, models=MODELS | {"openai/small": own})
    sent = taken(provider)

    words = cli("export", "latest", "--deploy", "out").words

    assert not [name for name, content in written().items() if secret.encode() in content or b"[masked]" in content]
    assert 'for the … in "Bearer …"' in words
    values = {"API_BASE_LOGIN": f"me:{secret}1", "API_BASE_API_KEY": f"{secret}2"}
    for name, value in (values | {"EXTRA_HEADERS_X_TEAM": f"{secret}3"}).items():
        assert f"ANSWER_OPENAI_SMALL_{name}" in words
        monkeypatch.setenv(f"ANSWER_OPENAI_SMALL_{name}", value)
    answers(list(prompts(sums()).values()))
    assert taken(provider) == sent
    assert "fill_in_and_then_delete_this_key" in cli("run", "out/benchmark.yaml", code=2).words
    assert not provider.requests


def test_it_retries_what_may_pass_and_goes_without_a_parameter_that_is_rejected(cli, provider):
    provider.script = lambda request: logs.label_of(number_in(request))
    logs.write_log(logs.sorted_messages(30))
    decided(cli, {"model": "openai/small"}, tasks={"logs": "traffic.jsonl"}, margin=0.5)
    cli("export", "latest", "--deploy", "out")
    provider.requests.clear()
    provider.script = in_turn(wire.Refuse(429), wire.Say("bil", "abort"), wire.Refuse(400, "No top_p."), "billing")

    assert answers([{"messages": "Message 1", "top_p": 0.5}]) == ["billing"]
    assert ["top_p" in request.body for request in provider.requests] == [True, True, True, False]
    provider.script = lambda request: wire.Refuse(401)
    with pytest.raises(AssertionError, match="AuthenticationError"):
        answers([{"messages": "Message 1"}])
    assert len(provider.requests) == 5
