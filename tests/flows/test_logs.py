import base64
import io
import json
import re
from collections import Counter
from pathlib import Path

import PIL.Image
import pytest

from support import wire
from support.benchmarks import CALL_USD, JUDGE, MODEL, PRICE, ranking, stat, write_benchmark
from support.judges import by_merit, scripted_pairs
from support.logs import SYSTEM, WEATHER, label_of, pair, sorted_messages, tool_call, write_log
from support.provider import verdict

pytestmark = pytest.mark.slow

LOGGED_USD = 0.015
"""Of the 1,000 tokens in and 100 out of a logged call, at PRICE."""


def benchmark_of(calls, subjects=({"model": MODEL},), source=None, **keys):
    models = {name: {"price": PRICE} for name in (MODEL, JUDGE, "openai/gpt-5.4")}
    tasks = {"logs": write_log(calls), **(source or {})}
    return write_benchmark(**{"tasks": tasks, "subjects": list(subjects), "runs": None, "models": models} | keys)


def number_of(request):
    return int(re.search(r"Message (\d+)", request.text)[1])


def test_the_logged_answers_are_a_free_baseline_and_a_subjects_prompt_replaces_the_logged_one(cli, provider):
    provider.script = lambda request: f"Category: **{label_of(number_of(request))}**"
    subjects = [{"model": MODEL}, {"name": "short", "model": MODEL, "system": "Sort.", "params": {"temperature": 1}}]
    calls = sorted_messages(120, request={"temperature": 0.2, "max_tokens": 9})
    report = cli.json("run", benchmark_of(calls, subjects))

    sent = {
        (it.body["messages"][0]["content"], it.body["temperature"], it.body["max_tokens"]) for it in provider.requests
    }
    assert (sent, len(provider.requests)) == ({(SYSTEM, 0.2, 9), ("Sort.", 1, 9)}, 240)
    assert (report["primaryBaseline"], report["runs"]) == ("logged", 1)
    assert report["totalCostUsd"] == pytest.approx(240 * CALL_USD)
    logged = stat(report, "logged")
    assert (logged["mean"], logged["costUsd"], logged["meanLatencyMs"]) == (1, pytest.approx(120 * LOGGED_USD), 700)
    assert cli.value("select sum(input_tokens) from trials where subject = 'logged'") == 120_000
    needed = cli.json("plan", "latest", "--detect", 0.02)["needed"]
    assert needed["costUsd"] == pytest.approx(needed["tasks"] * needed["runs"] * 2 * CALL_USD)
    assert report["decision"]["action"] == "use"
    assert "has an agreement of 1.00 with the logged answers" in report["headline"]
    assert "87% less money" in report["headline"]
    for shown in (
        cli("report", "latest"),
        cli("report", "latest", "--full"),
        cli("report", "latest", "--format", "json"),
    ):
        assert "accuracy" not in shown.out.lower()


def test_a_subject_that_differs_is_not_called_worse(cli, provider):
    provider.script = lambda request: label_of(number_of(request) + (number_of(request) % 3 == 0))
    report = cli.json("run", benchmark_of(sorted_messages(60)))
    assert report["choice"] == "Keep logged."
    assert report["headline"].startswith("Not a drop-in replacement: worker has an agreement of 0.67")
    assert "does not show which answer is right" in report["headline"]
    for shown in (cli("report", "latest"), cli("report", "latest", "--full")):
        assert "differs" in shown.out
        assert "worse" not in shown.out


def test_labels_decide_and_agreement_stands_beside_them(cli, provider):
    """Production is wrong on every third call, and the subject on none. Averaged together, they would tie."""
    provider.script = lambda request: label_of(number_of(request))
    calls = [pair(f"c{n}", f"Message {n}", label_of(n + (n % 3 == 0))) for n in range(120)]
    Path("labels.csv").write_text("id,expected\n" + "".join(f"c{n},{label_of(n)}\n" for n in range(60)))
    first = cli.json("run", benchmark_of(calls))
    assert first["choice"] == "Keep logged."

    file = benchmark_of(calls, source={"labels": "labels.csv"})
    rejudged = cli.json("rejudge", "latest", "--benchmark", file, "--promote")
    assert len(provider.requests) == 120
    assert "worthit promote" not in cli("rejudge", "latest", "--promote").words
    cli("accept", "latest")
    for report in (rejudged, cli.json("run", file, "--against", "accepted", "--fail-on-regression")):
        assert (report["choice"], report["tasks"], ranking(report, "worker")["verdict"]) == (
            "Use worker.",
            60,
            "better",
        )
        assert report["classification"]["worker"]["accuracy"] == 1
        assert report["classification"]["logged"]["accuracy"] == pytest.approx(2 / 3)
        assert report["agreement"]["subjects"] == {"worker": pytest.approx(2 / 3)}
        assert "on the other 60, its agreement with the logged answers is 0.67" in report["headline"]
    assert "Message 99" in cli("show", "latest", "--task", "c99").out

    provider.requests.clear()
    assert cli.json("run", file, "--until-clear")["choice"] == "Use worker."
    assert max(map(number_of, provider.requests)) < 60


def test_a_tool_call_is_compared_and_never_run(cli, provider):
    replies = {"Oslo": ("get_weather", {"city": "oslo"}), "Lima": ("get_time", {"city": "Lima"})}
    provider.script = lambda request: (
        verdict(True)
        if request.schema
        else "It rains."
        if request.body["messages"][-1]["role"] == "tool"
        else wire.Say(None, tool_calls=[replies[request.body["messages"][-1]["content"]]])
    )
    request = {"tools": [WEATHER], "tool_choice": "auto"}
    steps = [
        "Oslo",
        tool_call("get_weather", city="Oslo"),
        {"role": "tool", "tool_call_id": "call_1", "content": "rain"},
    ]
    calls = [pair(city, city, tool_call("get_weather", city=city), request=request) for city in replies]
    calls.append(pair("then", steps, "There is rain in Oslo.", request=request))
    cli("run", benchmark_of(calls, pairwise=False))

    asked = provider.to("worker")
    assert [(it.body["tools"], it.body["tool_choice"]) for it in asked] == [([WEATHER], "auto")] * 3
    [later] = [it.body["messages"] for it in asked if len(it.body["messages"]) > 2]
    assert (later[2]["tool_calls"], later[3]) == (steps[1]["tool_calls"], steps[2])
    rows = cli.sql("select task_id, score from scores inner join trials using (trial_id) where subject = 'worker'")
    assert {row["task_id"]: row["score"] for row in rows} == {"Oslo": 1, "Lima": 0, "then": 1}
    assert cli.value("select count(*) from calls where kind = 'tool'") == 0
    [judged] = provider.to("judge")  # It is not asked whether the logged answer agrees with itself.
    assert "[Result of the tool] rain" in judged.text


def test_open_ended_answers_are_judged_in_pairs_and_the_others_keep_their_checks(cli, provider):
    def worker(request):
        return f"A good reply to message {n}, at some length." if (n := number_of(request)) < 12 else '{"total": 1}'

    provider.script = scripted_pairs(by_merit(lambda answer: "good" in answer), worker)
    calls = [pair(f"c{n}", f"Message {n}", f"The logged reply to message {n}, at length.") for n in range(12)]
    calls += [pair(f"c{n}", f"Message {n}", '{"total": 1}') for n in range(12, 16)]

    report = cli.json("run", benchmark_of(calls))

    assert (report["tasks"], report["pairwise"]["subjects"]["worker"]["wins"]) == (16, 12)
    assert (ranking(report, "logged")["mean"], ranking(report, "worker")["verdict"]) == (0.625, "better")
    assert [request.text.count("The logged reply") for request in provider.to("judge")] == [1] * 24


def test_a_logged_parameter_that_a_model_rejects_is_left_out(cli, provider):
    refusal = wire.Refuse(400, "Unsupported parameter: 'top_p' is not supported with this model.")
    provider.script = lambda request: refusal if "top_p" in request.body and not request.is_anthropic else "billing"
    subjects = [{"model": MODEL}, {"model": "anthropic/claude-haiku-4-5"}]
    calls = sorted_messages(12, request={"seed": 7, "top_p": 0.5})
    ended = cli("run", benchmark_of(calls, subjects, concurrency=1))

    def sent(model):
        return [sorted(it.body.keys() & {"seed", "top_p"}) for it in provider.to(model)]

    assert sent("worker") == [["seed", "top_p"]] + [["seed"]] * 12
    assert sent("claude-haiku-4-5") == [["top_p"]] * 12
    assert ended.words.count("rejects the logged") == 2
    assert cli.value("select count(*) from trials where status = 'ok'") == 36

    own = [{"model": MODEL, "params": {"top_p": 0.9}}]
    assert "top_p" in cli("run", benchmark_of(calls, own), code=3).words


def test_a_stopped_run_resumes_without_its_log(cli, provider):
    provider.script = lambda request: "billing"
    cli("run", benchmark_of(sorted_messages(20, request={"seed": 7})), "--max-cost", 5 * CALL_USD, code=3)
    assert 4 <= len(provider.requests) <= 6  # The logged cost does not count against the ceiling.
    Path("traffic.jsonl").unlink()
    report = cli.json("resume", "latest", "--max-cost", 1, "--workers", 2)
    assert (report["status"], report["log"]["calls"], stat(report, "logged")["trials"]) == ("complete", 20, 20)
    assert [request.body["seed"] for request in provider.requests] == [7] * 20


def test_the_dry_run_says_who_receives_the_data(cli, provider):
    calls = [pair(f"c{n}", f"Tell me about {n}", f"There is much to say about the number {n}.") for n in range(3)]
    models = {"openai/own": {"api_base": "http://user:secret-word@127.0.0.1:9/v1"}}
    file = benchmark_of(
        [*calls, calls[0]], [{"model": "openai/own"}], models=models, judge_model="anthropic/claude-haiku-4-5"
    )
    words = cli("run", file, "--dry-run", "--remote", "shared").words
    assert "your team's remote at" in words
    assert "openai at 127.0.0.1:9, for own" in words
    assert f"anthropic at {provider.url.removeprefix('http://')}, for the judge" in words
    assert "Skipped: 1 that repeated another" in words
    assert "secret-word" not in words
    planned = cli.json("run", file, "--dry-run")
    assert ([each["maxCalls"] for each in planned["subjects"]], planned["judges"][0]["minCalls"]) == ([3, 0], 6)
    assert not provider.requests


def test_an_agent_is_not_compared_on_a_tool_call(cli, provider):
    file = benchmark_of([pair("a", "Go", tool_call("ping"))], [{"command": ["cat"]}])
    assert '`where: "!has_tools"`' in cli("run", file, code=2).words


@pytest.mark.parametrize(
    ("answer", "written"),
    [
        (label_of, "checks: [label]"),
        (lambda n: json.dumps({"total": n, "paid": True}), "checks: [fields]"),
        (lambda n: tool_call("get_weather", city=f"Town {n}"), "checks: [fields]"),
        (lambda n: f"There is a great deal to say about the number {n}.", "judge_model: "),
    ],
)
def test_init_writes_a_benchmark_that_runs(cli, provider, answer, written):
    def script(request):
        if request.schema:
            return verdict(True)
        given = answer(number := number_of(request))
        return (
            given
            if isinstance(given, str)
            else wire.Say(None, tool_calls=[("get_weather", {"city": f"Town {number}"})])
        )

    provider.script = script
    calls = [pair(f"c{n}", f"Message {n}", answer(n), request={"tools": [WEATHER]}) for n in range(8)]
    Path("evals").mkdir()
    cli("init", "evals/b.yaml", "--from-logs", write_log(calls, "my: #log.jsonl"))
    assert written in Path("evals/b.yaml").read_text()
    report = cli.json("run", "evals/b.yaml")
    assert {row["mean"] for row in report["rankings"]["overall"]} == {0.5 if report["pairwise"] else 1}
    assert bool(report["pairwise"]) == written.startswith("judge")
    assert "already exists" in cli("init", "evals/b.yaml", "--from-logs", "my: #log.jsonl", code=2).words


def test_repetitions_of_the_logged_answer_count_once(cli, provider):
    """Logged is wrong on 5 tasks, where the subject is right twice in three times. Once each, that may be chance."""
    asked = Counter()

    def script(request):
        asked[number := number_of(request)] += 1
        return label_of(number + (number < 5 and asked[number] == 1))

    provider.script = script
    calls = [pair(f"c{n}", f"Message {n}", label_of(n + (n < 5))) for n in range(10)]
    Path("labels.csv").write_text("id,expected\n" + "".join(f"c{n},{label_of(n)}\n" for n in range(10)))
    report = cli.json("run", benchmark_of(calls, source={"labels": "labels.csv"}, runs=3))
    assert ranking(report, "worker")["pairedDelta"] == pytest.approx(1 / 3)
    assert ranking(report, "worker")["onTheseTasks"] is None


def test_what_may_spoil_the_answer_is_said_before_anything_is_spent(cli, provider):
    calls = [pair(f"c{n}", "Hi", "billing", system=f"Prompt {n}", request={"model": "my-own"}) for n in range(2)]
    file = benchmark_of(calls, [{"model": MODEL, "system": "Sort."}])
    words = cli("run", file, "--dry-run").words
    assert "have 2 different system prompts" in words
    assert "The cost of 2 logged calls is unknown" in words
    assert "logged calls is unknown" not in cli("run", file, "--dry-run", "--price", "my-own=1,2").words


def test_claude_gets_the_images_in_order_with_the_prefill_and_a_cache_mark(cli, provider):
    PIL.Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "PNG")
    data = base64.b64encode(png.getvalue()).decode()
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}", "detail": "low"}}
    contents = [[{"type": "text", "text": "A:"}, image, {"type": "text", "text": "B:"}, image], [image]]
    request = {"response_format": {"type": "json_object"}}
    calls = [
        pair(f"c{n}", [{"role": "user", "content": content}, "{"], '"total": 3}', request=request)
        for n, content in enumerate(contents)
    ]
    for call in calls:
        call["response"]["usage"]["prompt_tokens_details"] = {"cached_tokens": 900}
    provider.script = lambda request: '"total": 3}' if request.is_anthropic else '{"total": 3}'
    report = cli.json("run", benchmark_of(calls, [{"model": MODEL}, {"model": "anthropic/claude-haiku-4-5"}]))

    assert {row["mean"] for row in report["rankings"]["overall"]} == {1}
    assert sorted((it.body["messages"][1]["content"] for it in provider.to("worker")), key=len) == contents[::-1]
    assert [it.body["messages"][0]["content"] for it in provider.to("worker")] == [SYSTEM] * 2
    assert [it.body["system"][0]["cache_control"] for it in provider.to("claude-haiku-4-5")] == [
        {"type": "ephemeral"}
    ] * 2
    warnings = " ".join(report["warnings"])
    assert "In 2 trials, claude-haiku-4-5 was asked without the logged `response_format`" in warnings
    assert "Production read 90% of its input from a cache, and worker 0%" in warnings
    assert cli.value(f"select count(*) from calls where contains(request, '{data}')") == 0


def test_text_that_looks_like_the_tool_call_earns_nothing(cli, provider):
    provider.script = lambda request: 'I would send {"get_weather": {"city": "Oslo"}}'
    calls = [pair("a", "Oslo?", tool_call("get_weather", city="Oslo"), request={"tools": [WEATHER]})]
    assert stat(cli.json("run", benchmark_of(calls)), "worker")["mean"] == 0
    shown = cli("show", "latest", "--subject", "worker").words
    assert "called no tool" in shown
    assert "Logged answer, which may be wrong" in shown


def test_a_log_without_costs_can_have_its_model_as_the_baseline(cli, provider):
    provider.script = lambda request: label_of(number_of(request))
    calls = sorted_messages(90, request={"temperature": 0, "seed": 7})
    for call in calls:
        del call["response"]["usage"]
    assert "make that the `baseline`" in cli("run", benchmark_of(calls), "--dry-run").words
    subjects = [{"name": "today", "model": MODEL, "pattern": "self-consistency"}, {"model": MODEL}]
    report = cli.json("run", benchmark_of(calls, subjects, baseline="today"))
    assert (report["choice"], report["subjects"]) == ("Use worker.", ["today", "worker"])
    assert "The scores are agreement" in report["headline"]
    assert sum("seed" in it.body or "temperature" in it.body for it in provider.requests) == 90  # No sample has them.


@pytest.mark.parametrize("until_clear", [False, True])
def test_one_lost_field_among_many_rules_a_subject_out(cli, provider, until_clear):
    def invoice(number, total):
        return json.dumps({"total": total, "items": [{"name": f"part {n}", "count": number} for n in range(20)]})

    provider.script = lambda request: invoice(number_of(request), 0)
    calls = [pair(f"c{n}", f"Message {n}", invoice(n, n + 1)) for n in range(200)]
    report = cli.json("run", benchmark_of(calls, until_clear=until_clear))
    assert stat(report, "worker")["mean"] == pytest.approx(40 / 41)
    assert (report["choice"], report["decision"]["weakSlices"]) == ("Keep logged.", ["field=total"])
