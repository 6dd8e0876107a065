"""Which tasks are related, and so count as one observation, and which columns cut the tasks into slices."""

import functools
import json
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from worthit.spec.column_names import column_key, find_columns
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few
from worthit.spec.passages import CONTEXT
from worthit.spec.task import Task

GROUP = "group"
GROUPING_COLUMNS = (GROUP, "conversation_id", "session_id", "thread_id", "document_id", CONTEXT, "passage")
"""A group is named for the first of these that joins it."""
ATTACHMENTS = "attachments_digest"
"""The column in which an importer tells tasks apart whose subjects saw more than the prompt."""
MOST_SLICE_VALUES = 50

_LONGEST_NAME = 60
_COLUMNS_SHOWN = 30


class Member(NamedTuple):
    """What decides a task's group."""

    task_id: str
    group: str | None
    columns: Mapping[str, object]
    brief: str | None
    """Equal for tasks that look the same to a subject. None if that is unknown."""


def slice_value(value: object) -> str | None:
    """A column's value as a name. None if it is blank."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip()) or None
    if value is None or value in ([], {}) or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def groups_of(tasks: Sequence[Task]) -> dict[str, str]:
    """The name of each task's group, by task id."""
    prompts = Counter(task.prompt for task in tasks)  # A brief is slow to hash, and few prompts are repeated.
    return find_groups(
        [
            Member(task.id, task.group, _columns(task), _brief(task) if prompts[task.prompt] > 1 else None)
            for task in tasks
        ]
    )


def _columns(task: Task) -> Mapping[str, object]:
    return {CONTEXT: task.context, **task.metadata} if task.context else task.metadata


def _brief(task: Task) -> str | None:
    if not task.has_prompt:
        return None
    unread_images = [image.path for image in task.images if not image.sha256]
    return digest(task.brief_hash(), unread_images)


def find_groups(members: Sequence[Member]) -> dict[str, str]:
    """Joins the tasks that share a value or a brief, directly or through others. Their order changes no name."""
    sharing = _sharing_a_value(members)
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for member in members:
        if member.brief:
            alike[member.brief, str(member.columns.get(ATTACHMENTS))].append(member.task_id)
    leaders = _leaders([member.task_id for member in members], [*sharing.values(), *alike.values()])
    names: dict[str, str] = {}
    for column, value in sorted(sharing, key=lambda link: (GROUPING_COLUMNS.index(link[0]), link[1])):
        shown = value if len(value) <= _LONGEST_NAME else digest(value)
        names.setdefault(leaders[sharing[column, value][0]], f"{column}={shown}")
    return {task_id: names.get(leader, f"task={leader}") for task_id, leader in leaders.items()}


def _sharing_a_value(members: Sequence[Member]) -> dict[tuple[str, str], list[str]]:
    """The ids of the tasks with each value of each grouping column."""
    values = {member.task_id: _grouping_values(member) for member in members}
    counts = Counter(link for own in values.values() for link in own.items())
    sharing = defaultdict(list)
    for task_id, own in values.items():
        telling = {column: value for column, value in own.items() if counts[column, value] < len(members)}
        if GROUP in telling:  # The user has said what this task belongs with, so the defaults have no say.
            telling = {GROUP: telling[GROUP]}
        for link in telling.items():
            sharing[link].append(task_id)
    return sharing


def _grouping_values(member: Member) -> dict[str, str]:
    values = {}
    for name, given in [*member.columns.items(), (GROUP, member.group)]:
        if (column := _grouping_column(name)) and (value := slice_value(given)):
            values[column] = value
    return values


@functools.lru_cache(maxsize=1024)
def _grouping_column(name: str) -> str | None:
    """Logs also write `conversationId`."""
    key = column_key(name).replace("_", "")
    return next((column for column in GROUPING_COLUMNS if column.replace("_", "") == key), None)


def _leaders(task_ids: Sequence[str], related: Iterable[Sequence[str]]) -> dict[str, str]:
    """For each task, the smallest id that it is joined to. This is union-find."""
    parents = {task_id: task_id for task_id in task_ids}

    def leader(task_id: str) -> str:
        while parents[task_id] != task_id:
            parents[task_id] = parents[parents[task_id]]
            task_id = parents[task_id]
        return task_id

    for first, *others in related:
        for other in others:
            low, high = sorted((leader(first), leader(other)))
            parents[high] = low
    return {task_id: leader(task_id) for task_id in task_ids}


def slice_columns(wanted: Sequence[str], rows: Sequence[Mapping[str, object]], place: str) -> list[str]:
    """The wanted columns, spelled as in `rows`, the tasks' extra columns. `place` is where they were named."""
    known = list(dict.fromkeys(name for row in rows for name in row)) if wanted else []
    found = []
    for name in wanted:
        spellings = [name] if name in known else find_columns(known, name)
        if not spellings and column_key(name) == "category":
            continue  # Categories are slices in any case.
        if not spellings:
            raise InputError(f'{place}: the tasks have no extra column "{name}". {_listing(known)}')
        if len(spellings) > 1:
            raise InputError(
                f'{place}: "{name}" could be "{spellings[0]}" or "{spellings[1]}". Spell it as one of them.'
            )
        values = {slice_value(row.get(spellings[0])) for row in rows} - {None}
        if not values:
            raise InputError(f'{place}: the column "{name}" is empty in every task.')
        if len(values) > MOST_SLICE_VALUES:
            raise InputError(
                f'{place}: the column "{name}" has {len(values):,} different values, and the limit is'
                f" {MOST_SLICE_VALUES}. Choose a column with fewer."
            )
        found.append(spellings[0])
    return list(dict.fromkeys(found))


def _listing(columns: Sequence[str]) -> str:
    if not columns:
        return "They have none."
    shown = first_few([f'"{name}"' for name in columns], _COLUMNS_SHOWN)
    return f"They have {shown}."
