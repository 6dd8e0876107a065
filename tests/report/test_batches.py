"""What reports say of batches: the saving, those that are open, and the latency that is unknown."""

from dataclasses import replace

import pytest

from support.batch_records import batch, batched_run, event, waiting_run
from support.scored_runs import finished, scored_run, store_of
from worthit.flows.stored_report import read_report
from worthit.report.history.runs import read_runs
from worthit.report.run.overview import read_overview
from worthit.report.trials.read import read_trials
from worthit.stages.rank.planning import block_cost
from worthit.warehouse import records
from worthit.warehouse.costs import costs_beside_trials
from worthit.warehouse.read_facts import read_facts

OPEN = (
    "2 batches with 1,200 requests are still running at the provider, and the oldest has waited 3 h 5 min."
    " $12.00 is reserved for them."
)


def words(printable):
    return " ".join(str(printable).split())


def steps(report):
    return [step.command.partition("worthit ")[2] for step in report.next_steps]


def test_the_spend_is_what_was_paid_and_subjects_are_compared_at_ordinary_prices():
    store = store_of(finished(batched_run()))
    report = read_report(store, "run", "run")
    assert (report.total_cost_usd, report.saved_usd, report.run_spend.saved_usd) == (1.6, 0.8, 0.8)
    assert [row.cost_usd for row in report.spending] == [0.8, 0.8]
    mine = report.rankings["overall"][0]
    assert (mine.subject, mine.cost_ratio, mine.latency_ratio) == ("mine", 1, None)
    assert [(it.status, it.saved_usd) for it in report.batches] == [("completed", 0.8)]
    for text in (report, report.to_markdown()):
        assert "Batches saved $0.80. Subjects are compared at ordinary prices" in words(text)
    assert "| mine | – | – |" in words(report.to_markdown())


def test_predictions_are_at_ordinary_prices():
    store = store_of(finished(batched_run()))
    assert block_cost(read_facts(store, "run", "run"), 80).usd == pytest.approx(0.06)
    assert costs_beside_trials(store, "run", "run") == {"judge": pytest.approx(0.01)}


@pytest.mark.parametrize("until_clear", [False, True])
def test_a_waiting_run_says_so_and_advises_nothing(until_clear):
    report = read_report(store_of(waiting_run(until_clear=until_clear)), "run", "run")
    assert (report.decision.reason, report.choice, report.advice, report.warnings) == ("waiting", None, None, [])
    assert words(report).startswith(f"No decision yet: the run is waiting for its batches. {OPEN} Run run is waiting.")
    assert steps(report) == ["resume run", "resume run --cancel"]
    assert not any(word in words(report) for word in ("mine", "Fail", "topped", "Warning"))
    full = words(report.to_markdown())
    assert "(run run, waiting)" in full
    assert OPEN in full
    assert "Stopping early" not in full


@pytest.mark.parametrize(
    ("status", "reason", "ending"),
    [("stopped", "interrupt", "Stopped early."), ("crashed", None, "process died"), ("running", None, "still running")],
)
def test_open_batches_are_told_whatever_the_status(status, reason, ending):
    report = read_report(store_of(waiting_run(status=status, reason=reason)), "run", "run")
    assert report.choice is None
    assert OPEN in words(report)
    assert ending in words(report)
    assert {"resume run", "resume run --cancel"} <= set(steps(report))


@pytest.mark.slow
def test_a_waiting_rejudging_is_told_in_its_own_report_and_in_the_default_one():
    first = finished(batched_run())
    again = [records.JudgingRecord(run_id="run", judging_id="again", kind="checks")]
    again += [batch("run", "b", 80, judging="again"), event("run", "stopped", "waiting", "again")]
    store = store_of(first, again)
    own, default = (read_report(store, "run", id) for id in ("again", "run"))
    assert own.headline == "No decision yet: this judging is waiting for its batches."
    assert steps(own) == ["resume run --judging again", "resume run --cancel --judging again"]
    assert default.decision.reason != "waiting"
    assert default.warnings[0].startswith("In judging again, 1 batch with 80 requests is still running")
    assert "re-judging" in words(read_runs(store))


def test_a_waiting_night_has_not_failed():
    first, *rest = waiting_run()
    runs = read_runs(store_of([replace(first, tags=["nightly"]), *rest]))
    assert runs[0].gate is None
    assert "sweep waiting $" in words(runs)
    assert f"In run, {OPEN}" in words(runs)


def test_the_calls_of_a_trial_between_rounds_are_no_waste():
    trial = {"trial_id": records.trial_id_of("run", "mine", "t39", 1), "subject": "mine", "task_id": "t39"}
    earlier = records.AttemptRecord(
        run_id="run", **trial, attempt_id="earlier", repetition=1, status="incomplete", started_at=records.now()
    )
    store = store_of(waiting_run(), [earlier])
    outlays = {it.purpose: it.cost_usd for it in read_overview(store, read_report(store, "run", "run")).outlays}
    assert outlays["waiting"] == 0.25
    assert "unfinished" not in outlays
    [shown] = read_trials(store, "run", "run", "t39", "mine")
    assert [call.is_abandoned for call in shown.calls] == [False]


def test_a_suggested_ceiling_does_not_multiply_what_waiting_trials_have_spent():
    run = [it for it in waiting_run(reason="budget") if getattr(it, "batch_id", None) not in ("old", "new")]
    step = read_report(store_of(run), "run", "run").next_steps[0]
    assert step.purpose == "To raise the ceiling and finish, for about $1.80 in all (less with batches)"


def test_show_marks_a_batched_call():
    text = words(read_trials(store_of(finished(batched_run())), "run", "run", "t0", "mine"))
    assert "$0.01 batched" in text
    assert "The trial's cost is at ordinary prices." in text


def test_a_run_without_batches_says_nothing_of_them():
    report = read_report(store_of(finished(scored_run({"base": [[1]], "mine": [[1]]}))), "run", "run")
    assert (report.saved_usd, report.batches) == (None, [])
    assert "atch" not in report.to_markdown()
