"""The interface of the two tests, the fixed one and the sequential one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from worthit.stats.sample import Sample

Verdict = Literal["better", "worse", "equivalent", "non-inferior", "inconclusive"]
"""Only a search's finalist can be non-inferior: shown to be no more than the margin below."""
Method = Literal["fixed", "sequential"]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    method: Method
    verdict: Verdict
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    most_below: float | None = None
    """How far the subject may be below its reference, by a bound that is safe enough to choose on."""
    most_above: float | None = None


Test = Callable[[Sequence[Sample], float], list[Outcome]]
"""Takes one family of comparisons, which share the error rate, and the margin."""
