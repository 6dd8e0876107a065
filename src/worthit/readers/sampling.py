"""Draws a sample of a file's tasks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from worthit.runtime.progress import current_progress
from worthit.spec.digest import digest
from worthit.spec.groups import groups_of
from worthit.spec.task import Task

T = TypeVar("T")


def sample_of(tasks: Sequence[Task], size: int, seed: int) -> list[Task]:
    """They are drawn by id, so that the order of the rows doesn't matter and a larger sample holds a smaller one."""
    members = defaultdict(list)
    for task_id, group in groups_of(tasks).items():
        members[group].append(task_id)
    groups = sorted(members.items(), key=lambda item: digest(seed, min(item[1])))
    in_order = ((group, sorted(ids, key=lambda task_id: digest(seed, task_id))) for group, ids in groups)
    drawn = set(whole_groups(in_order, size, "set tasks: {path: ..., columns: {group: null}}"))
    return [task for task in tasks if task.id in drawn]


def whole_groups(groups: Iterable[tuple[str, Sequence[T]]], size: int, to_ungroup: str) -> list[T]:
    """The members of the first of these named groups, until there are `size`."""
    drawn: list[T] = []
    for group, members in groups:
        if len(drawn) >= size:
            break
        if len(members) <= size:
            drawn += members
            continue
        # Taken whole, it could cost many times what the user meant to spend.
        current_progress().warn(
            f'"sample" is {size:,}, and the group {group} has {len(members):,} tasks, so only a part of it is drawn.'
            f' Raise "sample", or if these tasks are not related, {to_ungroup}.'
        )
        drawn += members[: size - len(drawn)]
    return drawn
