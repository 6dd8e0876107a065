"""Every set-up that a search considered, by its cost and its score."""

import math

import altair as alt
from markupsafe import Markup

from worthit.report.run.search import SearchReport
from worthit.ui.charts.labels import place_labels
from worthit.ui.charts.svg import ACCENT, GOOD, INK, MUTED, PAPER, as_svg, distinct_labels
from worthit.ui.charts.value import log_ticks

WIDTH, HEIGHT = 900, 420
_MOST_NAMES = 16
_COLOURS = {"baseline": INK, "confirmed": GOOD, "not-confirmed": ACCENT, "finalist": ACCENT}


def setups(search: SearchReport, margin: float) -> Markup | None:
    """The baseline and the finalists are named, and the candidates too if they are few."""
    known = [
        (it, it.cost_ratio, it.score) for it in search.setups if it.cost_ratio is not None and it.score is not None
    ]
    if len(known) < 2:
        return None
    costs, scores = [cost for _, cost, _ in known], [score for *_, score in known]
    left, right, floor = min(filter(None, costs)) / 1.3, max(costs) * 1.3, scores[0] - margin
    bottom, top = min(*scores, floor) - 0.03, max(scores) + 0.03
    singles = [it.name for it, *_ in known if not it.second]
    named = {it.name for it, *_ in known if it.outcome in _COLOURS} | set(
        singles if len(singles) <= _MOST_NAMES else ()
    )
    names = distinct_labels(named, 44)
    points = [
        {
            "name": names.get(setup.name, ""),
            "cost": max(cost, left),  # What is free stands at the edge.
            "score": score,
            "shape": "square" if setup.outcome == "baseline" else "diamond" if setup.second else "circle",
            "stroke": _COLOURS.get(setup.outcome, MUTED),
            "fill": PAPER if setup.is_estimated else _COLOURS.get(setup.outcome, MUTED),
        }
        for setup, cost, score in sorted(known, key=lambda each: each[0].outcome in _COLOURS)
    ]
    labelled = [point for point in points if point["name"]]
    pixels = [
        (WIDTH * math.log(max(cost, left) / left) / math.log(right / left), HEIGHT * (top - score) / (top - bottom))
        for setup, cost, score in sorted(known, key=lambda each: each[0].outcome in _COLOURS)
        if setup.name in named
    ]
    spots = place_labels(pixels, [str(point["name"]) for point in labelled], WIDTH, HEIGHT)
    axis = alt.Axis(values=log_ticks(left, right), labelExpr="format(datum.value, '~r') + '×'")
    scale = alt.Scale(type="log", domain=[left, right], nice=False)
    x = alt.X("cost:Q", title="Cost, as a multiple of the baseline's (log scale)", scale=scale, axis=axis)
    y = alt.Y("score:Q", title="Score", scale=alt.Scale(domain=[bottom, top], nice=False)).axis(tickCount=5)
    labels = alt.Chart(alt.NamedData("labels"))
    chart = alt.layer(
        alt.Chart(alt.NamedData("floor")).mark_rule(color=MUTED, strokeDash=[3, 3]).encode(y=y),
        labels.mark_rule(color=MUTED, opacity=0.35).encode(
            x=alt.X("from_x:Q", scale=None), y=alt.Y("from_y:Q", scale=None), x2="to_x:Q", y2="to_y:Q"
        ),
        alt.Chart(alt.NamedData("points"))
        .mark_point(strokeWidth=1.5)
        .encode(x=x, y=y, shape=alt.Shape("shape:N", scale=None))
        .encode(fill=alt.Fill("fill:N", scale=None), stroke=alt.Stroke("stroke:N", scale=None)),
        labels.mark_text(align="left").encode(
            x=alt.X("left:Q", scale=None), y=alt.Y("middle:Q", scale=None), text="name:N"
        ),
    ).properties(width=WIDTH, height=HEIGHT)
    return as_svg(
        chart,
        "Each set-up's score against its cost. The table has the figures.",
        points=points,
        labels=[point | spot for point, spot in zip(labelled, spots, strict=True)],
        floor=[{"score": floor}],
    )
