"""How often each subject has each field of its JSON right."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.report.run.data import ReportData
from worthit.spec import figures

_ALL_FIELDS_UP_TO, _WEAKEST_SHOWN = 25, 15
_NAME_CHARACTERS = 40


@dataclass(frozen=True)
class FieldSection:
    is_agreement: bool
    shares: Mapping[str, Mapping[str, float]]
    """By subject and field."""

    @property
    def title(self) -> str:
        return "Agreement with the logged fields" if self.is_agreement else "Accuracy of each field"

    @property
    def fields(self) -> list[str]:
        """The weakest first."""
        names = sorted({name for own in self.shares.values() for name in own})
        return sorted(names, key=lambda name: min(own.get(name, 1) for own in self.shares.values()))


def field_sections(report: ReportData) -> list[FieldSection]:
    right = {subject: {name: it.accuracy for name, it in own.items()} for subject, own in report.fields.items()}
    same = {
        subject: {name: it.agreement for name, it in own.items()} for subject, own in report.field_agreement.items()
    }
    return [section for section in (FieldSection(False, right), FieldSection(True, same)) if section.shares]


def invention_note(report: ReportData) -> str | None:
    counts = [
        f"{name} in {figures.counted(count, 'output')}" for name, count in report.invented_fields.items() if count
    ]
    return f"Fields that are not expected count against {figures.listed(counts)}." if counts else None


def field_notes(report: ReportData) -> Iterator[str]:
    """For the summary."""
    for section in field_sections(report):
        name = section.fields[0]
        share, subject = min((own.get(name, 1), subject) for subject, own in section.shares.items())
        if share < 1:
            how = "agrees with the logs" if section.is_agreement else "is right"
            field = figures.excerpt(name, _NAME_CHARACTERS)
            yield f"The weakest field is {field}, where {subject} {how} in {figures.percent(share)}."


def field_blocks(report: ReportData) -> Iterator[Block]:
    for section in field_sections(report):
        names = section.fields
        shown = names if len(names) <= _ALL_FIELDS_UP_TO else names[:_WEAKEST_SHOWN]
        rows = [
            [
                figures.excerpt(name, _NAME_CHARACTERS),
                *(figures.score(own.get(name)) for own in section.shares.values()),
            ]
            for name in shown
        ]
        yield Heading(section.title)
        yield Table(["field", *section.shares], rows)
        if shown is not names:
            yield Paragraph(
                f"These are the weakest {len(shown)} of {len(names):,}. --format json and the web app have all of them."
            )
    if note := invention_note(report):
        yield Paragraph(note)
