"""Finds the tasks that imported scores are of."""

from collections.abc import Sequence
from typing import Any

from worthit.readers.importers.score import ScoreRow
from worthit.spec.column_names import find_columns
from worthit.spec.errors import InputError
from worthit.spec.groups import GROUP, slice_columns, slice_value
from worthit.spec.task import NO_PROMPT, Task


def tasks_of(scores: Sequence[ScoreRow]) -> dict[str, Task]:
    """The first row that says something of a task stands for it."""
    varying = _varying_columns(scores)
    if named := find_columns(varying, GROUP):
        raise InputError(f'The rows of the task "{varying[named[0]]}" give it different groups. A task has one group.')
    said: dict[str, dict[str, Any]] = {}
    for score in scores:
        task = said.setdefault(score.task_id, {"metadata": {}})
        for name in ("category", "prompt", "expected"):
            if task.get(name) is None or (getattr(score, name) and not task[name]):
                task[name] = getattr(score, name)
        for column, value in score.metadata.items():
            if column not in varying and column not in task["metadata"] and slice_value(value) is not None:
                task["metadata"][column] = value
    return {id: Task(id=id, **task | {"prompt": task["prompt"] or NO_PROMPT}) for id, task in said.items()}


def slices_of(wanted: Sequence[str], scores: Sequence[ScoreRow], tasks: Sequence[Task]) -> list[str]:
    varying = _varying_columns(scores) if wanted else {}
    if named := find_columns(varying, *wanted):
        raise InputError(
            f'--slices: the rows of the task "{varying[named[0]]}" differ in "{named[0]}", so that column describes'
            " trials and can't slice the tasks."
        )
    return slice_columns(wanted, [task.metadata for task in tasks], "--slices")


def _varying_columns(scores: Sequence[ScoreRow]) -> dict[str, str]:
    """Those that describe a trial, such as a time, each with a task whose rows differ in it."""
    firsts: dict[tuple[str, str], str] = {}
    varying: dict[str, str] = {}
    for score in scores:
        for column, given in score.metadata.items():
            if column in varying or (value := slice_value(given)) is None:
                continue
            if firsts.setdefault((score.task_id, column), value) != value:
                varying[column] = score.task_id
    return varying
