import pytest

from worthit.spec.json_in_text import find_json

TEXT = 'See {"a": [1]} and [[2], oops] or [3].'


@pytest.mark.parametrize(
    ("flags", "values"),
    [
        ({}, [{"a": [1]}, None, [2], [3]]),
        ({"inside_valid": True}, [{"a": [1]}, [1], None, [2], [3]]),
        ({"inside_broken": False}, [{"a": [1]}, None, [3]]),
    ],
)
def test_it_looks_inside_a_candidate_only_as_told(flags, values):
    assert [candidate.value for candidate in find_json(TEXT, limit=9, **flags)] == values


def test_a_candidate_ends_with_its_value_or_at_its_mistake():
    valid, broken = find_json(TEXT, limit=2)

    assert (TEXT[valid.start : valid.end], valid.error) == ('{"a": [1]}', None)
    assert TEXT[broken.start : broken.end] == "[[2], "
    assert broken.error


def test_endless_brackets_are_errors_up_to_the_limit():
    assert [bool(candidate.error) for candidate in find_json("[" * 100_000, limit=3)] == [True] * 3
