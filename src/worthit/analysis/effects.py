"""What each level of a grid's factors is worth, against the factor's first level."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from worthit.analysis.facts import Facts
from worthit.analysis.paired import PAIR, paired_verdicts, task_differences
from worthit.analysis.ratios import cost_and_latency, task_amounts
from worthit.analysis.value import with_expense
from worthit.spec.task import OVERALL

_EFFECT = ["factor", "level", "first"]
_MATCH = [*_EFFECT, "subject", "reference", "other_factor", "other_level"]


def factor_effects(facts: Facts) -> list[dict[str, Any]]:
    """One row for each level but the first of its factor. Empty without a grid."""
    factors: dict[str, list[str]] = facts.settings.get("factors") or {}
    if not factors or facts.trials.is_empty():
        return []
    definitions = facts.subjects.select("subject", "definition").iter_rows()
    grid = {name: levels for name, text in definitions if (levels := json.loads(text or "{}").get("levels"))}
    used = {
        factor: [label for label in labels if any(levels[factor] == label for levels in grid.values())]
        for factor, labels in factors.items()
    }
    wanted = [(factor, level, labels[0]) for factor, labels in used.items() for level in labels[1:]]
    rows = [match for effect in wanted for match in _matches(grid, *effect)]
    matches = pl.DataFrame(rows, schema=dict.fromkeys(_MATCH, pl.String), orient="row")
    whole = matches.filter(pl.col("other_factor").is_null())
    pairs = whole.select("subject", "reference", family=pl.lit("effect"), bucket=pl.lit(OVERALL))

    trials, margin = with_expense(facts.trials), facts.run["margin"]
    scores = task_differences(trials, pairs)
    costs, latencies = (task_amounts(trials, pairs, column) for column in ("expense", "duration_ms"))
    # An average over only the combinations that have a price would not be the cost of the effect beside it.
    unpriced = whole.join(costs, on=["subject", "reference"], how="anti")
    priced = whole.join(unpriced, on=_EFFECT, how="anti")
    ratios = cost_and_latency(_averaged(costs, priced), _averaged(latencies, whole))
    tests = paired_verdicts(_averaged(scores, whole), margin).join(ratios, on=PAIR, how="left")
    found = tests.drop("family").rows_by_key(PAIR[1:], named=True, unique=True)
    reversals = _reversals(scores, matches.drop_nulls("other_factor"), margin)
    return [
        found.get((factor, level, first), {"tasks": 0})
        | {"factor": factor, "level": level, "reference": first}
        | {"combinations": whole.filter(factor=factor, level=level).height}
        | {"reversals": [row for effect, row in reversals if effect == (factor, level)]}
        for factor, level, first in wanted
    ]


def _matches(grid: Mapping[str, dict[str, str]], factor: str, level: str, first: str) -> Iterator[Sequence[str | None]]:
    """Only subjects that differ in nothing else are compared, so an excluded combination can't confound an effect.

    Each pair comes once for the whole effect, and once for its level of each other factor.
    """
    for subject, levels in grid.items():
        for reference, theirs in grid.items():
            if levels[factor] == level and theirs == levels | {factor: first}:
                for other in [(None, None), *(item for item in levels.items() if item[0] != factor)]:
                    yield factor, level, first, subject, reference, *other


def _averaged(differences: pl.DataFrame, matches: pl.DataFrame, by: Sequence[str] = ()) -> pl.DataFrame:
    """One row for each effect and task, in the shape of `task_differences`. The factor is the bucket."""
    return (
        differences.join(matches, on=["subject", "reference"], maintain_order="left_right")
        .group_by(*by, "family", *_EFFECT, "task_id", maintain_order=True)
        .agg(pl.col("score", "reference_score", "difference").mean())
        .rename({"factor": "bucket", "level": "subject", "first": "reference"})
    )


def _reversals(
    scores: pl.DataFrame, matches: pl.DataFrame, margin: float
) -> list[tuple[tuple[str, str], dict[str, Any]]]:
    """Effects that are a gain with one level of another factor, and a loss with another. All are one Holm family."""
    others = ["other_factor", "other_level"]
    bucket = pl.struct("bucket", *others)
    tests = paired_verdicts(_averaged(scores, matches, others).with_columns(bucket), margin).unnest("bucket")
    level, verdict = pl.col("other_level"), pl.col("verdict")
    found = (
        tests.group_by("bucket", "subject", factor="other_factor", maintain_order=True)
        .agg(better_with=level.filter(verdict == "better"), worse_with=level.filter(verdict == "worse"))
        .filter(pl.col("better_with").list.len() > 0, pl.col("worse_with").list.len() > 0)
    )
    return [((row.pop("bucket"), row.pop("subject")), row) for row in found.to_dicts()]
