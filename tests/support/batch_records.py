"""Runs that used batches, written straight as records."""

from dataclasses import replace
from datetime import timedelta

from support.scored_runs import MISSING, scored_run
from worthit.warehouse import records
from worthit.warehouse.transfer import append


def batch(run, id, requests, *, hours=0, judging=None, **columns):
    started_at = records.now() - timedelta(hours=hours, minutes=5)
    usual = {"step": "submitted", "provider_batch_id": f"batch_{id}", "reserved_usd": requests / 100}
    return records.BatchRecord(
        run_id=run, judging_id=judging or run, batch_id=id, model="openai/m", requests=requests,
        estimated_tokens=1, started_at=started_at, **usual | columns,
    )  # fmt: skip


def call(run, trial_id, ordinary_usd, kind="subject", attempt_id=None):
    """At half price."""
    return records.CallRecord(
        run_id=run, trial_id=trial_id, attempt_id=attempt_id or trial_id, judging_id=run if kind == "judge" else None,
        kind=kind, role="answer", model="openai/m", request="[]", response="Yes.", cost_usd=ordinary_usd / 2,
        saved_usd=ordinary_usd / 2, batch_id="done", started_at=records.now(), duration_ms=None,
    )  # fmt: skip


def event(run, status, reason=None, judging=None):
    return records.EventRecord(
        run_id=run, judging_id=judging or run, execution_id=run, generates=not judging, status=status,
        stop_reason=reason, message=reason and "It stopped.", settings="{}",
    )  # fmt: skip


def batched_run(run="run", *, done=40, tasks=40, **settings):
    """A trial costs $0.02 and its verdict $0.01, at ordinary prices. The subject `mine` and the judge are batched."""
    scores = {
        name: [[score if n < done else MISSING] for n in range(tasks)] for name, score in (("base", 0), ("mine", 1))
    }
    found = []
    for record in scored_run(scores, run=run, costs={"base": 0.02, "mine": 0.02}, **settings):
        if not isinstance(record, records.AttemptRecord):
            found.append(record)
            continue
        own, verdict = call(run, record.trial_id, 0.02), call(run, record.trial_id, 0.01, "judge")
        if record.subject == "mine":
            found += [replace(record, duration_ms=None), own, verdict]
        else:
            found += [record, replace(own, cost_usd=0.02, saved_usd=None, batch_id=None, duration_ms=5), verdict]
    return [*found, batch(run, "done", 3 * done, hours=9, step="deleted", ending="completed")]


def waiting_run(run="run", status="stopped", reason="waiting", **settings):
    """Half of its tasks are done. One trial has paid for its first step, and two batches are open."""
    trial_id = records.trial_id_of(run, "mine", "t39", 1)
    first = call(run, trial_id, 0.5, attempt_id="between")
    request = records.BatchRequestRecord(
        run_id=run, batch_id="done", call_id=first.call_id, trial_id=trial_id, attempt_id="between", judging_id=None,
        kind="subject", role="answer", request="[]", key="k", variant="",
    )  # fmt: skip
    still_open = [batch(run, "old", 1000, hours=3), batch(run, "new", 200)]
    return [*batched_run(run, done=20, **settings), first, request, *still_open, event(run, status, reason)]


def store(home, run):
    append(home, run[0].run_id, run)
