import json
import random

import pytest

from worthit.spec.task import Task
from worthit.stages.judge.checks import decide_each

INVOICE = {"vendor": {"name": "Acme Inc"}, "total": 1018.5, "code": "007", "paid": False, "notes": None}


def graded(expected, output, settings=None):
    task = Task(prompt="?", expected=expected, checks=[{"fields": settings}])
    assert Task.from_stored(json.loads(json.dumps(task.stored()))) == task
    decisions = decide_each(task.checks[0], task, output if isinstance(output, str) else json.dumps(output))
    return list(zip(task.criteria, decisions, strict=True))


def score(expected, output, settings=None):
    pairs = graded(expected, output, settings)
    earned = sum(criterion.weight * (decision.value or 0) for criterion, decision in pairs)
    return pytest.approx(earned / sum(criterion.weight for criterion, _ in pairs if criterion.weight > 0))


@pytest.mark.parametrize(
    ("changes", "share"),
    [
        ({}, 1),
        ({"vendor": {"name": " acme  INC."}, "total": "$1,018.50"}, 1),
        ({"vendor": {"name": "Acme Inc. Holdings"}}, 4 / 5),
        ({"vendor": "Acme Inc"}, 4 / 5),
        ({"total": 1018.51}, 4 / 5),
        ({"total": "1018.5 or 3"}, 4 / 5),
        ({"total": [1018.5]}, 4 / 5),
        ({"code": 7}, 4 / 5),
        ({"paid": 0}, 4 / 5),
        ({"notes": "null"}, 4 / 5),
        ({"tax": None}, 5 / 6),
        ({"total": 1, "buyer": {"name": "x", "city": "y"}}, 4 / 7),
    ],
)
def test_the_score_is_the_share_of_right_fields(changes, share):
    assert score(INVOICE, INVOICE | changes) == share


@pytest.mark.parametrize(
    ("right", "texts", "others"),
    [
        (12.5, ["EUR 12,50", "12.5 kg", "1.25e1", "25/2"], ["(12.50)", "12.50-", "10-12.5", "2 x 12.50", "12.5k"]),
        (-12.5, ["($12.50)", "12.50-", "-$12.50"], ["12.50"]),
        (5, ["5", "No. 5"], ["2024-01-05", "10:05", "INV-5", "5 million"]),
        (5_000_000, ["5 million", "5,000,000"], ["5"]),
    ],
)
def test_text_is_a_number_only_if_it_is_one_amount(right, texts, others):
    assert [text for text in [*texts, *others] if score({"n": right}, {"n": text}) == 1] == texts


def test_a_fields_own_pattern_does_not_make_null_right():
    assert score({"a": "Acme"}, {"a": None}, {"a": {"regex": ".+"}}) == 0
    assert score({"a": None}, {"a": "PO-9"}, {"a": {"regex": "^PO"}}) == 0


def test_a_longer_list_in_the_prose_does_not_hide_the_object():
    assert score({"total": 1}, '{"total": 1}\nFields used: ["total", "subtotal", "tax"]') == 1


def test_a_missing_field_differs_from_null():
    [(_, missing), _], [(_, null), _] = graded({"a": None}, {}), graded({"a": None}, {"a": None})
    assert missing[:3] == (False, "It is missing, and should be null.", None)
    assert null[:3] == (1, "It is null.", "null")


@pytest.mark.parametrize("output", ["No idea.", '{"total": 1018.5', "[1]", '{"a": ' * 5000 + "1" + "}" * 5000])
def test_an_output_without_an_object_is_unreadable(output):
    assert {decision.value for _, decision in graded(INVOICE, output)} == {None}


@pytest.mark.parametrize(
    ("expected", "output", "share"),
    [
        ({"a": 1}, {"b": 1, "c": 2}, 0),
        ({"ping": {}}, {"ping": {}}, 1),
        ({"ping": {}}, {"pong": {}}, 0),
        ({"items": []}, {"items": ["x"]}, 0),
        ({"items": []}, {"items": {}}, 0),
        ({}, {}, 1),
        ({}, {"a": 1}, 0),
        ({"a": ""}, {"a": ""}, 1),
        ({"a": 1}, {"a": True}, 0),
        ({"a": "12.50"}, {"a": 12.5}, 1),
        ({"a": "1.10"}, {"a": "1.1"}, 0),
        ({"a": 1}, '{"a": 1e999}', 0),
        ({"a.b": 1, "a": {"b": 2}}, {"a.b": 2, "a": {"b": 2}}, 1 / 2),
        ({"tags": ["a", "b"]}, {"tags": ["b", "a", "a"]}, 2 / 3),
        ({"search": [{"q": "a"}, {"q": "b"}]}, {"search": [{"q": "b"}, {"q": "a"}]}, 1),
        ({"search": [{"q": "a"}, {"q": "b"}]}, {"search": {"q": "b"}}, 1 / 2),
        ({"search": {"q": "b"}}, {"search": [{"q": "a"}, {"q": "b"}]}, 1 / 2),
        # Pairing the first item with its own best match would leave 2 of 6.
        (
            {"x": [{"a": 1, "b": 1, "c": 1}, {"a": 1, "b": 2, "c": 2}]},
            {"x": [{"a": 1, "b": 2, "c": 1}, {"a": 3, "b": 1, "c": 3}]},
            3 / 6,
        ),
    ],
)
def test_lists_match_in_any_order_and_empty_ones_are_fields(expected, output, share):
    assert score(expected, output) == share


def has_half(output, expected):
    return 0.5 if output != expected else 1


@pytest.mark.parametrize(
    ("settings", "changes", "share"),
    [
        ({"total": {"tolerance": 0.01}}, {"total": 1018.51}, 1),
        ({"total": {"weight": 3}}, {"total": 1}, 4 / 7),
        ({"vendor.name": "contains"}, {"vendor": {"name": "The Acme Inc company"}}, 1),
        ({"vendor": {"check": "contains", "weight": 2}}, {"vendor": {"name": "Acme"}}, 4 / 6),
        ({"notes": {"weight": 0}}, {"notes": "x"}, 1),
        ({"tax": {"weight": 0}}, {"tax": 1}, 1),
        ({"code": "number"}, {"code": 7}, 1),
        ({"code": {"regex": r"^\d{3}$"}}, {"code": "123"}, 1),
        ({"code": {"json_schema": {"type": "string"}}}, {"code": "123"}, 1),
        ({"code": {"python": f"{__name__}:has_half"}}, {"code": "x"}, 4.5 / 5),
        ({"total": "exact"}, {"total": "1018.5"}, 4 / 5),
    ],
)
def test_a_field_has_its_own_check_tolerance_and_weight(settings, changes, share):
    assert score(INVOICE, INVOICE | changes, settings) == share


@pytest.mark.parametrize("name", ["items.price", "items[].price", "items[*].price", "items"])
def test_a_setting_applies_to_each_item_of_a_list(name):
    expected = {"items": [{"price": 1.0}, {"price": 1.1}]}
    assert score(expected, {"items": [{"price": 1.1}, {"price": 1.2}]}, {name: {"tolerance": 0.1}}) == 1


def test_exact_grades_a_list_as_one_field_in_its_order():
    assert score({"at": [1, 2], "b": 1}, {"at": [2, 1], "b": 1}, {"at": "exact"}) == 1 / 2


def test_long_lists_are_paired_by_the_values_that_they_share():
    items = [{"name": f"item {n}", "count": n, "unit": "kg"} for n in range(600)]
    given = random.Random(0).sample([item | {"unit": "g"} for item in items], len(items))
    assert score({"items": items}, {"items": given}) == 2 / 3


def test_fields_is_the_default_check_of_an_object():
    task = Task(prompt="?", expected={"a.b": 1, "items": [{"n": 1}]})
    assert [(it.key, it.field, it.weight) for it in task.criteria] == [
        ("k1.1", '["a.b"]', 1),
        ("k1.2", "items[].n", 1),
        ("k1.3", None, -2),
    ]
    assert not task.needs_judge
