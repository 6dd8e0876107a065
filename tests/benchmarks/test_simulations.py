"""A quick part of the simulations in benchmarks/."""

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("truth", "case"),
    [
        ("Equal subjects", (6, 1, "binary", 0.5)),
        ("Rare collapse", (48, 3, "rubric", 0.1)),
        ("Steady gain, rare collapse", (12, 3, "rubric", 0.9)),
        ("Unequal groups", (200, 1, "binary", 0.5)),
        ("Hard tasks missing", (48, 3, "rubric", 0.5)),
    ],
)
def test_a_false_verdict_is_rare(script, truth, case):
    simulation = script("simulate_verdicts")
    assert simulation.false_share(truth, simulation.Case(*case), 150) <= 0.05


@pytest.mark.parametrize(("case", "least"), [((48, 3, "rubric"), 0.85), ((200, 1, "binary"), 0.7)])
def test_a_real_gain_is_found(script, case, least):
    simulation = script("simulate_verdicts")
    assert simulation.found_shares(simulation.Case(*case), 200, exact=False)[0] >= least


def test_on_many_tasks_it_finds_nearly_all_that_the_t_test_does(script):
    scores = (np.random.default_rng(0).random((6, 3000)) < np.linspace(0.3, 0.7, 6)[:, None]).astype(float)
    own, by_t_test, wrong = script("simulate_verdicts").against_the_t_test(scores, draws=4)
    assert own >= 0.95 * by_t_test > 0 and not wrong


def test_following_a_plan_gives_about_the_power_that_it_promised(script):
    simulation = script("simulate_plans")
    outcomes = simulation.follow_advice(simulation.Case(48, 3, "rubric"), 1, own_share=0.0, pilots=100)
    assert 0.75 <= outcomes["tasks"][:, 1].mean() <= 0.95


@pytest.mark.parametrize("tasks", [12, 48])
def test_the_interval_of_a_cost_ratio_allows_for_rare_expensive_trials(script, tasks):
    simulation, case = script("simulate_ratios"), "2% of the subject's trials cost 20×"
    assert simulation.coverage(case, tasks, 300) >= 0.93 > simulation.coverage(case, tasks, 300, has_limit=False)


@pytest.mark.parametrize("tasks", [3, 12, 48])
@pytest.mark.parametrize(
    "case", ["Tasks sigma 1.5, trials sigma 0.5", "Tasks sigma 0.5, only the subject's trials sigma 1"]
)
def test_the_interval_of_a_skewed_cost_ratio_covers(script, case, tasks):
    assert 0.94 <= script("simulate_ratios").coverage(case, tasks, 1000) <= 0.99


@pytest.mark.parametrize("case", ["Binary", "Collapse"])
@pytest.mark.parametrize(("subjects", "tasks"), [(2, 75), pytest.param(6, 125, marks=pytest.mark.slow)])
def test_a_subject_that_is_just_not_good_enough_is_rarely_named(script, case, subjects, tasks):
    simulation = script("simulate_good_enough")
    assert simulation.wrong_share(simulation.WRONG[case], subjects, tasks, 150) <= 0.05


@pytest.mark.slow
def test_a_run_that_stops_when_the_answer_is_clear_is_rarely_wrong(script, monkeypatch):
    simulation = script("simulate_sequential")
    monkeypatch.setattr(simulation, "TASKS", 300)
    rates = [simulation.error_rate(case, 20) for case in simulation.CASES]
    assert max(rates) <= 0.1 and np.mean(rates) <= 0.05


def test_a_run_that_stops_when_the_answer_is_clear_saves_most_trials(script):
    simulation, rng = script("simulate_sequential"), np.random.default_rng(0)
    scores = (rng.random((4, 3000)) < np.linspace(0.2, 0.8, 4)[:, None]).astype(float)
    shares, _, verdicts = simulation.replay(scores, 3, models=4)
    assert max(shares) < 0.1 and verdicts.keys() <= {"better", "worse"}


def test_the_gate_catches_broken_tasks_and_rarely_fails_an_unchanged_night(script):
    simulation, rng = script("simulate_gate"), np.random.default_rng(0)
    suite = simulation.Suite(50)

    def share(count, nights):
        all_chances = [suite.chances(rng) for _ in range(nights)]
        pairs = [(simulation.broken(rng, chances, count), chances) for chances in all_chances]
        return np.mean([suite.fails(rng, suite.night(rng, now), [suite.night(rng, then)]) for now, then in pairs])

    assert share(5, 60) >= 0.7 and share(0, 200) <= 0.025


@pytest.mark.parametrize(
    ("subject", "judge", "least", "most"),
    [("No better, mostly longer", "likes any extra length", 0, 0.1), ("Better, somewhat longer", "fair", 0.9, 1)],
)
def test_a_longer_subject_is_recommended_for_its_quality_and_not_for_its_length(script, subject, judge, least, most):
    rng = np.random.default_rng(0)
    by_wins, checked = np.mean(
        [script("simulate_pairs").is_recommended(rng, subject, judge, 200) for _ in range(20)], 0
    )
    assert by_wins > 0.9 and least <= checked <= most
