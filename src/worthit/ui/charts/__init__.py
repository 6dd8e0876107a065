"""Charts as inline SVG. Shapes and labels carry their meaning, and the style sheet their colours.

Channels are written as `alt.X2("high:Q")`, since Altair takes milliseconds to find the class for a bare string.
"""

from worthit.ui.charts.intervals import changes, deltas
from worthit.ui.charts.narrowing import narrowing
from worthit.ui.charts.over_time import costs_over_time, scores_over_time
from worthit.ui.charts.setups import setups
from worthit.ui.charts.svg import warm_up
from worthit.ui.charts.value import is_crowded, score_against_cost

__all__ = [
    "changes",
    "costs_over_time",
    "deltas",
    "is_crowded",
    "narrowing",
    "score_against_cost",
    "scores_over_time",
    "setups",
    "warm_up",
]
