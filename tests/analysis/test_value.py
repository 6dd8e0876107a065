import numpy as np
import polars as pl
import pytest

from support.scored_runs import scored_run, store_of
from worthit.analysis.value import (
    Choice,
    Expenses,
    cheapest_not_beaten,
    expenses,
    frontier,
    pass_all_rates,
    usd_per_point,
)
from worthit.analysis.verdicts import all_verdicts
from worthit.warehouse.facts import read_facts


def spent_by(costs, tokens):
    schema = {"subject": pl.String, "cost_usd": pl.Float64, "tokens": pl.Int64}
    return expenses(pl.DataFrame([["a", "a", "b"], costs, tokens], schema, orient="col"))


def test_expenses_are_dollars_a_trial():
    spent = spent_by([0.1, 0.5, 0.1], [5, 5, 5])
    assert (spent, spent.multiple("a", of="b")) == (Expenses("cost", {"a": 0.3, "b": 0.1}), 3)


@pytest.mark.parametrize("cost", [0.0, None])
def test_free_and_unpriced_models_are_weighed_in_tokens(cost):
    assert spent_by([cost] * 3, [10, 30, 5]) == Expenses("tokens", {"a": 20, "b": 5})


@pytest.mark.parametrize("cost", [0.0, None])
def test_there_is_no_multiple_of_a_free_or_unknown_cost(cost):
    assert spent_by([1, 1, cost], [5, 5, 5]).multiple("a", of="b") is None


def test_a_point_costs_the_extra_dollars_over_the_gain_in_hundredths():
    assert usd_per_point(Expenses("cost", {"a": 0.5, "b": 0.1}), "a", "b", 0.2) == 0.02
    assert usd_per_point(Expenses("cost", {"a": 0.5}), "a", "b", 0.2) is None
    assert usd_per_point(Expenses("tokens", {"a": 500, "b": 100}), "a", "b", 0.2) is None


def test_the_frontier_holds_those_that_nothing_beats_for_the_money():
    points = {"cheap": (0.3, 1), "twin": (0.1 + 0.2, 1), "dearer": (0.3, 2), "weaker": (0.2, 1), "top": (0.9, 5)}
    means = {name: mean for name, (mean, _) in points.items()} | {"unpriced": 1.0}
    on_it = frontier(means, Expenses("cost", {name: cost for name, (_, cost) in points.items()}))
    assert on_it == {"cheap": True, "twin": True, "dearer": False, "weaker": False, "top": True}


def test_pass_k_counts_the_fully_scored_tasks_that_pass_every_time():
    scores = {"base": [[1, 0.7 - 0.2], [1, 0.4], [1, None], [0.6, 0.9]]}
    trials = read_facts(store_of(scored_run(scores, categories=["a", "b"])), "run", "run").trials
    assert pass_all_rates(trials, 2) == {("a", "base"): 1, ("b", "base"): 0.5, ("overall", "base"): 2 / 3}


def around(mean, spread=0.0, tasks=40):
    return (mean + spread * np.resize([1, -1], tasks))[:, None]


COSTS = {"base": 1, "middle": 2, "top": 7}


@pytest.mark.parametrize(
    ("base", "middle", "costs", "expected"),
    [
        (around(0.3), around(0.4), COSTS, ("top", "best")),
        (around(0.3), around(0.695, 0.05), COSTS, ("middle", "equivalent")),
        (around(0.3), around(0.65, 0.3), COSTS, ("middle", "inconclusive")),
        (around(0.65, 0.3), around(0.695, 0.05), COSTS, ("base", "inconclusive")),
        (around(0.65, 0.3), around(0.695, 0.05), COSTS | {"top": 0.5}, ("top", "best")),
        (around(0.65, 0.3), around(0.695, 0.05), None, ("base", "inconclusive")),
        (around(0.3), around(0.695, 0.05), None, ("top", "best")),
        # p is 0.022: beaten in the family of two against the baseline, though not in that of all three pairs.
        (around(0.6, 0.262), around(0.65, 0.3), COSTS, ("middle", "inconclusive")),
    ],
)
def test_the_choice_is_the_cheapest_not_shown_to_be_worse_than_the_best(base, middle, costs, expected):
    facts = read_facts(
        store_of(scored_run({"top": around(0.7), "middle": middle, "base": base}, costs=costs)), "run", "run"
    )
    subject, basis = expected
    assert cheapest_not_beaten(facts, all_verdicts(facts), expenses(facts.trials)) == Choice(subject, "top", basis)
