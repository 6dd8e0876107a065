"""The sets of tasks that get verdicts of their own: each category, and each value of a column."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from worthit.spec.groups import slice_columns
from worthit.stats.sample import Mask
from worthit.warehouse.facts import Facts
from worthit.warehouse.tasks import column_values

CATEGORY = "category"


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
