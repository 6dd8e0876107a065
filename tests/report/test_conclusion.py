import numpy as np
import pytest

from support.scored_runs import finished, scored_run, store_of
from worthit.flows.stored_report import read_report

COSTS = {"base": 0.01, "debate": 0.05, "best-of-4": 0.05, "pure-dear": 0.2, "vote": 0.03}


def around(mean, spread=0.0, tasks=40):
    return (mean + spread * np.resize([1, -1], tasks))[:, None]


def report_of(scores, costs=COSTS, **options):
    return read_report(store_of(finished(scored_run(scores, costs=costs, **options))), "run", "run")


@pytest.mark.parametrize(
    ("scores", "sentence"),
    [
        ({"debate": 0.5, "base": 0.5}, "Use base: it ties with debate for the highest score, and nothing is cheaper."),
        (
            {"debate": 0.5, "vote": 0.5, "base": 0.5},
            "Use base: it scores the same as every other subject, and nothing is cheaper.",
        ),
        (
            {"vote": 0.1 + 0.7, "debate": 0.8, "base": 0.5},
            "Use vote: it ties with debate for the highest score, and everything cheaper is shown to be worse.",
        ),
        (
            {"debate": 0.8, "vote": 0.8, "base": 0.5},
            "Use vote: it is equivalent to the best, debate, within ±0.05, at 0.60× its cost.",
        ),
        (
            {"debate": 0.8, "base": 0.5, "pure-dear": 0.8},
            "Use debate: it is equivalent to the best, pure-dear, within ±0.05, at 0.25× its cost.",
        ),
        (
            {"debate": 0.8, "base": 0.5, "pure-dear": 0.7},
            "Use debate: it has the highest score, and everything cheaper is shown to be worse."
            " It beats pure-dear, at 0.25× its cost.",
        ),
        (
            {"debate": 0.7, "base": 0.5, "pure-dear": 0.8},
            "Use pure-dear: it has the highest score, and everything cheaper is shown to be worse.",
        ),
    ],
)
def test_the_recommendation_says_what_it_rests_on(scores, sentence):
    assert report_of({name: around(mean) for name, mean in scores.items()}).recommendation.sentence == sentence


def test_too_little_data_is_not_called_equivalence_and_points_to_the_plan():
    report = report_of({"debate": around(0.55, 0.3), "base": around(0.5), "pure-dear": around(0.505, 0.02)})
    assert report.recommendation.sentence == (
        "Use base: it is not shown to be worse than the best, debate, at 0.20× its cost; that rests on too little data,"
        " not on equivalence. It matches pure-dear within ±0.05, at 0.05× its cost."
    )
    assert "worthit plan run" in str(report)


@pytest.mark.parametrize(
    ("vote", "ending"),
    [
        (around(0.5), "and every other subject is shown to be worse."),
        (around(0.75, 0.25), "though with costs unknown, vote may do as well for less."),
    ],
)
def test_with_costs_unknown_it_names_those_that_are_not_beaten(vote, ending):
    report = report_of({"debate": around(0.8), "vote": vote, "base": around(0.5)}, costs=None)
    assert report.recommendation.sentence == f"Use debate: it has the highest score, {ending}"


def test_nothing_is_recommended_when_a_check_fails():
    report = report_of({"debate": around(0.9, tasks=12), "base": around(0.5, tasks=12)})
    assert report.recommendation is None
    assert report.headline.startswith("Can't say whether it was worth it: the check repetitions fails")


def test_a_tie_without_a_baseline_has_no_winner():
    headline = report_of({"debate": around(0.5), "vote": around(0.5)}).headline
    assert headline.endswith("debate ties with vote for the highest score.")


@pytest.mark.parametrize(
    ("control", "cost", "opening", "ending"),
    [
        (0.6, 0.05, "Worth it", "and also beat plain sampling at similar cost (best-of-4)."),
        (0.6, 0.02, "A real gain", "and also beat plain sampling at 0.40× its cost (best-of-4)."),
        (0.8, 0.05, "Not shown to be worth it", "but only matched plain sampling at similar cost (best-of-4)."),
        (0.9, 0.1, "Not shown to be worth it", "but lost to plain sampling at 2.00× its cost (best-of-4)."),
    ],
)
def test_a_gain_is_worth_it_only_if_it_beats_a_control_that_spent_as_much(control, cost, opening, ending):
    scores = {"debate": around(0.8), "base": around(0.5), "best-of-4": around(control)}
    report = report_of(scores, COSTS | {"best-of-4": cost}, controls=[("debate", "best-of-4")])
    assert report.headline == f"{opening}: debate beat base by 0.30, at 5.0× its cost, {ending}"


@pytest.mark.parametrize(("debate", "words"), [(0.5, "equivalent to"), (0.3, "worse than")])
def test_a_pattern_that_gains_nothing_is_not_worth_it_and_has_no_price_per_point(debate, words):
    report = report_of({"debate": around(debate), "base": around(0.5)})
    price = "; it gives the same quality for 5.0× the money" * (debate == 0.5)
    assert report.headline == f"Not worth it: debate was {words} base{price}."
    assert [it.usd_per_point for it in report.rankings["overall"]] == [None, None]
