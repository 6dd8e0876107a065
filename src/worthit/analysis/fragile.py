"""Whether a win at a fixed size could be undone by a kind of task that the run never met."""

import math

from worthit.analysis.paired import ALPHA


def unseen_share(tasks: int, level: float = ALPHA) -> float:
    """The most that a kind of task may make up of all tasks, if none of these was of that kind."""
    return float(1 - level ** (1 / tasks))


def solid_from(delta: float, baseline_mean: float) -> int:
    """The fewest tasks at which a gain of `delta` would outlast a score of 0 on the unseen share."""
    return math.floor(math.log(ALPHA) / -math.log1p(delta / baseline_mean)) + 1 if baseline_mean else 1
