"""How far raters agree, and how far a rate can be trusted."""

from dataclasses import dataclass

import polars as pl
from scipy import special

from worthit.stats.levels import ALPHA, EQUAL_WITHIN


@dataclass(frozen=True)
class Agreement:
    items: int
    rate: float | None
    """The chance that two raters of an item agree."""
    alpha: float | None
    """Krippendorff's: 1 is full agreement, 0 is chance. None when every vote is the same."""


def agreement(votes: pl.DataFrame, item: list[str]) -> Agreement:
    """`votes` has one row for each item and rater, with a `met` from 0 to 1. Items with one rater don't count."""
    met, yes, squares, raters = pl.col("met").cast(pl.Float64), pl.col("yes"), pl.col("squares"), pl.col("raters")
    alike = (met.unique_counts() ** 2).sum()
    items = votes.group_by(item).agg(yes=met.sum(), squares=(met**2).sum(), raters=pl.len(), alike=alike)
    items = items.filter(raters > 1)
    if items.is_empty():
        return Agreement(0, None, None)
    total_yes, total_squares, total, split_pairs = items.select(
        yes.sum(), squares.sum(), raters.sum(), split=(2 * (raters * squares - yes**2) / (raters - 1)).sum()
    ).row(0)
    by_chance = 2 * (total * total_squares - total_yes**2) / (total - 1)
    alpha = round(1 - split_pairs / by_chance, 12) if by_chance > EQUAL_WITHIN else None
    agreeing = items.select(((pl.col("alike") - raters) / (raters - 1)).sum()).item()
    return Agreement(items.height, round(agreeing / total, 12), alpha)


def rate_interval(hits: float, cases: int) -> tuple[float, float]:
    """Clopper and Pearson's, which holds for few cases too. A case may be a hit in part."""
    low = special.betaincinv(hits, cases - hits + 1, ALPHA / 2) if hits > 0 else 0
    high = special.betaincinv(hits + 1, cases - hits, 1 - ALPHA / 2) if hits < cases else 1
    return round(float(low), 12), round(float(high), 12)
