import numpy as np
import polars as pl
import pytest
from scipy import stats

from worthit.analysis.ratios import paired_ratios, task_amounts
from worthit.analysis.verdicts import pairs_to_test


def ratios(base, **others):
    rows = [
        (name, task, "c", cost) for name, costs in {"base": base, **others}.items() for task, cost in enumerate(costs)
    ]
    schema = {"subject": pl.String, "task_id": pl.Int64, "category": pl.String, "cost": pl.Float64}
    pairs = pairs_to_test(["base", *others], [], "base").filter(family="overall")
    found = paired_ratios(task_amounts(pl.DataFrame(rows, schema, orient="row"), pairs, "cost"))
    return found.select("ratio", "low", "high", "differs").rows()


def test_the_ratio_is_of_the_bills_and_its_interval_is_a_widened_jackknife():
    base, mine = np.array([1, 2, 3, 10.0]), np.array([3, 5, 10, 14.0])
    without = [np.log(np.delete(mine, n).sum() / np.delete(base, n).sum()) for n in range(4)]
    factor = np.exp(stats.t.ppf(0.975, 3) * np.sqrt(3 * np.var(without)) * 2)
    assert ratios(base, mine=mine)[0][:3] == pytest.approx((2, 2 / factor, 2 * factor))


@pytest.mark.parametrize(
    ("base", "mine", "expected"),
    [
        ([1, 2, 30], [2, 4, 60], [(2, 2, 2, True)]),
        ([1, 2, 30], [1, 2, 30], [(1, 1, 1, False)]),
        ([1, 2, None], [2, 4, 90], [(2, 2, 2, True)]),
        ([1], [2], [(2, None, None, False)]),
        ([1, 2], [0, 0], [(0, None, None, True)]),
        ([1, 0], [1, 1], [(2, None, None, False)]),
        ([0, 0], [1, 2], []),
        ([None, None], [1, 2], []),
    ],
)
def test_constant_free_and_unknown_costs(base, mine, expected):
    assert ratios(base, mine=mine) == expected


def test_a_difference_in_cost_allows_for_the_number_of_subjects():
    base, mine = np.ones(100), np.resize([0.9, 1.16], 100) + 0.007
    assert ratios(base, mine=mine)[0][3]
    assert not ratios(base, mine=mine, **{f"s{n}": base for n in range(22)})[0][3]
