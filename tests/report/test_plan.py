import json

import numpy as np
import pytest

from support.scored_runs import MISSING, scored_run, store_of
from worthit.report.plan.build import build_plan
from worthit.spec.errors import InputError
from worthit.warehouse.records import CallRecord, now


def drawn(subjects=("mine", "base"), tasks=40, runs=3, by_task=0.0, by_repetition=0.15):
    rng = np.random.default_rng(0)
    return {
        subject: (0.6 - n / 20 + rng.normal(0, by_task, (tasks, 1)) + rng.normal(0, by_repetition, (tasks, runs))).clip(
            0, 1
        )
        for n, subject in enumerate(subjects)
    }


def plan_of(scores, *more, detect=0.05, power=0.8, **options):
    return build_plan(store_of(scored_run(scores, **options), more), "run", "run", detect, power)


def pairs_of(plan):
    return {(it.subject, it.reference): it.family_size for it in plan.comparisons}


def judge_call(cost_usd):
    return CallRecord(
        run_id="run", judging_id="run", kind="judge", role="judge", cost_usd=cost_usd, started_at=now(), duration_ms=1
    )


def test_it_offers_more_runs_where_repetitions_bring_the_variance():
    plan = plan_of(drawn(tasks=90, by_repetition=0.2))
    assert (plan.tasks, plan.runs, plan.is_enough, plan.can_repetitions_help) == (90, 3, False, True)
    assert plan.comparisons[0].repetition_variance == pytest.approx(2 * 0.2**2, rel=0.3)
    assert plan.detectable > 0.05
    assert f"takes {plan.needed.tasks} tasks with 3 repetitions" in plan.advice
    assert f"give them {plan.same_tasks.runs} repetitions" in plan.advice
    assert [it.runs for it in plan.designs] == [1, 3, 5, 10]
    assert [it.tasks for it in plan.designs] == sorted({it.tasks for it in plan.designs}, reverse=True)


def test_it_says_when_repetitions_cannot_help():
    plan = plan_of(drawn(by_task=0.2, by_repetition=0.03))
    assert (plan.same_tasks, plan.can_repetitions_help) == (None, False)
    assert plan.comparisons[0].task_share > 0.95
    assert "More repetitions can't help" in plan.advice


def test_a_run_is_enough_for_just_what_it_could_detect():
    detectable = plan_of(drawn()).detectable
    enough, short = plan_of(drawn(), detect=detectable), plan_of(drawn(), detect=detectable - 0.001)
    assert (enough.is_enough, short.is_enough) == (True, False)
    assert enough.needed.tasks <= 40 < short.needed.tasks


def test_one_run_cannot_be_split_and_plans_only_for_one_run():
    plan = plan_of(drawn(runs=1))
    assert (plan.comparisons[0].task_variance, plan.can_repetitions_help, plan.designs) == (None, None, [plan.needed])
    assert "at least 2 repetitions are needed" in plan.advice


@pytest.mark.parametrize(("kind", "fewest"), [("sweep", 30), ("arena", 10)])
def test_it_never_advises_a_run_that_would_fail_its_checklist(kind, fewest):
    assert plan_of(drawn(), detect=0.5, kind=kind).designs[0].tasks == fewest


def test_each_comparison_is_planned_in_its_own_family():
    scores = drawn(["a", "b", "best-of-3", "base"])
    plan = plan_of(scores, controls=[("a", "best-of-3"), ("b", "best-of-3")], categories=["x", "y"])
    against_base = {(name, "base"): 3 for name in ("a", "b", "best-of-3")}
    assert pairs_of(plan) == against_base | {("a", "best-of-3"): 2, ("b", "best-of-3"): 2}
    assert plan.needed.tasks == max(it.tasks_needed for it in plan.comparisons)
    assert plan.comparisons[0].tasks_needed > plan_of({it: scores[it] for it in ("a", "base")}).needed.tasks


def test_without_a_baseline_it_plans_against_the_best():
    plan = plan_of(drawn(["a", "b", "c"]), controls=[("b", "a")])
    assert pairs_of(plan) == {("b", "a"): 3, ("c", "a"): 3}
    assert "no baseline" in plan.warnings[0]


def test_a_lone_subject_is_planned_against_a_rerun():
    plan = plan_of(drawn(["agent"]), kind="bench")
    assert (pairs_of(plan), plan.comparisons[0].task_variance) == ({("agent", "agent"): 1}, 0)
    assert plan.needed.tasks == pytest.approx(plan_of(drawn()).needed.tasks, rel=0.35)
    assert "difference from a rerun" in str(plan)


def test_the_cost_is_that_of_a_whole_run_with_its_judging():
    plan = plan_of(drawn(), judge_call(240 * 0.002), costs={"mine": 0.07, "base": 0.01})
    assert plan.needed.trials == plan.needed.tasks * 3 * 2
    assert plan.needed.cost_usd == pytest.approx(plan.needed.tasks * 3 * (0.07 + 0.01 + 2 * 0.002))
    assert "for about $" in plan.advice


@pytest.mark.parametrize(
    ("costs", "calls", "words"),
    [
        (None, [], "at an unknown cost"),
        ({"mine": 0.07}, [], "for at least $"),
        ({"mine": 0.07, "base": 0.01}, [judge_call(None)], "for at least $"),
        ({"mine": 0, "base": 0}, [judge_call(0)], "at no cost"),
    ],
)
def test_an_unknown_cost_is_never_taken_for_zero(costs, calls, words):
    assert words in plan_of(drawn(), *calls, costs=costs).advice


def test_perfect_scores_give_a_plan_that_says_what_it_supposes():
    plan = plan_of({"mine": [[1, 1]] * 12, "base": [[1, 1]] * 12})
    assert (plan.needed.tasks > 100, plan.can_repetitions_help) == (True, False)
    assert "nothing can gain 0.05" in plan.warnings[0]
    assert "never varied for mine" in plan.warnings[1]


def test_a_stopped_run_is_planned_from_its_whole_blocks():
    scores = {subject: it.astype(object) for subject, it in drawn().items()}
    scores["mine"][:, 2], scores["base"][0, 0] = MISSING, None
    plan = plan_of(scores)
    assert (plan.runs, plan.warnings) == (2, ["Only 80 of 120 blocks are complete, and the plan is based on those."])


@pytest.mark.parametrize(("detect", "power"), [(0.001, 0.999999), (0.999, 0.5)])
def test_the_smallest_run_gives_finite_figures_for_any_wish(detect, power):
    plan = plan_of({"mine": [[1, 0], [1, 1]], "base": [[0, 1], [0, 0]]}, detect=detect, power=power)
    assert json.loads(plan.to_json(), parse_constant=pytest.fail)["detectable"] is None
    assert 6 <= plan.needed.tasks < 10**8


@pytest.mark.parametrize(
    "scores", [drawn(tasks=1), drawn(["agent"], runs=1), {"mine": [[None]] * 3, "base": [[None]] * 3}]
)
def test_a_run_with_no_variance_to_measure_is_refused(scores):
    with pytest.raises(InputError, match="too little data to estimate the variance"):
        plan_of(scores)


@pytest.mark.parametrize("name", ["detect", "power"])
@pytest.mark.parametrize("value", [0, -0.1, 1, 80, float("nan")])
def test_a_wish_out_of_range_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"^{name} is"):
        plan_of(drawn(tasks=2), **{name: value})
