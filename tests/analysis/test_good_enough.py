import numpy as np
import polars as pl
import pytest
from scipy import stats

from worthit.analysis.good_enough import lower_bounds, select, standings


def bound(differences, level):
    frame = pl.DataFrame({"subject": "a", "reference": "b", "difference": np.array(differences, float)})
    return lower_bounds(frame, level)["bound"].item()


@pytest.mark.parametrize(("losses", "tasks"), [(0, 72), (0, 120), (3, 200), (30, 400)])
@pytest.mark.parametrize("level", [0.025, 0.05 / 24])
def test_for_outright_losses_the_bound_is_the_exact_binomial_one(losses, tasks, level):
    exact = -stats.beta.ppf(1 - level, losses + 1, tasks - losses)
    assert bound([-1] * losses + [0] * (tasks - losses), level) == pytest.approx(exact, abs=5e-4)


def test_the_bound_is_the_quantile_that_random_weights_give():
    rng = np.random.default_rng(0)
    differences = rng.normal(0, 0.15, 80)
    drawn = rng.dirichlet(np.ones(81), 40_000) @ np.append(differences, -1)
    assert bound(differences, 0.025) == pytest.approx(np.quantile(drawn, 0.025), abs=1e-3)


def selection(costs, tasks=200, **means):
    rows = [(name, task, "c", mean) for name, mean in means.items() for task in range(tasks)]
    trials = pl.DataFrame(rows, ["subject", "task_id", "category", "score"], orient="row")
    found = select(standings(trials, list(means)), list(means), costs, 0.05)
    return found.chosen and found.chosen.subject, [it.subject for it in found.open]


COSTS = {"top": 3, "near": 2, "low": 1}


@pytest.mark.parametrize(
    ("costs", "tasks", "near", "expected"),
    [
        (COSTS, 200, 0.79, ("near", [])),
        (COSTS, 200, 0.76, ("top", ["near"])),
        (COSTS, 200, 0.70, ("top", [])),
        (COSTS, 40, 0.80, (None, ["near", "top"])),
        ({"top": 1, "near": 1, "low": 1}, 200, 0.79, ("top", [])),
        ({"top": 3, "low": 1}, 200, 0.79, (None, [])),
        ({}, 200, 0.70, ("top", [])),
    ],
)
def test_the_choice_is_the_cheapest_that_is_shown_to_be_within_the_margin(costs, tasks, near, expected):
    assert selection(costs, tasks, top=0.8, near=near, low=0.3) == expected
