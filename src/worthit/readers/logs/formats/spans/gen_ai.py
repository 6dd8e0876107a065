"""OpenTelemetry's GenAI attributes: the current ones, and the indexed ones that OpenLLMetry used to write."""

from typing import Any

from worthit.models.reply import Usage
from worthit.readers.logs.bodies import read_call, require_tools
from worthit.readers.logs.bodies.messages import parts_in_text
from worthit.readers.logs.bodies.params import PARAMETER_NAMES
from worthit.readers.logs.bodies.usage import counted
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.entry import Skip, unsupported
from worthit.readers.logs.formats.spans.span import (
    describe_span,
    indexed,
    provider_of,
    require_all_attributes,
    require_success,
)
from worthit.readers.logs.values import Json, as_amount, as_count, as_object, first, unpacked

_OPERATIONS = {
    *("chat", "generate_content", "text_completion"),
    *("completion", "acompletion", "responses", "aresponses", "anthropic_messages"),
}
_CONTENT = ("gen_ai.input.messages", "gen_ai.prompt.0.role", "gen_ai.prompt")
_OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
_OTHER_NAMES = {
    "gen_ai.request.reasoning.level": "reasoning_effort",
    "gen_ai.request.reasoning.effort": "reasoning_effort",
    "gen_ai.openai.request.seed": "seed",
    "llm.chat.stop_sequences": "stop",
}
_PARAMETERS = _OTHER_NAMES | {
    prefix + name: name for prefix in ("llm.", "llm.request.", "gen_ai.request.") for name in sorted(PARAMETER_NAMES)
}

_OTEL_SETTING = (
    "Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and"
    " OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental."
)
_OPENLLMETRY_SETTING = "Set TRACELOOP_TRACE_CONTENT=true."
_ANTHROPIC_SETTING = "Set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content."
_LITELLM_SETTING = "Set LiteLLM's `turn_off_message_logging` to false."


def is_call(attributes: Json) -> bool:
    if operation := first(attributes, "gen_ai.operation.name", "llm.request.type"):
        return operation in _OPERATIONS
    return "gen_ai.request.model" in attributes and first(attributes, *_CONTENT, *_OUTPUT_TOKENS) is not None


def read_span(span: Json) -> LoggedCall:
    require_success(span)
    attributes = span["attributes"]
    if attributes.get("anthropic.content.truncated"):
        raise Skip("no content", "The content was cut. Raise ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES.")
    messages = _list(attributes, "gen_ai.input.messages") or _older_messages(span, "gen_ai.prompt", "user")
    outputs = _list(attributes, "gen_ai.output.messages") or _older_messages(span, "gen_ai.completion", "assistant")
    if not messages or not outputs:
        raise Skip("no content", f"The span was recorded without its content. {_content_setting(span)}")
    request = {_PARAMETERS[name]: value for name, value in attributes.items() if name in _PARAMETERS} | {
        "model": first(attributes, "gen_ai.request.model", "gen_ai.response.model"),
        "system": parts_in_text(attributes.get("gen_ai.system_instructions")),
        "messages": messages,
        "tools": _list(attributes, "gen_ai.tool.definitions") or indexed(attributes, "llm.request.functions"),
    }
    endings = unpacked(attributes.get("gen_ai.response.finish_reasons"))
    ending = {"finish_reason": endings[0]} if isinstance(endings, list) and endings else {}
    provider = provider_of(first(attributes, "gen_ai.provider.name", "gen_ai.system"))
    response = ending | outputs[0]  # Each further output is another choice.
    if provider == "anthropic":  # It has no choices, and a stream's blocks may be an output each.
        response = {"output": outputs, "status": (ending | outputs[-1]).get("finish_reason")}
    call = read_call(request, response, provider)
    require_tools(call)
    if "response_format" not in call.params and (format := _response_format(attributes, call)):
        call.params["response_format"] = format
    call.usage = _usage(attributes)
    call.cost_usd = as_amount(first(attributes, "gen_ai.usage.cost", "gen_ai.cost.total_cost"))
    describe_span(call, span, [attributes.get("gen_ai.response.id")])
    return call


def _list(attributes: Json, name: str) -> list[Any]:
    value = unpacked(attributes.get(name) or [])
    if not isinstance(value, list):
        raise Skip(
            "no content", f"{name} is not a whole JSON list. If it was cut, raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT."
        )
    return [unpacked(item) for item in value]


def _older_messages(span: Json, prefix: str, role: str) -> list[Json]:
    if whole := span["attributes"].get(prefix):
        listed = unpacked(whole)
        is_messages = isinstance(listed, list) and all("role" in as_object(item) for item in listed)
        return listed if is_messages else [{"role": role, "content": whole}]
    items = indexed(span["attributes"], prefix)
    if items:
        require_all_attributes(span)
    if any("user" in item and "role" not in item for item in items):
        raise unsupported("went to the Completions API, which has no messages")
    messages = [
        {
            "role": item.get("role") or role,
            "content": parts_in_text(first(item, "content", "refusal")),
            "tool_calls": [_older_tool_call(call) for call in indexed(item, "tool_calls")],
            **{name: item[name] for name in ("tool_call_id", "finish_reason") if name in item},
        }
        for item in items
        if item.get("role") != "thinking"
    ]
    return messages if any(message["content"] or message["tool_calls"] for message in messages) else []


def _older_tool_call(call: Json) -> Json:
    return {name.removeprefix("function."): value for name, value in call.items()}


def _content_setting(span: Json) -> str:
    scope, attributes = span["scope"], span["attributes"]
    if scope.startswith("com.anthropic."):
        return _ANTHROPIC_SETTING
    if scope.startswith("litellm"):
        return _LITELLM_SETTING
    # OpenLLMetry's scopes begin as those of OpenTelemetry's own instrumentations do, so its attributes tell.
    marks = ("llm.request.type", "gen_ai.is_streaming", "gen_ai.usage.total_tokens")
    if any(name in marks or name.startswith("traceloop.") for name in attributes):
        return _OPENLLMETRY_SETTING
    return _OTEL_SETTING


def _response_format(attributes: Json, call: LoggedCall) -> Json | None:
    schema = as_object(attributes.get("gen_ai.request.structured_output_schema"))
    if schema.get("type") in ("json_object", "text"):  # OpenLLMetry puts any format there.
        return schema if schema["type"] == "json_object" else None
    if schema:
        return {"type": "json_schema", "json_schema": {"name": "response", "schema": schema}}
    kind = first(attributes, "gen_ai.output.type", "gen_ai.openai.request.response_format")
    if kind not in ("json", "json_object", "json_schema"):
        return None
    # JSON mode needs a prompt that asks for JSON. Without one, only the schema said what to write.
    if not any("json" in str(message["content"]).lower() for message in call.messages):
        raise Skip("no content", "The call had a JSON schema, which its instrumentation does not record.")
    return {"type": "json_object"}


def _usage(attributes: Json) -> Usage | None:
    def count(*names: str) -> int | None:
        return as_count(first(attributes, *(f"gen_ai.usage.{name}" for name in names)))

    return counted(
        count("input_tokens", "prompt_tokens"),
        count("output_tokens", "completion_tokens"),
        cached=count("cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached"),
        cache_write=count("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_input_tokens"),
        reasoning=count("reasoning.output_tokens", "reasoning_tokens"),
    )
