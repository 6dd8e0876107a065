"""Fits a request that an agent wrote for one model to another model of the same provider, as a plain call would be."""

from worthit.models.library import litellm
from worthit.models.price_list import listed_entry
from worthit.models.proxy.formats import CHAT, MESSAGES, RESPONSES, Format, Json

REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_DEPENDING_ON_THE_MODEL = {
    CHAT: "max_tokens max_completion_tokens temperature top_p stop presence_penalty frequency_penalty logit_bias"
    " logprobs top_logprobs reasoning_effort verbosity",
    MESSAGES: "temperature top_p thinking",
}


def needs_responses_api(model: str, body: Json, api_base: str | None) -> bool:
    """Whether litellm would send this chat request to the Responses API."""
    name, provider, *_ = litellm.get_llm_provider(model)
    asked = {key: body.get(key) for key in ("tools", "reasoning_effort", "web_search_options")}
    return bool(
        litellm.responses_api_bridge_check(name, provider, api_base=api_base, **asked)[0].get("mode") == "responses"
    )


def adapted(format: Format, body: Json, model: str) -> Json:
    """Parameters that the model calls otherwise are renamed, and those that it rejects are dropped."""
    entry = listed_entry(model) or {}
    if most := entry.get("max_output_tokens"):
        body = body | {key: min(body[key], most) for key in REPLY_LIMITS if isinstance(body.get(key), int)}
        if isinstance(thinking := body.get("thinking"), dict) and thinking.get("budget_tokens", 0) >= most:
            body["thinking"] = thinking | {"budget_tokens": most // 2}  # It has to leave room for the answer.
    if format is RESPONSES:
        return _for_responses(body, model)
    if format is MESSAGES and not entry:  # litellm would drop `thinking` for a model that it doesn't know.
        return body
    given = {key: body[key] for key in _DEPENDING_ON_THE_MODEL.get(format, "").split() if body.get(key) is not None}
    rest = {key: value for key, value in body.items() if key not in given}
    taken = _taken(model, given | ({"max_tokens": body.get("max_tokens")} if format is MESSAGES else {}))
    return rest | {key: value for key, value in taken.items() if key in given or (given and key in REPLY_LIMITS)}


def _for_responses(body: Json, model: str) -> Json:
    """litellm's rules are written for chat, whose parameters have other names."""
    reasoning, text = body.get("reasoning") or {}, body.get("text") or {}
    given = {"temperature": body.get("temperature"), "top_p": body.get("top_p"), "verbosity": text.get("verbosity")}
    given["reasoning_effort"] = reasoning.get("effort") or ("medium" if reasoning else None)
    dropped = {key for key, value in given.items() if value is not None} - _taken(model, given).keys()
    if "verbosity" in dropped:
        body = body | {"text": {key: value for key, value in text.items() if key != "verbosity"}}
    if "reasoning_effort" in dropped:
        dropped.add("reasoning")
    return {key: value for key, value in body.items() if key not in dropped}


def _taken(model: str, given: Json) -> Json:
    name, provider, *_ = litellm.get_llm_provider(model)
    return dict(litellm.get_optional_params(model=name, custom_llm_provider=provider, drop_params=True, **given))
