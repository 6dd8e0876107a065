import numpy as np
import polars as pl
import pytest

from worthit.stats.length import balanced, doublings, length_effect, lengths_differ


def trials_of(rng, slope, skill=0.0, jitter=0.5, tasks=30):
    """`wordy` writes four times as much. Hard tasks get longer answers and lower scores."""
    subject, task, _ = np.indices((2, tasks, 3)).reshape(3, -1)
    hardness = rng.normal(0, 1, tasks)[task]
    own = 2 * subject + rng.normal(0, jitter, task.size)
    return pl.DataFrame(
        {
            "subject": np.array(["base", "wordy"])[subject],
            "task_id": task,
            "category": "general",
            "characters": 2 ** (9 + hardness + own),
            "score": 0.5 - 0.1 * hardness + slope * own + skill * subject + rng.normal(0, 0.03, task.size),
        }
    )


def effect_of(trials):
    return length_effect(trials, ["wordy", "base"], "base")


@pytest.mark.parametrize(("slope", "skill", "share"), [(0.1, 0, 1), (0, 0.2, 0), (0.05, 0.1, 0.5), (-0.05, 0.3, 0)])
def test_it_tells_length_from_skill_and_from_the_tasks_difficulty(slope, skill, share):
    effect = effect_of(trials_of(np.random.default_rng(0), slope, skill))
    assert effect.explained_share == pytest.approx(share, abs=0.1)
    [gap] = effect.gaps
    assert (gap.length_ratio, gap.delta_at_equal_length) == (pytest.approx(4, rel=0.15), pytest.approx(skill, abs=0.02))


def test_the_slope_is_that_of_least_squares_also_where_scores_are_missing():
    trials = trials_of(np.random.default_rng(1), 0.1).sample(fraction=0.7, seed=0)
    levels = trials.select("subject", "task_id").to_dummies().to_numpy()
    design = np.column_stack([np.log2(trials["characters"].to_numpy()), levels])
    assert effect_of(trials).slope.value == pytest.approx(np.linalg.lstsq(design, trials["score"])[0][0], abs=1e-6)


def test_length_that_goes_only_with_the_subject_explains_nothing_either_way():
    effect = effect_of(trials_of(np.random.default_rng(0), 0.1, jitter=0))
    assert (effect.slope, effect.explained_share, effect.gaps[0].delta_at_equal_length) == (None, None, None)


@pytest.mark.slow
def test_the_interval_covers_on_few_tasks():
    rng = np.random.default_rng(0)
    slopes = [effect_of(trials_of(rng, 0, tasks=8)).slope for _ in range(200)]
    assert 0.91 <= np.mean([it.low <= 0 <= it.high for it in slopes]) < 1


def test_a_few_characters_or_percent_are_no_difference_in_length():
    mine, theirs = np.array([[10, 3], [2060, 2000], [400, 200], [np.nan, 50]]).T
    assert doublings(mine, theirs).tolist() == [0, 0, 1, 0]


def test_lengths_differ_if_one_side_is_longer_on_average_or_nearly_always():
    assert lengths_differ(np.array([1.0, 1, -0.5]))
    assert lengths_differ(np.full(8, 0.08))
    assert not lengths_differ(np.array([0.5, -0.5, 0.1, 0]))


@pytest.mark.parametrize(
    ("leads", "kept"),
    [
        ([1, 1, 0.5], []),
        ([0, 2, 0.5, 0.2, -0.5], [0, 0.5, -0.5]),
        ([-1, -0.3, 0.3], [-0.3, 0.3]),
        ([3, 3, -0.1], []),
    ],
)
def test_pairs_balance_only_with_a_partner_of_about_the_opposite_length(leads, kept):
    leads = np.array(leads, float)
    assert leads[balanced(leads)].tolist() == kept
