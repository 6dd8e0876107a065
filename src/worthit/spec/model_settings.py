"""How to reach a model, and what it costs."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from worthit.spec.secrets import MASK, is_masked, masked
from worthit.spec.validation import Definition, FreeForm, Name

_OWN_PARAMETERS = {
    "api_key": "Name the variable that contains the key in `api_key_env`",
    "api_base": "Put `api_base` beside `params`",
    "base_url": "Put `api_base` beside `params`",
    "max_retries": "Put `max_retries` beside `params`",
    "num_retries": "Put `max_retries` beside `params`",
    "retry_policy": "Put `max_retries` beside `params`",
    "timeout": "Put `timeout_s` beside `params`",
    "caching": "Repetitions are never served from a cache",
    **dict.fromkeys(("fallbacks", "context_window_fallback_dict"), "A result must come from the model that it names"),
    **dict.fromkeys(("model", "messages", "stream", "n", "tools", "litellm_logging_obj"), "worthit sets it"),
}
# Some keys, such as Groq's, would pass for a name, and be shown as the variable to set.
_LIKE_A_KEY = re.compile(r"(?=.*[a-z])(?=.*\d).*[A-Za-z0-9]{20}")

LOCAL_PREFIX = "local/"


class Price(Definition):
    """USD per million tokens. Cache rates default to `input`, and `reasoning` to `output`."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None
    reasoning: NonNegativeFloat | None = None


def _not_our_own(params: dict[str, Any]) -> dict[str, Any]:
    for name in params.keys() & _OWN_PARAMETERS.keys():
        raise ValueError(f"can't contain `{name}`. {_OWN_PARAMETERS[name]}")
    for name in ("extra_body", "extra_headers"):
        # A stored run has the mask in place of one that held a key.
        if not isinstance(params.get(name, {}), dict) and params[name] != MASK:
            raise ValueError(f"`{name}` should be a mapping of keys to values")
    return params


def _variable_name(name: str) -> str:
    if not name.isidentifier() or _LIKE_A_KEY.match(name):
        raise ValueError("should be the name of an environment variable, not the key itself")
    return name


def http_url(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("should start with http:// or https://")
    try:
        is_whole = bool((parts := urlsplit(url.replace(MASK, "masked"))).hostname) and parts.port != 0
    except ValueError:  # Its message would show a part of the password.
        is_whole = False
    if not is_whole:
        raise ValueError("has no valid host and port. In a password, write / as %2F")
    return url


Params = Annotated[FreeForm, AfterValidator(_not_our_own)]


class ModelSettings(Definition):
    api_base: Annotated[Name, AfterValidator(http_url)] | None = None
    api_key_env: Annotated[Name, AfterValidator(_variable_name)] | None = None
    price: Price | None = None
    params: Params = Field(default_factory=dict)
    max_retries: NonNegativeInt = 8
    requests_per_minute: PositiveFloat | None = None
    timeout_s: PositiveFloat = 300
    takes_images: bool | None = None
    batch: bool | None = None

    @property
    def secret_params(self) -> dict[str, Any]:
        return {name: value for name, value in self.params.items() if masked({name: value}) != {name: value}}

    @property
    def reply_limit(self) -> int | None:
        limit = self.params.get("max_completion_tokens") or self.params.get("max_tokens")
        return limit if isinstance(limit, int) else None

    def with_params(self, params: dict[str, Any]) -> "ModelSettings":
        return self.model_copy(update={"params": merged_params(self.params, params)}) if params else self

    def masked(self) -> "ModelSettings":
        """As it is stored."""
        return self.model_copy(update=masked(self.maskable))

    @property
    def maskable(self) -> dict[str, Any]:
        return {"api_base": self.api_base, "params": self.params}

    @property
    def is_masked(self) -> bool:
        return is_masked(self.maskable)


def merged_params(usual: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A subject's parameters over its model's. The limit on a reply has two names, and only one may be sent."""
    limits = {"max_tokens", "max_completion_tokens"}
    merged = {name: value for name, value in usual.items() if not (name in limits and limits & own.keys())} | own
    for name in {"extra_body", "extra_headers"} & usual.keys() & own.keys():
        merged[name] = usual[name] | own[name] if isinstance(usual[name], dict) else own[name]
    return merged
