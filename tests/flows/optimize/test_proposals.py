import socket
from datetime import UTC, datetime, timedelta

import pytest

from worthit.flows.optimize.proposals import MAX_CANDIDATES, MAX_MODELS, propose
from worthit.flows.readiness import problems
from worthit.flows.sweep import plan_sweep
from worthit.models.library import litellm
from worthit.models.price_list import listed_price, provider_of
from worthit.spec.benchmark import Benchmark, Settings
from worthit.spec.errors import InputError
from worthit.spec.image import Image
from worthit.spec.subject import Subject
from worthit.spec.task import Task

TASK = Task(prompt="2 + 2?", expected="4", checks=[{"contains": "4"}])
BIG, MID, SMALL = (f"openai/acme-9-{tier}" for tier in ("big", "mid", "small"))
PROXY = {"api_base": "http://127.0.0.1:9/v1", "api_key_env": "PROXY_KEY"}
SCHEMA = {"type": "json_schema", "json_schema": {"name": "answer", "schema": {"type": "object"}}}
EFFORTS = {"supports_reasoning": True, "reasoning_effort_levels": ["none", "low", "medium", "high"]}


@pytest.fixture(autouse=True)
def offline_and_timeless(monkeypatch):
    def refuse(*arguments):
        pytest.fail("Proposing went online.")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    for entry in litellm.model_cost.values():
        monkeypatch.delitem(entry, "deprecation_date", raising=False)


@pytest.fixture
def offer(monkeypatch):
    """Lists a made-up family, so that no release of litellm changes what is expected."""

    def add(model, usd, **entry):
        able = {f"supports_{feature}": True for feature in ("vision", "function_calling", "response_schema")}
        prices = {"input_cost_per_token": usd / 1e6, "output_cost_per_token": 4 * usd / 1e6}
        usual = {"litellm_provider": "openai", "mode": "chat", "max_input_tokens": 100_000}
        monkeypatch.setitem(litellm.model_cost, model.removeprefix("openai/"), usual | prices | able | entry)

    for model, usd in ((BIG, 10), (MID, 3), (SMALL, 1)):
        add(model, usd)
    return add


def proposed(model=BIG, task=TASK, models=None, **keys):
    return propose(Subject(name="today", model=model, **keys), [task], Settings(models=models or {}))


def models_of(proposals):
    return [subject.model for subject in proposals.subjects]


def efforts_of(proposals, model):
    return [subject.params["reasoning_effort"] for subject in proposals.subjects if subject.model == model]


def logged_task(**request):
    return Task(prompt="2 + 2?", expected="4", logged={"request": request})


def in_days(days):
    return (datetime.now(UTC).date() + timedelta(days=days)).isoformat()


@pytest.mark.parametrize(
    ("model", "start"),
    [
        ("openai/gpt-5.5", "openai/gpt-"),
        ("openai/responses/gpt-5.5", "openai/responses/gpt-"),
        ("azure/gpt-5.5", "azure/gpt-"),
        ("anthropic/claude-opus-5", "anthropic/claude-"),
        ("gemini/gemini-3.1-pro-preview", "gemini/gemini-"),
        ("vertex_ai/claude-opus-5", "vertex_ai/claude-"),
        ("bedrock/converse/eu.anthropic.claude-opus-5", "bedrock/converse/eu.anthropic.claude-"),
        ("groq/openai/gpt-oss-120b", "groq/openai/gpt-oss-"),
        ("openrouter/deepseek/deepseek-v4-pro", "openrouter/deepseek/"),
    ],
)
def test_real_proposals_are_cheaper_by_the_same_route_and_ready_to_run(model, start, monkeypatch):
    monkeypatch.setenv("PROXY_KEY", "made-up")
    own = {"system": "Be brief.", "template": "Q: {prompt}", "tools": ["calculator"]}
    subjects, added = proposed(model, models={model: PROXY}, params={"temperature": 0, "max_tokens": 900}, **own)

    others = {subject.model for subject in subjects} - {model}
    assert 0 < len(others) <= MAX_MODELS
    assert len({subject.name for subject in subjects}) == len(subjects) <= MAX_CANDIDATES
    assert added.keys() == others
    for other in others:
        assert other.startswith(start) and provider_of(other) == provider_of(model)
        assert listed_price(other).output <= listed_price(model).output
    for subject in subjects:
        assert not (subject.pattern or subject.is_baseline)
        assert {key: getattr(subject, key) for key in own} == own and subject.params["max_tokens"] == 900
    settings = {"models": {model: PROXY} | added, "model": model, "max_cost_usd": 1}
    assert problems(plan_sweep(Benchmark(tasks=[TASK], subjects=subjects, baseline=False, **settings))) == []


def test_only_the_newest_current_general_model_of_each_tier_is_proposed(offer):
    for name in ("8-mid", "9-mid-2030-01-01", "mid-latest", "6-old", "9-audio", "9-search-preview", "9-guard"):
        offer(f"openai/acme-{name}", 2)
    offer("openai/other-9-small", 1)
    offer("openai/acme-9-free", 0)
    offer("openai/acme-9-dear", 11)
    offer("openai/acme-9-wordy", 1, output_cost_per_token=1e-3)
    offer("openai/acme-9-vectors", 1, mode="embedding")
    offer("openai/acme-9-gone", 1, deprecation_date=in_days(-1))
    offer("openai/acme-9-going", 1, deprecation_date=in_days(30))
    offer(SMALL, 1, deprecation_date=in_days(400))
    assert models_of(proposed()) == [MID, SMALL]
    assert proposed().models == {}


def test_many_models_are_spread_over_the_prices(offer):
    for letter in "abcdefgh":
        offer(f"openai/acme-9.5-{letter}", 9)
    models = models_of(proposed())
    assert len(models) == MAX_MODELS and {MID, SMALL} < set(models)


def test_the_users_price_says_what_is_cheaper(offer):
    assert models_of(proposed(models={BIG: {"price": {"input": 2, "output": 8}}})) == [SMALL]


@pytest.mark.parametrize(
    ("lack", "task"),
    [
        ({"supports_vision": False}, TASK.model_copy(update={"images": [Image(path="a.png")]})),
        ({"supports_function_calling": False}, TASK.model_copy(update={"tools": ["calculator"]})),
        ({"supports_function_calling": False}, logged_task(tools=[{"type": "function"}])),
        ({"supports_response_schema": False}, logged_task(params={"response_format": SCHEMA})),
        ({"supports_system_messages": False}, TASK.model_copy(update={"system": "Be brief."})),
        ({"supports_assistant_prefill": False}, logged_task(after=[{"role": "assistant", "content": "{"}])),
        ({"max_input_tokens": 1000}, TASK.model_copy(update={"prompt": "word " * 2000})),
    ],
)
def test_a_model_must_have_what_the_tasks_need(offer, lack, task):
    offer(MID, 3, **lack)
    assert models_of(proposed()) == [MID, SMALL]
    assert models_of(proposed(task=task)) == [SMALL]


def test_a_limit_on_the_reply_is_cut_to_what_the_model_can_write(offer):
    offer(SMALL, 1, max_output_tokens=500)
    subjects, _ = proposed(models={BIG: {"params": {"max_tokens": 900}}})
    assert [subject.params for subject in subjects] == [{"max_tokens": 900}, {"max_tokens": 500}]


def test_efforts_are_below_the_one_that_runs(offer):
    model = "anthropic/claude-opus-5"
    high, low = {"reasoning_effort": "high"}, {"reasoning_effort": "low"}
    assert "medium" in efforts_of(proposed(model), model)
    assert efforts_of(proposed(model, params=low, models={model: {"params": high}}), model) == ["none"]
    assert efforts_of(proposed(model, logged_task(params=high), {model: {"params": low}}), model) == ["none"]
    assert efforts_of(proposed(model, logged_task(params=low)), model) == ["none"]
    assert efforts_of(proposed(model, params={"thinking": {"type": "disabled"}}), model) == []
    assert efforts_of(proposed("openai/gpt-5.4"), "openai/gpt-5.4") == []
    assert "minimal" not in efforts_of(proposed("openai/gpt-5.5"), "openai/gpt-5.5")


def test_an_effort_replaces_a_budget_of_thinking():
    model = "anthropic/claude-sonnet-4-6"
    assert efforts_of(proposed(model), model) == []
    subjects, _ = proposed(model, params={"thinking": {"type": "enabled", "budget_tokens": 2000}})
    assert [each.params for each in subjects if each.model == model] == [
        {"reasoning_effort": "low"},
        {"reasoning_effort": "none"},
    ]


def test_a_cheaper_model_reasons_no_more_than_it_must(offer):
    offer("openai/gpt-5.9-small", 0.01, supports_none_reasoning_effort=True, **EFFORTS)
    assert efforts_of(proposed("openai/gpt-4o"), "openai/gpt-5.9-small") == ["none"]


def test_a_pattern_also_gets_a_plain_call_on_its_own_model(offer):
    assert models_of(proposed(pattern="debate")) == [BIG, MID, SMALL]
    assert models_of(proposed(pattern="single-generator")) == [MID, SMALL]


def test_a_pattern_on_another_provider_gets_none_of_the_default_model():
    roles = {"first": "anthropic/claude-haiku-4-5", "strong": "anthropic/claude-opus-5"}
    models = models_of(proposed(Settings().model, pattern="cascade", roles=roles))
    assert models[0] == roles["strong"] and {provider_of(model) for model in models} == {"anthropic"}


def test_proposed_models_are_reached_as_the_baseline_is(offer):
    reached = PROXY | {"params": {"extra_headers": {"X-Team": "search"}}}
    _, added = proposed(models={BIG: reached | {"price": {"input": 9, "output": 36}, "takes_images": True}})
    assert added == Settings(models=dict.fromkeys((MID, SMALL), reached)).models


def test_the_users_settings_for_a_proposed_model_stand(offer):
    own = PROXY | {"params": {"temperature": 1}}
    subjects, added = proposed(models={BIG: PROXY, MID: {"max_retries": 1}, SMALL: own}, params={"temperature": 0})
    assert [(subject.model, subject.params) for subject in subjects] == [(SMALL, {})]
    assert added == {}


def test_a_judge_is_not_sent_to_the_baselines_host(offer):
    settings = Settings(judge_model=MID, models={BIG: PROXY})
    proposals = propose(Subject(model=BIG), [Task(prompt="Hello", rubric=["Is polite"])], settings)
    assert models_of(proposals) == list(proposals.models) == [SMALL]


@pytest.mark.parametrize("batch", [True, False])
def test_proposed_models_are_batched_as_the_baselines_is(offer, batch):
    subjects, added = proposed(BIG, models={BIG: {"batch": batch}})
    assert subjects == proposed(BIG).subjects
    assert {model: own.batch for model, own in added.items()} == {MID: batch, SMALL: batch}


def test_an_address_of_one_deployment_gets_no_other_models():
    model = "azure/gpt-5.5"
    proposals = proposed(model, models={model: {"api_base": "http://127.0.0.1:9/openai/deployments/prod"}})
    assert set(models_of(proposals)) == {model}


def test_a_logged_model_is_reached_as_the_file_says(offer):
    subjects, added = proposed("acme-9-big-2030-01-01", models={BIG: PROXY}, is_logged=True, is_baseline=True)
    assert [subject.model for subject in subjects] == list(added) == [MID, SMALL]
    assert not any(subject.is_logged or subject.is_baseline for subject in subjects)
    assert all(model.startswith("openai/") for model in models_of(proposed("gpt-4o-2024-08-06", is_logged=True)))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"model": "local/tiny"}, "not on litellm's price list"),
        ({"model": "hosted_vllm/ours"}, "not on litellm's price list"),
        ({"model": None, "is_logged": True}, "doesn't name its model"),
        ({"command": ["agent"]}, "is an agent"),
        ({"model": SMALL}, "no cheaper current model"),
    ],
)
def test_with_nothing_to_propose_the_error_says_why_and_what_to_do(offer, keys, cause):
    with pytest.raises(InputError, match=f"{cause}.*`subjects` or `grid`"):
        proposed(**keys)
