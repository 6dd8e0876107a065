"""What the samples don't show."""

import json
from pathlib import Path

import pytest

from worthit.models.reply import Usage
from worthit.readers.logs import Answer, ToolCall, read_calls

SAMPLES = Path(__file__).parent / "samples"
HELLO = [{"role": "user", "content": "Hello"}]
REQUEST = {"model": "m", "messages": HELLO}
RESPONSE = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
TOOL = {"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}
KEY = "sk-proj-0a1B2c3D4e5F6a7B8c9D"


@pytest.fixture
def read(tmp_path):
    def calls(*records):
        (tmp_path / "log").write_text("\n".join(map(json.dumps, records)))
        return list(read_calls([tmp_path / "log"]))

    return calls


@pytest.fixture
def pair(read):
    return lambda request={}, response=RESPONSE, **more: read(
        {"request": REQUEST | request, "response": response} | more
    )[0]


def said(*parts):
    return {"messages": [{"role": "user", "content": list(parts)}]}


def test_bodies_may_be_wrapped_or_be_text(read):
    (call,) = read({"request": {"body": json.dumps(REQUEST)}, "response": json.dumps({"body": RESPONSE})})
    assert (call.messages, call.answer) == (HELLO, Answer("Hi"))


def test_only_what_shapes_the_answer_is_a_parameter(pair):
    transport = {"stream": True, "n": 2, "api_base": "x", "api_key": KEY, "extra_body": {"a": 1}, "store": True}
    call = pair(transport | {"max_completion_tokens": 9, "stop": "END", "seed": 2**60 + 1, "tool_choice": "auto"})
    assert call.params == {"max_tokens": 9, "stop": ["END"], "seed": 2**60 + 1}


def test_anthropics_parameters_are_translated(pair):
    thinking = {"type": "enabled", "budget_tokens": 1024}
    choice = {"type": "tool", "name": "f", "disable_parallel_tool_use": True}
    tools = [{"name": "f", "input_schema": {"type": "object"}, "cache_control": {}}]
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "H"}, {"type": "text", "text": "i"}]
    call = pair(
        {"thinking": thinking, "stop_sequences": ["END"], "tool_choice": choice, "tools": tools},
        {"content": blocks, "stop_reason": "max_tokens"},
    )
    assert (call.tools, call.answer) == ([TOOL], Answer("Hi", is_cut_off=True))
    assert call.params == {
        "thinking": thinking,
        "stop": ["END"],
        "tool_choice": {"type": "function", "function": {"name": "f"}},
        "parallel_tool_calls": False,
    }


def test_columns_have_no_credentials_content_or_counts(pair):
    hidden = {"api_key": "hunter2", "headers": {"x-a": "b"}, "note": f"used {KEY}", "user_message": "Hello"}
    hidden |= {"total_tokens": 3, "long": "x" * 500, "score": float("nan")}
    call = pair({"user": "u1", "metadata": {"step": "a"}}, metadata={"geo": {"land": "de"}}, tags=["b", "a"], **hidden)
    assert call.columns == {"geo.land": "de", "tags": "a, b", "user": "u1", "step": "a"}


@pytest.mark.parametrize(
    ("timing", "duration_ms"),
    [
        ({"durationMs": "1500"}, 1500),
        ({"latency_s": 1.5}, 1500),
        ({"start_time": "2026-01-01T00:00:00Z", "end_time": "2026-01-01T01:00:01.5+01:00"}, 1500),
        ({"startTime": 1767225600000, "endTime": 1767225601500}, 1500),
        ({"latency": 1.5}, None),
    ],
)
def test_latency_is_read_only_where_its_unit_is_known(pair, timing, duration_ms):
    assert pair(**timing).duration_ms == duration_ms


def test_an_image_is_kept(pair):
    source = {"type": "base64", "media_type": "image/png", "data": "AAAA"}
    assert pair(said({"type": "image", "source": source})).messages[0]["content"] == [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    ]


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"previous_response_id": "resp_1"}, "previous_response_id"),
        ({"prompt": {"id": "pmpt_1"}}, "prompt that the provider has stored"),
        ({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "web_search"),
        (said({"type": "input_audio", "input_audio": {}}), "input_audio"),
        (said({"type": "document", "source": {}}), "document"),
        (said({"type": "input_image", "file_id": "file_1"}), "image that is not in the log"),
        ({"messages": [*HELLO, {"role": "tool", "tool_call_id": "a", "content": "1"}]}, "without the tool call"),
    ],
)
def test_a_call_that_cannot_be_sent_again_says_why(pair, request_, cause):
    skipped = pair(request_)
    assert skipped.reason == "unsupported"
    assert cause in skipped.detail


def test_failures_are_told_without_the_key(pair):
    assert pair(response={"status_code": 429, "body": "slow down"}).reason == "failed"
    assert pair(response=None, exception="Timeout").reason == "failed"
    assert pair(response={"error": {"message": f"Bad key {KEY}"}}).detail == "The call failed: Bad key [masked]."


def test_a_body_of_the_wrong_shape_is_damaged(pair, read):
    assert pair({"messages": 7}).reason == pair(response='{"choices": [{"mess').reason == "damaged"
    assert read({"request": json.dumps(REQUEST)[:-5], "response": RESPONSE})[0].reason == "damaged"


def test_embeddings_are_no_calls(read):
    embedding = {"request": {"model": "m", "input": "Hello"}, "response": {"data": [{"embedding": [0.1]}]}}
    assert len(read(embedding, {"request": REQUEST})) == 1


def test_old_function_calls_get_ids(pair):
    used = [
        {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}},
        {"role": "function", "content": "1"},
    ]
    call = pair({"messages": HELLO + used, "functions": [TOOL["function"]]})
    assert call.tools == [TOOL]
    assert call.messages[2] == {"role": "tool", "tool_call_id": call.messages[1]["tool_calls"][0]["id"], "content": "1"}


def chunk(delta, ending=None):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}


STREAMS = {
    "chat": [
        chunk({"content": "H"}),
        chunk({"content": "i", "tool_calls": [{"index": 0, "function": {"name": "f", "arguments": '{"a"'}}]}),
        chunk({"tool_calls": [{"index": 0, "function": {"arguments": ": 1}"}}]}, "tool_calls"),
        {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}},
    ],
    "anthropic": [
        {"type": "message_start", "message": {"usage": {"input_tokens": 9, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"text": "Hi"}},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "name": "f", "input": {}}},
        {"type": "content_block_delta", "index": 1, "delta": {"partial_json": '{"a": 1}'}},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 2}},
    ],
    "responses": [
        {"type": "response.output_item.done", "item": {"role": "assistant", "phase": "commentary", "content": "Hm"}},
        {"type": "response.output_item.done", "item": {"role": "assistant", "content": "Hi"}},
        {"type": "response.output_item.done", "item": {"type": "function_call", "name": "f", "arguments": '{"a": 1}'}},
        {"type": "response.completed", "response": {"usage": {"input_tokens": 9, "output_tokens": 2}}},
    ],
}


@pytest.mark.parametrize("api", STREAMS)
def test_a_stream_is_assembled(pair, api):
    for logged in (STREAMS[api], "".join(f"data: {json.dumps(event)}\n\n" for event in STREAMS[api])):
        call = pair(response=logged)
        assert (call.answer, call.usage) == (Answer("Hi", [ToolCall("f", {"a": 1})]), Usage(9, 2))
    assert pair(response=STREAMS[api][:2]).reason == "failed"


def test_the_preferred_output_is_the_answer(read):
    outputs = {f"{kind}_output": [{"role": "assistant", "content": kind}] for kind in ("preferred", "non_preferred")}
    assert read({"input": {"messages": HELLO}} | outputs)[0].answer == Answer("preferred")


def test_anthropics_batches_are_joined(read):
    result = {"type": "succeeded", "message": {"content": [{"type": "text", "text": "Hi"}]}}
    requests = {"requests": [{"custom_id": id, "params": REQUEST} for id in "ab"]}
    done, expired = read(
        requests, {"custom_id": "a", "result": result}, {"custom_id": "b", "result": {"type": "expired"}}
    )
    assert (done.answer, expired.reason) == (Answer("Hi"), "failed")


def typed(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": typed(part)} for key, part in value.items()]}}
    return {"arrayValue": {"values": list(map(typed, value))}} if isinstance(value, list) else {"stringValue": value}


def span(id, attributes, parent=None, **more):
    own = {
        "traceId": "t",
        "spanId": id,
        "parentSpanId": parent,
        "attributes": typed(attributes)["kvlistValue"]["values"],
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [own | more]}]}]}


def chat(answer="Hi", operation="chat"):
    return {
        "gen_ai.operation.name": operation,
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "Hello"}]}],
        "gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "text", "content": answer}]}],
    }


def test_a_call_that_nested_spans_describe_is_read_once(read):
    calls = read(
        span("empty", {"gen_ai.operation.name": "chat"}, parent="client"),
        span("client", chat(), parent="framework"),
        span("framework", chat(), parent="agent"),
        span("sibling", chat(), parent="agent"),
        span("inner", chat("Other"), parent="sibling"),
        span("agent", chat(operation="invoke_agent")),
    )
    assert [(call.ids, call.messages) for call in calls] == [([id], HELLO) for id in ("client", "sibling", "inner")]


def indexed(*texts):
    prompts = {f"gen_ai.prompt.{number}.content": text for number, text in enumerate(texts)}
    return {"llm.request.type": "chat", "gen_ai.completion.0.content": "Hi"} | dict(sorted(prompts.items()))


def test_indexed_messages_keep_their_order_and_their_json(read):
    texts = [*map(str, range(11)), '[{"type": "invoice"}]', '{"text": "a"}']
    assert [message["content"] for message in read(span("a", indexed(*texts)))[0].messages] == texts


def test_a_span_that_lost_part_of_its_content_names_the_limit(read):
    dropped, cut = read(
        span("a", indexed("Hello"), droppedAttributesCount=3), span("b", chat() | {"gen_ai.input.messages": '[{"ro'})
    )
    assert "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in dropped.detail
    assert "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT" in cut.detail


@pytest.mark.parametrize("name", ["openinference-chat", "openinference-responses", "openinference-anthropic"])
def test_openinference_is_read_without_the_raw_bodies_too(read, name):
    text = (SAMPLES / f"{name}.jsonl").read_text(encoding="utf-8")
    bare = text.replace('"input.value"', '"input.x"').replace('"output.value"', '"output.x"')
    whole, flat = (
        [(call.messages, call.tools, call.params, call.answer, call.usage) for call in calls if hasattr(call, "usage")]
        for calls in (read(json.loads(text)), read(json.loads(bare)))
    )
    assert len(flat) == 5
    assert flat == whole


def generation(**fields):
    return {"id": "g", "traceId": "t", "type": "GENERATION", "input": HELLO, "output": "Hi"} | fields


def test_a_langfuse_trace_gives_its_session_to_its_generations(read):
    observations = [generation(sessionId=None), generation(id="s", type="SPAN"), generation(model="text-embedding-3")]
    (call,) = read({"id": "t", "sessionId": "s1", "metadata": {"plan": "pro"}, "observations": observations})
    assert (call.conversation, call.trace, call.columns) == ("s1", "t", {"plan": "pro"})


@pytest.mark.parametrize("output", [{"total": 12}, {"type": "text", "score": 1}, ["a"], [], 0, False])
def test_an_answer_that_langfuse_parsed_is_json_again(read, output):
    assert read(generation(output=output))[0].answer.text == json.dumps(output)


@pytest.mark.parametrize(
    "details",
    [
        {"input": 60, "input_cached_tokens": 40, "output": 15, "output_reasoning_tokens": 5, "total": 120},
        {"input": 60, "cache_read_input_tokens": 40, "output": 15, "output_reasoning": 5},
        {"input": 100, "input_cache_read": 40, "output": 20, "output_reasoning": 5, "total": 120},
    ],
)
def test_langfuses_details_are_part_of_the_counts(read, details):
    (call,) = read(generation(usageDetails=details, totalCost=0))
    assert (call.usage, call.cost_usd) == (Usage(100, 20, 40, 0, 5), None)


def test_langchains_tools_in_langfuse_are_no_messages(read):
    (call,) = read(generation(input=[*HELLO, {"role": "tool", "content": TOOL}]))
    assert (call.messages, call.tools) == (HELLO, [TOOL])


def test_a_functions_arguments_are_no_prompt(read):
    assert read(generation(input={"args": [], "kwargs": {"ticket": "Hello"}}))[0].reason == "unsupported"


def test_an_observation_of_an_unknown_type_is_not_lost_in_silence(read):
    assert read(generation(type="GENERATION.", model="m"))[0].reason == "damaged"


def test_the_blocks_of_anthropics_stream_are_one_answer(read):
    blocks = {"gen_ai.system": "Anthropic", "gen_ai.completion.1.content": " there"}
    assert read(span("a", indexed("Hello") | blocks))[0].answer == Answer("Hi there")


def test_a_tool_call_that_was_not_recorded_is_no_text_answer(read):
    assert (
        read(span("a", indexed("Hello") | {"gen_ai.completion.0.finish_reason": "tool_use"}))[0].reason == "no content"
    )
