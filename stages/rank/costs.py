"""What a trial of each subject takes: dollars, or tokens where the models are free or unpriced."""

import json
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from worthit.spec.agent_subject import WAYS_IN
from worthit.spec.subject import CASCADE
from worthit.warehouse.facts import Facts

MOST_UNKNOWN = 0.05
"""The share of a subject's trials that may lack a full cost, as after a timeout, before its cost counts as unknown."""
LIKE_COST = (0.8, 1.25)
"""What a control may cost, as a multiple of its pattern's cost."""

Unit = Literal["cost", "tokens"]


@dataclass(frozen=True)
class Costs:
    unit: Unit
    known: list[str]
    """The subjects whose cost is known. No part of another's is ever used as its cost."""
    limits: dict[str, float]
    """The most that a trial may take, for the subjects that decide for themselves how much they do."""

    def priced(self, trials: pl.DataFrame) -> pl.DataFrame:
        """Adds `expense`, which is NULL unless all of it is known."""
        return trials.with_columns(expense=pl.when(pl.col("subject").is_in(self.known)).then(_expense(self.unit)))

    def means(self, trials: pl.DataFrame) -> dict[str, float]:
        means = self.priced(trials).group_by("subject").agg(pl.col("expense").mean().round(12))
        return dict(means.drop_nulls().iter_rows())


def costs_of(facts: Facts, unit: Unit | None = None) -> Costs:
    trials = facts.trials
    unit = unit or ("cost" if trials["cost_usd"].sum() or not trials["tokens"].sum() else "tokens")
    shares = trials.group_by("subject").agg(_expense(unit).is_null().mean())
    # A model without a price may be the expensive one, however rarely it is called.
    unpriced = {row["subject"] for row in facts.subject_calls if row["tokens"] and row["cost_usd"] is None}
    known = [name for name, share in shares.iter_rows() if share <= MOST_UNKNOWN]
    limits = {row["subject"]: _limit(facts, row, unit) for row in facts.subjects.to_dicts()}
    return Costs(
        unit,
        [name for name in known if unit == "tokens" or name not in unpriced],
        {name: limit for name, limit in limits.items() if limit},
    )


def control_ratio(facts: Facts, control: dict[str, Any]) -> float | None:
    """What the control of this row of `controls` took, over what its pattern did."""
    means = costs_of(facts, control["matched_on"]).means(facts.trials)
    mine, theirs = means.get(control["control"]), means.get(control["subject"])
    return round(mine / theirs, 9) if mine is not None and theirs else None


def _expense(unit: Unit) -> pl.Expr:
    return pl.col("tokens") if unit == "tokens" else pl.when(~pl.col("is_cost_partial")).then(pl.col("cost_usd"))


def _limit(facts: Facts, subject: dict[str, Any], unit: Unit) -> float | None:
    """A coding agent's budget, or `max_calls` calls of the subject's most expensive kind."""
    if facts.is_of_agents:
        return json.loads(subject["options"]).get("budget_usd") if unit == "cost" else None
    definition = json.loads(subject["definition"])
    pattern = str(definition.get("pattern"))
    is_open_ended = subject["kind"] in WAYS_IN or definition.get("tools") or ":" in pattern
    own = [row for row in facts.subject_calls if row["subject"] == subject["subject"] and row["model"]]
    each = [(row["cost_usd" if unit == "cost" else "tokens"] or 0) / row["calls"] for row in own]
    calls = facts.settings.get("max_calls", 0)
    if pattern == CASCADE and not is_open_ended and any(row["role"] == "escalate" for row in own):
        calls = json.loads(subject["options"]).get("n", calls) + 1  # Its most expensive call has been seen.
    return max(each, default=0) * calls if is_open_ended or pattern == CASCADE else None
