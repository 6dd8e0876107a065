import numpy as np
import pytest
from scipy import stats

from worthit.stats.fixed import fixed_test
from worthit.stats.noise import Noise, paired_noise, rerun_noise
from worthit.stats.power import PlannedTest, runs_needed, tasks_needed
from worthit.stats.sample import Sample


def sample_of(mine, base, groups=None):
    width = max(map(len, mine))
    sides = [np.array([[*task, *[np.nan] * (width - len(task))] for task in side], float) for side in (mine, base)]
    return Sample.of_scores(*sides, groups)


def noise_of(*scores):
    return paired_noise(sample_of(*scores))


def measured(task, repetition, tasks=100_000, runs=3, family_size=1):
    """On this many tasks, the variances are as good as known."""
    return PlannedTest(Noise(tasks, runs, task + repetition / runs, repetition, tasks * (runs - 1), False), family_size)


def test_the_split_is_that_of_an_analysis_of_variance_of_the_differences():
    rng = np.random.default_rng(0)
    base = rng.random((20, 4))
    differences = rng.normal(0, 0.3, (20, 1)) + rng.normal(0, 0.2, (20, 4))
    within, between = differences.var(axis=1, ddof=1).mean(), 4 * differences.mean(axis=1).var(ddof=1)
    noise = noise_of(base + differences, base)
    assert (noise.repetition_variance, noise.task_variance) == pytest.approx((within, (between - within) / 4))


def test_difficulty_that_both_sides_share_is_no_variance():
    assert noise_of([[0.1, 0.2], [0.9, 1]], [[0, 0.1], [0.8, 0.9]]).never_varied


@pytest.mark.parametrize("repeated", [0, 2])
def test_few_repeated_tasks_cannot_be_split(repeated):
    mine = [[task % 2, 1][: 1 + (task < repeated)] for task in range(10)]
    noise = noise_of(mine, [[0] * len(it) for it in mine])
    assert (noise.task_variance, noise.repetition_variance) == (None, None)


def test_a_rerun_has_twice_a_subjects_variance_between_repetitions_and_none_from_tasks():
    noise = rerun_noise(sample_of(*[[[0.1, 0.3], [0.7, 0.9]]] * 2))
    assert (noise.repetition_variance, noise.task_variance) == (pytest.approx(0.04), 0)
    assert rerun_noise(sample_of(*[[[0.1], [0.7]]] * 2)) is None


@pytest.mark.parametrize(("difference", "spread"), [(0.05, 0.15), (0.2, 0.1), (0.2, 0.25)])
def test_with_a_known_variance_the_tasks_needed_give_about_that_power(difference, spread):
    rng, tasks = np.random.default_rng(0), tasks_needed([measured(spread**2, 0)], difference, 0.8, 1)
    base = np.full((tasks, 1), 0.4)
    samples = [Sample.of_scores(base + rng.normal(difference, spread, base.shape), base) for _ in range(150)]
    assert 0.72 <= np.mean([fixed_test([it], 0.05)[0].verdict == "better" for it in samples]) <= 0.95


def test_a_small_pilot_asks_for_more_than_its_variance_alone_would():
    pilot = PlannedTest(Noise(12, 1, 0.05, None, 0, False), 1)
    assert tasks_needed([pilot], 0.05, 0.8, 1) > 1.1 * tasks_needed([measured(0.05, 0)], 0.05, 0.8, 1)


def test_groups_of_copies_need_as_many_groups_as_single_tasks_would():
    mine, base = np.random.default_rng(0).random((2, 30, 2))
    grouped = noise_of(mine.repeat(4, axis=0), base.repeat(4, axis=0), np.arange(30).repeat(4))
    alone, together = (tasks_needed([PlannedTest(it, 1)], 0.1, 0.8, 2) for it in (noise_of(mine, base), grouped))
    assert together == 4 * alone


def test_the_noisiest_comparison_sets_the_size():
    quiet, noisy = measured(0.01, 0.01), measured(0.05, 0.1)
    assert tasks_needed([quiet, noisy, quiet], 0.05, 0.8, 3) == tasks_needed([noisy], 0.05, 0.8, 3)


def test_runs_help_where_the_variance_is_that_of_repetitions():
    comparison = measured(0.0, 0.2, tasks=150)
    runs = runs_needed([comparison], 0.05, 0.8)
    assert comparison.power(0.05, 150, runs - 1) < 0.8 <= comparison.power(0.05, 150, runs)
    assert not comparison.is_beyond_repetitions(0.05, 0.8)


def test_runs_cannot_help_where_the_variance_is_that_of_tasks():
    comparison = measured(0.1, 0.02, tasks=100)
    assert runs_needed([comparison], 0.05, 0.8) is None
    assert comparison.is_beyond_repetitions(0.05, 0.8)


def test_no_number_of_runs_makes_up_for_the_tasks_that_were_not_seen():
    comparison = measured(0.0, 0.2, tasks=12)
    assert runs_needed([comparison], 0.05, 0.8) is None
    assert comparison.is_beyond_repetitions(0.05, 0.8)


def test_scores_that_never_varied_are_planned_as_tasks_that_flip():
    tasks = tasks_needed([PlannedTest(noise_of([[1, 1]] * 12, [[1, 1]] * 12), 1)], 0.05, 0.8, 10)
    assert stats.binom.sf(5, tasks, 0.05) >= 0.8, "A verdict takes six tasks that flip."
    assert tasks < 250
