"""What a check gives beside whether it is met: a value from 0 to 1, and the answer that it read."""

import numpy as np
import pytest

from worthit.spec.errors import InputError
from worthit.spec.task import Task
from worthit.stages.judge.checks import decide


def decided(check, output="out", expected=None):
    task = Task(prompt="?", expected=expected, checks=[check])
    return decide(task.checks[0], task, output)


@pytest.mark.parametrize(
    ("check", "expected", "output", "answer"),
    [
        ("exact", "Paris", "Answer: **paris**.", "Paris"),
        ("exact", "Paris", "Answer: Lyon", "Lyon"),
        ("number", "3", "It costs $1,018.50.", "1018.50"),
        ("number", "3", "No idea.", None),
        ("choice", "B", "Answer: (c)", "C"),
        ({"label": ["a", "b"]}, "a", "Label: B", "b"),
        ({"label": ["a", "b"]}, "a", "a, b", None),
        ({"label": ["a", "b"], "multiple": True}, "a", "b, a", '["a", "b"]'),
    ],
)
def test_a_check_says_which_answer_it_read(check, expected, output, answer):
    assert decided(check, output, expected).answer == answer


@pytest.mark.parametrize("value", [0, 1, 1.0, 0.25, np.float32(0.5), np.int64(1)])
def test_a_python_check_may_return_a_number(value):
    assert decided(lambda output: value).value == value
    assert decided(lambda output: (value, "Why."))[:2] == (value, "Why.")


@pytest.mark.parametrize("value", [-0.1, 7, float("nan"), np.inf])
def test_a_number_outside_the_scale_is_an_error(value):
    with pytest.raises(ValueError, match=f"returned {value}, which is not a number from 0 to 1"):
        decided(lambda output: value)


@pytest.mark.parametrize(
    "function",
    [
        lambda output, limit: limit / 10,
        lambda output, expected, *, limit=1: limit / 10,
        lambda output, options: options["limit"] / 10,
        lambda output, **options: options["limit"] / 10,
    ],
)
def test_a_python_check_gets_its_options(function):
    assert decided({"python": function, "options": {"limit": 3}}).value == 0.3


@pytest.mark.parametrize(
    ("options", "words"), [({"limt": 3}, 'no option "limt". Did you mean "limit"'), ({}, "missing .* 'limit'")]
)
def test_options_that_the_function_can_not_take_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        decided({"python": lambda output, limit: True, "options": options})


def test_other_options_make_another_criterion():
    task = Task(prompt="?", checks=[{"python": "m:f", "options": options} for options in ({}, {"n": 1}, {"n": 2})])
    assert [criterion.text for criterion in task.criteria] == [
        "The function m:f accepts the output",
        'The function m:f with {"n": 1} accepts the output',
        'The function m:f with {"n": 2} accepts the output',
    ]
