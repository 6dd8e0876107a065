"""One small chart for each comparison of a sequential run: its interval as the tasks came in."""

from functools import partial

import altair as alt
from markupsafe import Markup

from worthit.report.run.data import Sequential
from worthit.runtime.standings import name_of
from worthit.spec.figures import counted
from worthit.ui.charts.intervals import LOOKS
from worthit.ui.charts.svg import MUTED, NARROW_LETTERS, NARROW_WIDTH, as_svg, distinct_labels, in_two_widths

WIDTH, HEIGHT = 440, 120


def narrowing(sequential: Sequential, margin: float) -> Markup | None:
    if not any(test.checkpoints for test in sequential.comparisons):
        return None
    about = "Each comparison's interval as the tasks came in. The table has the final intervals."
    return in_two_widths(partial(_draw, sequential, margin), about)


def _draw(sequential: Sequential, margin: float, is_narrow: bool) -> Markup:
    labels = distinct_labels(map(name_of, sequential.comparisons), NARROW_LETTERS - 6 if is_narrow else 56)
    rows: list[dict[str, object]] = []
    for number, test in enumerate(test for test in sequential.comparisons if test.checkpoints):
        own = {"row": number, "color": LOOKS[test.verdict or "inconclusive"][1]}
        rows += [own | {"tasks": at.tasks, "low": at.ci_low, "high": at.ci_high} for at in test.checkpoints]
        rows.append(
            own | {"name": labels[name_of(test)], "words": f"{test.verdict_word}, {counted(test.tasks, 'task')}"}
        )
        rows += [own | {"line": line} for line in (-margin, margin)]
    scale = alt.Scale(domain=[-1, 1])
    axis = alt.Axis(values=[-1, -0.5, 0, 0.5, 1], labelExpr="datum.value ? format(datum.value, '+~r') : '0'")
    sizes = [at.tasks for test in sequential.comparisons for at in test.checkpoints]
    least, most = min(sizes), max(*sizes, min(sizes) + 1)
    ticks = [step * 10**power for power in range(7) for step in (1, 3) if least <= step * 10**power <= most]
    tasks = alt.X("tasks:Q", title="Tasks (log scale)", scale=alt.Scale(type="log", domain=[least, most], nice=False))
    chart, color = alt.Chart(), alt.Color("color:N", scale=None)
    names = chart.transform_filter("datum.name")
    layers = alt.layer(
        chart.transform_filter("datum.tasks")
        .mark_area(opacity=0.4)
        .encode(x=tasks.axis(values=ticks), y=alt.Y("low:Q", title=None, scale=scale, axis=axis), y2=alt.Y2("high:Q"))
        .encode(color=color),
        chart.transform_filter("isValid(datum.line)")
        .mark_rule(color=MUTED, strokeDash=[3, 3])
        .encode(y=alt.Y("line:Q")),
        names.mark_text(align="left", x=0, y=-30, fontWeight=600).encode(text=alt.Text("name:N")),
        names.mark_text(align="left", x=0, y=-13).encode(text=alt.Text("words:N"), color=color),
    ).properties(width=NARROW_WIDTH if is_narrow else WIDTH, height=HEIGHT)
    facets = layers.facet(
        alt.Facet("row:O", header=alt.Header(title=None, labelExpr="''")),
        data=alt.NamedData("rows"),
        columns=1 if is_narrow else 2,
        spacing=32,
    )
    facets = facets.resolve_axis(x="independent")
    return as_svg(facets, rows=rows)
