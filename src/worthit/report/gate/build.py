"""Builds the gate's result from what the rank stage found."""

import heapq
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from worthit.report.batches import shown_status
from worthit.report.gate import words
from worthit.report.gate.data import Gate, GateCheck, Limits, MovedTask, SetupChange, SubjectDiff
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.gate import NO_LIMIT
from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.diff import Gated
from worthit.stages.rank.gate import paired_means
from worthit.stages.rank.reference import Reference
from worthit.stats.levels import Array
from worthit.warehouse.facts import Facts

MOVED_TASKS = 10


def build_gate(gated: Gated) -> Gate:
    facts, reference, failed = gated.facts, gated.reference or Reference(), words.failures(gated)
    subjects = [_subject(gated, change.comparison) for change in gated.changes]
    return Gate(
        outcome="regression" if failed else "incomparable" if gated.obstacle else "passed",
        headline=words.headline(gated),
        advice=words.advice(gated),
        comparable=bool(failed) or not gated.obstacle,
        regression=bool(failed),
        method="sequential" if facts.monitor or reference.is_sequential else "fixed",
        reference_run_id=reference.run_id,
        pooled_run_ids=reference.pooled_run_ids,
        paired_tasks=len(reference.paired_tasks),
        knows_the_changes=reference.changes is not None,
        shows_a_decline=any(test.is_shown for test in gated.tests),
        is_against_accepted=reference.is_accepted,
        is_unchanged=reference.is_unchanged,
        limits=Limits(**dict(gated.limits)),
        cost_unit=gated.cost_unit,
        subjects=subjects,
        checks=[
            GateCheck(
                **vars(test),
                p_value=test.claim.p_value,
                has_failed=test.has_failed,
                sentence=words.sentence(gated, test),
            )
            for test in [*failed, *(test for test in gated.tests if not test.has_failed)]
        ],
        changes=[_setup_change(*change) for change in reference.changes or ()],
        moved_tasks=_moved_most(gated),
        warnings=[*gate_warnings(gated), *gaps(facts)],
    )


def gaps(facts: Facts) -> Iterator[str]:
    run = f"Run {facts.run['run_id']}"
    if facts.monitor:
        if facts.monitor.unfinished:
            state = shown_status(facts.ending.status, facts.ending.stop_reason)
            yield f"{run} is {state}, and some of its own comparisons are not settled."
    elif facts.whole_blocks < facts.planned_blocks:
        yield f"{run} has only {facts.whole_blocks:,} complete blocks of {facts.planned_blocks:,}."
    if unscored := facts.trials.filter(pl.col("score").is_null())["subject"].to_list():
        subjects = figures.listed(list(dict.fromkeys(unscored)))
        yield f"{run} has {counted(len(unscored), 'trial')} without a score, of {subjects}."


def gate_warnings(gated: Gated) -> Iterator[str]:
    """What the gate left out."""
    if not (reference := gated.reference):
        return
    yield from reference.warnings
    if reference.obstacle and words.failures(gated):
        yield f"Not every subject was compared: {reference.obstacle}."
    yield from _unknown_latency(gated)
    checked = {test.subject for test in gated.tests if test.measure == "cost"}
    if gated.limits.max_cost_rise == NO_LIMIT or not gated.tests:
        return
    has_dollars = gated.facts.trials["cost_usd"].count() > 0, reference.knows("cost")
    if gated.cost_unit == "tokens" and has_dollars[0] != has_dollars[1]:
        yield "Only one of the runs has a cost in dollars, so the gate compares tokens."
    elif any(has_dollars) and (unknown := [name for name in gated.samples if name not in checked]):
        yield f"The cost of {figures.listed(unknown)} is not known in both runs, so the gate could not check it."


def _unknown_latency(gated: Gated) -> Iterator[str]:
    if gated.facts.is_waiting:
        return
    if unknown := words.without_latency(gated):
        yield (
            f"The latency of {figures.listed(unknown)} is not known in both runs, so the gate could not check it. A"
            " trial that goes in batches has none."
        )
    scored = {test.subject: test.tasks for test in gated.tests if (test.measure, test.bucket) == ("score", OVERALL)}
    for test in gated.tests:
        if test.measure == "latency" and test.tasks < (tasks := scored.get(test.subject, 0)):
            yield f"The latency of {test.subject} is known, and was checked, on only {test.tasks:,} of {tasks:,} tasks."


def _setup_change(what: str, text: str) -> SetupChange:
    how, _, diff = text.partition("\n")
    return SetupChange(what=what, how=how, diff=diff or None)


def _subject(gated: Gated, row: Comparison) -> SubjectDiff:
    sample = gated.samples.get(row.subject, row.sample)
    cost_a, cost_b, cost_ratio = _amounts(sample.theirs.costs, sample.mine.costs)
    latency_a, latency_b, latency_ratio = _amounts(sample.theirs.latencies, sample.mine.latencies)
    own: dict[str, Any] = {"cost_ratio": cost_ratio, "latency_ratio": latency_ratio}
    shown = [(test.subject, test.measure, test.bucket) for test in gated.tests if test.is_shown]
    # The gate's own test decides what is lower, since it shares its error rate with the slices and limits.
    if (row.subject, "score", OVERALL) in shown and row.method == "fixed":
        own |= {"on_these_tasks": "lower"}
    elif row.on_these_tasks == "lower":
        own |= {"on_these_tasks": None}
    if gated.reference and not gated.reference.fits(gated.facts):
        own |= {"verdict": None, "on_these_tasks": None}
    return SubjectDiff(
        **row.row() | own,
        subject_a=_earlier_name(gated, row),
        mean_a=row.reference_mean,
        mean_b=row.mean,
        cost_a=cost_a,
        cost_b=cost_b,
        latency_ms_a=latency_a,
        latency_ms_b=latency_b,
    )


def _amounts(a: Array, b: Array) -> tuple[float | None, float | None, float | None]:
    tasks, before, after = paired_means(a, b)
    return (before, after, round(after / before, 9) if before else None) if tasks else (None, None, None)


def _earlier_name(gated: Gated, row: Comparison) -> str:
    if not gated.reference:
        return row.reference
    trials = gated.reference.trials.get(row.subject)
    return trials.subject if trials else row.subject


def _moved_most(gated: Gated) -> list[MovedTask]:
    moves = []
    for row in (change.comparison for change in gated.changes):
        sample = gated.samples.get(row.subject, row.sample)
        deltas, names = np.nan_to_num(sample.differences), (row.subject, _earlier_name(gated, row))
        moves += [
            (float(deltas[n]), gated.facts.task_ids[n], *names, sample.theirs.means[n], sample.mine.means[n])
            for n in np.flatnonzero(deltas)
        ]
    biggest = heapq.nsmallest(MOVED_TASKS, moves, key=lambda move: (-round(abs(move[0]), 9), *move[:2]))
    return [
        MovedTask(task_id=task_id, subject=subject, subject_a=earlier, score_a=before, score_b=after, delta=delta)
        for delta, task_id, subject, earlier, before, after in biggest
    ]
