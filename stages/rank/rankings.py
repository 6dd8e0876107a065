"""The subjects of one slice in order, each with its comparison with the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison
from worthit.stages.rank.costs import Costs
from worthit.stages.rank.slices import Slice
from worthit.stats.levels import EQUAL_WITHIN, PASS_MARK
from worthit.warehouse.facts import Facts

_RATIOS = [f"{name}_ratio{end}" for name in ("cost", "latency") for end in ("", "_low", "_high")]


@dataclass(frozen=True)
class Place:
    subject: str
    mean: float | None
    tasks_used: int
    """The tasks on which it has a score."""
    delta_vs_baseline: float | None
    credible: bool | None
    """None where it is withheld."""
    on_frontier: bool | None
    usd_per_point: float | None
    against_baseline: dict[str, Any]
    """The figures of its comparison. The baseline has only its ratios, which are 1."""


def ranking(facts: Facts, costs: Costs, comparisons: Sequence[Comparison], part: Slice | None = None) -> list[Place]:
    """`comparisons` are those with the baseline. Without a slice, it is the overall ranking."""
    bucket = part.name if part else OVERALL
    tests = {row.subject: row for row in comparisons if row.bucket == bucket}
    trials = facts.trials.join(facts.tasks.filter(part.rows), on="task_id", how="semi") if part else facts.trials
    scored = trials.group_by("subject").agg(
        mean=pl.col("score").mean().round(12),
        tasks=pl.col("task_id").filter(pl.col("score").is_not_null()).n_unique(),
        is_timed=pl.col("duration_ms").sum() > 0,
    )
    found = scored.rows_by_key("subject", named=True, unique=True)
    # Ties keep the benchmark's order, with baselines first: they cost least.
    order = facts.subjects if facts.monitor else facts.subjects.sort(~pl.col("is_baseline"), "position")
    names = [name for name in order["subject"] if name in found]
    means, spent = {name: found[name]["mean"] for name in names}, costs.means(trials)
    tasks = {name: found[name]["tasks"] for name in names}
    if facts.monitor:
        means, tasks = _levelled(facts, means, tests), _tasks_read(facts, tasks, tests, part)
    frontier = {} if facts.monitor else _frontier(means, spent)
    credible = _credible(facts, bucket) if not part or part.column is None else {}
    baseline = facts.baseline or ""
    places = [
        Place(
            subject=name,
            mean=means[name],
            tasks_used=tasks[name],
            delta_vs_baseline=_delta(facts, name, means, tests),
            credible=credible.get(name),
            on_frontier=frontier.get(name),
            usd_per_point=_usd_per_point(tests.get(name), spent) if costs.unit == "cost" and frontier else None,
            against_baseline=_own_ratios(facts, bool(spent.get(name)), found[name]["is_timed"])
            if name == baseline
            else _figures(tests.get(name), baseline),
        )
        for name in names
    ]
    return sorted(places, key=lambda place: _order(facts, place))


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


def _order(facts: Facts, place: Place) -> tuple[float, ...]:
    if facts.monitor:
        verdict = place.against_baseline.get("verdict", "")
        return {"better": -1, "worse": 1}.get(verdict, 0), -(place.delta_vs_baseline or 0)
    return place.mean is None, -round(place.mean or 0, 9)


def _levelled(
    facts: Facts, means: Mapping[str, float | None], tests: Mapping[str, Comparison]
) -> dict[str, float | None]:
    """Subjects that stopped early saw different tasks. So a mean is the baseline's plus the paired difference."""
    level = means.get(facts.baseline or "")
    deltas = {name: row.paired_delta for name, row in tests.items()} | {facts.baseline or "": 0.0}
    return {
        name: None if level is None or (delta := deltas.get(name)) is None else round(min(1, max(0, level + delta)), 12)
        for name in means
    }


def _tasks_read(
    facts: Facts, scored: Mapping[str, int], tests: Mapping[str, Comparison], part: Slice | None
) -> dict[str, int]:
    """Those with a score that a verdict rests on. A few more may have been in progress."""
    if part or not facts.monitor:
        return {name: tests[name].tasks if name in tests else count for name, count in scored.items()}
    counts = {}
    for name in scored:
        contests = [contest for contest in facts.monitor.contests if name in contest.sides]
        read = {task for contest in contests for task in [*contest.task_ids, *facts.monitor.spot_checked(contest)]}
        counts[name] = len(read & set(facts.trials.filter(subject=name).drop_nulls("score")["task_id"]))
    return counts


def _delta(facts: Facts, name: str, means: Mapping[str, float | None], tests: Mapping[str, Comparison]) -> float | None:
    if facts.monitor and name != facts.baseline:
        return tests[name].paired_delta if name in tests else None
    mine, theirs = means[name], means.get(facts.baseline or "")
    if mine is None or theirs is None:
        return None
    return round(mine - theirs, 12) if abs(mine - theirs) > EQUAL_WITHIN else 0.0


def _credible(facts: Facts, bucket: str) -> dict[str, bool]:
    """As the view `comparisons` has it, which withholds it from a sequential run and from a single repetition."""
    rows = facts.screens.filter(pl.col("is_repeated"), bucket=bucket, reference=facts.baseline or "", method="fixed")
    return dict(rows.select("subject", "credible").iter_rows())


def _frontier(means: Mapping[str, float | None], spent: Mapping[str, float]) -> dict[str, bool]:
    """For each subject of known cost: whether no other scores at least as well for no more, and is ahead in one."""
    points = {
        name: (round(mean, 9), -spent[name]) for name, mean in means.items() if mean is not None and name in spent
    }
    return {
        name: not any(other != point and other[0] >= point[0] and other[1] >= point[1] for other in points.values())
        for name, point in points.items()
    }


def _usd_per_point(row: Comparison | None, spent: Mapping[str, float]) -> float | None:
    """The extra dollars a trial for each 0.01 of a real gain."""
    if not row or row.verdict != "better" or not row.paired_delta or not spent.keys() >= {row.subject, row.reference}:
        return None
    return round((spent[row.subject] - spent[row.reference]) / (100 * row.paired_delta), 12)


def _figures(row: Comparison | None, baseline: str) -> dict[str, Any]:
    return row.row() if row else {"verdict": "inconclusive"} if baseline else {}


def _own_ratios(facts: Facts, is_priced: bool, is_timed: bool) -> dict[str, Any]:
    known = [key for key in _RATIOS if (is_priced if key.startswith("cost") else is_timed)]
    return {key: 1.0 for key in known if key.endswith("ratio") or not facts.monitor}
