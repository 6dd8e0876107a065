"""The sets of tasks that get verdicts of their own: each category, each expected label, each value of a column."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from worthit.spec.groups import slice_columns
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


def all_slices(tasks: pl.DataFrame, columns: Iterable[str]) -> list[Slice]:
    """By category, by these columns and by expected label."""
    return [*category_slices(tasks), *column_slices(tasks, columns), *label_slices(tasks)]


def partial_slices(slices: Iterable[Slice]) -> list[Slice]:
    """Without those that have all the tasks."""
    return [part for part in slices if not part.rows.all()]


def category_slices(tasks: pl.DataFrame) -> list[Slice]:
    names = tasks[CATEGORY].unique(maintain_order=True)
    return [Slice(None, name, (tasks[CATEGORY] == name).to_numpy()) for name in names]


def label_slices(tasks: pl.DataFrame) -> list[Slice]:
    """A task with several labels is in the slice of each."""
    rows: dict[str, Mask] = defaultdict(lambda: np.zeros(tasks.height, bool))
    for row, labels in enumerate(tasks["labels"].to_list()):
        for label in labels or ():
            rows[label][row] = True
    is_taken = bool(rows) and any(LABEL in json.loads(columns) for columns in tasks["columns"].unique())
    return [Slice(f"expected {LABEL}" if is_taken else LABEL, label, rows[label]) for label in sorted(rows)]


def named_columns(facts: Facts, names: Sequence[str]) -> list[str]:
    """As the tasks spell them. One that they lack, or that has too many values, is refused."""
    return slice_columns(names, list(map(json.loads, facts.tasks["columns"])), "--by") if names else []


def column_slices(tasks: pl.DataFrame, columns: Iterable[str]) -> list[Slice]:
    """A task with no value in a column is in none of its slices."""
    slices = []
    for column in columns:
        values = np.array(column_values(tasks, column), object)
        names = [name for name in dict.fromkeys(values) if name is not None]
        slices += [Slice(column, name, values == name) for name in names]
    return slices
