"""The checks and the winner, on sides whose durations are given and not measured."""

import itertools
from fractions import Fraction

import polars as pl
import pytest

from worthit.report.agents.standing import standing
from worthit.report.run.data import Checklist
from worthit.stages.checklist.arena import AGENT_CHECKS, Evidence
from worthit.stages.checklist.finding import run_checks
from worthit.stages.rank.arena import Side, range_rule_odds, win_of
from worthit.stages.rank.comparison import Pair, compare
from worthit.stats.fixed import fixed_test
from worthit.stats.sample import Sample

NUMBERS = dict.fromkeys(("score", "duration_ms", "tokens", "interventions", "cost_usd"), pl.Float64)
SCHEMA = NUMBERS | {"repetition": pl.Int64} | dict.fromkeys(("task_id", "category", "limiter", "model"), pl.String)
SCHEMA |= {"is_cost_partial": pl.Boolean}


def side(durations=(100, 100, 100), scores=(1,), limiter=None, reported=None, **setup):
    """`scores` has one for each task, and `durations` one for each pass."""
    rows = [
        {"task_id": f"t{task}", "category": "general", "repetition": repetition, "score": score}
        | {"duration_ms": duration / len(scores), "limiter": limiter, "model": reported}
        for repetition, duration in enumerate(durations, 1)
        for task, score in enumerate(scores)
    ]
    options = dict.fromkeys(("agent", "model", "effort", "budget_usd")) | {"configuration": "c", "digest": "d"} | setup
    return Side("side", "run", options, [f"t{n}" for n in range(len(scores))], pl.DataFrame(rows, schema=SCHEMA))


def compared(left, right):
    mine, theirs = (it.trials["score"].to_numpy().reshape(-1, len(it.tasks)).T for it in (right, left))
    return compare(
        [Pair("overall", "overall", "r", "l", Sample.of_scores(mine, theirs))], fixed_test, 0.05, exact=True
    )[0]


def judged(*sides, min_runs=3):
    evidence = Evidence(list(sides), min_runs, 0.25)
    test = compared(*sides) if sides[1:] and all(it.trials.height for it in sides) else None
    return standing(evidence, Checklist._of(run_checks(AGENT_CHECKS, evidence)), "commit", test)


@pytest.mark.parametrize(
    ("sides", "check", "status"),
    [
        ([side()], "repetitions", "pass"),
        ([side(), side([1, 1])], "repetitions", "warn"),
        ([side([1]), side()], "repetitions", "fail"),
        ([side([])], "repetitions", "fail"),
        ([side([75, 100, 125])], "spread", "pass"),
        ([side([74, 100, 126])], "spread", "warn"),
        ([side(), side([50, 100, 150])], "spread", "warn"),
        ([side(), side([49, 100, 151])], "spread", "fail"),
        ([side([1]), side()], "spread", "warn"),
        ([side([1]), side([1, 100])], "spread", "fail"),
        ([side()], "limiter", "pass"),
        ([side(), side(limiter="turns")], "limiter", "fail"),
        ([side(), side()], "task-done", "pass"),
        ([side(scores=[1, 0])], "task-done", "warn"),
        ([side(), side(scores=[0])], "task-done", "warn"),
        ([side(scores=[0]), side(scores=[0])], "task-done", "fail"),
        ([side(model="a", reported="a-1"), side(model="a")], "same-setup", "pass"),
        ([side(model="a"), side()], "same-setup", "fail"),
        ([side(effort="low"), side(effort="high")], "same-setup", "fail"),
        ([side(budget_usd=1), side(budget_usd=2)], "same-setup", "fail"),
        ([side(reported="a"), side(reported="b")], "same-setup", "fail"),
        ([side()], "same-setup", None),
    ],
)
def test_each_check_follows_its_row_of_the_table(sides, check, status):
    checklist = judged(*sides).checklist
    assert {it.id: it.status for it in checklist.checks}.get(check) == status
    assert not (status == "fail" and checklist.publishable)


@pytest.mark.parametrize(
    ("left", "right", "winner", "why"),
    [
        (side([200] * 3, [1, 1]), side([100] * 3, [1, 0]), "left", "6 of 6 trials, against 3 of 6"),
        (side([100] * 9, [1, 0]), side([100] * 3, [1, 1]), "right", "6 of 6 trials, against 9 of 18"),
        (
            side([100, 101, 102]),
            side([97, 98, 99]),
            "right",
            "slowest repetition (99 ms) beat the other's fastest (100 ms)",
        ),
        (side([97, 98, 100]), side([100, 101, 102]), "none", "overlap"),
        (side(limiter="budget"), side(scores=[0]), "none", "the check limiter fails"),
        (side([]), side([]), "none", "repetitions and task-done fail"),
    ],
)
def test_the_winner_goes_by_checks_then_success_then_range(left, right, winner, why):
    found = judged(left, right)
    assert found.winner == winner
    assert why in found.headline


def test_a_win_is_called_chance_unless_the_paired_test_bears_it_out():
    narrow = judged(side(scores=[1] * 9 + [0]), side(scores=[1] * 10))
    assert (narrow.winner, narrow.paired.verdict) == ("right", "inconclusive")
    assert "may be chance" in narrow.chance

    clear = judged(side(scores=[1] * 10), side(scores=[1] * 2 + [0] * 8))
    assert (clear.winner, clear.paired.verdict, clear.paired.paired_delta, clear.chance) == (
        "left",
        "worse",
        -0.8,
        None,
    )

    assert (
        "with 3 repetitions, comparing duration ranges would name a winner between identical sides one time in ten"
        in (judged(side(), side([90] * 3)).chance)
    )


@pytest.mark.parametrize(("left", "right"), [(3, 3), (2, 4)])
def test_the_stated_odds_are_those_of_all_orders_of_identical_sides(left, right):
    durations = set(range(100, 100 + left + right))
    splits = [(it, durations - set(it)) for it in itertools.combinations(durations, left)]
    picks = sum(win_of(side(a), side(b), is_publishable=True).winner != "none" for a, b in splits)
    assert Fraction(picks, len(splits)) == range_rule_odds(left, right)
