"""What a model needs before the first request: a provider, a key, and under a ceiling a price."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlsplit

from worthit.models import local
from worthit.models.faults import plain_words
from worthit.models.keys import key_for, key_variables
from worthit.models.library import litellm
from worthit.models.local import LOCAL_PREFIX, is_local
from worthit.models.price_list import listed_entry, provider_of
from worthit.models.pricing import Pricing
from worthit.spec.credentials import basic_login
from worthit.spec.model_settings import ModelSettings

# Unless told otherwise, these shorten a prompt that is too long, and a judge would grade a part of an output.
_NO_SILENT_CUTS: dict[str, dict[str, Any]] = {
    "openrouter": {"plugins": [{"id": "context-compression", "enabled": False}]},
    "ollama_chat": {"truncate": False, "shift": False},
}


def problems(models: Iterable[str], settings: Mapping[str, ModelSettings], *, needs_price: bool) -> list[str]:
    """Each thing that would keep these models from running. Nothing is called."""
    found = []
    for model in dict.fromkeys(models):
        own = settings.get(model, ModelSettings())
        if not is_local(model) and not provider_of(model):
            found.append(
                f'litellm knows no provider for "{model}". Write it as provider/model, such as openai/{model}.'
            )
            continue
        if own.is_masked:
            found.append(
                f"The settings of {model} contained credentials, which are never stored. Pass --benchmark FILE."
            )
        if missing := _missing_keys(model, own):
            found.append(f"{model} needs a key: set {' or '.join(missing)}.")
        if needs_price and not Pricing(model, own.price).is_known:
            found.append(
                f"{model} has no known price, and a cost ceiling needs one. Give it in USD per million tokens, as"
                f" `models: {{{model}: {{price: {{input: 0.75, output: 4.5}}}}}}` or `--price {model}=0.75,4.5`."
            )
    return found


def rejection(model: str, settings: ModelSettings) -> str | None:
    """Why litellm would refuse to send these parameters to this model. Nothing is called."""
    if is_local(model):
        local.require_extra()
        from worthit.models.local.provider import rejected_params

        return rejected_params(settings.params)
    try:
        asked = [{"role": "user", "content": "-"}]
        litellm.completion(model, asked, **settings.params | {"mock_response": "-", "api_key": "none", "no-log": True})
    except litellm.BadRequestError as error:
        return plain_words(error) if provider_of(model) else None
    return None


def destination(model: str, settings: ModelSettings) -> tuple[str, str | None]:
    """The provider that gets a model's requests, and the host if a setting or a variable sends them elsewhere."""
    if is_local(model):
        return "this machine", None
    provider = provider_of(model) or model
    variables = (os.environ.get(f"{provider}_{ending}".upper()) for ending in ("BASE_URL", "API_BASE"))
    address = settings.api_base or next(filter(None, variables), "")
    return provider, host_of(address) or None


def host_of(address: str) -> str:
    """With its port, and without any login."""
    return urlsplit(address).netloc.rpartition("@")[2]


def takes_images(model: str, settings: ModelSettings) -> bool:
    """A model that litellm doesn't list is taken at its user's word."""
    if settings.takes_images is not None or is_local(model):
        return bool(settings.takes_images) and not is_local(model)
    entry = listed_entry(model)
    return not entry or bool(entry.get("supports_vision"))


def load_local_models(models: Iterable[str], notify: Callable[[str], None]) -> None:
    for model in filter(is_local, models):
        local.prepare(model.removeprefix(LOCAL_PREFIX), notify)


def call_arguments(model: str, settings: ModelSettings) -> dict[str, Any]:
    """What litellm gets with each request. Without a place and a key, it reads the provider's usual variables."""
    # On the route `ollama/`, litellm reports a cut-off answer as a whole one.
    found: dict[str, Any] = {"model": re.sub("^ollama/", "ollama_chat/", model), **settings.params}
    if key := key_for(model, settings):
        found["api_key"] = key
    if settings.api_base:
        url = urlsplit(settings.api_base)
        found |= _address(model, url._replace(netloc=url.netloc.rpartition("@")[2]), found)
        if url.username is not None:  # litellm's client refuses a login in the URL.
            found["extra_headers"] = {"Authorization": f"Basic {basic_login(url.username, url.password)}"} | found.get(
                "extra_headers", {}
            )
    if switch := _NO_SILENT_CUTS.get(provider_of(found["model"]) or ""):
        found["extra_body"] = switch | found.get("extra_body", {})
    return found


def _address(model: str, url: SplitResult, given: Mapping[str, Any]) -> dict[str, Any]:
    """On these two routes, litellm would add its path behind the query."""
    query, provider = dict(parse_qsl(url.query)), provider_of(model)
    base = url._replace(query="").geturl().removesuffix("/chat/completions")
    if provider == "azure" and "api-version" in query:
        return {"api_base": base, "api_version": given.get("api_version", query["api-version"])}
    if provider == "openai" and query:
        from openai import AsyncOpenAI

        client = AsyncOpenAI(api_key=given.get("api_key"), base_url=base, default_query=query, max_retries=0)
        return {"api_base": base, "client": client}
    return {"api_base": url.geturl()}


def _missing_keys(model: str, settings: ModelSettings) -> list[str]:
    if settings.api_key_env:
        return [] if os.environ.get(settings.api_key_env, "").strip() else [settings.api_key_env]
    return [] if settings.api_base or is_local(model) else _missing_usual_keys(model)


def _missing_usual_keys(model: str) -> list[str]:
    usual, *others = key_variables(model)
    if any(os.environ.get(name, "").strip() for name in (usual, *others)):
        return []  # litellm calls the key missing too when another of the provider's variables is.
    if usual in os.environ:  # It is empty, as CI sets a secret that doesn't exist.
        return [usual]
    return [name for name in litellm.validate_environment(model)["missing_keys"] if name.endswith("_API_KEY")]
