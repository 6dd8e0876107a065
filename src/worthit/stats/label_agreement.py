"""How far a judge agrees with people. Each function takes rows with a judge's `vote` and a person's `mark`."""

import polars as pl

from worthit.stats.agreement import agreement
from worthit.stats.levels import Status
from worthit.stats.probes import Rate

LABELS = "labels"
"""The name of this probe."""
TOLERATED_DISAGREEMENT = 0.2
LEAST_ALPHA = 0.4
ERROR = (pl.col("vote") - pl.col("mark")).abs()


def error_rate(votes: pl.DataFrame) -> Rate:
    return Rate.of_votes(votes.group_by("trial_id").agg(ERROR)["vote"].to_list(), TOLERATED_DISAGREEMENT)


def mean_agreement(votes: pl.DataFrame) -> float:
    return round(1 - float(votes.select(ERROR.mean()).item()), 12)


def label_alpha(votes: pl.DataFrame) -> float | None:
    rows = votes.with_row_index()
    return agreement(pl.concat([rows.select("index", met=name) for name in ("vote", "mark")]), ["index"]).alpha


def label_status(votes: pl.DataFrame) -> tuple[Status, str | None]:
    """With the reason, where it is not that of the rate alone."""
    status, alpha = error_rate(votes).status, label_alpha(votes)
    # Where nearly all marks are alike, a judge that never reads agrees with most.
    if status == "pass" and alpha is not None and alpha < LEAST_ALPHA:
        return "warn", "That is little better than chance."
    if status == "fail" and error_rate(votes.filter("is_random")).status != "fail":
        return "warn", "That is only a warning, since the labelled outputs may be the hard ones."
    return status, None
