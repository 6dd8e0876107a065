"""One small chart for each subject over the nights, so that no line has to be told from another by its colour."""

from collections.abc import Callable, Iterator
from datetime import UTC
from functools import partial
from typing import Any

import altair as alt
from markupsafe import Markup

from worthit.report.history.trend import Night, Trend
from worthit.ui.charts.svg import (
    ACCENT,
    BAD,
    INK,
    MUTED,
    NARROW_LETTERS,
    NARROW_WIDTH,
    PAPER,
    WARN,
    as_svg,
    distinct_labels,
    in_two_widths,
)

WIDTH, ROW_HEIGHT, ROW_GAP = 480, 80, 48
MOST_MARKED_POINTS = 45

_FLAG_Y = -9
_CROSS = "M-1,-1L1,1M-1,1L1,-1"
_DAY_MS = 86_400_000
_DATE_FORMATS = {150 * _DAY_MS: "%b %Y", 5 * _DAY_MS: "%b %-d", 600_000: "%b %-d %H:%M", -1: "%H:%M:%S"}


def scores_over_time(trend: Trend) -> Markup | None:
    rows = list(_rows(trend, lambda night: night.means, with_baseline=True))
    return _chart(trend, rows, "score", ".2~f", alt.Scale(zero=False))


def costs_over_time(trend: Trend) -> Markup | None:
    rows = list(_rows(trend, lambda night: night.costs_usd, with_baseline=False))
    most = max((row.get("value", 0) for row in rows), default=0)
    return _chart(trend, rows, "cost", "$,.2f" if most >= 0.05 else "$~r", alt.Scale(zero=True)) if most else None


def _rows(
    trend: Trend, values_of: Callable[[Night], dict[str, float | None]], *, with_baseline: bool
) -> Iterator[dict[str, Any]]:
    """For each subject: its points, its name, the changes of set-up, the failed nights and the accepted one."""
    times = list(map(_wall_clock_ms, trend.nights))
    for row, subject in enumerate(trend.subjects):
        points = [
            {"row": row, "at": at, "value": value, "whole": night.status == "complete"}
            | {
                "base": values_of(night).get(night.baseline or "")
                if with_baseline and subject != night.baseline
                else None
            }
            for at, night in zip(times, trend.nights, strict=True)
            if (value := values_of(night).get(subject)) is not None
        ]
        if points:
            yield from points
            yield {"row": row, "name": subject}
            for at, night in zip(times, trend.nights, strict=True):
                if night.changes:
                    yield {"row": row, "changed": at, "letters": "".join(what[0].upper() for what in night.changes)}
                if night.has_failed:
                    yield {"row": row, "flagged": at, "is_failure": True}
                if night.is_accepted:
                    yield {"row": row, "flagged": at, "is_failure": False}


def _chart(trend: Trend, rows: list[dict[str, Any]], what: str, format: str, scale: alt.Scale) -> Markup | None:
    if not rows:
        return None
    about = f"Each subject's {what} over time. The table of runs has the figures, and says which runs failed."
    return in_two_widths(partial(_draw, trend, rows, format, scale), about)


def _draw(trend: Trend, rows: list[dict[str, Any]], format: str, scale: alt.Scale, is_narrow: bool) -> Markup:
    labels = distinct_labels(trend.subjects, NARROW_LETTERS - 6 if is_narrow else 60)
    rows = [row | {"name": labels[row["name"]]} if "name" in row else row for row in rows]
    first, last = _wall_clock_ms(trend.nights[0]), _wall_clock_ms(trend.nights[-1])
    slack = max(2000, (last - first) / 40)
    dates = next(date_format for longer_than, date_format in _DATE_FORMATS.items() if last - first > longer_than)
    when = alt.X("at:T", title=None, scale=alt.Scale(type="utc", domain=[first - slack, last + slack]))
    when = when.axis(tickCount=4, grid=False, format=dates, labelOverlap=True, labelSeparation=12, labelPadding=18)
    value = alt.Y("value:Q", title=None, scale=scale).axis(tickCount=3, format=format, minExtent=52)

    chart, is_sparse = alt.Chart(), len(trend.nights) <= MOST_MARKED_POINTS
    points = chart.transform_filter("isValid(datum.value)").encode(x=when, y=value)
    changes = chart.transform_filter("datum.changed").encode(x=alt.X("changed:T", title=None))
    flags = chart.transform_filter("datum.flagged").encode(x=alt.X("flagged:T", title=None))
    failed, accepted = flags.transform_filter("datum.is_failure"), flags.transform_filter("!datum.is_failure")
    marked = points if is_sparse else points.transform_filter("!datum.whole")
    layers = alt.layer(
        points.mark_line(color=ACCENT, strokeWidth=2 if is_sparse else 1.2),
        points.mark_line(color=MUTED, strokeWidth=1, opacity=0.7, strokeDash=[3, 2]).encode(y=alt.Y("base:Q")),
        marked.mark_point(
            size=36, stroke=ACCENT, strokeWidth=1.5, fill=alt.expr(f"datum.whole ? '{ACCENT}' : '{PAPER}'")
        ),
        changes.mark_rule(color=WARN, strokeDash=[2, 3]),
        changes.mark_text(color=WARN, y=ROW_HEIGHT + 8, fontSize=12, fontWeight=600).encode(text=alt.Text("letters:N")),
        accepted.mark_rule(color=INK),
        accepted.mark_point(shape="diamond", y=_FLAG_Y, size=260, filled=False, stroke=INK, strokeWidth=1.2),
        failed.mark_point(shape=_CROSS, y=_FLAG_Y, size=40, filled=False, stroke=BAD, strokeWidth=1.8),
        chart.transform_filter("datum.name")
        .mark_text(align="left", x=0, y=-26, fontWeight=600)
        .encode(text=alt.Text("name:N")),
    ).properties(width=NARROW_WIDTH if is_narrow else WIDTH, height=ROW_HEIGHT)
    facets = layers.facet(
        row=alt.Row("row:O", header=None), data=alt.NamedData("rows"), spacing=ROW_GAP, bounds="flush"
    )
    return as_svg(facets, rows=rows)


def _wall_clock_ms(night: Night) -> int:
    """Local time as if it were UTC, so that the axis agrees with the tables whatever zone the renderer assumes."""
    return int(night.started_at.astimezone().replace(tzinfo=UTC).timestamp() * 1000)
