"""The sets of tasks that get verdicts of their own: each category, each expected label, each value of a column."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from worthit.spec.groups import slice_columns, slice_value
from worthit.spec.task import Task
from worthit.stats.sample import Mask
from worthit.warehouse.facts import Facts
from worthit.warehouse.tasks import column_values

CATEGORY, LABEL = "category", "label"


@dataclass(frozen=True)
class Slice:
    column: str | None
    """None for a category."""
    value: str
    rows: Mask
    """Which of the run's tasks it has."""

    @property
    def name(self) -> str:
        return self.value if self.column is None else f"{self.column}={self.value}"


def category_slices(facts: Facts) -> list[Slice]:
    return [Slice(None, name, (facts.tasks[CATEGORY] == name).to_numpy()) for name in facts.categories]


def label_slices(facts: Facts) -> list[Slice]:
    """A task with several labels is in the slice of each."""
    rows: dict[str, Mask] = defaultdict(lambda: np.zeros(facts.tasks.height, bool))
    for row, labels in enumerate(facts.tasks["labels"].to_list()):
        for label in labels or ():
            rows[label][row] = True
    is_taken = bool(rows) and any(LABEL in json.loads(columns) for columns in facts.tasks["columns"].unique())
    return [Slice(f"expected {LABEL}" if is_taken else LABEL, label, rows[label]) for label in sorted(rows)]


def slices_of(tasks: Sequence[Task], columns: Sequence[str]) -> list[Slice]:
    """Of tasks that are not ranked: by category, expected label and these columns. None has all the tasks."""
    rows: dict[tuple[str | None, str], Mask] = defaultdict(lambda: np.zeros(len(tasks), bool))
    for row, task in enumerate(tasks):
        values = [(None, task.category), *((LABEL, label) for label in task.expected_labels)]
        for column, value in [*values, *((name, slice_value(task.metadata.get(name))) for name in columns)]:
            if value is not None:
                rows[column, value][row] = True
    return [Slice(*key, mask) for key, mask in rows.items() if not mask.all()]


def named_columns(facts: Facts, names: Sequence[str]) -> list[str]:
    """As the tasks spell them. One that they lack, or that has too many values, is refused."""
    return slice_columns(names, list(map(json.loads, facts.tasks["columns"])), "--by") if names else []


def column_slices(facts: Facts, columns: Iterable[str]) -> list[Slice]:
    """A task with no value in a column is in none of its slices."""
    slices = []
    for column in columns:
        values = np.array(column_values(facts.tasks, column), object)
        names = [name for name in dict.fromkeys(values) if name is not None]
        slices += [Slice(column, name, values == name) for name in names]
    return slices
