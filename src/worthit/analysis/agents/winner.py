"""Which of two sides wins, and how far that may be chance."""

import math
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import polars as pl

from worthit.analysis.agents.sides import Side
from worthit.analysis.paired import PAIR, paired_verdicts, task_differences
from worthit.spec.task import OVERALL

Winner = Literal["left", "right", "none"]


class Decision(NamedTuple):
    winner: Winner
    basis: Literal["checks", "success", "duration", "tie"]


def decide(left: Side, right: Side, *, is_publishable: bool) -> Decision:
    """Compares shares of verified trials, since two runs may have made different numbers of repetitions."""
    if not is_publishable:
        return Decision("none", "checks")
    if lead := Fraction(left.verified, left.trials.height) - Fraction(right.verified, right.trials.height):
        return Decision("left" if lead > 0 else "right", "success")
    if max(left.pass_durations_ms) < min(right.pass_durations_ms):
        return Decision("left", "duration")
    if max(right.pass_durations_ms) < min(left.pass_durations_ms):
        return Decision("right", "duration")
    return Decision("none", "tie")


def range_rule_odds(left_passes: int, right_passes: int) -> Fraction:
    """How often the durations of identical sides don't overlap: in 2 of all possible orders of their repetitions."""
    return Fraction(2, math.comb(left_passes + right_passes, left_passes))


def paired_success(left: Side, right: Side, margin: float) -> dict[str, Any] | None:
    """The test of right less left, by task."""
    trials = pl.concat(
        side.trials.with_columns(subject=pl.lit(name)) for name, side in (("left", left), ("right", right))
    )
    pairs = pl.DataFrame([("overall", OVERALL, "right", "left")], schema=dict.fromkeys(PAIR, pl.String), orient="row")
    return next(iter(paired_verdicts(task_differences(trials, pairs), margin).to_dicts()), None)
