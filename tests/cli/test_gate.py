"""What the gate catches between two stored runs."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

import worthit
from support.scored_runs import MISSING, REJECTED, scored_run
from support.web import record
from worthit.warehouse.records import ConclusionRecord, to_json
from worthit.warehouse.transfer import append

pytestmark = pytest.mark.slow

RIGHT, WRONG = [1, 1, 1], [0, 0, 0]
GATE = ("diff", "before", "after", "--fail-on-regression")


@pytest.fixture
def two_runs(home):
    def store(before, after, costs=(None, None), status="complete", **keys):
        for run, scores, cost in zip(("before", "after"), (before, after), costs, strict=True):
            scores = scores if isinstance(scores, dict) else {"mine": scores}
            stored = scored_run(scores, run=run, costs=dict.fromkeys(scores, cost), **keys)
            record(home, stored, status if run == "after" else "complete")

    return store


def failed(found):
    return [(check["measure"], check["bucket"]) for check in found["checks"] if check["hasFailed"]]


def test_three_broken_tasks_of_twenty_are_a_regression_unless_that_is_tolerated(cli, two_runs):
    two_runs([RIGHT] * 20, [WRONG] * 3 + [RIGHT] * 17)

    assert cli.json(*GATE, code=4)["headline"] == "A regression: mine got worse overall (1.00 → 0.85)."
    assert worthit.diff_runs("before", "after", max_score_drop=0.1).regression
    assert cli.json(*GATE, "--max-score-drop", 0.15)["headline"].startswith("No regression beyond the limit of 0.15")


def test_a_category_that_collapses_is_named_first_even_if_the_others_make_up_for_it(cli, two_runs):
    two_runs([[1], [0], [1]] * 10, [[0], [1], [1]] * 10, categories=("billing", "search", "other"))

    found = cli.json(*GATE, code=4)

    assert found["headline"] == "A regression: mine got worse in billing (1.00 → 0.00)."
    assert failed(found) == [("score", "billing")] and found["subjects"][0]["pairedDelta"] == 0


def test_a_declared_slice_is_checked_and_comes_before_the_overall_score(two_runs):
    columns = [{"tier": "gold" if n < 5 else "free"} for n in range(30)]
    two_runs([RIGHT] * 30, [WRONG] * 5 + [RIGHT] * 25, columns=columns, slices=["tier"])

    headline = worthit.diff_runs("before", "after").headline

    assert headline == "A regression: mine got worse in tier=gold (1.00 → 0.00) and overall (1.00 → 0.83)."


def test_rejected_tasks_fail_the_subject_that_lost_them_and_no_other(cli, two_runs):
    two_runs({"base": [[1]] * 60, "mine": [[1]] * 60}, {"base": [[1]] * 60, "mine": [[REJECTED]] * 18 + [[1]] * 42})

    found = cli.json(*GATE, code=4)

    assert [check["subject"] for check in found["checks"] if check["hasFailed"]] == ["mine"]
    assert "mine lacks scores on 18 of 60 tasks" in found["headline"] and "It was rejected." in found["headline"]


def test_scores_that_the_reference_lacks_do_not_hide_a_drop(two_runs):
    two_runs([[None] * 3] * 10 + [RIGHT] * 20, [RIGHT] * 25 + [WRONG] * 5)
    assert worthit.diff_runs("before", "after").regression


def test_a_rise_in_cost_fails_by_default_and_one_in_latency_only_with_a_limit(cli, two_runs):
    two_runs([RIGHT] * 10, [RIGHT] * 10, costs=(0.001, 0.012))

    ended = cli(*GATE, code=4)

    assert "A regression in cost: mine went from $0.001 to $0.012 a trial, which is 12.00× as much" in ended.words
    assert "$0.001 → $0.012 12.00× 100 ms → 1.2 s 12.00×" in ended.words
    assert not worthit.diff_runs("before", "after", max_cost_rise="1200%").regression
    found = cli.json(*GATE, "--max-cost-rise", "none", "--max-latency-rise", "50%", code=4)
    assert failed(found) == [("latency", "overall")]
    assert "could mean 25% or 2500%" in cli(*GATE, "--max-cost-rise", 25, code=2).err


@pytest.mark.parametrize(
    ("costs", "is_regression"),
    [((0.01, [0.01] * 9 + [0.1]), False), ((0.01, 0.012), False), ((0.01, 0.013), True), ((0.0, 0.01), True)],
)
def test_a_rise_in_cost_has_to_be_shown_to_be_beyond_the_limit(two_runs, costs, is_regression):
    two_runs([[1]] * 10, [[1]] * 10, costs=costs)
    assert worthit.diff_runs("before", "after").regression == is_regression


def test_a_rise_in_cost_that_repeats_on_a_few_tasks_is_shown(two_runs):
    scores = {"mine": [RIGHT] * 20}
    two_runs(scores, scores, costs=(0.01, [1.0] * 3 + [0.01] * 17))
    assert worthit.diff_runs("before", "after").regression


def test_a_rise_in_cost_that_may_be_chance_is_named(two_runs):
    two_runs([[1]] * 10, [[1]] * 10, costs=(0.01, [1.0] + [0.01] * 9))
    assert "but mine went from $0.01 to $0.109 a trial" in worthit.diff_runs("before", "after").headline


def test_tokens_are_compared_if_only_one_run_has_prices(home):
    for run, costs, tokens in (("before", None, 100), ("after", {"mine": 0.01}, 1200)):
        record(home, scored_run({"mine": [[1]] * 10}, run=run, costs=costs, tokens={"mine": tokens}))

    found = worthit.diff_runs("before", "after")

    assert "from 100 to 1,200 tokens a trial" in found.headline and "compares tokens" in found.warnings[0]


def test_a_move_to_a_free_model_is_no_rise_in_cost_however_many_tokens_it_takes(home):
    for run, cost, tokens in (("before", 0.01, 100), ("after", 0.0, 1200)):
        record(home, scored_run({"mine": [[1]] * 10}, run=run, costs={"mine": cost}, tokens={"mine": tokens}))
    assert worthit.diff_runs("before", "after").subjects[0].cost_ratio == 0


def test_a_small_category_that_is_wholly_rejected_does_not_pass(two_runs):
    two_runs([[1]] * 12, [[REJECTED], [1], [1], [1]] * 3, categories="abcd")
    assert "mine has no score in a, where the reference has one for 3" in worthit.diff_runs("before", "after").headline


def test_a_collapsed_category_that_may_be_chance_is_named(two_runs):
    before = [[1] if n % 20 == 0 else [n // 20 % 2] for n in range(200)]
    two_runs(before, [[1 - score] for [score] in before], categories=[f"c{n}" for n in range(20)])

    found = worthit.diff_runs("before", "after")

    assert not found.regression and "mine went from 1.00 to 0.00 in c0" in found.headline


def test_the_limits_are_those_of_the_later_runs_benchmark(two_runs):
    two_runs([[1]] * 10, [[1]] * 10, costs=(0.01, 0.02), gate={"max_cost_rise": "150%"})
    assert not worthit.diff_runs("before", "after").regression


def test_one_removed_and_one_added_subject_are_compared_with_each_other(cli, two_runs):
    steady = [[0.8] * 3] * 10
    two_runs({"base": steady, "big+long": steady}, {"base": steady, "small+long": [[0.7] * 3] * 10})

    found = cli.json(*GATE, code=4)

    assert [(row["subjectA"], row["subject"]) for row in found["subjects"]][1] == ("big+long", "small+long")
    assert [change["how"] for change in found["changes"]] == ["big+long is now small+long"]


def test_with_more_the_gate_fails_until_it_is_told_how_they_pair(cli, two_runs):
    high, low = [RIGHT] * 5, [WRONG] * 5
    two_runs({"a=1": high, "b": low}, {"c=2": high, "d": low})

    assert '--match "a=1=c=2"' in cli(*GATE, code=2).err
    assert cli.json(*GATE, "--match", "a=1=c=2")["outcome"] == "passed"
    assert worthit.diff_runs("before", "after", match={"a=1": "d"}).regression
    assert "no subjects to match as x=d" in cli(*GATE, "--match", "x=d", code=2).err
    assert "should be OLD=NEW" in cli(*GATE, "--match", "d", code=2).err


def test_a_run_that_stopped_can_neither_pass_nor_be_accepted(cli, two_runs):
    two_runs([[1]] * 10, [[1]] * 2 + [[MISSING]] * 8, status="stopped")

    assert "is not complete" in cli(*GATE, code=2).err
    assert "worthit resume after" in cli("accept", "after", code=2).err


def test_a_first_night_that_cannot_be_the_reference_does_not_pass(home):
    record(home, scored_run({"base": [[1]] * 4, "mine": [[None]] * 4}), origin='{"is_first": true}')
    assert "this run can't be it, since it has no score for mine" in worthit.load_report().gate.headline


def test_junit_has_a_case_for_each_check(cli, two_runs):
    two_runs([RIGHT] * 20, [WRONG, RIGHT] * 10, categories=("<b>&\x1b\uffffé", "other"))

    cli(*GATE, "--output", "gate.xml", code=4)

    suite = ElementTree.fromstring(Path("gate.xml").read_bytes()).find("testsuite")
    cases = {case.get("name"): case.find("failure") for case in suite.iter("testcase")}
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("4", "2", "0")
    assert "from 1.00 to 0.00" in cases["score: <b>&\\x1b\ufffdé"].get("message") and cases["score: other"] is None


def test_assert_no_regression_says_what_fell(two_runs):
    two_runs([RIGHT] * 20, [WRONG] * 3 + [RIGHT] * 17)
    before, after = map(worthit.load_report, ("before", "after"))

    assert worthit.assert_no_regression(before, after).outcome == "passed"
    with pytest.raises(AssertionError, match=r"(?s)^A regression: mine got worse overall.*t2 +mine +1.00 +0.00"):
        worthit.assert_no_regression(after, before)


def nights(home, *scores, costs=(), **keys):
    """The first is accepted. Each of the others is held against it as the gate would, and keeps the outcome."""
    for number, own in enumerate(scores):
        run = f"night{number}"
        record(home, scored_run({"mine": own}, run=run, costs=costs and {"mine": costs[number]}, **keys), name="suite")
        if not number:
            worthit.accept(run)
            continue
        found = worthit.diff_runs("accepted", run)
        row = found.model_dump(by_alias=False)
        append(home, run, [ConclusionRecord(run_id=run, judging_id=run, kind="gate", rows=to_json([row]))])
        yield found


def test_unchanged_nights_that_pass_are_pooled_so_a_lucky_reference_counts_less(home):
    def wrong_on(*tasks):
        return [[int(n not in tasks)] for n in range(12)]

    found = nights(home, wrong_on(), wrong_on(0, 1, 2), wrong_on(*range(3, 11)), wrong_on(3, 4, 5), wrong_on(*range(6)))

    *_, failed_night, _, last = found
    assert failed_night.regression and last.pooled_run_ids == ["night1", "night3"] and not last.regression
    assert worthit.diff_runs("night0", "night4").regression


def test_tolerated_changes_do_not_add_up(home):
    scores = [[RIGHT] * 20, [WRONG] * 3 + [RIGHT] * 17, [RIGHT] * 20, [RIGHT] * 20]

    found = list(nights(home, *scores, costs=[1, 1.2, 1.2, 1.3], gate={"max_score_drop": 0.2}))

    assert [night.outcome for night in found] == ["passed", "passed", "regression"]
    assert found[-1].pooled_run_ids == ["night2"]
    with pytest.warns(UserWarning, match="night0 is the accepted reference"):
        worthit.delete_runs("night0")


def test_a_night_that_passed_by_chance_does_not_bring_a_regression_into_the_reference(home):
    fallen, spared = [[0]] * 20 + [[1]] * 10, [[0]] * 5 + [[1]] * 25

    found = list(nights(home, [[1]] * 30, fallen, fallen, spared, fallen))

    assert [night.regression for night in found] == [True, True, False, True] and not found[-1].pooled_run_ids
