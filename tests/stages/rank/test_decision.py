"""From stored scores to the decision and its words."""

import dataclasses
import json
import re

import numpy as np
import pytest

from support.scored_runs import MISSING, REJECTED, finished, scored_run, store_of
from worthit.flows.stored_report import read_report
from worthit.spec.errors import InputError
from worthit.warehouse import records

COSTS = {"base": 0.01, "mini": 0.001, "debate": 0.05, "vote": 0.03, "best-of-4": 0.05}
ONE_IN_FIFTY = ["refunds", *["general"] * 49]


def around(mean, spread=0.0, tasks=120, runs=1):
    return np.tile((mean + spread * np.resize([1, -1], tasks))[:, None], runs)


def report_of(scores, costs=COSTS, by=(), **options):
    scores = {name: around(it) if np.isscalar(it) else it for name, it in scores.items()}
    return read_report(store_of(finished(scored_run(scores, costs=costs, **options))), "run", "run", by=by)


def decided(report):
    return report.decision.action, report.decision.subject, report.decision.reason


def failing_on_every(period, score=0.0, tasks=1000):
    return np.where(np.arange(tasks) % period, 1.0, score)[:, None]


@pytest.mark.parametrize(
    ("scores", "decision", "answer"),
    [
        ({"mini": 0.7}, ("use", "mini", "cheaper"), r"Use mini\. As good and cheaper: .*, for 90% less money\."),
        ({"debate": 0.9}, ("use", "debate", "better"), r"Use debate\. A real gain: .* by 0\.20 .*at 5\.0× its cost\."),
        ({"debate": 0.9, "vote": 0.9}, ("use", "vote", "better"), r"Use vote\. A real gain: vote beat base [^d]*"),
        ({"debate": 0.9, "mini": 0.7}, ("use", "debate", "better"), r"Use debate\. A real gain: debate .*"),
        (
            {"debate": 0.7},
            ("keep", "base", "no-gain"),
            r"Keep base\. Not worth it: debate was equivalent to base; it gives the same quality for 5\.0× the money\.",
        ),
        ({"debate": 0.4}, ("keep", "base", "no-gain"), r"Keep base\. Not worth it: debate was worse than base\."),
        ({"mini": 0.4}, ("keep", "base", "no-gain"), r"Keep base\. Cheaper but worse: mini scored -0\.30 .*"),
        ({"mini": 0.66}, ("keep", "base", "may-be-good-enough"), r"Keep base\. Cheaper, but not yet shown to be .*"),
        ({"debate": around(0.72, 0.28)}, ("undecided", None, "unclear"), r"No decision yet\. Not shown to be worth .*"),
    ],
)
def test_the_answer_is_about_the_subject_that_the_user_would_pick(scores, decision, answer):
    report = report_of({"base": 0.7, **scores})
    assert decided(report) == decision
    assert re.fullmatch(answer, f"{report.choice} {report.headline}")


def test_a_real_gain_within_the_margin_is_not_worth_more_money():
    scores = {"base": around(0.7, tasks=400), "debate": around(0.72, tasks=400)}
    assert decided(report_of(scores)) == ("keep", "base", "small-gain")
    assert decided(report_of(scores, {"base": 0.01, "debate": 0.01})) == ("use", "debate", "better")


def test_noise_in_the_cost_is_no_reason_to_switch():
    report = report_of({"base": 0.7, "mini": 0.7}, {"base": 0.01, "mini": np.resize([0.005, 0.0149], 120)})
    assert decided(report) == ("keep", "base", "no-gain")


def test_a_subject_that_fails_one_category_is_not_good_enough():
    report = report_of({"base": around(1, tasks=1000), "mini": failing_on_every(50)}, categories=ONE_IN_FIFTY)
    assert (*decided(report), report.decision.weak_slices) == ("keep", "base", "weak-slice", ["refunds"])
    assert report.headline.startswith("Not good enough: mini scored 0.00 in refunds, where base scored 1.00.")
    assert (report.still_open, report.decision.ruled_out) == ([], ["mini"])
    assert "harder tasks" not in str(report)


def test_a_slice_in_which_the_choice_is_only_a_little_worse_is_named():
    scores = {"base": around(1, tasks=1000), "mini": failing_on_every(2, score=0.97)}
    report = report_of(scores, categories=["refunds", "general"])
    assert (*decided(report), report.decision.weak_slices) == ("use", "mini", "cheaper", ["refunds"])
    assert report.headline.endswith("mini is worse than base in refunds.")


def test_a_winner_that_fails_one_category_leaves_the_choice_to_the_user():
    report = report_of({"base": around(0.8, tasks=1000), "debate": failing_on_every(50)}, categories=ONE_IN_FIFTY)
    assert decided(report) == ("undecided", None, "weak-slice")


def test_matching_a_weak_baseline_in_a_category_is_not_enough():
    scores = {"base": around(0, tasks=1000), "debate": around(1, tasks=1000), "vote": failing_on_every(50)}
    assert decided(report_of(scores, categories=ONE_IN_FIFTY)) == ("use", "debate", "better")


def test_a_declared_slice_counts_and_one_picked_afterwards_is_only_shown():
    scores = {"base": around(1, tasks=1000), "mini": failing_on_every(50)}
    columns = [{"tier": "free" if n % 50 else "gold", "n": n} for n in range(1000)]
    declared = report_of(scores, columns=columns, slices=["tier"])
    afterwards = report_of(scores, columns=columns, by=["tier"])
    assert (declared.decision.weak_slices, declared.choice) == (["tier=gold"], "Keep base.")
    assert afterwards.decision == report_of(scores, columns=columns).decision and afterwards.slices == declared.slices
    base, mini = afterwards.slices["tier"]["gold"]
    assert (base.mean, mini.mean, mini.tasks_used, mini.verdict) == (1, 0, 20, "worse")
    assert "mini is worse than another subject where tier is gold." in " ".join(str(afterwards).split())
    for column, message in (("tire", 'no extra column "tire"'), ("n", "1,000 different values")):
        with pytest.raises(InputError, match=message):
            report_of(scores, columns=columns, by=[column])


def test_a_column_picked_afterwards_also_shows_where_the_kept_baseline_fails():
    scores = {"base": failing_on_every(50), "debate": around(1, tasks=1000)}
    report = report_of(scores, columns=[{"tier": "free" if n % 50 else "gold"} for n in range(1000)], by=["tier"])
    assert "base is worse than another subject where tier is gold." in " ".join(str(report).split())


@pytest.mark.parametrize("lost", [None, REJECTED])
def test_a_subject_does_not_pass_a_category_by_having_no_scores_there(lost):
    scores = {"base": around(1, tasks=1000), "mini": [[1 if n % 50 else lost] for n in range(1000)]}
    report = report_of(scores, categories=ONE_IN_FIFTY)
    assert (report.decision.action, report.decision.weak_slices) == ("keep", ["refunds"])
    assert report.headline.startswith("Not shown to be good enough: mini lacks scores in refunds, where base")


def test_rows_that_an_import_lacks_for_a_third_subject_hide_nothing():
    vote = [[1 if n % 50 else MISSING] for n in range(1000)]
    scores = {"base": around(1, tasks=1000), "mini": failing_on_every(50), "vote": vote}
    assert decided(report_of(scores, categories=ONE_IN_FIFTY, kind="import")) == ("keep", "base", "weak-slice")


def test_a_subject_that_fails_where_the_baseline_does_not_rules_out_nobody():
    scores = {"base": around(0.5, tasks=1000), "mini": around(0.8, tasks=1000), "debate": failing_on_every(50)}
    assert decided(report_of(scores, categories=ONE_IN_FIFTY)) == ("use", "mini", "better")


def test_two_winners_that_each_have_a_weaker_category_still_replace_the_baseline():
    scores = {"base": around(0.3, tasks=1000), "vote": failing_on_every(20, 0.6)}
    scores["debate"] = np.roll(scores["vote"], 1)
    report = report_of(scores, categories=["a", "b", *["c"] * 18])
    assert (report.choice, report.decision.weak_slices) == ("Use vote rather than base.", ["a"])


def test_a_noisy_third_subject_does_not_make_a_tiny_gain_worth_its_cost():
    scores = {"base": around(0.7, tasks=400), "debate": around(0.71, tasks=400), "vote": around(0.73, 0.27, 400)}
    assert report_of(scores).decision.subject != "debate"


def test_a_small_suite_says_what_it_shows_and_how_many_tasks_would_settle_it():
    def small(tasks):
        return report_of({"base": around(0.55, 0.05, tasks, 3), "debate": around(0.65, 0.02, tasks, 3)})

    report = small(12)
    needed, row = report.decision.tasks_needed, json.loads(report.to_json())["rankings"]["overall"][0]
    assert (report.decision.action, row["verdict"], row["onTheseTasks"]) == ("undecided", "inconclusive", "higher")
    assert report.headline == (
        "debate scores higher on these 12 tasks, and that is not chance."
        f" About {needed} tasks ({needed - 12} more) would show whether that holds for others."
    )
    assert (small(needed).decision.action, small(needed * 2 // 3).decision.action) == ("use", "undecided")


def test_related_tasks_count_once_and_the_report_says_how_many_groups_there_are():
    scores = {"base": around(0, tasks=32), "debate": around(1, tasks=32)}
    report = report_of(scores, columns=[{"conversation_id": n // 8} for n in range(32)])
    assert (report.groups, report.rankings["overall"][0].verdict) == (4, "inconclusive")
    assert "The 32 tasks form 4 groups" in " ".join(str(report).split())
    assert report_of(scores).rankings["overall"][0].verdict == "better"


@pytest.mark.parametrize("until_clear", [False, True])
def test_tasks_that_a_provider_rejects_count_against_every_claim(until_clear):
    mini = [[REJECTED if n % 10 < 3 else 1] for n in range(400)]
    report = report_of({"base": around(1, tasks=400), "mini": mini}, until_clear=until_clear)
    [row] = [row for row in report.rankings["overall"] if row.subject == "mini"]
    assert (row.tasks_used, row.missing_tasks, row.verdict) == (280, 120, "inconclusive")
    assert row.ci_low < -0.3 and report.decision.action != "use"
    assert "A score is missing on 120 tasks," in " ".join(str(report).split())


def test_rejected_tasks_count_also_where_the_other_side_was_not_judged():
    run = scored_run({"base": around(1, tasks=400), "mini": [[REJECTED if n < 120 else 1] for n in range(400)]})
    unjudged = {records.trial_id_of("run", "base", f"t{n}", 1) for n in range(120)}
    run = [it for it in run if not (isinstance(it, records.GradingRecord) and it.trial_id in unjudged)]
    assert read_report(store_of(finished(run)), "run", "run").rankings["overall"][1].verdict == "inconclusive"


@pytest.mark.parametrize(
    ("partial", "words"), [(60, "at a cost that is not fully known."), (1, "on the trials whose cost is known.")]
)
def test_a_partial_cost_is_never_stated_as_the_cost(partial, words):
    run = scored_run({"base": around(0.5), "mini": around(0.9)}, costs=COSTS)
    cut = {records.trial_id_of("run", "mini", f"t{n}", 1) for n in range(partial)}
    run = [dataclasses.replace(it, is_cost_partial=True) if getattr(it, "attempt_id", "") in cut else it for it in run]
    report = read_report(store_of(finished(run)), "run", "run")
    row = report.rankings["overall"][0]
    assert report.headline.endswith(words)
    assert [figure is None for figure in (row.cost_ratio, row.usd_per_point, row.on_frontier)] == [partial > 1] * 3


def test_stopping_when_the_answer_is_clear_gives_the_same_decision():
    scores = {"base": around(0.7, tasks=400), "mini": around(0.7, tasks=400), "vote": around(0.3, tasks=400)}
    assert decided(report_of(scores, until_clear=True)) == decided(report_of(scores)) == ("use", "mini", "cheaper")


def test_a_run_that_stops_early_does_not_leave_open_what_matches_a_beaten_baseline():
    scores = {"base": around(0.5, tasks=400), "mini": around(0.5, tasks=400), "debate": around(0.95, tasks=400)}
    report = report_of(scores, until_clear=True)
    assert (report.decision.subject, report.still_open) == ("debate", [])


def test_a_run_that_stops_early_still_finds_a_small_category_that_fails():
    scores = {"base": around(1, tasks=2000), "mini": failing_on_every(100, tasks=2000)}
    report = report_of(scores, categories=["refunds", *["general"] * 99], until_clear=True)
    assert (report.rankings["overall"][1].verdict, report.decision.weak_slices) == ("equivalent", ["refunds"])


def test_a_run_that_stops_early_says_which_categories_it_hardly_saw():
    report = report_of(
        {"base": around(0, tasks=200), "debate": around(1, tasks=200)}, categories="ab", until_clear=True
    )
    assert "debate did few tasks in a, b, so a failure there is not ruled out." in report.sequential.sentence


def test_an_arena_explains_a_decision_that_differs_from_its_winner():
    scores = {"base": around(1, tasks=200, runs=3), "mini": np.tile(failing_on_every(200, tasks=200), 3)}
    report = report_of(scores, kind="arena")
    assert (report.winner, report.decision.subject) == ("left", "mini")
    assert report.choice.startswith("Use mini. As good and cheaper") and "by its own rule" in report.choice


def test_a_subject_that_is_shown_to_be_much_worse_is_ruled_out():
    report = report_of({"base": around(0.9, tasks=8, runs=3), "mini": around(0.46, tasks=8, runs=3)})
    assert report.rankings["overall"][1].ci_high > -0.05
    assert (report.decision.ruled_out, report.still_open, report.choice) == (["mini"], [], "Keep base.")


def test_a_run_in_progress_has_no_decision():
    report = read_report(store_of(scored_run({"base": around(0.1), "mini": around(0.9)}, costs=COSTS)), "run", "run")
    assert (*decided(report), report.choice, report.advice) == ("undecided", None, "running", None, None)
    assert report.headline.startswith("No decision yet")


def test_a_failed_check_withholds_the_decision():
    report = report_of({"debate": around(0.9, tasks=12), "base": around(0.1, tasks=12)})
    assert (*decided(report), report.choice) == ("undecided", None, "failed-check", None)
    assert report.headline.startswith("Can't say whether it was worth it: the check repetitions fails")


def test_without_a_baseline_only_a_subject_that_is_good_enough_is_named():
    assert decided(report_of({"debate": 0.5, "vote": 0.5})) == ("use", "vote", "good-enough")
    unpriced = report_of({"debate": 0.5, "vote": 0.5}, None)
    assert unpriced.choice is None and unpriced.headline.endswith("debate ties with vote for the highest score.")


@pytest.mark.parametrize(
    ("control", "cost", "subject", "opening", "ending"),
    [
        (0.6, 0.05, "debate", "Worth it", "and also beat plain sampling at similar cost (best-of-4)."),
        (0.6, 0.02, "debate", "A real gain", "and also beat plain sampling at 0.40× its cost (best-of-4)."),
        (0.8, 0.05, "best-of-4", "A real gain", "it only matched plain sampling at similar cost (best-of-4)."),
        (0.9, 0.1, "best-of-4", "A real gain", "it lost to plain sampling at 2.00× its cost (best-of-4)."),
        (0.8, 0.1, "debate", "A real gain", "at 5.0× its cost."),
    ],
)
def test_a_gain_is_worth_it_only_if_it_beats_a_control_that_spent_as_much(control, cost, subject, opening, ending):
    scores = {"debate": 0.8, "base": 0.5, "best-of-4": control}
    report = report_of(scores, COSTS | {"best-of-4": cost}, controls=[("debate", "best-of-4")])
    assert report.decision.subject == subject
    assert report.headline.startswith(f"{opening}: {subject} beat base") and report.headline.endswith(ending)


def test_a_win_that_may_come_from_extra_calls_alone_is_no_reason_to_switch():
    scores = {"debate": around(0.9, 0, 12, 3), "base": around(0.4, 0, 12, 3), "best-of-4": around(0.65, 0.3, 12, 3)}
    report = report_of(scores, controls=[("debate", "best-of-4")])
    assert decided(report) == ("undecided", None, "not-above-control")
    assert report.headline.startswith("Not shown to be worth it: debate beat base")


def test_the_value_of_each_subject():
    scores = {"base": 0.3, "vote": 0.3, "debate": 0.7, "unpriced": 1.0}
    rows = {row.subject: row for row in report_of(scores).rankings["overall"]}
    assert {name: row.on_frontier for name, row in rows.items()} == {
        "base": True,
        "vote": False,
        "debate": True,
        "unpriced": None,
    }
    assert [rows[name].usd_per_point for name in scores] == [None, None, 0.001, None]


@pytest.mark.parametrize("cost", [0.0, None])
def test_free_and_unpriced_models_are_weighed_in_tokens(cost):
    report = report_of({"base": 0.7, "mini": 0.7}, {"base": cost, "mini": cost}, tokens={"base": 20, "mini": 5})
    assert report.cost_unit == "tokens" and report.headline.endswith("for 75% fewer tokens.")


def test_an_agents_cost_interval_allows_for_a_trial_that_uses_all_its_calls():
    run = scored_run({"base": around(0.7, tasks=48), "mini": around(0.7, tasks=48)}, costs=COSTS, max_calls=20)
    ids = {"run_id": "run", "kind": "subject", "role": "agent", "model": "m", "started_at": records.now()}
    attempts = [it for it in run if isinstance(it, records.AttemptRecord) and it.subject == "mini"]
    run += [records.CallRecord(**ids, attempt_id=it.attempt_id, cost_usd=0.001, duration_ms=1) for it in attempts]

    def high(kind):
        own = [dataclasses.replace(it, kind=kind) if getattr(it, "kind", "") == "pattern" else it for it in run]
        return read_report(store_of(finished(own)), "run", "run").rankings["overall"][1].cost_ratio_high

    assert (high("variant"), high("function")) == pytest.approx((0.1, 0.1 * (1 + 19 * (1 - 0.025 ** (1 / 48)))))


def test_credible_is_shown_as_withheld_with_one_repetition():
    def cell(runs):
        text = report_of({"base": around(0.5, 0.1, runs=runs), "debate": around(0.9, runs=runs)}).to_markdown()
        return re.search(r"\+0\.40 +\| +(\S+) +\| +better", text)[1]

    assert (cell(1), cell(2)) == ("–", "yes")


def test_pass_k_counts_the_fully_scored_tasks_that_pass_every_time():
    report = report_of({"base": [[1, 0.7 - 0.2], [1, 0.4], [1, None], [0.6, 0.9]]}, categories=["a", "b"])
    assert {stat.category: stat.pass_all_rate for stat in report.stats} == {"a": 1, "b": 0.5, "overall": 2 / 3}
