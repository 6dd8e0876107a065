"""Task files whose expected values are labels or objects."""

import csv
import datetime
import json

import pytest

from worthit.readers.benchmark_file import define_benchmark, load_benchmark
from worthit.readers.task_file import load_tasks
from worthit.spec.errors import InputError
from worthit.spec.task import Task
from worthit.stages.judge.framing import Shown
from worthit.stages.judge.graders.rubric import rubric_prompt


def from_cells(folder, *cells, **source):
    with (folder / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["prompt", "expected"], *([f"Q{n}", cell] for n, cell in enumerate(cells))])
    return load_tasks({"path": "t.csv", **source}, folder)


def test_the_labels_come_from_all_rows_before_the_limit(tmp_path):
    tasks = from_cells(tmp_path, "b", "a, b", "['c', 'a']", "Food, drink", "rare", checks=["label"], limit=4)
    assert tasks[0].checks[0].label == ["Food, drink", "a", "b", "c", "rare"]
    assert [task.expected_labels for task in tasks] == [["b"], ["a", "b"], ["a", "c"], ["Food, drink"]]
    assert define_benchmark(tasks=tasks).tasks == tasks


def test_tasks_that_are_written_inline_or_in_python_get_their_labels_too():
    tasks = [{"prompt": "1?", "expected": 1, "checks": "label"}, Task(prompt="2?", expected="2", checks=["label"])]
    assert [task.checks[0].label for task in define_benchmark(tasks=tasks).tasks] == [["1", "2"]] * 2


def test_a_cell_with_a_comma_is_one_label_if_the_list_has_it(tmp_path):
    tasks = from_cells(tmp_path, "a, b", "B, A", checks=[{"label": ["a", "b", "a, b"]}])
    assert [task.expected_labels for task in tasks] == [["a, b"], ["a", "b"]]


def test_an_object_keeps_the_types_and_the_text_of_yaml(tmp_path):
    (tmp_path / "b.yaml").write_text(
        "tasks:\n- prompt: Q\n  expected: {a: null, b: 007, c: '12', d: 2024-01-05, e: 1.50, f: true, g: no, 1: []}"
    )
    [task] = load_benchmark(tmp_path / "b.yaml").tasks
    shown = '{"a": null, "b": "007", "c": "12", "d": "2024-01-05", "e": 1.5, "f": true, "g": "no", "1": []}'
    assert json.dumps(task.expected) == shown
    assert shown in rubric_prompt(task, [], Shown("An answer."))
    assert Task(prompt="Q", expected={"on": datetime.date(2024, 1, 5)}).expected == {"on": "2024-01-05"}


def test_a_cell_is_an_object_only_for_the_check_fields(tmp_path):
    tasks = from_cells(tmp_path, '{"n": 1, "id": "007"}', "{'n': None}", checks=["fields"])
    assert [task.expected for task in tasks] == [{"n": 1, "id": "007"}, {"n": None}]
    assert from_cells(tmp_path, '{"n": 1}', checks=["exact"])[0].expected == '{"n": 1}'


def test_a_setting_may_name_a_field_that_the_sample_lacks(tmp_path):
    tasks = from_cells(tmp_path, '{"a": 1}', '{"b": 1}', checks=[{"fields": {"b": {"weight": 2}}}], limit=1)
    assert define_benchmark(tasks=tasks).tasks[0].expected == {"a": 1}


@pytest.mark.parametrize(
    ("cell", "check", "words"),
    [
        ("biling", {"label": ["billing"]}, 'row 2: the expected label "biling" is not in .* Did you mean "billing"'),
        ("", "label", 'row 2: the check "label" compares with "expected", and this task has none'),
        ('{"a": 1', "fields", 'row 2: the check "fields" needs an object'),
        ('{"total": 1}', {"fields": {"totl": "number"}}, 'names "totl", which no task expects. Did you mean "total"'),
        ('{"a": "x"}', {"fields": {"a": "number"}}, 'row 2: the field a: a "number" check needs one number'),
        ('{"a": 1}', {"fields": {"a": {"wieght": 1}}}, 'Did you mean "weight"'),
        ('{"a": 1}', {"fields": {"a": {"code": "assert 1"}}}, "can't grade one field"),
        ("a", {"exact": "a", "options": {"n": 1}}, 'only a "python" check takes options'),
        ("a", {"python": "m:f", "options": {"api_key": "abcdef123456"}}, '"api_key" looks like a credential'),
    ],
)
def test_what_can_not_be_graded_is_refused_with_its_place(tmp_path, cell, check, words):
    with pytest.raises(InputError, match=words):
        from_cells(tmp_path, cell, checks=[check])
