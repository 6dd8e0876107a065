"""A quick part of the simulations in benchmarks/."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from support.scored_runs import scored_run, store_of


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


@pytest.mark.parametrize("case", [(12, 3, "rubric", "uneven"), (48, 1, "binary", "even")])
def test_interchangeable_subjects_rarely_get_a_verdict_and_intervals_cover(script, case):
    simulation = script("simulate_verdicts")
    rates = simulation.simulate(simulation.Case(*case), 1000)
    error = simulation.simulation_error(1000)
    assert {measure: rate for measure, rate in rates.items() if simulation.shortfall(measure, rate) > error} == {}
    assert rates["equivalent_overall"] <= 0.025 + error
    assert rates["false_overall"] > 0.01, "A test that never finds anything would pass the rest."


def test_the_published_table_is_what_the_simulation_gives(script):
    simulation = script("simulate_verdicts")
    case, page = simulation.CASES[0], (Path(__file__).parents[2] / "docs/measurements.md").read_text("utf-8")
    assert simulation.table_row(case, simulation.simulate(case, 2000)) in page


def test_pairing_finds_more_real_gains_than_credible_where_difficulty_is_uneven(script):
    simulation = script("simulate_verdicts")
    rates = simulation.simulate(simulation.Case(48, 3, "rubric", "uneven"), 200)
    assert rates["power_overall"] > rates["credible_overall"] + 0.05


@pytest.mark.parametrize("case", [(12, 3, "binary", "even"), (8, 2, "rubric", "even"), (12, 1, "binary", "even")])
def test_the_simulated_screen_is_the_views(script, case):
    simulation = script("simulate_verdicts")
    case, subjects = simulation.Case(*case), simulation.SUBJECTS[:4]
    rng = case.generator(0)
    chances = case.chances(rng, 20, len(subjects))
    chances[:, 1] = 0.85
    scores = case.draw(rng, chances)
    options = {"baseline": simulation.BASELINE, "categories": simulation.CATEGORIES}
    runs = [scored_run(dict(zip(subjects, it, strict=True)), run=f"{n:02}", **options) for n, it in enumerate(scores)]
    stored = store_of(*runs).frame("select credible from rankings order by run_id, subject, bucket")["credible"]
    screened = np.dstack([simulation.credible_by_category(scores), simulation.credible(scores)])
    assert stored.to_list() == screened.ravel().tolist()
    assert screened.any() == (case.runs > 1)


def test_following_a_plan_gives_about_the_power_that_it_promised(script):
    simulation = script("simulate_plans")
    outcomes = simulation.follow_advice(simulation.Case(48, 3, "rubric", "uneven"), 1, own_share=0.0, pilots=200)
    assert 0.75 <= outcomes["tasks"][:, 1].mean() <= 0.92
    assert 0.75 <= outcomes["runs"][:, 1].mean() <= 0.95


@pytest.mark.parametrize("tasks", [3, 12, 48])
@pytest.mark.parametrize(
    "case", ["Tasks sigma 1.5, trials sigma 0.5", "Tasks sigma 0.5, only the subject's trials sigma 1"]
)
def test_the_interval_of_a_skewed_cost_ratio_covers(script, case, tasks):
    assert 0.94 <= script("simulate_ratios").coverage(case, tasks, 1000) <= 0.99


@pytest.mark.parametrize("case", ["Binary", "Collapse"])
@pytest.mark.parametrize(("subjects", "tasks"), [(2, 30), (2, 75), pytest.param(24, 150, marks=pytest.mark.slow)])
def test_a_subject_that_is_just_not_good_enough_is_rarely_named(script, case, subjects, tasks):
    simulation = script("simulate_good_enough")
    assert simulation.wrong_share(simulation.WRONG[case], subjects, tasks, 200) <= 0.05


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
