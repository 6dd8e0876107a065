"""Which model an agent's request is for, and where that is reached. Nothing in the request can name an address."""

import os
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from worthit.models.keys import PLACEHOLDER_KEY, is_key_withheld, key_for
from worthit.models.library import litellm
from worthit.models.local import is_local
from worthit.models.proxy.formats import CHAT, MODERATION, RESPONSES, Format, Json
from worthit.spec.credentials import basic_login
from worthit.spec.model_settings import ModelSettings

# Some providers take a URL for a model's name, or put the name into a path.
_PLAIN_NAME = re.compile(r"(?!.*(//|\.\.))[\w.:@/\[\]-]{1,200}", re.ASCII)
_VENDORS = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "openrouter": "https://openrouter.ai/api/v1",
}
STORED_PROMPT = "openai/stored-prompt"
"""Stands for the model of a prompt that is stored at OpenAI, until the reply names it."""


class Endpoint(NamedTuple):
    url: str
    headers: dict[str, str]
    model: str | None
    """As its provider calls it. None leaves the choice to a stored prompt."""


def model_of(sent: Json, format: Format, known: Collection[str]) -> str | None:
    if sent.get("model") is None and format is MODERATION:
        return model_meant("omni-moderation-latest", format, known)
    if sent.get("model") is None and format is RESPONSES and sent.get("prompt"):
        return STORED_PROMPT
    return model_meant(sent.get("model"), format, known)


def model_meant(asked: Any, format: Format, known: Collection[str]) -> str | None:
    """The id among `known` with or without its prefix, or else one of the format's own provider."""
    if not isinstance(asked, str) or not _PLAIN_NAME.fullmatch(asked):
        return None
    usual = f"{format.vendor}/{asked}"
    found = [model for model in (asked, usual) if model in known] or [
        model for model in known if model.partition("/")[2] == asked
    ]
    if found:
        return found[0]
    has_prefix = asked.startswith(tuple(f"{vendor}/" for vendor in _VENDORS)) or (
        "/" in asked and asked in litellm.model_cost
    )
    return asked if has_prefix else usual


def endpoint_of(model: str, settings: ModelSettings, format: Format) -> Endpoint | None:
    """None if the model's provider doesn't speak this format, so that litellm has to translate."""
    if is_local(model):
        return None
    name, provider, listed_key, listed_base = litellm.get_llm_provider(model)
    is_compatible = provider == "openrouter" or provider in litellm.openai_compatible_providers
    if provider != format.vendor and not (format is CHAT and is_compatible):
        return None
    variables = (os.environ.get(f"{provider.upper()}_{ending}") for ending in ("BASE_URL", "API_BASE"))
    if not (base := settings.api_base or listed_base or next(filter(None, variables), _VENDORS.get(provider))):
        return None
    key = (
        key_for(model, settings) or os.environ.get(f"{provider.upper()}_API_KEY") or listed_key or PLACEHOLDER_KEY
    ).strip()
    url = urlsplit(base)
    path = re.sub(r"/(chat/completions|messages)$", "", url.path.rstrip("/"))
    if provider == "anthropic":
        path, headers = path.removesuffix("/v1") + "/v1", {"anthropic-version": "2023-06-01"}
        token = os.environ.get("ANTHROPIC_AUTH_TOKEN", "").strip()
        has_only_a_token = token and key == PLACEHOLDER_KEY and not key_for(model, settings)
        headers |= {"Authorization": f"Bearer {token}"} if has_only_a_token else {"x-api-key": key}
    else:
        is_users_account = provider == "openai" and not is_key_withheld(model, settings)
        headers = {"Authorization": f"Bearer {key}"} | (_openai_account() if is_users_account else {})
    if url.username is not None:
        headers["Authorization"] = f"Basic {basic_login(url.username, url.password)}"
    address = url._replace(netloc=url.netloc.rpartition("@")[2], path=f"{path}/{format.path}").geturl()
    own: Mapping[str, Any] = settings.params
    return Endpoint(address, headers | own.get("extra_headers", {}), None if model == STORED_PROMPT else name)


def _openai_account() -> dict[str, str]:
    organization = os.environ.get("OPENAI_ORGANIZATION") or os.environ.get("OPENAI_ORG_ID")
    given = {"OpenAI-Organization": organization, "OpenAI-Project": os.environ.get("OPENAI_PROJECT_ID")}
    return {name: value for name, value in given.items() if value}
