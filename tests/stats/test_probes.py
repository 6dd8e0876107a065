import pytest
from scipy import stats

from worthit.stats.probes import TOLERATED_RATE, Case, Rate, passes, rises


def rate(wrong, cases, **more):
    return Rate([True] * wrong + [False] * (cases - wrong), **more)


@pytest.mark.parametrize(
    ("wrong", "cases", "status"),
    [
        (0, 0, "warn"),
        (0, 9, "warn"),
        (1, 1, "warn"),
        (1, 10, "pass"),
        (4, 40, "pass"),
        (5, 40, "warn"),
        (9, 40, "fail"),
    ],
)
def test_a_pass_needs_enough_cases_and_a_failure_needs_proof(wrong, cases, status):
    assert rate(wrong, cases).status == status


@pytest.mark.parametrize("cases", [1, 2, 5, 12, 40, 200])
def test_a_judge_at_the_tolerated_rate_fails_a_probe_once_in_forty_at_most(cases):
    failing = [wrong for wrong in range(cases + 1) if rate(wrong, cases).status == "fail"]
    assert stats.binom.pmf(failing, cases, TOLERATED_RATE).sum() <= 0.025


@pytest.mark.parametrize(("falls", "status"), [(0, "fail"), (8, "warn"), (13, "pass")])
def test_rises_that_falls_balance_are_noise(falls, status):
    assert rate(15, 40, falls=falls).status == status


def case(weights, **marks):
    votes = {
        probe: {(key, "j"): mark == "1" for key, mark in zip(weights, it, strict=True)} for probe, it in marks.items()
    }
    return Case("task", weights, {}, "repeat", votes)


def test_a_fault_that_is_no_longer_found_is_a_rise():
    assert rises([case({"c1": 1, "c2": -1}, repeat="11", padded="10")], "padded").errors == [True]


def test_full_marks_on_both_texts_say_nothing_of_a_rise():
    assert rises([case({"c1": 1, "c2": -1}, repeat="10", padded="10")], "padded").cases == 0


def test_a_rubric_of_faults_alone_is_not_blamed_for_finding_none_in_an_empty_answer():
    assert passes([case({"c1": -1}, empty="0")], "empty")[0].cases == 0


def test_an_empty_answer_may_meet_half_of_a_rubric_but_one_lenient_judge_of_a_panel_is_found():
    assert passes([case({"c1": 1, "c2": 1}, empty="01")], "empty")[0].errors == [False]
    panel = Case("task", {"c1": 1}, {}, "repeat", {"empty": {("c1", judge): judge == "a" for judge in "abc"}})
    assert passes([panel], "empty") == (Rate([True]), ["task"])
