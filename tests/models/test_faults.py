import socket
from pathlib import Path

import pytest

from support.benchmarks import MODEL, stat, tasks, write_benchmark
from support.cases import ANTHROPIC_IS_SLOW, FORMATS, calls_by_case, is_judge, trials_by_case, write_cases, write_for
from support.gateway import ask
from support.provider import default_script
from support.wire import Raw, Refuse
from worthit.models.faults import ContextOverflow, ProviderFailure

CREDIT, KEY, MODEL_ID, PARAMS = "Add credit", "Check the key", "its `api_base`", "its `params`"
FATAL = {
    "quota": (Refuse(429, "You exceeded your current quota, please check your plan", "insufficient_quota"), CREDIT),
    "quota by code": (Refuse(429, "No more this month", "project_spend_limit_exceeded"), CREDIT),
    "low balance": (Refuse(400, "Your credit balance is too low to access the API"), CREDIT),
    "usage limit": (Refuse(400, "You have reached your specified API usage limits"), CREDIT),
    "payment": (Refuse(402, "This request requires more credits"), CREDIT),
    "free tier": (Refuse(429, "Rate limit exceeded: free-models-per-day"), CREDIT),
    "account's size limit": (Refuse(413, "Request too large for model x on tokens per minute (TPM)"), CREDIT),
    "key": (Refuse(401, "Incorrect API key provided"), KEY),
    "no access": (Refuse(403, "Your plan has no access to the long context window"), KEY),
    "banned": (Refuse(403, "Access was ended for breaking the content policy"), KEY),
    "model": (Refuse(404, "The model `worker` does not exist", "model_not_found"), MODEL_ID),
    "model as 400": (Refuse(400, "worker is not a valid model ID"), PARAMS),
    "parameter": (Refuse(400, "Unsupported value: 'temperature' does not support 0.2"), PARAMS),
    "long wait": (
        Refuse(503, "Down for maintenance", headers={"Retry-After": 3600}),
        "Wait for as long as the provider asks",
    ),
}
OVERFLOWS = {
    "openai": Refuse(400, "Your input exceeds the limit of this model", "context_length_exceeded"),
    "anthropic": Refuse(400, "prompt is too long: 210000 tokens > 200000 maximum", "invalid_request_error"),
    "vllm": Refuse(400, "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens"),
    "llama-server": Refuse(400, "request (1835 tokens) exceeds the available context size (1024 tokens)"),
    "ollama": Raw({"error": "the input length exceeds the context length"}, 400),
    "bytes": Refuse(413, "Request exceeds the maximum allowed number of bytes", "request_too_large"),
    "routed": Raw({"error": {"message": "Provider returned error", "metadata": {"raw": "prompt is too long"}}}, 400),
}


@pytest.mark.parametrize("vendor", [*FORMATS, "openrouter"])
@pytest.mark.parametrize("case", FATAL)
def test_a_lasting_fault_is_not_retried_and_says_what_to_do(provider, vendor, case):
    refusal, advice = FATAL[case]
    provider.script = lambda request: refusal
    failure, [only_try] = ask(f"{vendor}/worker")

    assert isinstance(failure, ProviderFailure)
    assert f"HTTP {refusal.status}: {refusal.message}. " in str(failure)
    assert advice in str(failure)
    assert (len(provider.requests), only_try.cost_usd) == (1, 0)


@pytest.mark.parametrize(
    ("vendor", "case"),
    [
        ("openai", "quota"),
        *(
            pytest.param(*it, marks=pytest.mark.slow)
            for it in [("openai", "key"), ("openai", "model"), *(("anthropic", it) for it in ("quota", "key", "model"))]
        ),
    ],
)
@pytest.mark.slow
def test_a_lasting_fault_stops_the_run_with_no_zeros(cli, provider, vendor, case):
    refusal, advice = FATAL[case]
    provider.script = lambda request: refusal if len(provider.requests) > 12 else default_script(request)
    ended = cli("run", write_for(vendor, tasks=tasks(40), concurrency=2), "--format", "json", code=3)

    assert refusal.message in ended.err and advice in ended.err
    assert (ended.json["status"], ended.json["stopReason"]) == ("stopped", "provider")
    assert len(provider.requests) <= 12 + 2 * 2, "each of the two models has two slots"
    assert cli.sql("select distinct score from scores") == [{"score": 0.5}]
    assert cli.value("select count(*) from trials where status = 'failed'") == 0
    assert stat(ended.json, "single-generator")["scoredTrials"] >= 4


@pytest.mark.slow
def test_a_pattern_that_swallows_the_fault_still_gets_no_score(cli, provider):
    provider.script = lambda request: FATAL["key"][0]
    Path("benchmark.py").write_text(
        "from worthit import define_benchmark\n"
        "from worthit.patterns import default_registry\n"
        "async def stoic(brief, model):\n"
        "    try:\n"
        "        return await model.solve(brief)\n"
        "    except Exception as error:\n"
        "        return str(error)\n"
        "registry = default_registry()\n"
        "registry.add(stoic, 'stoic')\n"
        f"benchmark = define_benchmark(model={MODEL!r}, tasks={tasks(1)!r}, patterns=['stoic'], registry=registry,"
        " baseline=False, runs=1)\n"
    )
    cli("run", "benchmark.py", code=3)

    assert cli.sql("select status, output from trials") == [{"status": "incomplete", "output": None}]


@pytest.mark.parametrize("vendor", ANTHROPIC_IS_SLOW)
def test_an_overflow_fails_a_subject_and_leaves_a_judge_without_a_score(cli, provider, vendor):
    long_answer = "Word. " * 50_000 + "The end."
    answers = {name: [refusal] for name, refusal in OVERFLOWS.items()} | {"in-judge": [long_answer]}
    report = cli.json("run", write_cases(provider, vendor, answers, {"in-judge": [OVERFLOWS[vendor]]}, usual=True))

    trials = trials_by_case(cli)
    for name in OVERFLOWS:
        assert (trials[name]["status"], trials[name]["score"]) == ("failed", 0), name
        assert "overflowed the context" in trials[name]["error"]
    assert (trials["in-judge"]["status"], trials["in-judge"]["score"]) == ("ok", None)
    assert len(calls_by_case(cli, "judge")["in-judge"]) == 1
    assert sum(long_answer in request.text for request in provider.to("judge")) == 1
    row = stat(report, "single-generator")
    assert (row["scoredTrials"], row["failedTrials"], row["unscoredTrials"]) == (11, 7, 1)


@pytest.mark.parametrize(("max_tokens", "raised"), [(4096, ProviderFailure), (1000, ContextOverflow)])
def test_a_reply_limit_that_fills_the_context_is_not_the_subjects_fault(provider, max_tokens, raised):
    provider.script = lambda request: OVERFLOWS["vllm"]
    assert isinstance(ask(MODEL, params={"max_tokens": max_tokens})[0], raised)


@pytest.mark.parametrize("vendor", ["openai", "openrouter"])
def test_a_spent_quota_inside_a_200_is_not_retried(provider, vendor):
    provider.script = lambda request: Raw({"error": {"message": "Insufficient credits", "code": 402}})
    failure, tries = ask(f"{vendor}/worker")
    assert "Insufficient credits. Add credit" in str(failure) and len(tries) == 1


@pytest.mark.parametrize("vendor", FORMATS)
def test_a_server_that_is_not_there_is_named_and_costs_nothing(provider, vendor):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        failure, [only_try] = ask(f"{vendor}/worker", api_base=f"http://{address}", max_retries=0)
    assert f"Cannot connect to host {address}" in str(failure)
    assert only_try.cost_usd == 0


@pytest.mark.parametrize(
    ("model", "params"), [("anthropic/claude-haiku-4-5", {"seed": 1}), ("openai/o3", {"temperature": 0.2})]
)
def test_a_parameter_that_litellm_refuses_is_named_and_never_dropped(provider, model, params):
    failure, _ = ask(model, params=params)

    assert isinstance(failure, ProviderFailure) and not provider.requests
    assert next(iter(params)) in str(failure) and PARAMS in str(failure)
    assert "drop_params" not in str(failure)


@pytest.mark.slow
@pytest.mark.parametrize("vendor", FORMATS)
def test_a_parameter_that_the_model_rejects_stops_the_run(cli, provider, vendor):
    provider.script = lambda it: FATAL["parameter"][0] if "temperature" in it.body else default_script(it)
    ended = cli("run", write_for(vendor, {"params": {"temperature": 0.2}}), code=3)

    assert "'temperature' does not support 0.2" in ended.words
    assert {request.body["temperature"] for request in provider.requests} == {0.2}
    assert cli.value("select count(*) from scores") == 0


@pytest.mark.parametrize(
    "refusal",
    [FATAL["key"][0], *(pytest.param(it, marks=pytest.mark.slow) for it in ("No JSON from me.", OVERFLOWS["openai"]))],
    ids=["refused", "rambling", "too small"],
)
def test_a_broken_judge_costs_only_the_pilot(cli, provider, refusal):
    provider.script = lambda request: refusal if is_judge(request) else "An answer."
    cli("run", write_benchmark(tasks=tasks(100)), code=3)

    assert len(provider.to("worker")) == 4
    assert cli.value("select count(score) from scores") == 0
