"""Which subjects are shown to be no more than the margin below every other, and the cheapest of them."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from scipy import special

from worthit.analysis.facts import Facts
from worthit.analysis.paired import ALPHA, EQUAL_WITHIN, PAIR, task_differences
from worthit.analysis.value import known_expenses
from worthit.spec.task import OVERALL

_LEAST_SKEW = 1e-4
"""A gamma distribution has some skew. With this little, it is as good as normal."""


@dataclass(frozen=True)
class Standing:
    subject: str
    rival: str
    """The subject that it may be furthest below."""
    shortfall: float
    """The most that it may be below its rival."""
    gap: float
    """The most that it was below any other, on these tasks."""
    least_gap: float
    """It is shown to be at least this far below some other."""


@dataclass(frozen=True)
class Selection:
    chosen: Standing | None
    shown: list[Standing]
    """All that are good enough."""
    open: list[Standing]
    """Neither shown to be good enough nor ruled out, and possibly cheaper than `chosen`. Cheapest first."""
    hopeful: Standing | None
    """The one of `open` that is most worth settling."""


NO_SELECTION = Selection(None, [], [], None)


def all_pairs(subjects: Sequence[str]) -> pl.DataFrame:
    pairs = [("good-enough", OVERALL, *pair) for pair in itertools.permutations(subjects, 2)]
    return pl.DataFrame(pairs, schema=dict.fromkeys(PAIR, pl.String), orient="row")


def level_for(subjects: int) -> float:
    """A wrong choice has to pass its test against the truly best subject, so there is one chance for each subject."""
    return ALPHA / subjects


def lower_bounds(differences: pl.DataFrame, level: float, by: Sequence[str] = ()) -> pl.DataFrame:
    """For each pair in `task_differences`: its mean `delta`, and a `bound` that the truth is below with chance `level`.

    A t interval trusts a subject whose rare failures these tasks missed. Gaffke's bound does not: it adds one task that
    is lost outright, and takes a quantile of the mean under uniformly random weights. A gamma distribution with the
    same three moments gives that quantile without drawing anything.
    """
    difference, count = pl.col("difference"), pl.len().cast(pl.Float64) + 1
    mean = (difference.sum() - 1) / count
    squares, cubes = (((difference - mean) ** power).sum() + (-1 - mean) ** power for power in (2, 3))
    moments = differences.group_by(*by, "subject", "reference", maintain_order=True).agg(
        delta=difference.mean().round(12),
        mean=mean,
        deviation=(squares / (count * (count + 1))).sqrt(),
        third=2 * cubes / (count * (count + 1) * (count + 2)),
    )
    skew = (moments["third"] / moments["deviation"] ** 3).fill_nan(0.0).to_numpy()
    sign, size = 1 - 2 * (skew < 0), abs(skew).clip(_LEAST_SKEW)
    shape = 4 / size**2
    quantile = sign * (special.gammaincinv(shape, 0.5 + sign * (level - 0.5)) - shape) * size / 2
    bound = (pl.col("mean") + pl.col("deviation") * pl.Series(quantile)).clip(-1, 1).round(9)
    return moments.select(*by, "subject", "reference", "delta", bound=bound)


def standings(trials: pl.DataFrame, subjects: Sequence[str], by: Sequence[str] = ()) -> pl.DataFrame:
    """The fields of a `Standing` for each subject that shares a scored task with every other."""
    bounds = lower_bounds(task_differences(trials, all_pairs(subjects), by), level_for(len(subjects)), by)
    leads = bounds.group_by(*by, subject="reference").agg(least_gap=pl.col("bound").max())
    bound = pl.col("bound")
    return (
        bounds.filter(pl.len().over(*by, "subject") == len(subjects) - 1)
        .group_by(*by, "subject")
        .agg(rival=pl.col("reference").filter(bound == bound.min()).min(), shortfall=-bound.min(), gap=-pl.min("delta"))
        .join(leads, on=[*by, "subject"])
    )


def select(found: pl.DataFrame, subjects: Sequence[str], costs: Mapping[str, float], margin: float) -> Selection:
    """`found` are one sweep's `standings`. `subjects` come best first, which decides between equal costs."""
    by_name = {row["subject"]: Standing(**row) for row in found.to_dicts()}
    # An unknown cost may be the lowest.
    ordered = [by_name[name] for name in sorted(subjects, key=lambda name: costs.get(name, -1)) if name in by_name]
    shown = [row for row in ordered if row.shortfall <= margin]
    chosen = shown[0] if shown and (len(shown) == 1 or shown[0].subject in costs) else None
    cheaper = ordered[: ordered.index(chosen)] if chosen and chosen.subject in costs else ordered
    still_open = [row for row in cheaper if row.least_gap <= margin < row.shortfall]
    promising = [row for row in still_open if row.gap <= margin + EQUAL_WITHIN]
    return Selection(chosen, shown, still_open, next(iter(promising or still_open), None))


def selection_of(facts: Facts) -> Selection:
    subjects = list(facts.overall)
    if len(subjects) < 2:
        return NO_SELECTION
    return select(standings(facts.trials, subjects), subjects, known_expenses(facts.trials), facts.run["margin"])
