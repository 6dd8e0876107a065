"""Scores and verdicts for each value of a column."""

from collections.abc import Iterator

from worthit.report.document import Block, Heading, Paragraph, Table
from worthit.report.run.data import Ranking, ReportData
from worthit.spec import figures
from worthit.stages.rank.decision import Decision
from worthit.stages.rank.slices import CATEGORY


def listed_slices(report: ReportData) -> dict[str, dict[str, list[Ranking]]]:
    return {name: own for name, own in report.slices.items() if name != report.label_column or report.is_by_label}


def slice_blocks(report: ReportData) -> Iterator[Block]:
    for column, by_value in listed_slices(report).items():
        columns = [column, "subject", "tasks", "score", "delta", "verdict", "95% interval"]
        shown = len(columns) if report.primary_baseline else 4
        rows = [[value, *_cells(row)][:shown] for value, ranking in by_value.items() for row in ranking]
        yield Heading(f"By {column}")
        yield Table(columns[:shown], rows, prose=(column, "subject", "verdict"))
        if note := undeclared_weakness(report, column):
            yield Paragraph(note)


def undeclared_weakness(report: ReportData, column: str) -> str | None:
    """A column that is picked after the fact has no say in the decision, but the reader has to know."""
    decision = report.decision
    values = [
        value
        for value, ranking in report.slices[column].items()
        if f"{column}={value}" not in decision.weak_slices and any(_is_worse(row, decision) for row in ranking)
    ]
    if not values or column in (CATEGORY, report.label_column):
        return None
    return (
        f"{decision.subject} is worse than another subject where {column} is {figures.listed(values, 'or')}."
        f" The decision allows only for the columns under `slices`, so add {column} there."
    )


def _is_worse(row: Ranking, decision: Decision) -> bool:
    """Whether this row shows the decision's subject to be worse."""
    if decision.action == "keep":
        return row.verdict == "better"
    return row.subject == decision.subject and row.verdict == "worse"


def _cells(row: Ranking) -> list[str]:
    own = [row.subject, f"{row.tasks_used:,}", figures.score(row.mean)]
    if not row.verdict:
        return [*own, "", "baseline", ""]
    return [*own, figures.signed(row.paired_delta), row.verdict_word, figures.interval(row.ci_low, row.ci_high)]
