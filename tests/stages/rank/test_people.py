"""Labels are written straight into a warehouse in memory."""

import pytest

from support.benchmarks import check
from support.people import is_right, judged_run
from support.scored_runs import store_of
from worthit.flows.stored_report import read_report
from worthit.warehouse import records
from worthit.warehouse.lines import insert
from worthit.warehouse.people_labels import drawn_tasks, label_of, read_labels, read_questions

TASKS = 80
BASE = [["Right"], ["Wrong"]] * (TASKS // 2)


def labelled(run, numbers, person=is_right):
    """The report, after a person has marked the tasks with these numbers in the random order."""
    store, outputs = store_of(run), {it.trial_id: it.output for it in run if isinstance(it, records.AttemptRecord)}
    questions = read_questions(store, "run", "run", read_labels(store, "run"))
    chosen = {task_id for number, task_id, _ in drawn_tasks(questions).iter_rows() if number in numbers}
    rows = [row for row in questions.to_dicts() if row["task_id"] in chosen]
    insert(store.connection, [label_of("run", row, float(person(outputs[row["trial_id"]])), "page") for row in rows])
    return read_report(store, "run", "run")


def row_of(report, bucket="overall"):
    return next(row for row in report.rankings[bucket] if row.subject == "new")


def test_a_win_that_people_deny_is_withheld_and_the_headline_says_why():
    run = judged_run({"base": BASE, "new": [["Wrong, at length"]] * TASKS}, lambda it: it != "Wrong")
    report = labelled(run, range(1, 41))
    assert (row_of(report).verdict, report.decision.reason, report.choice) == ("better", "failed-check", None)
    assert row_of(report).people_ci_low < -0.5 < row_of(report).people_ci_high < 0
    assert "contradict the judge. The judge finds new better than base (+0.50), but people" in report.headline
    assert "which rules out the judge's verdict" in str(report)


def test_as_good_and_cheaper_is_withheld_when_people_put_it_below_the_margin():
    outputs = {"base": [["Right"]] * TASKS, "new": [["Right too"], ["Wrong"]] * (TASKS // 2)}
    run = judged_run(outputs, lambda it: True, costs={"base": 0.02, "new": 0.01})
    assert labelled(run, ()).decision.reason == "cheaper"
    assert "finds new as good as base" in labelled(run, range(1, 31)).headline


def test_a_win_that_people_confirm_stands_and_slices_need_enough_labels():
    run = judged_run({"base": BASE, "new": [["Right"]] * TASKS}, is_right, categories=["many"] * 9 + ["few"])
    early, report = labelled(run, range(1, 5)), labelled(run, range(1, 41))
    assert check(early.model_dump(), "people")["status"] == "warn"
    assert f"labels on about {early.people.comparisons[0].more_labels} more tasks would settle" in str(early)
    assert (report.choice, row_of(report).people_delta) == ("Use new.", pytest.approx(0.5))
    assert (row_of(report, "many").people_ci_low > 0, row_of(report, "few").people_delta) == (True, None)


@pytest.mark.slow
def test_only_the_start_of_the_random_order_counts_and_skipping_widens_the_interval():
    run = judged_run({"base": BASE, "new": [["Right too"]] * TASKS}, is_right)
    picked, skipping = labelled(run, range(30, 60)), labelled(run, {*range(1, 41), 70} - {15, 25})
    assert (row_of(picked).people_delta, picked.people.uncounted_tasks) == (None, 30)
    assert (skipping.people.labelled_tasks, skipping.people.skipped_tasks, skipping.people.uncounted_tasks) == (
        38,
        2,
        1,
    )
    assert row_of(skipping).people_ci_low < row_of(labelled(run, range(1, 39))).people_ci_low - 0.03


@pytest.mark.slow
def test_a_check_keeps_its_part_of_the_score_and_repetitions_are_averaged():
    run = judged_run({"base": [["Wrong"] * 2] * 12, "new": [["Right", "Wrong too"]] * 12}, lambda it: False)
    for record in list(run):
        if isinstance(record, records.CriterionRecord):
            run.append(records.CriterionRecord(**vars(record) | {"criterion": "k1", "kind": "regex", "weight": 3}))
        elif isinstance(record, records.GradingRecord):
            record.score, record.votes = 0.75, [*record.votes, records.Vote("k1", None, True, None)]
    assert row_of(labelled(run, range(1, 13))).people_delta == 0.125


@pytest.mark.slow
def test_identical_pairs_count_as_ties_without_a_label():
    outputs = {"base": [["Wrong"]] * TASKS, "new": [["Right"], ["Wrong"]] * (TASKS // 2)}
    report = labelled(judged_run(outputs, lambda mine, theirs: 0.5, is_pairwise=True), range(1, 21))
    assert (row_of(report).paired_delta, row_of(report).people_delta, report.people.labelled_tasks) == (0, 0.25, 20)
    assert "finds new no better than base" in report.headline


@pytest.mark.slow
def test_a_run_that_stopped_early_keeps_the_width_of_its_own_interval():
    run = judged_run({"base": BASE, "new": [["Right"]] * TASKS}, is_right, until_clear=True)
    row = row_of(labelled(run, range(1, TASKS + 1)))
    assert row.people_ci_low < row.ci_low < row.people_delta == pytest.approx(row.paired_delta)
