"""Sums up each subject's labels and fields. Agreement with logged answers is kept apart from being right."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from worthit.spec.label_names import from_answer
from worthit.spec.logged import LOGGED
from worthit.stats.classification import Cell, Classified, Labels, cells_of, classify
from worthit.warehouse.facts import Facts


@dataclass(frozen=True)
class Summed:
    """Each is by subject, in the run's order."""

    labels: dict[str, Classified]
    fields: dict[str, dict[str, dict[str, Any]]]
    """By field: the `share` that is right, of a `count`."""


def summed_up(facts: Facts, *, is_agreement: bool) -> Summed:
    pairs, fields = defaultdict(list), defaultdict[str, dict[str, dict[str, Any]]](dict)
    for subject, _, expected, given in _label_answers(facts, is_agreement):
        pairs[subject].append((expected, given))
    for row in facts.answers.fields:
        if row["is_agreement"] == is_agreement and row["field"] is not None:
            fields[row["subject"]][row["field"]] = row
    subjects = [name for name in facts.kinds if not (is_agreement and name == LOGGED)]
    return Summed(
        labels={name: classify(pairs[name]) for name in subjects if name in pairs},
        fields={name: fields[name] for name in subjects if name in fields},
    )


def inventions(facts: Facts) -> dict[str, int]:
    """For each subject that was graded by fields, how many of its outputs have one that is not expected."""
    rows = [row for row in facts.answers.fields if row["field"] is None]
    own = {name: [row["met"] or 0 for row in rows if row["subject"] == name] for name in facts.kinds}
    return {name: sum(counts) for name, counts in own.items() if counts}


def tasks_in_cell(facts: Facts, subject: str, cell: Cell, *, is_agreement: bool) -> set[str]:
    return {
        task_id
        for name, task_id, expected, given in _label_answers(facts, is_agreement)
        if name == subject and cell in cells_of(expected, given)
    }


def _label_answers(facts: Facts, is_agreement: bool) -> Iterator[tuple[str, str, Labels, Labels]]:
    for row in facts.answers.labels.iter_rows(named=True):
        if row["is_agreement"] == is_agreement:
            given = from_answer(row["answer"]) if row["answer"] else []
            yield row["subject"], row["task_id"], row["expected_labels"], given
