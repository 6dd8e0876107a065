"""What each subject's score costs, and which subject to use."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from worthit.analysis.facts import Facts
from worthit.analysis.paired import EQUAL_WITHIN
from worthit.spec.task import OVERALL

PASS_MARK = 0.5
MOST_UNKNOWN = 0.05
"""The share of a subject's trials that may lack a full cost, before its cost counts as unknown."""

Unit = Literal["cost", "tokens"]


@dataclass(frozen=True)
class Expenses:
    """What a trial takes, by subject: dollars, or tokens where models are free or unpriced."""

    unit: Unit
    per_trial: dict[str, float]

    def multiple(self, subject: str, of: str | None) -> float | None:
        mine, theirs = self.per_trial.get(subject), self.per_trial.get(of or "")
        return round(mine / theirs, 9) if mine is not None and theirs else None


def expenses(trials: pl.DataFrame, unit: Unit | None = None) -> Expenses:
    means = trials.group_by("subject").agg(cost=pl.col("cost_usd").mean(), tokens=pl.col("tokens").mean())
    unit = unit or ("cost" if means["cost"].sum() or not means["tokens"].sum() else "tokens")
    known = means.select("subject", unit).drop_nulls()
    return Expenses(unit, {name: round(mean, 12) for name, mean in known.iter_rows()})


def with_expense(trials: pl.DataFrame) -> pl.DataFrame:
    """Adds `expense`, in the unit of `expenses`. It is NULL for a subject of which too much is unknown."""
    is_in_dollars = expenses(trials).unit == "cost"
    amount = pl.col("cost_usd" if is_in_dollars else "tokens")
    is_unknown = amount.is_null() | (pl.col("is_cost_partial") & is_in_dollars)
    return trials.with_columns(expense=pl.when(is_unknown.mean().over("subject") <= MOST_UNKNOWN).then(amount))


def known_expenses(trials: pl.DataFrame) -> dict[str, float]:
    """Each subject's mean `expense`, where it has one."""
    means = with_expense(trials).group_by("subject").agg(pl.col("expense").mean().round(12))
    return dict(means.drop_nulls().iter_rows())


def frontier(means: dict[str, float], spent: Expenses) -> dict[str, bool]:
    """For each subject of known cost: whether no other scores at least as well for no more, and is ahead in one."""
    points = {name: (round(mean, 9), -spent.per_trial[name]) for name, mean in means.items() if name in spent.per_trial}
    return {
        name: not any(other != point and other[0] >= point[0] and other[1] >= point[1] for other in points.values())
        for name, point in points.items()
    }


def usd_per_point(spent: Expenses, subject: str, baseline: str, gain: float) -> float | None:
    """The extra dollars a trial for each 0.01 of score."""
    if spent.unit != "cost" or not {subject, baseline} <= spent.per_trial.keys():
        return None
    return round((spent.per_trial[subject] - spent.per_trial[baseline]) / (100 * gain), 12)


def pass_all_rates(trials: pl.DataFrame, repetitions: int) -> dict[tuple[str, str], float]:
    """pass^k by bucket and subject: of the tasks with all k repetitions scored, the share where all pass."""
    tasks = (
        trials.group_by("category", "subject", "task_id")
        .agg(scored=pl.col("score").count(), passed=pl.col("score").min() >= PASS_MARK - EQUAL_WITHIN)
        .filter(pl.col("scored") == repetitions)
    )
    return _shares(tasks, "passed")


def escalated_shares(trials: pl.DataFrame) -> dict[tuple[str, str], float]:
    """By bucket and subject, for cascades."""
    return _shares(trials.drop_nulls("is_escalated"), "is_escalated")


def _shares(rows: pl.DataFrame, column: str) -> dict[tuple[str, str], float]:
    in_buckets = pl.concat([rows, rows.with_columns(category=pl.lit(OVERALL))])
    shares = in_buckets.group_by("category", "subject").agg(pl.col(column).mean())
    return {(bucket, subject): share for bucket, subject, share in shares.iter_rows()}


@dataclass(frozen=True)
class Choice:
    subject: str
    best: str
    basis: Literal["best", "equivalent", "inconclusive"]


def cheapest_not_beaten(facts: Facts, verdicts: pl.DataFrame, spent: Expenses) -> Choice:
    """The cheapest subject that is not shown to be worse than the best."""
    best = next(iter(facts.overall))
    compared = {best, *verdicts.filter(family="best", reference=best)["subject"]}
    if spent.per_trial.keys() >= facts.overall.keys():
        candidates = sorted(facts.overall, key=spent.per_trial.__getitem__)
    else:
        candidates = [*(name for name in facts.overall if name == facts.baseline), best]
    subject = next(name for name in candidates if name in compared and verdict_between(verdicts, name, best) != "worse")
    if subject == best:
        return Choice(subject, best, "best")
    is_equivalent = verdict_between(verdicts, subject, best) == "equivalent"
    return Choice(subject, best, "equivalent" if is_equivalent else "inconclusive")


def verdict_between(verdicts: pl.DataFrame, subject: str, reference: str) -> str:
    """Overall. What the report shows beaten stays beaten, though the family of all pairs asks for more proof."""
    overall, opposite = verdicts.filter(bucket=OVERALL), {"better": "worse", "worse": "better"}
    found = {
        *overall.filter(subject=subject, reference=reference)["verdict"],
        *overall.filter(subject=reference, reference=subject)["verdict"].replace(opposite),
    }
    return next((verdict for verdict in ("better", "worse", "equivalent") if verdict in found), "inconclusive")
