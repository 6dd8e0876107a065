"""Draws a sample of a file's tasks."""

from collections import defaultdict
from collections.abc import Sequence

from worthit.runtime.progress import current_progress
from worthit.spec.digest import digest
from worthit.spec.groups import groups_of
from worthit.spec.task import Task


def sample_of(tasks: Sequence[Task], size: int, seed: int) -> list[Task]:
    """Whole groups, until there are `size` tasks.

    They are drawn by id, so that the order of the rows doesn't matter and a larger sample holds a smaller one.
    """
    members = defaultdict(list)
    for task_id, group in groups_of(tasks).items():
        members[group].append(task_id)
    drawn: set[str] = set()
    for group, ids in sorted(members.items(), key=lambda item: digest(seed, min(item[1]))):
        if len(drawn) >= size:
            break
        if len(ids) <= size:
            drawn.update(ids)
            continue
        # Taken whole, it could cost many times what the user meant to spend.
        current_progress().warn(
            f'"sample" is {size:,}, and the group {group} has {len(ids):,} tasks, so only a part of it is drawn.'
            ' Raise "sample", or if these tasks are not related, set tasks: {path: ..., columns: {group: null}}.'
        )
        drawn.update(sorted(ids, key=lambda task_id: digest(seed, task_id))[: size - len(drawn)])
    return [task for task in tasks if task.id in drawn]
