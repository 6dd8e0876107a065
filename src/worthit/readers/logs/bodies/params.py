"""A request's tools, and the parameters that shape its answer, in OpenAI's chat format."""

from typing import Any

from worthit.readers.logs.entry import unsupported
from worthit.readers.logs.values import Json, as_count, as_object, first, unpacked

_NUMBERS = ("temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty")
_WHOLE_NUMBERS = ("top_k", "seed")
_LARGEST = 2**64
_TOKEN_LIMITS = ("max_completion_tokens", "max_tokens", "max_output_tokens")
PARAMETER_NAMES = {
    *_NUMBERS,
    *_TOKEN_LIMITS,
    *("stop", "stop_sequences", "reasoning", "reasoning_effort", "thinking", "verbosity", "logit_bias", "text"),
    *("response_format", "output_format", "output_config", "tool_choice", "function_call", "parallel_tool_calls"),
    *("tools", "functions"),
}


def chat_params(request: Json) -> Json:
    text, output = as_object(request.get("text")), as_object(request.get("output_config"))
    reasoning = as_object(request.get("reasoning"))
    choice = unpacked(first(request, "tool_choice", "function_call"))
    params = {name: _number(name, request[name]) for name in _NUMBERS if name in request} | {
        "max_tokens": as_count(first(request, *_TOKEN_LIMITS)) or None,
        "stop": _stop(first(request, "stop", "stop_sequences")),
        "reasoning_effort": request.get("reasoning_effort") or reasoning.get("effort") or output.get("effort"),
        "thinking": as_object(request.get("thinking")) or None,
        "verbosity": request.get("verbosity") or text.get("verbosity"),
        "logit_bias": as_object(request.get("logit_bias")) or None,
        "response_format": _response_format(
            as_object(first(request, "response_format", "output_format") or text.get("format") or output.get("format"))
        ),
    }
    if first(request, "tools", "functions"):  # Providers refuse these without tools.
        params["tool_choice"] = _tool_choice(choice)
        params["parallel_tool_calls"] = _is_parallel(request, choice)
    return {name: value for name, value in params.items() if value is not None}


def _number(name: str, value: Any) -> float | None:
    """Langfuse writes some numbers as text, and a parameter that was not set as "None" or "Infinity"."""
    if isinstance(value, str):
        try:
            value = int(value) if value.lstrip("-").isdecimal() else float(value)
        except ValueError:
            return None
    if type(value) not in (int, float) or not abs(value) < _LARGEST:
        return None
    number: float = int(value) if name in _WHOLE_NUMBERS else value
    return number


def _stop(stop: Any) -> list[str] | None:
    stop = unpacked(stop)
    return [stop] if isinstance(stop, str) else list(stop or ()) or None


def _response_format(given: Json) -> Json | None:
    if given.get("type") == "json_object":
        return {"type": "json_object"}
    if given.get("type") != "json_schema":
        return None
    own = given.get("json_schema") or given
    # Anthropic's has no name, which OpenAI requires.
    kept = {name: own[name] for name in ("name", "description", "schema", "strict") if own.get(name) is not None}
    return {"type": "json_schema", "json_schema": {"name": "response"} | kept}


def _tool_choice(choice: Any) -> str | Json | None:
    if isinstance(choice, dict):
        if name := (choice.get("function") or choice).get("name"):
            return {"type": "function", "function": {"name": name}}
        choice = choice["type"]
    if choice not in (None, "auto", "none", "required", "any"):
        raise unsupported(f'has a `tool_choice` of the type "{choice}"')
    return "required" if choice == "any" else choice


def _is_parallel(request: Json, choice: Any) -> bool | None:
    if as_object(choice).get("disable_parallel_tool_use"):
        return False
    return {"true": True, "false": False}.get(str(request.get("parallel_tool_calls")).lower())


def chat_tools(given: Any) -> list[Json]:
    return [_tool(unpacked(tool)) for tool in unpacked(given) or ()]


def _tool(tool: Json) -> Json:
    # Anthropic's "custom" is a function, and OpenAI's takes free text.
    if tool.get("type") not in (None, "function") and "input_schema" not in tool:
        raise unsupported(f'offers a tool of the type "{tool["type"]}", which is no function')
    own = tool.get("function") or tool
    function = {
        "name": own["name"],
        "description": own.get("description"),
        "parameters": unpacked(first(own, "parameters", "input_schema")),
        "strict": own.get("strict"),
    }
    if not isinstance(function["name"], str):
        raise ValueError("a tool has no name")
    if not isinstance(function["parameters"], dict | None):
        raise ValueError(f"the parameters of the tool {own['name']} are not a JSON object")
    return {"type": "function", "function": {name: value for name, value in function.items() if value is not None}}
