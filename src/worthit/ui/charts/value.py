"""Score against cost, with the frontier, intervals and the equal-cost controls."""

import math
import textwrap
from functools import partial
from typing import Any

import altair as alt
from markupsafe import Markup

from worthit.report.run.data import Ranking
from worthit.report.run.report import Report
from worthit.report.run.scorecard import stats_of
from worthit.spec.task import OVERALL
from worthit.ui.charts.labels import place_labels
from worthit.ui.charts.svg import (
    ACCENT,
    CROWD,
    MUTED,
    NARROW_LETTERS,
    NARROW_WIDTH,
    PAPER,
    as_svg,
    distinct_labels,
    in_two_widths,
)

_LOG_FROM = 12
"""Where one subject costs this many times as much as another, a linear axis would pile up the cheap ones."""


def is_crowded(report: Report) -> bool:
    return len(report.rankings[OVERALL]) > CROWD


def score_against_cost(report: Report) -> Markup | None:
    costs = _costs(report)[0]
    if sum(row.mean is not None and row.subject in costs for row in report.rankings[OVERALL]) < 2:
        return None
    about = "Each subject's mean score against its cost, with 95% intervals. The table has the figures."
    return in_two_widths(partial(_draw, report), about)


def _draw(report: Report, is_narrow: bool) -> Markup:
    costs, title, number_format = _costs(report)
    letters = 18 if is_narrow else 44 if is_crowded(report) else 28
    labels = distinct_labels((row.subject for row in report.rankings[OVERALL]), letters)
    points = {
        row.subject: _point(report, row, number, labels[row.subject], costs[row.subject], row.mean, is_narrow)
        for number, row in enumerate(report.rankings[OVERALL], 1)
        if row.mean is not None and row.subject in costs
    }
    width, height = (900, 480) if is_crowded(report) else (460, max(225, 30 * len(points)))
    width, height = (NARROW_WIDTH, 280) if is_narrow else (width, height)
    least, most = min(costs.values()), max(costs.values())
    is_log = 0 < _LOG_FROM * least <= most
    # The interval of a tiny run can be enormous, and is cut off at the edge.
    right = 1.12 * min(2 * most, max(point["cost_high"] for point in points.values()))
    left = max(least / 2, min(point["cost_low"] for point in points.values())) / 1.12 if is_log else 0
    bottom = max(-0.03, min(point["score_low"] for point in points.values()) - 0.04)
    top = min(1.03, max(point["score_high"] for point in points.values()) + 0.04)

    def across(cost: float) -> float:
        return math.log(cost / left) / math.log(right / left) if is_log else cost / right

    pixels = [
        (width * across(point["cost"]), height * (top - point["score"]) / (top - bottom)) for point in points.values()
    ]
    spots = place_labels(pixels, [point["name"] for point in points.values()], width, height)
    for point, spot in zip(points.values(), spots, strict=True):
        point |= spot
    pairs = [
        points[test.subject] | {"cost2": points[test.control]["cost"], "score2": points[test.control]["score"]}
        for test in report.controls
        if {test.subject, test.control} <= points.keys()
    ]

    def x(field: str) -> alt.X:
        scale = alt.Scale(type="log" if is_log else "linear", domain=[left, right], nice=False, clamp=True)
        axis = alt.Axis(values=log_ticks(left, right)) if is_log else alt.Axis(tickCount=6)
        axis.labelExpr, axis.labelOverlap, axis.labelSeparation = number_format, True, 8
        words = title + " (log scale)" * is_log
        lines = textwrap.wrap(words, NARROW_LETTERS + 4) if is_narrow else words
        return alt.X(f"{field}:Q", title=lines, scale=scale, axis=axis)

    def y(field: str) -> alt.Y:
        scale = alt.Scale(domain=[bottom, top], nice=False, clamp=True)
        return alt.Y(f"{field}:Q", title="Mean score", scale=scale).axis(tickCount=5)

    place = {"x": x("cost"), "y": y("score")}
    each = alt.Chart(alt.NamedData("points"))
    in_pixels = each.encode(x=alt.X("left:Q", scale=None), y=alt.Y("middle:Q", scale=None))
    bars = each.mark_rule(color=ACCENT, strokeWidth=1.5).encode(opacity=alt.Opacity("strength:Q", scale=None))
    chart = alt.layer(
        bars.encode(x=x("cost_low"), x2=alt.X2("cost_high:Q"), y=y("score")),
        bars.encode(x=x("cost"), y=y("score_low"), y2=alt.Y2("score_high:Q")),
        alt.Chart(alt.NamedData("frontier")).mark_line(color=ACCENT, opacity=0.45, strokeWidth=2).encode(**place),
        alt.Chart(alt.NamedData("pairs"))
        .mark_rule(color=MUTED, strokeDash=[3, 3])
        .encode(**place, x2=alt.X2("cost2:Q"), y2=alt.Y2("score2:Q")),
        each.mark_rule(color=MUTED, opacity=0.35).encode(
            x=alt.X("from_x:Q", scale=None), y=alt.Y("from_y:Q", scale=None), x2=alt.X2("to_x:Q"), y2=alt.Y2("to_y:Q")
        ),
        each.mark_point(stroke=ACCENT, strokeWidth=2).encode(
            **place, shape=alt.Shape("shape:N", scale=None), fill=alt.Fill("fill:N", scale=None)
        ),
        in_pixels.mark_text(align="left").encode(text=alt.Text("name:N")),
    ).properties(width=width, height=height)
    frontier = [point for point in points.values() if point["fill"] == ACCENT]
    return as_svg(chart, points=list(points.values()), frontier=frontier, pairs=pairs)


def log_ticks(left: float, right: float) -> list[float]:
    powers = range(math.floor(math.log10(left)), math.ceil(math.log10(right)))
    ticks = [step * 10.0**power for power in powers for step in ((1, 2, 5) if len(powers) < 5 else (1,))]
    return [tick for tick in ticks if left <= tick <= right]


def _point(
    report: Report, row: Ranking, number: int, name: str, cost: float, score: float, is_narrow: bool
) -> dict[str, Any]:
    """Its bars are the paired intervals against the baseline, drawn around the point."""
    is_baseline = row.subject == report.primary_baseline
    is_control = any(test.control == row.subject for test in report.controls)
    is_chosen = report.decision.subject == row.subject
    if is_crowded(report):
        is_named = not is_narrow and (row.on_frontier or is_baseline or is_chosen)
        name = f"{number} {name}" if is_named else str(number)
    below, above = ((end - (row.paired_delta or 0) if end is not None else 0) for end in (row.ci_low, row.ci_high))
    less, more = (
        end / row.cost_ratio if end and row.cost_ratio else 1 for end in (row.cost_ratio_low, row.cost_ratio_high)
    )
    return {
        "name": name,
        "cost": cost,
        "cost_low": cost * less,
        "cost_high": cost * more,
        "score": score,
        "score_low": max(0, score + below),
        "score_high": min(1, score + above),
        "shape": "square" if is_baseline else "diamond" if is_control else "circle",
        "fill": ACCENT if row.on_frontier else PAPER,
        "strength": 0.7 if row.on_frontier else 0.2,
    }


def _costs(report: Report) -> tuple[dict[str, float], str, str]:
    """By subject, with the axis's title and format. Without a baseline that costs something, in dollars."""
    multiples = {row.subject: row.cost_ratio for row in report.rankings[OVERALL] if row.cost_ratio is not None}
    if any(multiples.values()):
        return (
            multiples,
            f"{report.cost_unit.capitalize()}, as a multiple of the baseline's",
            "format(datum.value, '~r') + '×'",
        )
    overall = [stat for (_, bucket), stat in stats_of(report).items() if bucket == OVERALL and not stat.is_cost_partial]
    dollars = {stat.subject: stat.cost_usd / stat.trials for stat in overall if stat.cost_usd is not None}
    return dollars if any(dollars.values()) else {}, "Cost of a trial", "format(datum.value, '$~r')"
