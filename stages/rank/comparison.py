"""One subject against one reference on one slice of the tasks. Every verdict in worthit is made here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from worthit.spec.pairs import TIE
from worthit.stats.noise import paired_noise
from worthit.stats.outcome import Outcome, Test
from worthit.stats.permutation import Direction, on_these_tasks
from worthit.stats.power import USUAL_POWER, PlannedTest, tasks_needed
from worthit.stats.ratios import Ratio, cost_ratio, differ_from_one, latency_ratio
from worthit.stats.sample import Sample


class Pair(NamedTuple):
    family: str
    bucket: str
    subject: str
    reference: str
    sample: Sample


@dataclass(frozen=True, kw_only=True)
class Comparison(Outcome):
    family: str
    bucket: str
    """The slice's name, or `overall`."""
    subject: str
    reference: str
    family_size: int
    tasks: int
    """Those with a score on both sides. The means and `paired_delta` are over them."""
    groups: int
    missing_tasks: int
    """Those on which a trial was tried and has no score. The verdict holds whatever those scores are."""
    mean: float | None
    reference_mean: float | None
    paired_delta: float | None
    on_these_tasks: Direction | None
    cost_ratio: float | None
    cost_ratio_low: float | None
    cost_ratio_high: float | None
    cost_differs: bool
    latency_ratio: float | None
    latency_ratio_low: float | None
    latency_ratio_high: float | None
    sample: Sample = field(repr=False, compare=False)

    @property
    def is_cheaper(self) -> bool:
        return self.cost_differs and (self.cost_ratio or 0) < 1

    def row(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "sample"}

    def tasks_for_a_verdict(self) -> int | None:
        """How many tasks a run of a fixed size would need, if the difference stays as it is."""
        sample = self.sample if (self.paired_delta or 0) > 0 else self.sample.mirrored()
        if not self.paired_delta or not (noise := paired_noise(sample)):
            return None
        needed = tasks_needed([PlannedTest(noise, self.family_size)], abs(self.paired_delta), USUAL_POWER, noise.runs)
        return max(needed, self.tasks + 1)


def compare(pairs: Sequence[Pair], test: Test, margin: float, *, exact: bool = False) -> list[Comparison]:
    """The pairs are one family, and share the error rate. With `exact`, they also get `on_these_tasks`.

    The exact test and the intervals of ratios hold only at a fixed size, so a sequential test leaves them out.
    """
    samples = [pair.sample for pair in pairs]
    outcomes = list(map(_unless_saturated, test(samples, margin), samples))
    is_fixed = all(outcome.method == "fixed" for outcome in outcomes)
    directions = on_these_tasks(samples) if exact and is_fixed else [None] * len(pairs)
    costs = [cost_ratio(sample) for sample in samples]
    return [
        Comparison(
            **pair._asdict(),
            **vars(outcome),
            **_counts_and_means(pair.sample),
            **_figures("cost_ratio", cost, is_fixed),
            **_figures("latency_ratio", latency_ratio(pair.sample), is_fixed),
            family_size=len(pairs),
            on_these_tasks=direction,
            cost_differs=differs,
        )
        for pair, outcome, direction, cost, differs in zip(
            pairs, outcomes, directions, costs, differ_from_one(costs), strict=True
        )
    ]


def _unless_saturated(outcome: Outcome, sample: Sample) -> Outcome:
    """A difference that such sides show is real, but they can't show that there is none."""
    if not sample.is_saturated:
        return outcome
    verdict = "inconclusive" if outcome.verdict == "equivalent" else outcome.verdict
    below = outcome.most_below if verdict == "better" or outcome.most_below is None else TIE
    above = outcome.most_above if verdict == "worse" or outcome.most_above is None else TIE
    return replace(outcome, verdict=verdict, most_below=below, most_above=above)


def with_tasks(pairs: Sequence[Pair]) -> list[Pair]:
    """Those whose sides have a task in common."""
    return [pair for pair in pairs if pair.sample.counted.any()]


def _counts_and_means(sample: Sample) -> dict[str, Any]:
    mine, theirs, seen = sample.mine, sample.theirs, sample.observed
    is_missing = (mine.least < mine.most) | (theirs.least < theirs.most)
    return {
        "tasks": int(seen.sum()),
        "groups": len(sample.sums(mine.means, seen)),
        "missing_tasks": int((is_missing & sample.counted).sum()),
        "mean": round(float(mine.means[seen].mean()), 12) if seen.any() else None,
        "reference_mean": round(float(theirs.means[seen].mean()), 12) if seen.any() else None,
        "paired_delta": sample.delta,
    }


def _figures(name: str, ratio: Ratio, has_interval: bool) -> dict[str, Any]:
    low, high = (ratio.low, ratio.high) if has_interval else (None, None)
    return {name: ratio.value, f"{name}_low": low, f"{name}_high": high}
