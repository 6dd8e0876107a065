"""What a small manifest can show: before the run, after it, and when a task's setup fails."""

import shlex

import pytest

import worthit
from support.agents import sh, task
from support.scored_runs import REJECTED, finished, scored_run, store_of
from worthit.api.bench import prepare
from worthit.flows.stored_report import read_report
from worthit.report.agents.comparison import compare
from worthit.stages.rank.reach import reach_of
from worthit.warehouse.read_facts import read_facts

PASSES, FAILS, NEVER = [1] * 3, [0] * 3, [REJECTED] * 3


def run_of(kind, run="run", **scores):
    return finished(scored_run(scores, run=run, kind=kind, costs=dict.fromkeys(scores, 0.01)))


def report_of(kind, **scores):
    return read_report(store_of(run_of(kind, **scores)), "run", "run")


@pytest.mark.parametrize(
    ("kind", "base", "mine", "said"),
    [
        ("study", FAILS, PASSES, "mine scores higher on these 4 tasks, and that is not chance"),
        ("study", PASSES, FAILS, "mine scores lower on these 4 tasks, and that is not chance"),
        ("arena", FAILS, PASSES, "Winner: right (mine). It passed 12 of 12 trials, against 0 of 12."),
        ("arena", PASSES, FAILS, "Winner: left (base). It passed 12 of 12 trials, against 0 of 12."),
    ],
)
def test_a_clean_win_on_four_tasks_names_the_side_and_how_many_more_would_settle_it(kind, base, mine, said):
    report = report_of(kind, base=[base] * 4, mine=[mine] * 4)
    words = " ".join(str(report).split())
    assert said in words and "5 tasks (1 more) would show whether that holds for others." in words
    assert report.decision.tasks_needed == 5


def test_the_fewest_tasks_that_the_preview_names_do_give_a_verdict():
    fewest = reach_of(4, 3, 1).tasks_for_any_verdict
    reports = [report_of("arena", base=[FAILS] * tasks, mine=[PASSES] * tasks) for tasks in (fewest - 1, fewest)]
    assert [report.paired.verdict for report in reports] == ["inconclusive", "better"]


def test_the_preview_says_the_smallest_difference_that_its_tasks_can_show(repository):
    def preview(tasks, configurations=("bare", "current")):
        return prepare(repository.manifest(*(task(f"t{n}") for n in range(tasks))), configurations).preview

    assert "With 4 tasks, no difference in success, however large, can be shown" in " ".join(str(preview(4)).split())
    larger = preview(20)
    assert "the smallest difference in success that is likely to be shown" in " ".join(str(larger).split())
    assert reach_of(80, 3, 1).smallest_difference < larger.reach.smallest_difference
    assert reach_of(20, 3, 5).smallest_difference > larger.reach.smallest_difference
    assert preview(4, ["current"]).reach is None


def test_an_arena_that_can_have_no_winner_is_refused_and_its_study_can_be_pasted(cli, repository, home):
    repository.project(profiles={"big one": {"model": "big"}})
    manifest = repository.manifest(task("a"))
    with pytest.raises(worthit.InputError, match="model small against big") as refusal:
        worthit.bench_arena(manifest, left="current", right="big one", model="small", budget_usd=0.5)

    _, *words = shlex.split(str(refusal.value).split("`")[1])
    study = cli.json(*words, "--dry-run")

    assert [(side["model"], side["budgetUsd"]) for side in study["configurations"]] == [("small", 0.5), ("big", 0.5)]
    assert (study["kind"], study["problems"]) == ("study", [])
    [problem] = prepare(manifest, ["bare", "current"], is_arena=True, runs=1).preview.problems
    assert "1 repetition fails the check" in problem
    assert not prepare(manifest, ["bare", "current"], is_arena=True, runs=1, min_runs=1).preview.problems


def test_a_task_whose_setup_fails_at_times_counts_for_success_but_is_not_timed():
    report = report_of("arena", base=[FAILS, [1, REJECTED, 1]], mine=[PASSES, PASSES])
    assert (report.winner, report.left_out_tasks) == ("right", [])
    assert [(side.trials, side.pass_durations_ms) for side in report.sides] == [(5, [1000] * 3)] * 2
    assert "Left out of the durations for both sides, since some trials could not be made: t1." in report.warnings


def test_a_task_that_one_run_lacks_is_left_out_of_both_in_a_comparison():
    store = store_of(
        run_of("bench", "a", base=[FAILS, NEVER, [1, REJECTED, 1]]), run_of("bench", "b", base=[PASSES, FAILS, FAILS])
    )
    left, right = (read_facts(store, run, run) for run in "ab")
    found = compare(store, left, right, 3, 0.25)
    assert (found.winner, found.left_out_tasks, found.paired.paired_delta) == ("right", ["t1", "t2"], 1)
    assert [(side.verified, side.trials) for side in found.sides] == [(0, 3), (3, 3)]
    assert len(read_report(store, "a", "a").sides[0].pass_durations_ms) == 3


@pytest.mark.slow
def test_a_task_whose_setup_always_fails_is_left_out_of_an_arena(cli, repository):
    repository.write({"AGENTS.md": "Be good."})
    manifest = repository.manifest(task("a", verify="test -f AGENTS.md"), task("broken", setup=sh("false")))
    flags = ["--tasks", manifest, "--left", "bare", "--right", "current", "--runs", 2, "--min-runs", 2, "--max-cv", 100]

    report = cli.json("bench", "arena", *flags, "--yes")

    assert (report["status"], report["winner"], report["leftOutTasks"]) == ("complete", "right", ["broken"])
    assert report["checklist"]["checks"][0]["message"] == "2 complete repetitions a side."
    assert "Left out for both sides, since trials could not be made: broken." in report["warnings"]
