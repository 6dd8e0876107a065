"""The levels that all statistics share, and the adjustments for many comparisons."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05
EQUAL_WITHIN = 1e-9
"""Without this, rounding alone made a quarter of simulated sweeps show a false verdict."""
PASS_MARK = 0.5

Array = NDArray[np.float64]
Status = Literal["pass", "warn", "fail"]


def holm(p_values: Sequence[float]) -> list[float]:
    """The adjusted p values of one family, in the same order."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.array(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(stepped).clip(max=1)
    return list(map(float, adjusted))


def tarone(p_values: Sequence[float], least: Sequence[float]) -> list[float]:
    """Each p value times the number of tests that could have given one as small. `least` has the smallest of each."""
    reach = np.sort(np.minimum(least, p_values))
    rivals = np.searchsorted(reach, np.array(p_values) * (1 + EQUAL_WITHIN), side="right")
    return list(map(float, (rivals * np.array(p_values)).clip(max=1)))


class Claim(NamedTuple):
    p_value: float
    weight: float
    least_p: float = 0.0
    """The smallest p value that its test could have given."""


def shown_together(claims: Sequence[Claim], level: float) -> list[bool]:
    """Bonferroni's rule with weights. As in Tarone's, a test that could not have reached its share takes none."""
    weights = np.array([claim.weight for claim in claims])
    reach = np.array([claim.least_p for claim in claims]) / weights
    shares = [max(claim.p_value, claim.least_p) / claim.weight for claim in claims]
    return [bool(share * weights[reach <= share * (1 + EQUAL_WITHIN)].sum() <= level) for share in shares]


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=["pass", "warn", "fail"].index, default="pass")
