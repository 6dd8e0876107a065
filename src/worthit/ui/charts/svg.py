"""From an Altair chart to SVG that may stand in a page."""

import functools
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from os.path import commonprefix
from typing import Any

import altair as alt
import vl_convert
from markupsafe import Markup

INK, MUTED, LINE, PAPER = "var(--ink)", "var(--muted)", "var(--line)", "var(--card)"
ACCENT, GOOD, BAD, WARN, WASH = "var(--accent)", "var(--good)", "var(--bad)", "var(--warn)", "var(--wash)"
FONT_SIZE = 13
LETTER_WIDTH = 7
CROWD = 8
"""With more subjects than this, a chart takes the whole width of the page."""
NARROW_WIDTH, NARROW_LETTERS = 240, 36
"""Of a plot and of a line of text, on a phone."""

_LEAST_SCALE = 0.85
_TEXT = {"labelColor": MUTED, "titleColor": MUTED, "labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": 400}
_CONFIG = {
    "aria": False,  # A table on the same page has each chart's figures.
    "view": {"stroke": None},
    "axis": _TEXT | {"gridColor": LINE, "domain": False, "ticks": False, "labelPadding": 8, "titlePadding": 10},
    "text": {"color": INK, "fontSize": FONT_SIZE},
    "point": {"filled": True, "opacity": 1, "size": 110},
}


def label(name: str, length: int = 28) -> str:
    """All text in a chart goes through here: a character that XML forbids aborts the renderer, and the process."""
    text = _plain(name)
    # The middle goes, since the subjects of a grid often differ only at the end.
    return text if len(text) <= length else f"{text[: length // 3]}…{text[length // 3 + 1 - length :]}"


def distinct_labels(names: Iterable[str], length: int = 28) -> dict[str, str]:
    """By name. Where two would be shortened alike, each keeps the part in which it differs."""
    labels = {name: label(name, length) for name in names}
    for alike in _alike(labels):
        for name in alike:
            text = _plain(name)
            shared = max(len(commonprefix([text, _plain(other)])) for other in alike if other != name)  # noqa: RUF071
            labels[name] = _around(text, shared, length)
    for alike in _alike(labels):
        labels |= {name: f"{labels[name]} ({number})" for number, name in enumerate(alike, 1)}
    return labels


def _alike(labels: dict[str, str]) -> list[list[str]]:
    names = defaultdict(list)
    for name, text in labels.items():
        names[text].append(name)
    return [group for group in names.values() if len(group) > 1]


def _around(text: str, place: int, length: int) -> str:
    """The beginning of the text, and the part around `place`."""
    head, width = length // 4, length - length // 4 - 2
    start = min(place - width // 2, len(text) - width)
    kept = text if start <= head + 1 else f"{text[:head]}…{text[start:]}"
    return kept if len(kept) <= length else f"{kept[: length - 1]}…"


def _plain(name: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in name).split())


def in_two_widths(draw: Callable[[bool], Markup], description: str) -> Markup:
    """`draw(True)` is for where the wide drawing would have to shrink so far that its text is hard to read."""
    wide = draw(False)
    width = float(wide.partition(' width="')[2].partition('"')[0])
    picture = Markup(
        '<div class="chart" role="img" aria-label="{}"><div class="fits needs{}" aria-hidden="true">'
        '<div class="roomy">{}</div><div class="narrow">{}</div></div></div>'
    )
    return picture.format(description, math.ceil(_LEAST_SCALE * width / 100), wide, draw(True))


def as_svg(chart: alt.TopLevelMixin, **rows: list[dict[str, Any]]) -> Markup:
    """`rows` are the chart's named data. They go in last, since Altair takes long to copy them."""
    spec = chart.to_dict(validate=False) | {"datasets": rows, "config": _CONFIG, "background": None}
    return Markup(rendered(json.dumps(spec)))  # Vega escapes its text.


def warm_up() -> None:
    """The renderer takes a second to start."""
    as_svg(alt.Chart(alt.NamedData("rows")).mark_text().encode(x=alt.X("x:Q"), text=alt.Text("x:Q")), rows=[{"x": 1}])


@functools.lru_cache(maxsize=64)
def rendered(spec: str) -> str:
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
