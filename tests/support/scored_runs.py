"""Runs written straight from their scores, for tests of the views and of what reads them."""

import itertools

import numpy as np

from worthit.warehouse import records
from worthit.warehouse.connection import in_memory
from worthit.warehouse.lines import insert
from worthit.warehouse.store import Store

MISSING = object()
"""In place of a score: the trial never ran."""
REJECTED = object()
"""In place of a score: the provider rejected the trial."""


def scored_run(
    scores,
    *,
    run="run",
    baseline="base",
    categories=("general",),
    costs=None,
    tokens=None,
    controls=(),
    kind="sweep",
    factors=None,
    until_clear=False,
    columns=(),
    **settings,
):
    """`scores[subject][task][repetition]`. Tasks take the categories in turn. The run's id is also its judging's.

    A subject named pure-… is a further baseline. With `factors`, one named a+b has those levels.
    A cost is one number, or one for each task. A trial takes a second for each cent.
    `columns` has each task's extra columns.
    """
    first = next(iter(scores.values()))
    settings |= {"equal_cost": "best-of-n" if controls else None, "factors": factors, "until_clear": until_clear}
    found = [
        records.RunRecord(
            run_id=run, name=run, kind=kind, model=None, git_sha="commit", suite_hash="",
            repetitions=len(first[0]), min_runs=3, margin=0.05,
            settings=records.to_json(settings), origin='{"max_cv": 0.25}',
        ),
        records.JudgingRecord(run_id=run, judging_id=run, kind="checks"),
    ]  # fmt: skip
    for number, category in zip(range(len(first)), itertools.cycle(categories)):
        task = {"task_id": f"t{number}", "position": number, "category": category}
        task["metadata"] = records.to_json(columns[number] if columns else {})
        found.append(records.TaskRecord(run_id=run, **task, prompt="?", brief_hash="", definition="{}"))
    for position, (subject, tasks) in enumerate(scores.items()):
        is_baseline = subject == baseline
        is_plain = is_baseline or subject.startswith("pure-")
        is_control = any(subject == control for _, control in controls)
        role = {"kind": "baseline" if is_plain else "control" if is_control else "pattern", "is_baseline": is_plain}
        if kind in ("bench", "arena", "study"):
            setup = dict.fromkeys(["agent", "effort", "budget_usd"]) | {"configuration": subject, "digest": subject}
            role |= {"kind": "agent", "options": records.to_json(setup)}
        if factors and subject.count("+") == len(factors) - 1 and subject != "base":
            levels = dict(zip(factors, subject.split("+"), strict=True))
            role |= {"kind": "variant", "definition": records.to_json({"levels": levels})}
        found.append(
            records.SubjectRecord(
                run_id=run, subject=subject, position=position, is_primary_baseline=is_baseline, **role
            )
        )
        size = (tokens or {}).get(subject)
        prices = np.broadcast_to((costs or {}).get(subject), len(tasks)).tolist()
        for number, (repetitions, price) in enumerate(zip(tasks, prices, strict=True)):
            spent = {"cost_usd": price, "input_tokens": size, "output_tokens": size and 0}
            spent |= {"duration_ms": price and price * 1e5}
            for repetition, score in enumerate(repetitions, 1):
                found += [] if score is MISSING else _trial(run, subject, f"t{number}", repetition, score, spent)
    for subject, control in controls:
        found.append(records.ControlRecord(run_id=run, subject=subject, control=control, samples=3, matched_on="cost"))
    return found


def _trial(run, subject, task_id, repetition, score, spent):
    id = records.trial_id_of(run, subject, task_id, repetition)
    place = {"subject": subject, "task_id": task_id, "repetition": repetition}
    if score is REJECTED:
        ending = {
            "status": "incomplete",
            "limiter": "rejected",
            "error": "It was rejected.",
            "started_at": records.now(),
        }
        return [records.AttemptRecord(run_id=run, trial_id=id, attempt_id=id, **place, **ending)]
    return [
        records.AttemptRecord(
            run_id=run, trial_id=id, attempt_id=id, **place, status="ok", started_at=records.now(), **spent
        ),
        records.GradingRecord(run_id=run, judging_id=run, trial_id=id, score=None if score is None else float(score)),
    ]


def finished(run):
    ids = dict.fromkeys(["run_id", "judging_id", "execution_id"], run[0].run_id)
    return [*run, records.EventRecord(**ids, generates=True, status="complete", settings=run[0].settings)]


def store_of(*runs):
    connection = in_memory()
    insert(connection, itertools.chain(*runs))
    return Store(connection)
