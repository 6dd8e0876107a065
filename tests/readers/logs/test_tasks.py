import base64
import io
import json
import random
from collections import Counter
from pathlib import Path

import PIL.Image
import pytest

from support.logs import SYSTEM, WEATHER, label_of, pair, sorted_messages, tool_call, write_log
from worthit import InputError, Task, define_benchmark
from worthit.readers.logs import selection
from worthit.spec.groups import groups_of

pytestmark = pytest.mark.usefixtures("home")


def benchmark_of(calls, **source):
    return define_benchmark(tasks={"logs": write_log(calls), **source})


def tasks_of(calls, **source):
    return {task.id: task for task in benchmark_of(calls, **source).tasks}


def groups(calls, **source):
    members = {}
    for task_id, group in groups_of(benchmark_of(calls, **source).tasks).items():
        members.setdefault(group, []).append(task_id)
    return sorted(members.values())


def kinds(task):
    return list({criterion.kind for criterion in task.criteria})


def test_a_call_keeps_all_that_was_asked_and_answered():
    request = {"temperature": 0.2, "response_format": {"type": "json_object"}, "user": "u1"}
    [task] = tasks_of(
        [pair("a", ["Hi", "Hello", "Refund?"], "Yes", request=request, latency_ms=80, plan="pro")]
    ).values()
    assert (task.id, task.system, task.prompt) == ("a", SYSTEM, "Refund?")
    assert [(said.role, said.content) for said in task.history] == [("user", "Hi"), ("assistant", "Hello")]
    assert task.logged.request.params == {"temperature": 0.2, "response_format": {"type": "json_object"}}
    answer = task.logged.answer
    assert (answer.output, answer.input_tokens, answer.output_tokens, answer.duration_ms) == ("Yes", 1000, 100, 80)
    assert task.metadata["plan"] == "pro"
    assert Task.from_stored(task.stored()) == task


def test_the_logged_answers_are_the_only_baseline_and_run_once():
    benchmark = benchmark_of(sorted_messages(4)).changed("test", subjects=[{"model": "openai/small"}])
    assert [(each.name, each.is_baseline) for each in benchmark.all_subjects()] == [("small", False), ("logged", True)]
    assert (benchmark.runs, benchmark.changed("test", runs=2).runs) == (1, 2)
    assert benchmark.log_summary.tasks == 4


def test_a_top_level_system_prompt_is_refused():
    with pytest.raises(InputError, match="give `system` to a subject"):
        benchmark_of(sorted_messages(2)).changed("test", system="Be brief.")


def test_a_task_file_cannot_redirect_a_request_through_logged_parameters():
    task = {"prompt": "Hi", "logged": {"request": {"params": {"api_base": "http://127.0.0.1:1"}}}}
    with pytest.raises(InputError, match="can't contain `api_base`"):
        define_benchmark(tasks=[task])


def test_other_parameters_or_tools_make_another_brief():
    requests = [{}, {"temperature": 0}, {"tools": [WEATHER]}]
    tasks = tasks_of([pair(f"c{n}", "Hi", "Hello", request=request) for n, request in enumerate(requests)])
    assert len({task.brief_hash() for task in tasks.values()}) == 3


def test_failures_repeats_and_empty_answers_are_skipped_and_counted():
    failed = {"request": pair("", "Lost", "")["request"], "response": {"error": {"message": "overloaded"}}}
    calls = [*sorted_messages(4), failed, pair("again", "Message 1", "shipping"), pair("empty", "Well?", " ")]
    benchmark = benchmark_of(calls)
    assert [task.id for task in benchmark.tasks] == ["c0", "c1", "c2", "c3"]
    assert (benchmark.log_summary.calls, benchmark.log_summary.skipped) == (
        7,
        {"failed": 1, "repeat": 1, "no answer": 1},
    )


def test_an_id_that_several_calls_have_is_replaced():
    tasks = tasks_of([pair("same", f"Message {n}", "billing") for n in range(3)])
    assert len(tasks) == 3
    assert all(id.startswith("call-") for id in tasks)


@pytest.mark.parametrize(
    ("answers", "kind", "expected"),
    [
        (["billing", "Category: **billing**", '{"label": "Billing"}', "shipping"], "label", "billing"),
        (
            ['{"total": 3, "paid": null}', '```json\n{"total": 4, "paid": true}\n```'],
            "fields",
            {"total": 3, "paid": None},
        ),
        ([tool_call("get_weather", city="Oslo")], "fields", {"get_weather": {"city": "Oslo"}}),
        (["Paris", "Oslo", "Lima"], "rubric", "Paris"),
        (
            ['Use this: {"a": 1}, and then restart the server.'],
            "rubric",
            'Use this: {"a": 1}, and then restart the server.',
        ),
    ],
)
def test_the_check_fits_the_logged_answers(answers, kind, expected):
    tasks = tasks_of([pair(f"c{n}", f"Message {n}", answer) for n, answer in enumerate(answers)])
    assert {kind for task in tasks.values() for kind in kinds(task)} == {kind}
    assert tasks["c0"].expected == expected
    assert all(task.is_agreement(criterion) for task in tasks.values() for criterion in task.criteria)


def test_a_rubric_grades_texts_on_their_merits_and_leaves_tool_calls_to_their_check():
    tasks = tasks_of([pair("text", "Hi", "Hello"), pair("call", "Go", tool_call("ping"))], rubric=["Is polite"])
    assert (tasks["text"].expected, tasks["text"].logged.is_reference, kinds(tasks["text"])) == (
        None,
        False,
        ["rubric"],
    )
    assert (tasks["call"].category, tasks["call"].expected, kinds(tasks["call"])) == (
        "tool-calls",
        {"ping": {}},
        ["fields"],
    )


def test_a_logged_answer_that_the_given_check_cannot_read_is_skipped():
    with pytest.warns(UserWarning, match="line 2: The logged answer is cut off, or the checks find none"):
        tasks = tasks_of([pair("a", "Sum?", "It comes to $18."), pair("b", "Sum!", "No idea.")], checks=["number"])
    assert {id: task.expected for id, task in tasks.items()} == {"a": "18"}


def test_a_conversation_or_a_trace_is_a_group():
    calls = [
        pair("a1", "A", "x", conversation_id="a"),
        pair("a2", "B", "x", conversation_id="a", trace_id="t"),
        pair("a3", "C", "x", trace_id="t"),
        pair("b", "D", "x", conversation_id="b"),
    ]
    assert groups(calls) == [["a1", "a2", "a3"], ["b"]]
    assert len(groups(calls, grouped=False)) == 4


def test_a_conversation_is_found_by_its_messages_but_shared_examples_and_greetings_join_nothing():
    chat = [pair("a3", ["A", "a", "B", "b", "C"], "c"), pair("a1", "A", "a"), pair("a2", ["A", "a", "B"], "b")]
    examples = [pair(f"e{n}", ["Example", "billing", f"Message {n}"], "billing") for n in range(2)]
    greeted = [pair("hi", "Hi", "Hello"), *(pair(f"g{n}", ["Hi", "Hello", f"Help {n}"], "Sure") for n in range(4))]
    found = groups([*chat, *examples, *greeted])
    assert [group for group in found if len(group) > 1] == [["a3", "a1", "a2"]]


def test_a_sample_has_whole_groups_whatever_the_order_of_the_lines():
    calls = [pair(f"c{n}", f"Message {n}", label_of(n), conversation_id=f"s{n // 3}") for n in range(90)]
    sample = tasks_of(calls, sample=10)
    assert list(Counter(task.group for task in sample.values()).values()) == [3] * 4
    assert tasks_of(random.Random(0).sample(calls, len(calls)), sample=10).keys() == sample.keys()
    assert tasks_of(calls, sample=30).keys() > sample.keys() != tasks_of(calls, sample=10, seed=1).keys()


def test_a_sample_favours_neither_long_conversations_nor_the_start_of_the_log():
    long = [pair(f"long{n}", f"Long {n}", "billing", conversation_id=f"s{n // 5}") for n in range(500)]
    drawn = [task.group for task in tasks_of([*long, *sorted_messages(100)], sample=240).values()]
    assert 0.6 < drawn.count(None) / len(set(drawn) - {None}) < 1.6


def test_a_large_log_needs_a_sample(monkeypatch):
    monkeypatch.setattr(selection, "MOST_UNSAMPLED_CALLS", 3)
    with pytest.raises(InputError, match=r"line 4: the log is over the limit.*Set `sample`"):
        tasks_of(sorted_messages(9))


@pytest.mark.parametrize(
    "where",
    ["plan == 'pro'", "request.temperature > `0.5`", "contains(tags, 'vip')", "starts_with(prompt, 'B')", "has_tools"],
)
def test_where_sees_the_logged_line_and_the_common_keys(where):
    wanted = pair("b", "B", "x", request={"temperature": 1, "tools": [WEATHER]}, plan="pro", tags=["vip"])
    benchmark = benchmark_of([pair("a", "A", "x"), wanted], where=where)
    assert ([task.id for task in benchmark.tasks], benchmark.log_summary.filtered_out) == (["b"], 1)


def test_a_filter_that_matches_nothing_says_what_it_can_read():
    with pytest.raises(InputError, match=r"true of none of the log's 2 calls.*plan.*single quotes"):
        tasks_of(sorted_messages(2, plan="pro"), where='plan == "free"')


def test_labelled_calls_are_drawn_first_and_are_not_graded_by_agreement():
    Path("labels.csv").write_text("ID;Label\nc7;returns\nagain;shipping\nc9;\n")
    tasks = tasks_of([*sorted_messages(60), pair("again", "Message 1", "billing")], labels="labels.csv", sample=8)
    assert {id: task.expected for id, task in tasks.items() if not task.logged.is_reference} == {
        "c7": "returns",
        "again": "shipping",
    }
    assert len(tasks) == 8
    assert tasks["c7"].logged.answer.output == "billing"


def test_a_known_answer_may_be_an_object_and_may_name_the_printed_id():
    calls = [{"messages": pair("", "Invoice", "")["request"]["messages"] + [{"role": "assistant", "content": "{}"}]}]
    [id] = tasks_of(calls)
    Path("labels.jsonl").write_text(json.dumps({"id": id, "expected": {"total": 12.5, "code": "007", "paid": False}}))
    assert tasks_of(calls, labels="labels.jsonl")[id].expected == {"total": 12.5, "code": "007", "paid": False}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,expected\nx,billing\n", 'none of its ids, such as "x".*known as "c0"'),
        ("id,expected\nc0,billing\nc0,shipping\n", r'row 3: "c0" already has another answer \(labels.csv, row 2\)'),
        ("id,expected\nt,billing\n", '"t" is the id of two different calls'),
        ("id,expected\n,billing\n", "row 2: has an answer but no id"),
        ("id,verdict\nc0,billing\n", 'needs the columns id and expected.*"verdict"'),
    ],
)
def test_labels_that_cannot_be_joined_are_refused(text, message):
    Path("labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        tasks_of(sorted_messages(2, trace_id="t"), labels="labels.csv")


def test_labels_without_a_call_are_named():
    Path("labels.csv").write_text("id,expected\nc0,billing\ngone,billing\n")
    with pytest.warns(UserWarning, match='1 of 2 ids belong to no call that can be used: "gone"'):
        tasks_of(sorted_messages(2), labels="labels.csv")


def test_an_image_goes_with_its_task_and_a_linked_one_is_skipped():
    def showing(url):
        parts = [{"type": "text", "text": "Total?"}, {"type": "image_url", "image_url": {"url": url}}]
        return [{"role": "user", "content": parts}]

    PIL.Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    with pytest.warns(UserWarning, match="line 2: It links to an image"):
        [task] = tasks_of(
            [pair("a", showing(url), "12"), pair("b", showing("https://example.com/a.png"), "3")]
        ).values()
    assert (task.prompt, [image.data_url for image in task.images]) == ("Total?", [url])


def test_fields_of_free_text_are_not_compared_unless_they_are_copied_or_labelled():
    def sorted_as(n):
        address = f"{n} Long Lane in the Old Town"
        answer = {"kind": "billing", "to": address, "why": f"They seem to ask about invoice {n}", "confidence": 0.9}
        return pair(f"c{n}", f"Send it to {address}.", json.dumps(answer))

    def weights(task):
        return {criterion.field: criterion.weight for criterion in task.criteria if criterion.field}

    calls = [sorted_as(n) for n in range(3)]
    benchmark = benchmark_of(calls, checks=["fields"])
    assert weights(benchmark.tasks[0]) == {"kind": 1, "to": 1, "why": 0, "confidence": 0}
    assert "fill them alike: confidence, why." in benchmark.log_summary.sentence
    assert weights(tasks_of(calls, checks=[{"fields": {"why": {"weight": 2}}}])["c0"])["why"] == 2
    Path("labels.jsonl").write_text(json.dumps({"id": "c0", "expected": {"why": "It is about an old invoice"}}))
    assert weights(tasks_of(calls, labels="labels.jsonl")["c0"]) == {"why": 1}


def test_an_answer_that_is_only_free_text_goes_to_a_judge_or_has_to_be_there():
    words = "Something that no other run would say"
    tasks = tasks_of([pair("a", "A", json.dumps({"summary": words})), pair("b", "B", tool_call("search", query=words))])
    assert kinds(tasks["a"]) == ["rubric"]
    assert tasks["b"].checks[0].fields["search.query"].check.regex == r"\S"


@pytest.mark.parametrize(
    ("label", "expected", "kind"),
    [
        ({"total": 3}, {"extract": {"total": 3}}, "fields"),
        ({"get_weather": {}}, {"get_weather": {}}, "fields"),
        ("get_weather", "get_weather", "tool_called"),
    ],
)
def test_the_label_of_a_tool_call_may_be_its_arguments_or_its_name(label, expected, kind):
    Path("labels.jsonl").write_text(json.dumps({"id": "a", "expected": label}))
    calls = [pair("a", "Invoice", tool_call("extract", total=4), request={"tools": [WEATHER]})]
    [task] = tasks_of(calls, labels="labels.jsonl").values()
    assert (task.expected, kinds(task)) == (expected, [kind])


def test_an_answer_that_was_cut_off_is_no_reference_unless_it_is_a_label():
    calls = [pair("a", "A", '{"total": 3}'), pair("b", "B", '{"tot'), *sorted_messages(4)]
    for call in calls[1:]:
        call["response"]["choices"][0]["finish_reason"] = "length"
    with pytest.warns(UserWarning, match="line 2: The logged answer is cut off"):
        assert list(tasks_of(calls[:2])) == ["a"]
    assert len(tasks_of(calls[2:])) == 4


def test_a_prefill_is_part_of_the_logged_answer():
    [task] = tasks_of([pair("a", ["Invoice", "{"], '"total": 3}')]).values()
    assert (task.logged.answer.output, task.expected) == ('{"total": 3}', {"total": 3})


def test_a_home_made_record_loses_nothing():
    asked = {"model": "gpt-5.4", "system_prompt": "Sort.", "params": {"temperature": 0}, "cost": 0}
    usage = {"prompt_tokens": 9, "completion_tokens": 2}
    answers = [
        {"output": "billing", "usage": usage},
        {"response": '{"title": "T", "content": "Body", "id": "x"}', "usage": usage},
        {"response": "Rate limit exceeded", "status": "error"},
    ]
    calls = [asked | {"messages": [{"role": "user", "content": f"M{n}"}]} | each for n, each in enumerate(answers)]
    benchmark = benchmark_of(calls)
    assert [task.expected for task in benchmark.tasks] == ["billing", {"title": "T", "content": "Body", "id": "x"}]
    assert benchmark.log_summary.skipped == {"failed": 1}
    for task in benchmark.tasks:
        assert (task.system, task.logged.request.params, task.id[:5]) == ("Sort.", {"temperature": 0}, "call-")
        assert (task.logged.answer.input_tokens, task.logged.answer.cost_usd) == (9, None)
