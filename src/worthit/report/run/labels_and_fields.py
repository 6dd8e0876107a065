"""The figures of the `label` and `fields` checks, as a report holds them."""

from collections.abc import Mapping
from typing import Any

from worthit.spec.part import Part
from worthit.stages.rank import Ranked
from worthit.stats.classification import Classified, LabelScore

BY_SUBJECT = ("classification", "label_agreement", "fields", "field_agreement", "invented_fields")


class Confusion(Part):
    expected: str | None
    """None where a label was given beside all the expected ones."""
    answer: str | None
    """None where no label was given in its place, as in an output that failed or is unreadable."""
    trials: int


class LabelFigures(Part):
    trials: int
    macro_f1: float
    weighted_f1: float
    labels: dict[str, LabelScore]
    confusions: list[Confusion]
    """The commonest first."""


class Classification(LabelFigures):
    accuracy: float


class LabelAgreement(LabelFigures):
    agreement: float


class FieldAccuracy(Part):
    accuracy: float
    count: int
    """How many values were expected. Each item of a list has one."""


class FieldAgreement(Part):
    agreement: float
    count: int


def labels_and_fields(ranked: Ranked) -> dict[str, Any]:
    """The report's attributes in `BY_SUBJECT`."""
    right, agreeing = ranked.right, ranked.agreeing
    return {
        "classification": {
            name: Classification(accuracy=own.share_right, **_figures(own)) for name, own in right.labels.items()
        },
        "label_agreement": {
            name: LabelAgreement(agreement=own.share_right, **_figures(own)) for name, own in agreeing.labels.items()
        },
        "fields": {name: _shares(own, "accuracy") for name, own in right.fields.items()},
        "field_agreement": {name: _shares(own, "agreement") for name, own in agreeing.fields.items()},
        "invented_fields": ranked.inventions,
    }


def _figures(classified: Classified) -> dict[str, Any]:
    return {
        "trials": classified.answers,
        "macro_f1": classified.macro_f1,
        "weighted_f1": classified.weighted_f1,
        "labels": classified.labels,
        "confusions": [Confusion(expected=cell[0], answer=cell[1], trials=n) for cell, n in classified.confusions],
    }


def _shares(fields: Mapping[str, Mapping[str, Any]], measure: str) -> dict[str, dict[str, Any]]:
    return {name: {measure: row["share"], "count": row["count"]} for name, row in fields.items()}
