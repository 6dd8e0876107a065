"""The test of a run whose size was fixed beforehand. Its verdict and its interval come from one bound."""

from collections.abc import Sequence

import numpy as np

from worthit.stats.bound import LowerBound
from worthit.stats.levels import ALPHA, holm, tarone
from worthit.stats.outcome import Outcome, Verdict
from worthit.stats.sample import Sample

LEAST_UNSEEN_LOSS = 0.7
"""Losing the unseen task by a full 1 costs much power, and by only the reference's mean gives false wins."""


def fixed_test(samples: Sequence[Sample], margin: float, choices: int = 0, *, is_sparse: bool = False) -> list[Outcome]:
    """With `choices`, the outcomes also have the bounds on which one of that many subjects may be chosen.

    `is_sparse` is for a family of many small samples. One that differs on too few tasks for any verdict then takes no
    share of the error rate.
    """
    bounds = [(_lower_bound(sample), _lower_bound(sample.mirrored())) for sample in samples]
    one_sided = [(above.p_value(0), below.p_value(0)) for above, below in bounds]
    p_values = [min(1.0, 2 * min(pair)) for pair in one_sided]
    adjusted = tarone(p_values, list(map(_least_p, samples))) if is_sparse else holm(p_values)
    outcomes = []
    for n, p_adjusted in enumerate(adjusted):
        sample, (above, below), (p_above, p_below) = samples[n], bounds[n], one_sided[n]
        # Missing scores move both ends, and must not move them past the difference that was seen.
        seen = sample.delta or 0.0
        low, high = min(seen, above.at(ALPHA / 2)), max(seen, 0.0 - below.at(ALPHA / 2))
        verdict: Verdict = "equivalent" if max(-low, high) <= margin else "inconclusive"
        if p_adjusted < ALPHA:
            verdict = "better" if p_above < p_below else "worse"
        outcomes.append(
            Outcome(
                method="fixed",
                verdict=verdict,
                ci_low=low,
                ci_high=high,
                p_value=p_values[n],
                p_adjusted=p_adjusted,
                most_below=max(-low, most_below(sample, choices)) if choices else None,
                most_above=max(high, most_below(sample.mirrored(), choices)) if choices else None,
            )
        )
    return outcomes


def unseen_loss(sample: Sample) -> float:
    return min(sample.widest_loss, max(LEAST_UNSEEN_LOSS, float(sample.theirs.most[sample.counted].mean())))


def choice_level(choices: int) -> float:
    """A wrong choice has to pass its test against the truly best subject, so there is one chance for each subject."""
    return ALPHA / choices


def most_below(sample: Sample, choices: int) -> float:
    """A subject that fails rarely loses those tasks by the whole scale. With less, the choice errs."""
    return -LowerBound(sample.units(), sample.widest_loss).at(choice_level(choices))


def _least_p(sample: Sample) -> float:
    """If all of its differences went the same way."""
    units = sample.units()
    one_way = units._replace(lows=np.maximum(abs(units.lows), abs(units.highs)))
    return min(1.0, 2 * LowerBound(one_way, min(sample.widest_loss, LEAST_UNSEEN_LOSS)).p_value(0))


def _lower_bound(sample: Sample) -> LowerBound:
    return LowerBound(sample.units(), unseen_loss(sample))
