"""Two runs, subject by subject, on the tasks that they share."""

import heapq
from collections.abc import Iterator
from datetime import datetime

import numpy as np
import polars as pl
from pydantic import model_validator

from worthit.report.document import Block, Heading, Paragraph, Table, Verbatim
from worthit.report.result import Result
from worthit.report.run.answer import regression_headline
from worthit.report.run.data import PairedTest
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.part import Part
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.diff import Change, changes
from worthit.stats.outcome import Method
from worthit.stats.permutation import Direction
from worthit.warehouse.facts import Facts
from worthit.warehouse.setup import Setup, differences, shared_tasks

MOVED_TASKS = 10


class Side(Part):
    run_id: str
    judging_id: str
    name: str
    started_at: datetime


class SubjectDiff(PairedTest):
    """The test is on B minus A."""

    subject: str
    tasks: int
    mean_a: float
    mean_b: float
    on_these_tasks: Direction | None = None


class SetupChange(Part):
    what: str
    how: str
    diff: str | None = None
    """The changed lines of a long prompt."""

    @model_validator(mode="before")
    @classmethod
    def _diff_apart(cls, data: dict[str, str]) -> dict[str, str | None]:
        how, _, diff = data["how"].partition("\n")
        return {"diff": diff or None, **data, "how": how}


class MovedTask(Part):
    task_id: str
    subject: str
    score_a: float
    score_b: float
    delta: float


class Diff(Result):
    a: Side
    b: Side
    method: Method = "fixed"
    headline: str
    advice: str | None = None
    """Why the biggest drop without a verdict has none yet, and what would settle it."""
    comparable: bool
    regression: bool
    shared_tasks: int
    subjects: list[SubjectDiff]
    changes: list[SetupChange]
    moved_tasks: list[MovedTask]
    warnings: list[str]

    def _document(self) -> list[Block]:
        return list(_blocks(self))


def diff(a: Setup, b: Setup) -> Diff:
    shared = shared_tasks(a.briefs, b.briefs)
    found = changes(a.facts, b.facts, shared)
    rows = [change.comparison for change in found]
    obstacle = _obstacle(a, b, shared, rows)
    drops = [] if obstacle else _open_drops(found, b.facts.run["margin"])
    withheld = {"verdict": None, "on_these_tasks": None} if obstacle else {}
    return Diff(
        a=_side(a),
        b=_side(b),
        method="sequential" if a.facts.monitor or b.facts.monitor else "fixed",
        headline=f"These runs can't be compared: {obstacle}." if obstacle else _headline(rows, drops),
        advice=_advice(drops[0]) if drops else None,
        comparable=not obstacle,
        regression=not obstacle and any(row.is_regression for row in rows),
        shared_tasks=len(shared),
        subjects=[SubjectDiff(**row.row() | withheld, mean_a=row.reference_mean, mean_b=row.mean) for row in rows],
        changes=[SetupChange(what=what, how=how) for what, how in differences(a, b)],
        moved_tasks=_moved_most(found),
        warnings=[*_gaps(a.facts), *_gaps(b.facts)],
    )


def _moved_most(found: list[Change]) -> list[MovedTask]:
    moves = []
    for change in found:
        sample = change.comparison.sample
        deltas = np.nan_to_num(sample.differences)
        moves += [
            (
                float(deltas[n]),
                change.task_ids[n],
                change.comparison.subject,
                sample.theirs.means[n],
                sample.mine.means[n],
            )
            for n in np.flatnonzero(deltas)
        ]
    biggest = heapq.nsmallest(MOVED_TASKS, moves, key=lambda move: (-round(abs(move[0]), 9), *move[:2]))
    return [
        MovedTask(task_id=task_id, subject=subject, score_a=before, score_b=after, delta=delta)
        for delta, task_id, subject, before, after in biggest
    ]


def _gaps(facts: Facts) -> Iterator[str]:
    run = f"Run {facts.run['run_id']}"
    if facts.monitor:
        if facts.monitor.unfinished:
            yield f"{run} is {facts.judging['status']}, and some of its own comparisons are not settled."
    elif facts.whole_blocks < facts.planned_blocks:
        yield (
            f"{run} is {facts.judging['status']}: {facts.whole_blocks:,} of {facts.planned_blocks:,} blocks are"
            " complete and are used."
        )
    if unscored := facts.trials.filter(pl.col("score").is_null())["subject"].to_list():
        subjects = figures.listed(list(dict.fromkeys(unscored)))
        yield f"{run} has {counted(len(unscored), 'trial')} without a score, of {subjects}."


def _obstacle(a: Setup, b: Setup, shared: list[str], subjects: list[Comparison]) -> str | None:
    if not shared:
        return "they have no task in common"
    if a.judge != b.judge:
        return f"they have different judges ({a.judge} and {b.judge}). Re-judge one, with --promote"
    if not subjects:
        return "no subject has scores on the same task in both"
    scored = a.facts.trials.filter(pl.col("score").is_not_null(), pl.col("task_id").is_in(shared))["subject"]
    lost = [name for name in b.facts.kinds if name in scored and all(row.subject != name for row in subjects)]
    if lost and not any(row.is_regression for row in subjects):
        return f"B has no score for {figures.listed(lost)} where A has one"
    return None


def _open_drops(found: list[Change], margin: float) -> list[Change]:
    """Those beyond the margin that may be chance, biggest first."""
    return [
        change
        for change in sorted(found, key=lambda change: change.comparison.paired_delta or 0)
        if (row := change.comparison).verdict == "inconclusive"
        and not row.is_regression
        and (row.paired_delta or 0) < -margin
    ]


def _headline(rows: list[Comparison], drops: list[Change]) -> str:
    verdicts = {row.subject: "worse" if row.is_regression else row.verdict for row in rows}
    if not drops:
        return regression_headline(verdicts)
    falls = figures.listed([_fall(drop.comparison) for drop in drops])
    falls += ", but this is not yet shown to be a regression."
    if "worse" in verdicts.values():
        return f"{regression_headline(verdicts)} {falls}"
    better = figures.listed([name for name, verdict in verdicts.items() if verdict == "better"])
    return f"{falls} {better} got better." if better else falls


def _fall(row: Comparison) -> str:
    return (
        f"{row.subject} fell from {figures.score(row.reference_mean)} to {figures.score(row.mean)}"
        f" (lower on {(row.sample.differences < 0).sum():,} of {counted(row.tasks, 'task')})"
    )


def _advice(drop: Change) -> str:
    row = drop.comparison
    among = f" when {row.family_size} subjects are compared" if row.family_size > 1 else ""
    tasks = f"about {counted(drop.tasks_needed, 'task')}" if drop.tasks_needed else "many more tasks"
    return (
        f"A drop like this on {counted(row.tasks, 'task')} can be chance{among}. If the drop of {row.subject} is real,"
        f" running both versions on {tasks} should show it."
    )


def _side(setup: Setup) -> Side:
    return Side(**setup.facts.run, judging_id=setup.facts.judging["judging_id"])


def _verdict_cell(row: SubjectDiff) -> str:
    if row.on_these_tasks and row.verdict in ("inconclusive", "equivalent"):
        return f"{row.on_these_tasks} on these tasks"
    return row.verdict or figures.UNKNOWN


def _blocks(diff: Diff) -> Iterator[Block]:
    yield Heading(f"From A to B, on {counted(diff.shared_tasks, 'shared task')}")
    yield Paragraph(diff.headline, is_key=True)
    if diff.advice:
        yield Paragraph(diff.advice)
    for letter, side in (("A", diff.a), ("B", diff.b)):
        yield Paragraph(f"{letter}: {side.name}, run {side.run_id}, {figures.moment(side.started_at)}")
    sides = f"A {diff.a.run_id[:8]}", f"B {diff.b.run_id[:8]}"  # Whole ids would split the table at 80 columns.
    rows = [
        [
            row.subject,
            *map(figures.score, (row.mean_a, row.mean_b)),
            figures.signed(row.paired_delta),
            _verdict_cell(row),
            figures.interval(row.ci_low, row.ci_high),
        ]
        for row in diff.subjects
    ]
    if rows:
        yield Table(["subject", *sides, "change", "verdict", "95% interval"], rows, prose=("verdict",))
    if diff.method == "sequential":
        yield Paragraph("A run stopped when its answer was clear, so these verdicts and intervals are sequential.")
    yield Heading("Set-up")
    changes = [[change.what, change.how] for change in diff.changes]
    yield Table(["changed", "how"], changes, prose=("how",)) if changes else Paragraph("Nothing changed.")
    for change in diff.changes:
        if change.diff:
            yield Verbatim(change.diff, f"The {change.what} prompt of {change.how.partition(': ')[0]}, from A to B")
    if diff.moved_tasks:
        rows = [
            [move.task_id, move.subject, *map(figures.score, (move.score_a, move.score_b)), figures.signed(move.delta)]
            for move in diff.moved_tasks
        ]
        yield Heading("Tasks that changed most")
        yield Table(["task", "subject", "A", "B", "change"], rows, prose=("subject",))
    yield from (Paragraph(f"Warning: {warning}") for warning in diff.warnings)
