"""How checks are written. What they decide is tested with the judge stage."""

import pytest

from worthit.spec.errors import InputError
from worthit.spec.task import Task
from worthit.spec.validation import validate


def task(checks, expected="4", **keys):
    return validate(Task, {"prompt": "x", "expected": expected, "checks": checks, **keys}, "f")


@pytest.mark.parametrize(
    ("check", "text"),
    [
        ("exact", "The answer is the expected answer"),
        ({"contains": "Paris", "weight": -2}, 'The output contains "Paris"'),
        ({"number": 0}, 'The final number is "0"'),
        ({"number": None, "tolerance": 0.5}, "The final number is the expected answer, within 0.5"),
        ({"kind": "choice"}, "The chosen option is the expected answer"),
        ({"math": "x^2", "timeout_s": 1}, 'The final answer is mathematically the same as "x^2", in 1 s'),
        ({"regex": "^a"}, "The output matches the regular expression ^a"),
        ({"json_schema": {}}, "The output is JSON that fits the schema {}"),
        ({"python": "mine:is_polite"}, "The function mine:is_polite accepts the output"),
    ],
)
def test_a_check_describes_itself_and_survives_being_stored(check, text):
    written = task([check])
    assert written.criteria[0].text == text
    assert Task.model_validate(written.stored()) == written


def test_checks_and_rubric_criteria_stand_in_one_list():
    mixed = task([{"contains": "4", "weight": 3}], rubric=["Is polite"])
    assert [(it.key, it.weight, bool(it.check)) for it in mixed.criteria] == [("c1", 1, False), ("k1", 3, True)]


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("numbr", 'unknown check "numbr". Did you mean "number"?'),
        ({"weight": 2}, "names no check"),
        ({"exact": "a", "contains": "b"}, '"exact" and "contains" are two checks'),
        ("regex", '"regex" needs a value'),
        ({"regex": "("}, "not a valid regular expression"),
        ({"contains": ""}, "is empty"),
        ({"number": "many"}, 'needs one number to compare with, not "many"'),
        ({"number": "18 eggs in 3 boxes"}, "needs one number"),
        ({"number": "12.566, tolerance: 0.01"}, "needs one number"),
        ({"number": 1, "tolerance": -1}, "can't be negative"),
        ({"exact": "a", "tolerance": 1}, 'only a "number" or "fields" check takes a tolerance'),
        ({"json_schema": {"type": "text"}}, "not a valid, self-contained JSON Schema at /type"),
        ({"exact": "a", "starter": "b"}, 'only a "code" check takes a starter'),
        ("code", '"code" needs a value'),
        ({"python": "is_polite"}, "should name a function as module:function"),
    ],
)
def test_a_bad_check_is_refused_when_it_is_read(check, cause):
    with pytest.raises(InputError) as error:
        task([check])
    assert str(error.value).startswith("f, checks[0]") and cause in str(error.value)


def test_a_schema_may_not_refer_to_another_file(tmp_path):
    (tmp_path / "other.json").write_text('{"type": "object"}')
    with pytest.raises(InputError, match="self-contained"):
        task([{"json_schema": {"$ref": (tmp_path / "other.json").as_uri()}}])


def test_a_number_check_needs_a_number_in_every_expected_answer():
    with pytest.raises(InputError, match='needs one number to compare with, not "four"'):
        task("number", expected=["4", "four"])
