import polars as pl
import pytest
from scipy import stats

from worthit.stats.agreement import Agreement, agreement, rate_interval


def agreement_of(*raters):
    """A string for each rater, with a mark for each item, or a dot for none."""
    votes = [(item, mark == "1") for marks in raters for item, mark in enumerate(marks) if mark != "."]
    return agreement(pl.DataFrame(votes, ["item", "met"], orient="row"), ["item"])


# Each alpha is what the package krippendorff 0.9.0 gives for nominal data.
@pytest.mark.parametrize(
    ("raters", "alpha"),
    [
        (["0100000010", "1110010000"], 0.09523809523809534),
        (["1101.0011.10", "1001100.1110", ".10110011.00", "11.1.0001..0"], 0.6916666666666667),
        (["1010", "0101"], -0.75),
    ],
)
def test_alpha_is_krippendorffs(raters, alpha):
    assert agreement_of(*raters).alpha == pytest.approx(alpha)


def test_the_rate_is_the_share_of_agreeing_pairs():
    assert agreement_of("0100000010", "1110010000").rate == 0.6
    assert agreement_of("11", "11", "10").rate == pytest.approx(4 / 6)


def test_items_with_one_rater_do_not_count():
    assert agreement_of("101", "10.") == Agreement(items=2, rate=1, alpha=1)
    assert agreement_of("101") == Agreement(items=0, rate=None, alpha=None)


def test_alpha_is_undefined_when_every_vote_is_the_same():
    assert agreement_of("111", "111") == Agreement(items=3, rate=1, alpha=None)


@pytest.mark.parametrize(("hits", "cases"), [(0, 10), (3, 10), (10, 10), (1, 1), (117, 400)])
def test_the_interval_of_a_rate_is_scipys_exact_interval(hits, cases):
    expected = stats.binomtest(hits, cases).proportion_ci(method="exact")
    assert rate_interval(hits, cases) == pytest.approx(tuple(expected), abs=1e-9)


def test_a_tie_agrees_with_neither_a_win_nor_a_loss():
    votes = pl.DataFrame({"pair": [1, 1, 2, 2], "met": [0.5, 0, 1, 1]})
    assert agreement(votes, ["pair"]).rate == 0.5
