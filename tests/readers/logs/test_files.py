import gzip
import json
import tracemalloc
from pathlib import Path

import pytest

from worthit.readers.logs import LoggedCall, read_calls
from worthit.readers.logs.files.text import MAX_RECORD_CHARACTERS, WINDOW
from worthit.spec.errors import InputError

SAMPLES = Path(__file__).parent / "samples"


def pair(prompt):
    request = {"model": "m", "messages": [{"role": "user", "content": prompt}]}
    return {"request": request, "response": {"choices": [{"message": {"content": "ok"}}]}}


A, B = (json.dumps(pair(prompt), ensure_ascii=False) for prompt in ("café\u2028", "b"))


@pytest.fixture
def read(tmp_path):
    """Each call's prompt, and each skipped one's place and cause."""

    def prompts(*contents, **options):
        paths = [tmp_path / f"log{number or ''}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            call.messages[-1]["content"] if isinstance(call, LoggedCall) else f"{call.place}: {call.detail}"
            for call in read_calls(paths, **options)
        ]

    return prompts


LAYOUTS = {
    "lines": f"{A}\n\n{B}",
    "windows": f"\ufeff{A}\r\n{B}\r\n",
    "gzip": gzip.compress(f"{A}\n{B}\n".encode()),
    "list": f"[{A},{B}]",
    "an item on each line": f"[\n{A},\n{B}\n]\n",
    "indented": json.dumps([json.loads(A), json.loads(B)], indent=2),
    "indented one after another": "\n".join(json.dumps(json.loads(one), indent=2) for one in (A, B)),
    "wrapped": f'{{"data": [{A}, {B}], "meta": {{}}}}',
    "pages": f'{{"data": [{A}]}}\n{{"data": [{B}]}}\n',
    "run together": A + B,
    "among other records": f'{{"level": "info"}}\n{A}\n7\n{B}\n',
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read(read, layout):
    assert read(LAYOUTS[layout]) == ["café\u2028", "b"]


@pytest.mark.parametrize("torn", [A[:30], '{"request": {', '{"a": 1,', '[{"a": 1}', A.encode().partition(b"\xa9")[0]])
def test_a_torn_line_costs_only_itself(read, torn):
    torn = torn if isinstance(torn, bytes) else torn.encode()
    assert read(torn + f"\n{B}\n".encode() + torn) == [
        "log, line 1: The JSON is cut off.",
        "b",
        "log, line 3: The JSON is cut off.",
    ]


def test_a_line_of_plain_text_is_damaged(read):
    assert read(f"[INFO] started\n{B}") == ["log, line 1: This is not valid JSON: Expecting value at column 2.", "b"]


def test_a_list_that_is_cut_off_keeps_its_whole_items(read):
    assert read(f"[{B},\n {A[:40]}") == ["b", "log, line 2: The JSON is cut off."]


def test_damage_that_hides_the_rest_of_a_document_is_refused(read):
    with pytest.raises(InputError, match=r"log, line 2: .* The rest of the document can't be read"):
        read(f"[{B},\n oops, {B}]")


@pytest.mark.parametrize("layout", ["{}", "[{}]"])
def test_lone_surrogates_nan_and_deep_nesting_do_not_crash(read, layout):
    odd = layout.format(json.dumps(pair("a\ud800") | {"latency_ms": float("nan")}))
    deep = layout.format('{"a":' * 100_000 + "1" + "}" * 100_000)
    assert read(f"{odd}\n{deep}\n{B}") == ["a\ufffd", "log, line 2: The JSON is nested too deeply.", "b"]


def test_another_encoding_must_be_named(read):
    data = json.dumps(pair("café"), ensure_ascii=False)
    with pytest.raises(InputError, match=r"log, line 1: these bytes are not utf-8 text.*`encoding`"):
        read(data.encode("cp1252"))
    with pytest.raises(InputError, match="not utf-8 text"):
        read(data.encode("utf-16"))
    assert read(data.encode("cp1252"), encoding="cp1252") == read(data.encode("utf-16"), encoding="utf-16") == ["café"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"question": "a", "answer": "b"}', "log: no model call was found. .* keys question, answer. .*Langfuse"),
        ("ID,INPUT,OUTPUT\n1,a,b\n", "keys ID, INPUT, OUTPUT"),
        ("", "The file has no records"),
        ("hello\n" * 2000, "line 1: This is not valid JSON"),
        ('{"resourceSpans": []}', "of other kinds"),
        (gzip.compress(B.encode())[:-10], "gzip file is damaged"),
    ],
    ids=range(6),
)
def test_a_file_without_calls_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_one_of_several_files_may_be_empty_but_not_of_another_kind(read):
    assert read("", '{"resourceSpans": []}', B) == ["b"]
    with pytest.raises(InputError, match="log1: no model call"):
        read(B, '{"a": 1}')


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="gone: can't be read"):
        list(read_calls([tmp_path / "gone"]))


def test_records_are_numbered_across_files_and_the_others_are_not_parsed(read):
    assert read(f"{A}\ntorn\n", f"{A}\n{B}", only={3}) == ["b"]


def test_a_record_may_be_large_but_has_a_limit(read):
    large, too_large = "x" * 2 * WINDOW, B.replace('"b"', f'"{"x" * (MAX_RECORD_CHARACTERS + 2 * WINDOW)}"')
    assert read(f"{json.dumps(pair(large))}\n{too_large}\n{B}") == [
        large,
        "log, line 2: The record is over the limit of 8 million characters.",
        "b",
    ]


def test_one_large_document_is_read_as_a_stream(tmp_path):
    document = json.loads((SAMPLES / "openllmetry-chat.jsonl").read_text(encoding="utf-8"))
    scope = document["resourceSpans"][0]["scopeSpans"][0]
    padded = scope["spans"][0] | {"traceState": "x" * 400_000}
    scope["spans"] = [padded | {"traceId": str(number)} for number in range(60)]
    (tmp_path / "log").write_text(json.dumps(document))

    tracemalloc.start()
    services = [call.columns["service.name"] for call in read_calls([tmp_path / "log"])]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert services == ["support"] * 60
    assert peak < (tmp_path / "log").stat().st_size / 2


def request(id, prompt):
    return json.dumps({"custom_id": id, "url": "/v1/chat/completions", "body": pair(prompt)["request"]}) + "\n"


def result(id, status=200):
    return json.dumps({"custom_id": id, "response": {"status_code": status, "body": pair("")["response"]}}) + "\n"


def test_a_batch_is_joined_in_any_order_and_a_retry_replaces_a_failure(tmp_path):
    lines = [result("1", 500), request("1", "a"), request("2", "b"), result("1"), result("3")]
    (tmp_path / "log").write_text("".join(lines))
    answered, unanswered, stray = read_calls([tmp_path / "log"])
    assert (answered.answer.text, unanswered.answer, stray.reason) == ("ok", None, "no content")


def test_a_batchs_output_needs_its_input(read):
    with pytest.raises(InputError, match=r"log, line 1: .* name its input file too"):
        read(result("1"))


def test_batches_that_share_ids_are_not_joined_by_guessing(read):
    assert read(request("1", "a"), request("1", "b")) == ["a", "b"]
    with pytest.raises(InputError, match='another request has the custom_id "1"'):
        read(request("1", "a"), request("1", "b"), result("1"))
