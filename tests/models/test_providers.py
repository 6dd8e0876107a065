"""What particular providers send and require, in their own wire formats."""

import threading

import pytest

from support.benchmarks import PRICE, tasks, write_benchmark
from support.gateway import ask
from support.provider import default_script, in_turn
from support.wire import Raw, Refuse, Say, Usage

GEMINI = "gemini/gemini-3-flash-preview"
TOOL_TASK = {"prompt": "6 * 7?", "tools": ["calculator"], "checks": {"contains": "42"}}
CALL = {"id": "call_1", "type": "function", "function": {"name": "calculator", "arguments": '{"expression": "6*7"}'}}


@pytest.fixture
def gemini(provider, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "made-up-0123456789")
    return {"api_base": provider.url, "price": PRICE}


def gemini_says(*parts, ending="STOP"):
    candidate = {"finishReason": ending} | ({"content": {"role": "model", "parts": list(parts)}} if parts else {})
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    return Raw({"candidates": [candidate], "usageMetadata": usage})


def gemini_limit(quota_id, delay):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota_id}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = f"You exceeded your current quota. Please retry in {delay}."
    return Raw({"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}, 429)


def chat(**message):
    choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "content": None} | message}
    return Raw({"id": "reply", "object": "chat.completion", "choices": [choice], "usage": Usage().openai()})


def responses(*output, usage=True):
    counts = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120} if usage else None
    body = {"id": "resp_1", "object": "response", "created_at": 1, "status": "completed", "model": "worker"}
    return Raw(body | {"output": list(output), "usage": counts})


def item(phase=None, **part):
    kind = "refusal" if "refusal" in part else "output_text"
    content = [{"type": kind, "annotations": [], **part}]
    return {
        "type": "message",
        "id": "msg_1",
        "status": "completed",
        "role": "assistant",
        "phase": phase,
        "content": content,
    }


def run_tool_task(cli, model, settings):
    cli("run", write_benchmark(model=model, tasks=[TOOL_TASK], models={model: settings}))
    return cli.value("select score from scores")


@pytest.mark.parametrize(
    ("model", "sent", "wanted"),
    [
        ("cerebras/worker", {"reasoning": "Hm.", "refusal": None}, {}),
        ("deepseek/worker", {"reasoning_content": "Hm."}, {"reasoning_content": "Hm."}),
        (
            "openrouter/worker",
            {"reasoning": "Hm.", "reasoning_details": [{"type": "reasoning.encrypted", "data": "sealed"}]},
            {"reasoning_details": [{"type": "reasoning.encrypted", "data": "sealed"}]},
        ),
        ("openai/worker", {"tool_calls": [CALL | {"extra_content": {"google": {"thought_signature": "s"}}}]}, None),
    ],
)
@pytest.mark.slow
def test_the_tool_loop_sends_back_what_the_provider_requires_and_no_more(cli, provider, model, sent, wanted):
    provider.script = in_turn(chat(**{"tool_calls": [CALL | {"index": 0}]} | sent), "42")

    assert run_tool_task(cli, model, {"api_base": f"{provider.url}/v1"}) == 1
    returned = {key: value for key, value in provider.requests[1].body["messages"][1].items() if value}
    assert returned == {"role": "assistant", "tool_calls": [CALL]} | (sent if wanted is None else wanted)


def test_gemini_gets_its_thought_signature_back_and_may_mend_a_malformed_call(cli, provider, gemini):
    call = {"functionCall": {"name": "calculator", "args": {"expression": "6*7"}}, "thoughtSignature": "c2VhbGVk"}
    mistakes = [gemini_says(ending=ending) for ending in ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")]
    provider.script = in_turn(*mistakes, gemini_says(call), gemini_says({"text": "42"}))

    assert run_tool_task(cli, GEMINI, gemini | {"max_retries": 0}) == 1
    assert provider.requests[-1].body["contents"][1]["parts"][0]["thoughtSignature"] == "c2VhbGVk"


def test_a_missing_thought_signature_is_never_an_answer(provider, gemini):
    provider.script = lambda request: gemini_says(ending="MISSING_THOUGHT_SIGNATURE")

    failure, [only_try] = ask(GEMINI, **gemini)

    assert "MISSING_THOUGHT_SIGNATURE" in str(failure) and only_try.reply is None


def test_gemini_says_how_long_to_wait_and_when_waiting_is_useless(provider, gemini):
    minute = gemini_limit("GenerateRequestsPerMinutePerProjectPerModel", "1.5s")
    provider.script = in_turn(minute, gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "1s"))

    failure, tries = ask(GEMINI, **gemini)

    assert len(tries) == 2 and "wait for the quota to renew" in str(failure)
    assert provider.requests[1].arrived - provider.requests[0].arrived >= 1.5


def test_openrouters_credit_for_requests_in_flight_is_waited_for(provider):
    error = {"code": 402, "message": "Too much credit is in use", "metadata": {"reason": "in_flight_budget_exhausted"}}
    provider.script = in_turn(Raw({"error": error}, 402, {"retry-after-ms": 1}), "An answer.")

    assert ask("openrouter/worker")[0].answer == "An answer."


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ([item(refusal="I can't help.")], "I can't help."),
        ([item("commentary", text="Let me see. "), item("final_answer", text="Four.")], "Four."),
        ([item(text="Four.")], "Four."),
    ],
)
def test_the_responses_api_gives_the_final_answer_or_the_refusal(provider, output, answer):
    provider.script = lambda request: responses(*output)

    assert ask("openai/responses/worker", max_retries=0)[0].answer == answer


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        *(
            (f"{vendor}/worker", Say("x", usage=None))
            for vendor in ("openai", "anthropic", "openrouter", "groq", "xai")
        ),
        *((f"{vendor}/worker", Say("x", usage=Usage(0, 0))) for vendor in ("openai", "anthropic", "perplexity")),
        ("openai/worker", Say("x", usage=Usage(100, 0, more={"completion_tokens": None}))),
        ("openrouter/worker", Say("x", usage=Usage(0, 0, cost=0))),
        ("openai/responses/worker", responses(item(text="x"), usage=False)),
        (GEMINI, Raw({"candidates": gemini_says({"text": "x"}).body["candidates"], "usageMetadata": {}})),
    ],
)
def test_an_answer_with_no_count_of_its_tokens_has_an_unknown_cost(provider, gemini, model, reply):
    provider.script = lambda request: reply

    answer, [only_try] = ask(model, **gemini, max_retries=0)

    assert (answer.answer, only_try.cost_usd, only_try.usage) == ("x", None, None)


@pytest.mark.parametrize("variable", ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"])
@pytest.mark.parametrize("path", ["/", "/openai/deployments/worker/chat/completions"])
def test_azure_gets_its_key_and_the_version_in_its_address(provider, monkeypatch, variable, path):
    monkeypatch.setenv(variable, "azure-0123456789abcdef")

    ask("azure/worker", api_base=f"{provider.url}{path}?api-version=2025-04-01-preview")

    [request] = provider.requests
    assert request.path == "/openai/deployments/worker/chat/completions?api-version=2025-04-01-preview"
    assert request.headers["api-key"] == "azure-0123456789abcdef"


def test_azure_needs_no_version_to_have_a_key(cli, provider, monkeypatch):
    monkeypatch.setenv("AZURE_API_BASE", provider.url)
    file = write_benchmark(model="azure/worker", models={"azure/worker": {"price": PRICE}})
    assert "AZURE_API_KEY" in cli("run", file, code=2).err

    monkeypatch.setenv("AZURE_API_KEY", "azure-0123456789abcdef")
    assert cli.json("run", file)["status"] == "complete"


def test_a_query_in_the_address_stays_a_query(provider):
    ask("openai/worker", api_base=f"{provider.url}/v1?api-version=preview&team=a")

    assert provider.requests[0].path == "/v1/chat/completions?api-version=preview&team=a"


@pytest.mark.slow
def test_a_provider_that_takes_few_at_once_refuses_fewer_than_it_answers(cli, provider):
    slots, busy = threading.Semaphore(4), []

    def script(request):
        if not slots.acquire(blocking=False):
            return Refuse(429, "Too many concurrent requests")
        busy.append(request)
        threading.Event().wait(0.05)
        slots.release()
        return default_script(request)

    provider.script = script
    checked = [task | {"rubric": [], "checks": {"contains": "MEETS"}} for task in tasks(200)]

    assert cli.json("run", write_benchmark(tasks=checked, concurrency=64))["status"] == "complete"
    assert len(busy) == 200 > len(provider.requests) - 200
