"""Which of the user's variables hold a model's key, and which server may get it."""

import json
import os
import re

from worthit.models.library import litellm
from worthit.models.price_list import provider_of
from worthit.spec.model_settings import ModelSettings

PLACEHOLDER_KEY = "none"
"""A self-hosted server needs no key, but without one litellm would look for the provider's."""

_AZURE_LOGINS = "AZURE_AD_TOKEN AZURE_OPENAI_AD_TOKEN AZURE_CLIENT_SECRET AZURE_PASSWORD"
_AWS_LOGINS = "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_WEB_IDENTITY_TOKEN"
# What litellm accepts beside PROVIDER_API_KEY, by how the provider's name begins.
_OTHER_NAMES = {
    "ai21": "AI21_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_IDENTITY_TOKEN",
    "azure": f"AZURE_API_KEY AZURE_OPENAI_API_KEY {_AZURE_LOGINS}",
    "bedrock": f"AWS_BEARER_TOKEN_BEDROCK ANTHROPIC_AWS_API_KEY {_AWS_LOGINS}",
    "cohere": "COHERE_API_KEY CO_API_KEY",
    "cometapi": "COMETAPI_KEY",
    "dashscope": "QWENCLOUD_API_KEY QWEN_AI_PLATFORM_API_KEY",
    "databricks": "DATABRICKS_TOKEN DATABRICKS_CLIENT_SECRET",
    "datarobot": "DATAROBOT_API_TOKEN",
    "featherless_ai": "FEATHERLESS_API_KEY",
    "fireworks_ai": "FIREWORKS_API_KEY FIREWORKSAI_API_KEY FIREWORKS_AI_TOKEN",
    "friendliai": "FRIENDLI_TOKEN",
    "gemini": "GOOGLE_API_KEY PALM_API_KEY",
    "gigachat": "GIGACHAT_ACCESS_TOKEN GIGACHAT_CREDENTIALS",
    "huggingface": "HF_TOKEN",
    "jina_ai": "JINA_API_KEY JINA_AI_TOKEN",
    "lambda_ai": "LAMBDA_API_KEY",
    "meta_llama": "LLAMA_API_KEY",
    "mistral": "MISTRAL_AZURE_API_KEY",
    "nano-gpt": "NANOGPT_API_KEY",
    "oci": "OCI_KEY",
    "ollama": "OLLAMA_API_KEY",
    "openrouter": "OR_API_KEY",
    "parallel_ai": "PARALLEL_API_KEY",
    "perplexity": "PERPLEXITYAI_API_KEY",
    "qwen": "DASHSCOPE_API_KEY",
    "replicate": "REPLICATE_API_TOKEN",
    "sagemaker": _AWS_LOGINS,
    "sap": "AICORE_SERVICE_KEY",
    "snowflake": "SNOWFLAKE_JWT",
    "together_ai": "TOGETHER_API_KEY TOGETHERAI_API_KEY TOGETHER_AI_TOKEN",
    "vercel_ai_gateway": "VERCEL_OIDC_TOKEN",
    "vertex_ai": "GOOGLE_APPLICATION_CREDENTIALS VERTEXAI_CREDENTIALS VERTEX_CREDENTIALS",
    "volcengine": "ARK_API_KEY",
    "voyage": "VOYAGE_AI_API_KEY VOYAGE_AI_TOKEN",
    "watsonx": "WATSONX_API_KEY WATSONX_APIKEY WATSONX_TOKEN WATSONX_ZENAPIKEY WX_API_KEY",
}
# Each customer has an address of their own, and litellm may log in there without a key.
_CLOUDS = ("azure", "bedrock", "sagemaker", "vertex_ai", "databricks", "watsonx", "snowflake", "oci", "sap")
# These have no public address, so their usual variable can only be meant for the user's server.
_SELF_HOSTED = ("hosted_vllm", "litellm_proxy", "lm_studio", "llamafile", "openai_like", "xinference", "heroku")


def key_variables(model: str) -> list[str]:
    """All that litellm would take a login for this model from. The usual one comes first."""
    if not (provider := provider_of(model)):
        return []
    found = litellm.get_llm_provider(model)[2]  # For many providers, litellm says which key it has found.
    holders = [name for name, value in os.environ.items() if found and value == found]
    return [*_known_variables(provider), *holders]


def _known_variables(provider: str) -> list[str]:
    others = [names for start, names in _OTHER_NAMES.items() if provider.startswith(start)]
    return [re.sub(r"\W", "_", f"{provider}_API_KEY").upper(), *" ".join(others).split()]


def key_for(model: str, settings: ModelSettings) -> str | None:
    """None leaves it to litellm, which reads the provider's variables."""
    if settings.api_key_env:
        return os.environ[settings.api_key_env].strip()
    if not settings.api_base:
        return None
    if is_key_withheld(model, settings):
        return PLACEHOLDER_KEY
    logins = [value for name in key_variables(model) if (value := os.environ.get(name, "").strip())]
    if provider_of(model) in _SELF_HOSTED:
        return next(iter(logins), PLACEHOLDER_KEY)
    # With no login of Azure's, litellm would fall back on OpenAI's key.
    return PLACEHOLDER_KEY if not logins and str(provider_of(model)).startswith("azure") else None


def key_as_code(model: str, settings: ModelSettings) -> str | None:
    """The choice of `key_for` as a Python expression, which reads the variables of the machine that it runs on."""
    if settings.api_key_env:
        return f"os.environ[{json.dumps(settings.api_key_env, ensure_ascii=False)}].strip()"
    if not settings.api_base:
        return None
    provider, placeholder = str(provider_of(model)), json.dumps(PLACEHOLDER_KEY)
    if is_key_withheld(model, settings):
        return placeholder
    names = list(dict.fromkeys(_known_variables(provider)))
    if provider in _SELF_HOSTED:
        return " or ".join([*(f'os.environ.get("{name}", "").strip()' for name in names), placeholder])
    if provider.startswith("azure"):
        return f"None if any(map(os.environ.get, {json.dumps(names)})) else {placeholder}"
    return None


def is_key_withheld(model: str, settings: ModelSettings) -> bool:
    """A server that stands in for a provider gets a key only if `api_key_env` names one."""
    is_own_server = (provider_of(model) or "").startswith((*_CLOUDS, *_SELF_HOSTED))
    return bool(settings.api_base) and not settings.api_key_env and not is_own_server
