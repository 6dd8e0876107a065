"""Which server, and which agent, gets a key of the user's."""

import os

import pytest

from support.gateway import ask
from support.wire import Refuse
from worthit.models.keys import key_variables
from worthit.models.proxy.formats import CHAT, MESSAGES
from worthit.models.proxy.routing import endpoint_of
from worthit.spec.model_settings import ModelSettings


def sent_to_server(provider):
    return str([(request.path, request.headers) for request in provider.requests])


@pytest.mark.parametrize(
    "vendor", ["openai", "anthropic", "openrouter", "gemini", "groq", "deepseek", "hosted_vllm", "azure", "azure_ai"]
)
def test_a_server_in_api_base_gets_no_key_that_was_not_named(provider, monkeypatch, vendor):
    for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GROQ_API_KEY", "DEEPSEEK_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "made-up-0123456789abcdef")
    model, settings = f"{vendor}/worker", {"api_base": provider.url, "max_retries": 0}
    provider.script = lambda request: Refuse(401)

    ask(model, **settings)
    endpoints = [endpoint_of(model, ModelSettings(**settings), format) for format in (CHAT, MESSAGES)]

    assert provider.requests
    assert "0123456789abcdef" not in sent_to_server(provider) + str(endpoints)


def test_a_refusal_says_how_to_send_a_key_and_that_works(provider):
    provider.script = lambda request: "Yes" if "sk-openai" in request.headers["authorization"] else Refuse(401)

    assert "Add `api_key_env`" in str(ask("openai/worker", api_base=provider.url)[0])
    assert ask("openai/worker", api_base=provider.url, api_key_env="OPENAI_API_KEY")[0].answer == "Yes"


@pytest.mark.parametrize(
    ("vendor", "variable"),
    [("azure", "AZURE_API_KEY"), ("azure", "AZURE_OPENAI_API_KEY"), ("hosted_vllm", "HOSTED_VLLM_API_KEY")],
)
def test_a_route_that_always_needs_an_address_gets_its_own_key(provider, monkeypatch, vendor, variable):
    monkeypatch.setenv(variable, "its-own-key")

    ask(f"{vendor}/worker", api_base=provider.url)

    assert "its-own-key" in sent_to_server(provider)
    assert os.environ["OPENAI_API_KEY"] not in sent_to_server(provider)


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        ("gemini/gemini-2.5-flash", "GOOGLE_API_KEY"),
        ("azure/mine", "AZURE_OPENAI_API_KEY"),
        ("azure/mine", "AZURE_AD_TOKEN"),
        ("claude-haiku-4-5", "ANTHROPIC_API_KEY"),
        ("bedrock/us.anthropic.claude-sonnet-4-6", "AWS_BEARER_TOKEN_BEDROCK"),
        ("together_ai/worker", "TOGETHERAI_API_KEY"),
    ],
)
def test_every_name_of_a_models_key_is_known(model, variable):
    assert variable in key_variables(model)
