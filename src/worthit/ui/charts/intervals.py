"""Differences with their 95% intervals, one a row."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import altair as alt
from markupsafe import Markup

from worthit.report.gate.data import SubjectDiff
from worthit.report.gate.diff import Diff
from worthit.report.run.data import Ranking
from worthit.report.run.report import Report
from worthit.spec import figures
from worthit.spec.task import OVERALL
from worthit.ui.charts.svg import (
    ACCENT,
    BAD,
    CROWD,
    GOOD,
    MUTED,
    NARROW_LETTERS,
    NARROW_WIDTH,
    WASH,
    as_svg,
    distinct_labels,
    in_two_widths,
    label,
)

LOOKS = {
    "better": ("triangle-up", GOOD),
    "worse": ("triangle-down", BAD),
    "equivalent": ("square", ACCENT),
    "non-inferior": ("square", ACCENT),
    "inconclusive": ("circle", MUTED),
}


def deltas(report: Report, margin: float) -> Markup | None:
    return _intervals(
        report.rankings[OVERALL], f"Score minus that of {label(report.primary_baseline or '', 40)}", margin
    )


def changes(diff: Diff) -> Markup | None:
    return _intervals(diff.subjects, "Score in B minus score in A", 0)


def _intervals(tests: Sequence[Ranking | SubjectDiff], title: str, margin: float) -> Markup | None:
    if not any(test.verdict and test.paired_delta is not None for test in tests):
        return None
    about = f"{title}, with 95% intervals. The table has the figures."
    return in_two_widths(partial(_draw, tests, title, margin), about)


def _draw(tests: Sequence[Ranking | SubjectDiff], title: str, margin: float, is_narrow: bool) -> Markup:
    """In a narrow chart, the name and the verdict stand above the interval."""
    shown = [
        (test, test.verdict, test.paired_delta) for test in tests if test.verdict and test.paired_delta is not None
    ]
    letters, width, line = (60, 440, 22) if len(tests) > CROWD else (22, 270, 30)
    if is_narrow:
        letters, width, line = NARROW_LETTERS, NARROW_WIDTH + 30, 62
    labels = distinct_labels((test.subject for test in tests), letters)
    rows: list[dict[str, Any]] = [
        {"row": n, "name": labels[test.subject], "delta": delta, "low": test.ci_low, "high": test.ci_high}
        | {
            "words": f"{figures.signed(delta)} {test.verdict_word}",
            "shape": LOOKS[verdict][0],
            "color": LOOKS[verdict][1],
        }
        for n, (test, verdict, delta) in enumerate(shown)
    ]
    ends = [-margin, margin, *(row[key] or 0 for row in rows for key in ("low", "high", "delta"))]
    scale = alt.Scale(domain=[min(ends) - 0.02, max(ends) + 0.02], nice=False)

    def x(field: str) -> alt.X:
        return alt.X(
            f"{field}:Q",
            scale=scale,
            title=textwrap.wrap(title, NARROW_LETTERS + 4) if is_narrow else title,
            axis=alt.Axis(tickCount=5, labelExpr="datum.value ? format(datum.value, '+~r') : '0'"),
        )

    each = alt.Chart(alt.NamedData("rows")).encode(y=alt.Y("row:O", axis=None))
    colored = each.encode(color=alt.Color("color:N", scale=None))
    once = alt.Chart(alt.NamedData("band"))
    below = 18 if is_narrow else 0
    name_place: dict[str, Any] = {"align": "left", "x": 0, "dy": -17} if is_narrow else {"align": "right", "x": -12}
    chart = alt.layer(
        once.mark_rect(color=WASH).encode(x=x("low"), x2=alt.X2("high:Q")),
        once.mark_rule(color=MUTED, opacity=0.35 if is_narrow else 1).encode(x=x("zero")),
        colored.mark_rule(strokeWidth=2.5, strokeCap="round", yOffset=below).encode(x=x("low"), x2=alt.X2("high:Q")),
        colored.mark_point(size=150, yOffset=below).encode(x=x("delta"), shape=alt.Shape("shape:N", scale=None)),
        each.mark_text(**name_place).encode(text=alt.Text("name:N")),
        colored.mark_text(align="left", x=0 if is_narrow else width + 12).encode(text=alt.Text("words:N")),
    ).properties(width=width, height=max(line * len(rows), min(100 * len(rows), 210)))
    return as_svg(chart, rows=rows, band=[{"low": -margin, "high": margin, "zero": 0}])
