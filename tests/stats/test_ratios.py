import dataclasses

import numpy as np
import pytest
from scipy import stats

from worthit.stats.ratios import cost_ratio, differ_from_one
from worthit.stats.sample import Sample, Side


def side(costs, limit=None):
    costs = np.array(costs, float)[:, None]
    return dataclasses.replace(Side.of_scores(np.ones(costs.shape)), costs=costs, cost_limit=limit)


def ratios(base, **others):
    found = [cost_ratio(Sample(side(costs), side(base), np.arange(len(base)))) for costs in others.values()]
    rows = zip(found, differ_from_one(found), strict=True)
    return [(ratio.value, ratio.low, ratio.high, differs) for ratio, differs in rows if ratio.value is not None]


def test_a_limit_on_either_side_widens_that_end():
    factor = 1 + 9 * (1 - 0.025 ** (1 / 50))
    limited, plain = side([1] * 50, limit=10), side([1] * 50)
    mine, theirs = (cost_ratio(Sample(*sides, np.arange(50))) for sides in ((limited, plain), (plain, limited)))
    assert (mine.low, mine.high, theirs.low, theirs.high) == pytest.approx((1, factor, 1 / factor, 1))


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
