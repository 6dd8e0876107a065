"""Every sample has the same six calls. scripts/log_samples.py makes them."""

from pathlib import Path

import log_samples as sent
import pytest

from worthit.models.reply import Usage
from worthit.readers.logs import Answer, LoggedCall, Skipped, ToolCall, read_calls

SAMPLES = Path(__file__).parent / "samples"
REQUESTS = sent.chat_requests()
ANSWERS = [
    Answer("billing"),
    Answer("bug"),
    Answer('{"total": 12}'),
    Answer("", [ToolCall("find_order", {"order": 7})]),
    Answer("It has shipped."),
]
BATCH = "batch-output.jsonl batch-input.jsonl"
# With what each one's writer does not record.
LOGS = {
    "pairs-chat.jsonl": "",
    "pairs-responses.jsonl": "",
    "pairs-anthropic.jsonl": "",
    BATCH: "duration",
    "fine-tuning.jsonl": "model usage duration failure temperature max_tokens response_format tool_choice",
    "openllmetry-chat.jsonl": "tool_choice",
    "openllmetry-responses.jsonl": "response_format tool_choice",
    "openllmetry-anthropic.jsonl": "temperature response_format tool_choice",
    "openllmetry-indexed-chat.jsonl": "response_format tool_choice",
    "openllmetry-indexed-anthropic.jsonl": "failure max_tokens response_format tool_choice",
    "openinference-chat.jsonl": "",
    "openinference-responses.jsonl": "",
    "openinference-anthropic.jsonl": "",
    "phoenix-api.json": "",
    "phoenix-frame.jsonl": "",
    "langfuse-spans-chat.jsonl": "tool_choice",
    "langfuse-spans-responses.jsonl": "response_format",
    "langfuse-api.json": "tool_choice",
    "langfuse-app.csv": "tool_choice",
    "langfuse-blob.jsonl": "tool_choice",
    "litellm-chat.jsonl": "",
    "litellm-responses.jsonl": "",
    "litellm-anthropic.jsonl": "",
    "litellm-claude.jsonl": "",
}


def read(names, **options):
    found = list(read_calls([SAMPLES / name for name in names.split()], **options))
    return [call for call in found if isinstance(call, LoggedCall)], [one for one in found if isinstance(one, Skipped)]


@pytest.mark.parametrize("name", LOGS)
def test_every_log_gives_the_same_calls(name):
    calls, skipped = read(name)
    lacking = LOGS[name].split()
    is_claude = "anthropic" in name or "claude" in name

    assert [call.messages for call in calls] == [request["messages"] for request in REQUESTS[:5]]
    assert [call.tools for call in calls] == [request.get("tools", []) for request in REQUESTS[:5]]
    assert [call.answer for call in calls] == ANSWERS
    assert {one.reason for one in skipped} == (set() if "failure" in lacking else {"failed"})
    assert len({call.place for call in calls}) == 5

    first, _, structured, tool_call, _ = calls
    assert first.params == {key: REQUESTS[0][key] for key in ("temperature", "max_tokens") if key not in lacking}
    assert tool_call.params.get("tool_choice") == (None if "tool_choice" in lacking else "required")
    if "response_format" not in lacking:
        assert structured.params["response_format"]["json_schema"]["schema"] == sent.TOTAL
    for call in calls:
        if "model" not in lacking:
            assert call.model == (f"anthropic/{sent.CLAUDE}" if is_claude else f"openai/{sent.GPT}")
        assert call.usage == (None if "usage" in lacking else Usage(100, 20, 30, 10 if is_claude else 0))
        assert call.duration_ms is None if "duration" in lacking else 49 <= call.duration_ms < 10_000
        assert set(call.columns) <= {"plan", "name", "service.name"}


@pytest.mark.parametrize("name", LOGS)
def test_a_second_reading_finds_each_call_by_its_record(name):
    wanted = read(name)[0][3]
    again, _ = read(name, only={wanted.record})
    assert wanted in again
    assert {call.record for call in again} == {wanted.record}


@pytest.mark.parametrize(
    "name", [name for name in LOGS if name.startswith(("pairs", "openinf", "phoenix", "langfuse"))]
)
def test_a_session_and_metadata_are_read(name):
    assert {(call.conversation, call.columns["plan"]) for call in read(name)[0]} == {("chat-1", "pro")}


@pytest.mark.parametrize("name", ["litellm-chat.jsonl", "langfuse-api.json", "langfuse-app.csv", "langfuse-blob.jsonl"])
def test_a_stated_cost_is_read(name):
    assert [call.cost_usd for call in read(name)[0]] == pytest.approx([0.000063] * 5)


def test_the_id_that_users_know_comes_first():
    assert read("pairs-chat.jsonl")[0][0].ids == ["call-1", "reply-1"]
    assert read(BATCH)[0][0].ids == ["call-1", "batch_req_1", "req_1", "reply-1"]
    span = read("openllmetry-chat.jsonl")[0][0]
    assert span.ids == [span.source["span_id"], "reply-1"]
    assert span.source["attributes"]["gen_ai.request.max_tokens"] == 50


@pytest.mark.parametrize("name", ["otel-chat.jsonl", "otel-anthropic.jsonl"])
def test_a_call_is_skipped_if_its_span_lacks_the_schema_or_the_tools(name):
    calls, skipped = read(name)
    assert [call.messages for call in calls] == [REQUESTS[number]["messages"] for number in (0, 1, 4)]
    assert [call.answer for call in calls] == [ANSWERS[number] for number in (0, 1, 4)]
    assert [one.reason for one in skipped] == ["failed", "no content", "no content"]
    assert "JSON schema" in skipped[1].detail
    assert "tools' definitions" in skipped[2].detail


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("otel", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ("openllmetry", "TRACELOOP_TRACE_CONTENT=true"),
        ("openinference", "OPENINFERENCE_HIDE_INPUTS"),
        ("anthropic", "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content"),
        ("litellm", "turn_off_message_logging"),
    ],
)
def test_a_call_without_content_names_the_setting(name, setting):
    calls, skipped = read(f"hidden-{name}.jsonl")
    assert not calls
    assert skipped[-1].reason == "no content"
    assert all(setting in one.detail for one in skipped if one.reason != "failed")


def test_a_cache_hit_is_no_call():
    calls, skipped = read("litellm-cached.jsonl")
    assert (len(calls), skipped) == (1, [])


def test_a_file_may_mix_formats(tmp_path):
    names = ["pairs-anthropic.jsonl", "langfuse-api.json", "openinference-chat.jsonl", "litellm-chat.jsonl"]
    (tmp_path / "mixed.txt").write_bytes(b"".join((SAMPLES / name).read_bytes() for name in names))
    found = read_calls([tmp_path / "mixed.txt"])
    assert [call.answer for call in found if isinstance(call, LoggedCall)] == ANSWERS * 4
