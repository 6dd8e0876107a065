"""The `resume` command that goes on with a run or a judging, and the ceiling that it needs."""

from dataclasses import dataclass

import polars as pl

from worthit.spec import figures
from worthit.warehouse.facts import Ending, Facts

_ROOM = 1.5
"""A suggested ceiling is this multiple of the expected cost, since the last blocks need room to start."""


@dataclass(frozen=True)
class Resuming:
    command: str
    is_only_judging: bool
    expected_usd: float | None = None
    """All that will have counted against the ceiling. It is given if the old ceiling has to be raised."""


def to_finish(facts: Facts) -> Resuming:
    """What mends `facts.ending`."""
    has_stopped_with_the_run = facts.judging["judging_id"] in facts.judgings.generating and not facts.has_open_batches
    if not facts.run_ending.is_complete and (facts.judging["status"] == "complete" or has_stopped_with_the_run):
        return to_run_trials(facts)
    return to_go_on(facts)


def to_run_trials(facts: Facts) -> Resuming:
    """Only the default judging runs trials, so this may name another judging than that of the facts."""
    return _resuming(facts, facts.judgings.default, facts.run_ending, generates=True)


def to_go_on(facts: Facts) -> Resuming:
    """With this judging."""
    if facts.judging["is_default"] and not facts.run_ending.is_complete:
        return to_run_trials(facts)
    return _resuming(facts, facts.judging["judging_id"], Ending.of(facts.judging), generates=False)


def _resuming(facts: Facts, judging_id: str, ending: Ending, *, generates: bool) -> Resuming:
    if ending.stop_reason != "budget":
        return Resuming(facts.command("resume", judging_id=judging_id), not generates)
    usd = _expected_usd(facts, judging_id, generates) + _other_spend_usd(facts, judging_id, generates)
    ceiling_usd = figures.roughly(max(usd, ending.max_cost_usd or 0) * _ROOM)
    command = facts.command("resume", "--max-cost", f"{ceiling_usd:g}", judging_id=judging_id)
    return Resuming(command, not generates, usd)


def _expected_usd(facts: Facts, judging_id: str, generates: bool) -> float:
    """Of the work that goes on, if the rest goes like what is done, but at ordinary prices."""
    spend = facts.spend.filter(pl.col("kind") != "imported") if generates else facts.spend.filter(kind="judge")
    costs = facts.judgings.costs_usd
    by_the_other_judge_usd = costs.get(judging_id, 0) - costs.get(facts.judging["judging_id"], 0)
    spent_usd = float(spend["cost_usd"].sum()) + by_the_other_judge_usd
    if facts.search:  # It stops when its answer is clear, and most of its subjects do few tasks.
        return 2 * spent_usd
    trials = facts.planned_blocks * facts.subjects.height if generates else facts.stored_trials
    times = trials / max(facts.subjects.height, facts.trials.height)
    if not facts.batches:
        return spent_usd * times
    saved_usd = float(spend["saved_usd"].sum())
    done_usd = spent_usd + saved_usd
    if generates:  # Much of the spend may be on trials that wait for their next round.
        paid = facts.trials.filter(pl.col("subject").is_in(facts.paid_subjects))
        done_usd = float(paid["cost_usd"].sum()) + facts.shared_usd + by_the_other_judge_usd
    return max(spent_usd, done_usd * times - saved_usd)


def _other_spend_usd(facts: Facts, judging_id: str, generates: bool) -> float:
    """What else counts against the same ceiling. A judging that never went along with generating has its own."""
    judgings = facts.judgings
    if not generates and judging_id not in judgings.generating:
        return 0
    judges_usd = sum(judgings.costs_usd.get(other, 0) for other in judgings.generating - {judging_id})
    trials = facts.spend.filter(~pl.col("kind").is_in(["imported", "judge"]))
    return judges_usd if generates else judges_usd + float(trials["cost_usd"].sum())
