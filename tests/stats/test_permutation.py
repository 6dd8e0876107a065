import numpy as np
import pytest
from scipy import stats

from worthit.stats.permutation import MOST_SHUFFLED, least_p, on_these_tasks, p_higher
from worthit.stats.sample import Sample, Side


def broken(count, tasks=20, runs=3, groups=None):
    before = np.ones((tasks, runs))
    return Sample.of_scores(before * (np.arange(tasks) >= count)[:, None], before, groups)


@pytest.mark.parametrize(("wins", "losses"), [(5, 0), (9, 3), (40, 25), (MOST_SHUFFLED, 75)])
def test_with_one_repetition_of_passes_and_fails_it_is_the_sign_test(wins, losses):
    mine = np.repeat([1.0, 0, 1], [wins, losses, 10])[:, None]
    base = np.repeat([0.0, 1, 1], [wins, losses, 10])[:, None]
    exact = stats.binomtest(wins, wins + losses, alternative="greater").pvalue
    assert p_higher(Sample.of_scores(mine, base)) == pytest.approx(exact, abs=0.004)


def test_repetitions_are_evidence_about_these_tasks():
    assert p_higher(broken(1).mirrored()) == pytest.approx(1 / 20, abs=0.004)
    assert on_these_tasks([broken(3)]) == ["lower"]
    assert on_these_tasks([broken(3, runs=1)]) == [None]


def test_the_sides_may_have_different_numbers_of_repetitions():
    assert p_higher(Sample.of_scores(np.ones((2, 1)), np.zeros((2, 3)))) == pytest.approx(1 / 16, abs=0.004)


def test_the_tasks_of_a_group_are_shuffled_together():
    assert p_higher(broken(4, groups=np.arange(20) // 4).mirrored()) == pytest.approx(1 / 20, abs=0.004)


def test_it_allows_for_the_number_of_comparisons():
    assert on_these_tasks([broken(2)]) == ["lower"]
    assert on_these_tasks([broken(2), *[broken(0)] * 19]) == [None] * 20


def test_a_side_gains_nothing_by_losing_its_bad_answers():
    mine = Side.of_scores(np.resize([0.8, np.nan], (40, 1)), np.ones((40, 1), bool))
    assert on_these_tasks([Sample(mine, Side.of_scores(np.full((40, 1), 0.4)), np.arange(40))]) == [None]


def test_a_p_value_can_be_smaller_than_the_shuffles_show():
    assert p_higher(broken(10).mirrored()) < 1e-6


def test_the_least_p_value_is_that_of_the_most_extreme_shuffle():
    flaky = Sample.of_scores(np.array([[1.0, 0], [0, 0], [1, 1]]), np.array([[0.0, 0, 1], [0, 1, 0], [1, 1, 1]]))
    assert least_p(flaky) == pytest.approx(1 / 10 * 4 / 10)


def test_many_tasks_with_sides_of_unequal_size_are_not_taken_for_normal():
    """Each task failed once in 21 trials, so the failures among the last three are binomial."""
    tasks, last = 150, 34
    earlier, later = np.ones((tasks, 18)), np.ones((tasks, 3))
    later[:last, 0], earlier[last:, 0] = 0, 0
    exact = stats.binom.sf(last - 1, tasks, 3 / 21)
    assert p_higher(Sample.of_scores(earlier, later)) == pytest.approx(exact, rel=0.1)


def test_passes_and_fails_get_their_exact_p_value():
    assert p_higher(broken(12, runs=1).mirrored()) == pytest.approx(2**-12)


def test_gaps_in_a_group_do_not_make_its_repetitions_look_steadier():
    rng, groups = np.random.default_rng(0), np.arange(100) // 10

    def side():
        return np.where(rng.random((100, 3)) < 0.3, np.nan, rng.integers(0, 2, (100, 3)))

    assert np.mean([p_higher(Sample.of_scores(side(), side(), groups)) < 0.1 for _ in range(200)]) <= 0.13


def in_pairs(scores, rival_runs):
    mine = np.array(scores, float)
    rival = Side.of_scores(np.full((len(mine), rival_runs), 0.5)).even_in(np.ones(len(mine), bool))
    return Sample(Side.of_scores(mine), rival, np.arange(len(mine)))


def test_each_pair_is_one_toss_of_a_coin_unless_the_repetitions_met_one_output():
    wins = [[1, 1, 1], [1, 1, 1], [0.5, 0.5, 0.5]]
    assert p_higher(in_pairs(wins, 3)) == pytest.approx(1 / 2**6)
    assert p_higher(in_pairs(1 - np.array(wins), 3).mirrored()) == pytest.approx(1 / 2**6)
    assert p_higher(in_pairs(wins, 1)) == pytest.approx(1 / 2**2)
