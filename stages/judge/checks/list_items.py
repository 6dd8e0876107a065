"""Pairs the items of an expected list with those of the output's, in any order."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from worthit.spec.fields import parts_of
from worthit.stages.judge.checks.text import folded

_MOST_SPARE_ITEMS = 1000

Pairs = list[tuple[int, int]]


def best_pairs(gains: ArrayLike) -> Pairs:
    """The rows and columns with the largest sum, each used once."""
    table = np.asarray(gains, float)
    if not table.size:
        return []
    if min(table.shape) == 1:  # This spares most runs the import.
        return [divmod(int(table.argmax()), table.shape[1])]
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(table, maximize=True)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def likeliest_pairs(expected: Sequence[Any], given: Sequence[Any]) -> Pairs:
    """For lists that are too long to grade each item against each: by how many values they have in common."""
    given = given[: len(expected) + _MOST_SPARE_ITEMS]
    rows, columns = _holders(expected), _holders(given)
    shared = np.zeros((len(expected), len(given)))
    for value in rows.keys() & columns.keys():
        shared[np.ix_(rows[value], columns[value])] += 1
    return best_pairs(shared)


def _holders(items: Sequence[Any]) -> dict[tuple[str, str], list[int]]:
    holders = defaultdict(list)
    for position, item in enumerate(items):
        for value in set(_values(item)):
            holders[value].append(position)
    return holders


def _values(item: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if not (parts := parts_of(item)):
        yield name, folded(item) if isinstance(item, str) else json.dumps(item).removesuffix(".0")
    for step, part in parts:
        yield from _values(part, f"{name}.{step}" if isinstance(step, str) else name)
