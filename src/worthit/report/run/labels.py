"""Each subject's F1, each label's precision and recall, and which labels are confused."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.report.run.data import ReportData
from worthit.report.run.labels_and_fields import Confusion, LabelFigures
from worthit.spec import figures
from worthit.spec.listing import first_few
from worthit.stats.classification import Cell, LabelScore

NO_LABEL = "(no label)"
_ALL_LABELS_UP_TO, _WEAKEST_SHOWN = 25, 15
_CONFUSIONS_SHOWN = 3
_MOST_IN_A_MATRIX = 80
_NAME_CHARACTERS = 40


@dataclass(frozen=True)
class Matrix:
    rows: list[str | None]
    columns: list[str | None]
    counts: Mapping[Cell, int]
    totals: Mapping[str | None, int]
    """Of each row."""
    left_out: int
    """How many labels it has no room for."""


@dataclass(frozen=True)
class LabelSection:
    is_agreement: bool
    subjects: Mapping[str, LabelFigures]
    shares: Mapping[str, float]

    @property
    def title(self) -> str:
        return "Agreement with the logged labels" if self.is_agreement else "Labels"

    @property
    def measure(self) -> str:
        return "agreement" if self.is_agreement else "accuracy"

    @property
    def reference(self) -> str:
        return "logged" if self.is_agreement else "expected"

    @property
    def labels(self) -> list[str]:
        """Those whose lowest F1 is lowest come first, and of those the commonest."""
        scores: dict[str, list[LabelScore]] = {}
        for own in self.subjects.values():
            for label, score in own.labels.items():
                scores.setdefault(label, []).append(score)
        return sorted(scores, key=lambda name: (*min((it.f1, -it.support) for it in scores[name]), name))

    def support(self, label: str) -> int:
        return max(own.labels[label].support for own in self.subjects.values() if label in own.labels)

    def matrix(self, subject: str) -> Matrix:
        own = self.subjects[subject]
        counts: dict[Cell, int] = {(label, label): score.right for label, score in own.labels.items()}
        counts |= {(it.expected, it.answer): it.trials for it in own.confusions}
        confused, totals = Counter[str | None](), Counter[str | None]()
        for (expected, answer), count in counts.items():
            totals[expected] += count
            confused.update(dict.fromkeys((expected, answer), count) if expected != answer else {})
        shown = sorted(sorted(own.labels, key=lambda label: -confused[label])[:_MOST_IN_A_MATRIX])
        rows = [label for label in (*shown, None) if totals[label]]
        columns: list[str | None] = [*shown]
        if any(it.answer is None for it in own.confusions):
            columns.append(None)
        return Matrix(rows, columns, counts, totals, len(own.labels) - len(shown))


def label_sections(report: ReportData) -> list[LabelSection]:
    sections = [
        LabelSection(False, report.classification, {name: it.accuracy for name, it in report.classification.items()}),
        LabelSection(True, report.label_agreement, {name: it.agreement for name, it in report.label_agreement.items()}),
    ]
    return [section for section in sections if section.subjects]


def precision_and_recall(score: LabelScore | None) -> str:
    precision = score.precision if score and score.given else None
    return f"{figures.score(precision)} / {figures.score(score.recall if score and score.support else None)}"


def label_notes(report: ReportData) -> Iterator[str]:
    """For the summary."""
    for section in label_sections(report):
        best = sorted(section.subjects.items(), key=lambda item: -item[1].macro_f1)
        each = first_few([f"{name} {figures.score(own.macro_f1)}" for name, own in best])
        yield f"Macro F1{' against the logged labels' if section.is_agreement else ''}: {each}."


def label_blocks(report: ReportData) -> Iterator[Block]:
    for section in label_sections(report):
        rows = [
            [name, f"{own.trials:,}", *map(figures.score, (section.shares[name], own.macro_f1, own.weighted_f1))]
            for name, own in section.subjects.items()
        ]
        yield Heading(section.title)
        yield Table(["subject", "trials", section.measure, "macro F1", "weighted F1"], rows)
        yield from _each_label(section)
        yield from _confusions(section)


def _each_label(section: LabelSection) -> Iterator[Block]:
    labels = section.labels
    shown = labels if len(labels) <= _ALL_LABELS_UP_TO else labels[:_WEAKEST_SHOWN]
    rows = [
        [
            _name(label),
            f"{section.support(label):,}",
            *(precision_and_recall(own.labels.get(label)) for own in section.subjects.values()),
        ]
        for label in shown
    ]
    rest = f" These are {len(shown)} of {len(labels):,}. --format json and the web app have all of them."
    yield Paragraph(f"Precision / recall, the weakest label first.{rest if shown is not labels else ''}")
    yield Table(["label", "trials", *section.subjects], rows)


def _confusions(section: LabelSection) -> Iterator[Block]:
    def row(name: str, it: Confusion) -> list[str]:
        return [name, _name(it.expected), _name(it.answer), f"{it.trials:,}"]

    rows = [row(name, it) for name, own in section.subjects.items() for it in own.confusions[:_CONFUSIONS_SHOWN]]
    if rows:
        yield Paragraph("The commonest confusions:")
        yield Table(["subject", section.reference, "answered", "trials"], rows, prose=(section.reference, "answered"))


def _name(label: str | None) -> str:
    return NO_LABEL if label is None else figures.excerpt(label, _NAME_CHARACTERS)
