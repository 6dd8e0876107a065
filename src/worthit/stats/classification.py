"""Precision, recall and F1 of answers that are sets of labels. They equal scikit-learn's with `zero_division=0`."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from worthit.spec.part import Part

Labels = Collection[str]
"""Empty for an answer that failed or could not be read. That is wrong, and no label of its own."""
Cell = tuple[str | None, str | None]
"""Of a confusion matrix: an expected label, and the one given in its place. None stands for no label."""


class LabelScore(Part):
    precision: float
    """0 if the label was never given."""
    recall: float
    f1: float
    support: int
    """How many answers should have had it."""
    given: int
    right: int


@dataclass(frozen=True)
class Classified:
    answers: int
    share_right: float
    """Of the answers that have exactly the expected labels."""
    macro_f1: float
    weighted_f1: float
    labels: dict[str, LabelScore]
    """Each that was expected or given, by name."""
    confusions: list[tuple[Cell, int]]
    """The commonest first."""


def classify(pairs: Sequence[tuple[Labels, Labels]]) -> Classified:
    """Takes at least one pair of expected labels and given ones."""
    support = Counter(label for expected, _ in pairs for label in expected)
    given = Counter(label for _, answer in pairs for label in answer)
    cells = Counter(cell for pair in pairs for cell in cells_of(*pair))
    labels = {name: _score(cells[name, name], support[name], given[name]) for name in sorted(support | given)}
    confusions = [(cell, count) for cell, count in cells.items() if cell[0] != cell[1]]
    return Classified(
        answers=len(pairs),
        share_right=fmean(set(expected) == set(answer) for expected, answer in pairs),
        macro_f1=fmean(score.f1 for score in labels.values()),
        weighted_f1=fmean([score.f1 for score in labels.values()], [score.support for score in labels.values()]),
        labels=labels,
        confusions=sorted(confusions, key=lambda item: (-item[1], item[0][0] or "", item[0][1] or "")),
    )


def cells_of(expected: Labels, given: Labels) -> list[Cell]:
    """With several labels, each one that was missed is paired with each one that is too many."""
    missed: list[str | None] = [label for label in expected if label not in given]
    extra: list[str | None] = [label for label in given if label not in expected]
    wrong = product(missed or [None], extra or [None]) if missed or extra else ()
    return [*((label, label) for label in expected if label in given), *wrong]


def _score(right: int, support: int, given: int) -> LabelScore:
    precision, recall = right / given if given else 0.0, right / support if support else 0.0
    f1 = 2 * right / (support + given)
    return LabelScore(precision=precision, recall=recall, f1=f1, support=support, given=given, right=right)
