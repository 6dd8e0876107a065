"""OpenInference's attributes."""

from worthit.readers.logs.bodies import read_call, require_tools
from worthit.readers.logs.bodies.messages import parts_in_text
from worthit.readers.logs.bodies.placeholders import OPENINFERENCE_SETTING, refuse_placeholder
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
from worthit.readers.logs.values import Json, as_amount, as_object, first
from worthit.spec.validation import as_text

KIND = "openinference.span.kind"


def has_own_content(attributes: Json) -> bool:
    return any(name.startswith("llm.input_messages") for name in attributes)


def read_span(span: Json) -> LoggedCall:
    require_success(span)
    attributes = span["attributes"]
    request, response = _request(span), _response(span)
    request["model"] = request.get("model") or first(attributes, "llm.request.model_name", "llm.model_name")
    call = read_call(request, response, provider_of(first(attributes, "llm.provider", "llm.system")))
    require_tools(call)
    call.usage = call.usage or counted(
        attributes.get("llm.token_count.prompt"),
        attributes.get("llm.token_count.completion"),
        cached=attributes.get("llm.token_count.prompt_details.cache_read"),
        cache_write=attributes.get("llm.token_count.prompt_details.cache_write"),
        reasoning=attributes.get("llm.token_count.completion_details.reasoning"),
    )
    if "llm.cost.total" in attributes:
        call.cost_usd = as_amount(attributes["llm.cost.total"])
    describe_span(call, span, [response.get("id")])
    return call


def _request(span: Json) -> Json:
    attributes = span["attributes"]
    parameters, sent = as_object(attributes.get("llm.invocation_parameters")), as_object(attributes.get("input.value"))
    # A provider's client records its whole request, which is more exact. A framework records its own objects.
    if "model" in sent and ("messages" in sent or "input" in sent):
        return parameters | sent
    if not (messages := _messages(span, "llm.input_messages")):
        if any(name.startswith("llm.prompts") for name in attributes):
            refuse_placeholder(attributes.get("input.value"))
            raise unsupported("went to the Completions API, which has no messages")
        if not (given := attributes.get("input.value")):
            raise Skip("no content", OPENINFERENCE_SETTING)
        refuse_placeholder(given)
        if not isinstance(sent.get("messages"), list):
            raise Skip("no content", "The span has an `input.value`, but no messages. Record `llm.input_messages`.")
        return parameters | sent
    tools = [tool["tool.json_schema"] for tool in indexed(attributes, "llm.tools")]
    return parameters | {"messages": messages, "tools": tools or parameters.get("tools")}


def _response(span: Json) -> Json:
    attributes = span["attributes"]
    body = as_object(attributes.get("output.value"))
    if "model" in body and ("choices" in body or body.get("object") == "response" or "stop_reason" in body):
        return body
    if not (messages := _messages(span, "llm.output_messages")):
        if not (given := attributes.get("output.value")):
            raise Skip("no content", OPENINFERENCE_SETTING)
        refuse_placeholder(given)
        return body if "choices" in body or "role" in body else {"content": as_text(given)}
    # Several messages are the items of one answer, unless the call asked for several answers.
    has_choices = as_object(attributes.get("llm.invocation_parameters")).get("n") not in (None, 1)
    return {"output": messages[:1] if has_choices else messages, "status": attributes.get("llm.finish_reason")}


def _messages(span: Json, prefix: str) -> list[Json]:
    items = indexed(span["attributes"], prefix)
    if items:
        require_all_attributes(span)
    return [_message(item) for item in items]


def _message(item: Json) -> Json:
    parts = [_part(part) for part in indexed(item, "message.contents")]
    calls = [_tool_call(call) for call in indexed(item, "message.tool_calls")]
    if name := item.get("message.function_call_name"):
        calls.append({"name": name, "arguments": item.get("message.function_call_arguments_json")})
    return {
        "role": item["message.role"],
        "content": parts or parts_in_text(item.get("message.content")),
        "tool_calls": calls,
        "tool_call_id": item.get("message.tool_call_id"),
    }


def _part(part: Json) -> Json:
    if "tool_call.function.name" in part:
        return {"type": "tool_call", **_tool_call(part)}
    return {
        "type": part.get("message_content.type", "text"),
        "text": part.get("message_content.text"),
        "url": first(part, "message_content.image.image.url", "message_content.image.url"),
    }


def _tool_call(call: Json) -> Json:
    return {
        "id": call.get("tool_call.id"),
        "name": call["tool_call.function.name"],
        "arguments": call.get("tool_call.function.arguments"),
    }
