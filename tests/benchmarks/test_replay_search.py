"""A quick, seeded version of benchmarks/replay_search.py, on answers that are made up to be like the recorded ones."""

import numpy as np
import pytest

pytestmark = pytest.mark.slow

PRICES = {"pro": 1.0, "flash": 0.06, "deep": 0.1, "large": 0.9, "medium": 0.3, "small": 0.15, "tiny": 0.05}
SKILLS = {"pro": 1.3, "flash": 0.8, "deep": 0.8, "large": 0.0, "medium": 0.0, "small": -0.5, "tiny": -0.8}


@pytest.fixture
def replay(script):
    return script("replay_search")


def test_a_cascade_is_confirmed_where_no_single_model_is_good_enough(replay):
    rng, tasks = np.random.default_rng(0), 5000
    difficulty = rng.normal(0, 2, tasks)
    letters = {
        name: np.where(skill + rng.logistic(0, 0.5, tasks) > difficulty, "A", rng.choice(list("BCDEFGHIJ"), tasks))
        for name, skill in SKILLS.items()
    }
    data = replay.Recorded(np.full(tasks, "A"), ["general"] * tasks, letters, PRICES)
    assert max(data.run(name)[0].mean() for name in PRICES if name != "pro") < data.run("pro")[0].mean() - 0.05

    ended = [replay.one_search(data, seed) for seed in range(1, 11)]

    chosen = [it for it in ended if it.cost_ratio]
    assert len(chosen) >= 9
    assert np.median([it.cost_ratio for it in chosen]) <= 0.6
    assert np.median([it.spent_share for it in ended]) <= 0.15
    assert min(it.delta for it in chosen) >= -0.05


def test_the_luckiest_of_many_candidates_beyond_the_margin_is_not_named(replay):
    searches = [(replay.just_beyond_the_margin(np.random.default_rng(seed), tasks=1500), seed) for seed in range(1, 21)]

    assert sum(bool(replay.searching(data, seed, 0.05)[0].finalists) for data, seed in searches[:5]) >= 4
    assert sum(bool(replay.one_search(data, seed).cost_ratio) for data, seed in searches) <= 1
