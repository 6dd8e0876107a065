import itertools

import numpy as np
import pytest
from scipy import stats

from worthit.stats.bound import LowerBound
from worthit.stats.fixed import fixed_test
from worthit.stats.levels import holm
from worthit.stats.sample import Sample, Side, Units


def sample_of(mine, base, groups=None):
    """None is a trial that was tried and has no score."""
    sides = [np.array(scores, float).reshape(len(scores), -1) for scores in (mine, base)]
    groups = np.arange(len(mine)) if groups is None else np.array(groups)
    return Sample(*(Side.of_scores(side, np.ones(side.shape, bool)) for side in sides), groups)


def outcome(*scores, margin=0.05, **options):
    return fixed_test([sample_of(*scores, **options)], margin)[0]


def bound(differences, sizes=None, loss=1):
    values, sizes = np.array(differences, float), np.ones(len(differences)) if sizes is None else sizes
    return LowerBound(Units(sizes, values, values, sizes.max()), loss)


def random_scores(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(8, 40), rng.integers(1, 5))
    return [rng.binomial(5, rng.uniform(0.3, 0.8), shape) / 5 for _ in range(2)]


@pytest.mark.parametrize(("losses", "tasks"), [(0, 72), (0, 120), (3, 200), (30, 400)])
@pytest.mark.parametrize("level", [0.025, 0.05 / 24])
def test_for_outright_losses_the_bound_is_the_exact_binomial_one(losses, tasks, level):
    exact = -stats.beta.ppf(1 - level, losses + 1, tasks - losses)
    assert bound([-1] * losses + [0] * (tasks - losses)).at(level) == pytest.approx(exact, abs=5e-4)


@pytest.mark.parametrize("units", [4, 80])
def test_the_bound_is_the_quantile_that_random_weights_give(units):
    rng = np.random.default_rng(0)
    differences, sizes = rng.normal(0, 0.15, units), rng.integers(1, 9, units).astype(float)
    weights = rng.dirichlet(np.ones(units + 1), 40_000) * np.append(sizes, sizes.max())
    drawn = weights @ np.append(differences, -0.7) / weights.sum(axis=1)
    assert (drawn < bound(differences, sizes, 0.7).at(0.025)).mean() == pytest.approx(0.025, abs=0.003)


@pytest.mark.parametrize(("base", "loss"), [(0.0, 0.7), (0.7, 0.7), (0.9, 0.9)])
def test_the_unseen_task_is_lost_by_the_references_mean_or_more(base, loss):
    assert outcome([1] * 9, [base] * 9).p_value == pytest.approx(2 * (loss / (1 - base + loss)) ** 9, rel=0.05)


def test_five_wins_of_five_are_stronger_than_four_and_a_tie():
    assert outcome([1] * 5, [0] * 5).verdict == "better"
    assert outcome([1] * 5, [0] * 4 + [1]).verdict == "inconclusive"


def test_a_higher_score_on_any_task_never_weakens_the_evidence():
    for mine, base in itertools.product(itertools.combinations_with_replacement([0, 0.5, 1], 5), [0, 0.5]):
        if mine[0] < 1:
            before, after = outcome(mine, [base] * 5), outcome([mine[0] + 0.5, *mine[1:]], [base] * 5)
            assert after.ci_low >= before.ci_low and after.ci_high >= before.ci_high
            assert after.verdict == "better" or before.verdict != "better"


@pytest.mark.parametrize(("mine", "base"), [([1], [0]), ([0], [1]), ([1, 0], [0, 1]), ([1] * 3, [0] * 3)])
def test_a_few_tasks_prove_nothing_and_have_an_interval_that_is_possible(mine, base):
    found = outcome(mine, base)
    assert found.verdict == "inconclusive" and -1 <= found.ci_low < 0 < found.ci_high <= 1


@pytest.mark.parametrize("seed", range(10))
def test_the_verdict_and_the_interval_agree_and_mirror_when_the_sides_swap(seed):
    mine, base = random_scores(seed)
    one, other = outcome(mine, base), outcome(base, mine)
    assert (one.verdict in ("better", "worse")) == (one.p_value < 0.05) == (one.ci_low * one.ci_high > 0)
    assert (other.ci_low, other.ci_high, other.p_value) == pytest.approx((-one.ci_high, -one.ci_low, one.p_value))


def test_rounding_noise_is_no_difference():
    found = outcome([0.1 + 0.2] * 60, [0.3] * 60)
    assert (found.p_value, found.verdict) == (1, "equivalent")


def test_equivalence_needs_the_whole_interval_within_the_margin():
    mine, base = [0.8, 0.18] * 50, [0.5] * 100
    low = outcome(mine, base).ci_low
    assert outcome(mine, base, margin=-low + 1e-6).verdict == "equivalent"
    assert outcome(mine, base, margin=-low - 1e-6).verdict == "inconclusive"


def test_a_real_difference_within_the_margin_is_still_a_difference():
    assert outcome([0.49, 0.47] * 100, [0.5] * 200).verdict == "worse"


def test_copies_of_a_task_in_one_group_add_no_evidence():
    mine, base = random_scores(0)
    copies = outcome(mine.repeat(8, axis=0), base.repeat(8, axis=0), groups=np.arange(len(mine)).repeat(8))
    assert vars(copies) == pytest.approx(vars(outcome(mine, base)), abs=1e-6)


def test_the_estimate_is_a_mean_over_tasks_however_large_their_groups_are():
    assert sample_of([1, 1, 1, 0], [0, 0, 0, 1], groups=[0, 0, 0, 1]).delta == 0.5


def test_the_interval_holds_whatever_the_missing_scores_are():
    base, seen = [0.6] * 100, [0.7] * 70
    found = outcome([*seen, *[None] * 30], base)
    assert found.verdict == "inconclusive"
    for score in (0, 0.5, 1):
        filled = outcome([*seen, *[score] * 30], base)
        assert found.ci_low <= filled.ci_low and filled.ci_high <= found.ci_high


def test_a_task_that_is_lost_for_both_sides_favours_neither():
    assert outcome([None, *[1] * 9], [None, *[0] * 9]) == outcome([1] * 9, [0] * 9)


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert (holm([0.7, 0.6]), holm([])) == ([1, 1], [])


def test_a_verdict_allows_for_the_number_of_comparisons():
    wins, ties = sample_of([1] * 5, [0] * 5), sample_of([1] * 5, [1] * 5)
    assert fixed_test([wins, ties, ties], 0.05)[0].verdict == "inconclusive"
