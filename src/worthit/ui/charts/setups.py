"""Every set-up that a search considered, by its cost and its score."""

import math
from collections.abc import Sequence
from functools import partial

import altair as alt
from markupsafe import Markup

from worthit.report.run.search import Point, SearchReport
from worthit.ui.charts.labels import place_labels
from worthit.ui.charts.svg import ACCENT, GOOD, INK, MUTED, NARROW_WIDTH, PAPER, as_svg, distinct_labels, in_two_widths
from worthit.ui.charts.value import log_ticks

WIDTH, HEIGHT = 900, 420
_MOST_NAMES = 16
_COLOURS = {"baseline": INK, "confirmed": GOOD, "not-confirmed": ACCENT}


def setups(search: SearchReport, margin: float) -> Markup | None:
    if len(search.points) < 2:
        return None
    about = "Each set-up's score against its cost. The table has the figures."
    return in_two_widths(partial(_draw, search.points, margin), about)


def _draw(points: Sequence[Point], margin: float, is_narrow: bool) -> Markup:
    """The baseline and the tested set-ups are named, and the candidates too if they are few."""
    width, letters = (NARROW_WIDTH, 22) if is_narrow else (WIDTH, 44)
    costs, scores = [it.cost for it in points], [it.score for it in points]
    left, right, floor = min(costs) / 1.3, max(costs) * 1.3, scores[0] - margin
    bottom, top = min(*scores, floor) - 0.03, max(scores) + 0.03
    has_room = not is_narrow and sum(not it.setup.is_estimated for it in points) <= _MOST_NAMES
    named = [it for it in points if it.setup.outcome in _COLOURS or (has_room and not it.setup.is_estimated)]
    names = list(distinct_labels((it.setup.name for it in named), letters).values())
    pixels = [
        (width * math.log(it.cost / left) / math.log(right / left), HEIGHT * (top - it.score) / (top - bottom))
        for it in named
    ]
    spots = place_labels(pixels, names, width, HEIGHT)
    axis = alt.Axis(values=log_ticks(left, right), labelExpr="format(datum.value, '~r') + '×'", labelOverlap=True)
    scale = alt.Scale(type="log", domain=[left, right], nice=False)
    title = ["Cost, as a multiple of the baseline's", "(log scale)"]
    x = alt.X("cost:Q", title=title if is_narrow else " ".join(title), scale=scale, axis=axis)
    y = alt.Y("score:Q", title="Score", scale=alt.Scale(domain=[bottom, top], nice=False)).axis(tickCount=5)
    labels = alt.Chart(alt.NamedData("labels"))
    chart = alt.layer(
        alt.Chart(alt.NamedData("floor")).mark_rule(color=MUTED, strokeDash=[3, 3]).encode(y=y),
        labels.mark_rule(color=MUTED, opacity=0.35).encode(
            x=alt.X("from_x:Q", scale=None), y=alt.Y("from_y:Q", scale=None), x2=alt.X2("to_x:Q"), y2=alt.Y2("to_y:Q")
        ),
        alt.Chart(alt.NamedData("points"))
        .mark_point(strokeWidth=1.5)
        .encode(x=x, y=y, shape=alt.Shape("shape:N", scale=None))
        .encode(fill=alt.Fill("fill:N", scale=None), stroke=alt.Stroke("stroke:N", scale=None)),
        labels.mark_text(align="left").encode(
            x=alt.X("left:Q", scale=None), y=alt.Y("middle:Q", scale=None), text=alt.Text("name:N")
        ),
    ).properties(width=width, height=HEIGHT)
    return as_svg(
        chart,
        points=[_mark(it) for it in sorted(points, key=lambda it: it.setup.outcome in _COLOURS)],
        labels=[{"name": name} | spot for name, spot in zip(names, spots, strict=True)],
        floor=[{"score": floor}],
    )


def _mark(point: Point) -> dict[str, object]:
    setup, colour = point.setup, _COLOURS.get(point.setup.outcome, MUTED)
    shape = "square" if setup.outcome == "baseline" else "diamond" if setup.second else "circle"
    fill = PAPER if setup.is_estimated else colour
    return {"cost": point.cost, "score": point.score, "shape": shape, "stroke": colour, "fill": fill}
