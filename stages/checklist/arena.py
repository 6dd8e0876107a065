"""The checks of an agent benchmark. With two sides the worse one counts, except in `task-done`."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from worthit.spec.figures import counted
from worthit.stages.checklist.finding import Finding, how_to_finish
from worthit.stages.rank.arena import Side, sides_of
from worthit.stats.levels import EQUAL_WITHIN
from worthit.warehouse.facts import Facts

FEWEST_REPETITIONS = 2

_LIMITER_WORDS = {"budget": "the budget", "timeout": "the time limit", "turns": "the turn cap"}
_SETUP_WORDS = {"model": "model", "effort": "effort", "budget_usd": "budget"}


@dataclass(frozen=True)
class Evidence:
    sides: list[Side]
    min_runs: int
    max_cv: float
    how_to_finish: str | None = None

    @property
    def how_to_repeat(self) -> str:
        return self.how_to_finish or f"Use --runs {max(FEWEST_REPETITIONS, self.min_runs)}."

    def of(self, side: Side) -> str:
        return f" of {side.label}" if len(self.sides) > 1 else ""


def evidence_of(facts: Facts) -> Evidence:
    max_cv = json.loads(facts.run["origin"])["max_cv"]
    return Evidence(sides_of(facts), facts.run["min_runs"], max_cv, how_to_finish(facts))


def repetitions(evidence: Evidence) -> Finding:
    counts = [len(side.pass_durations_ms) for side in evidence.sides]
    fewest = min(counts)
    whose = evidence.of(evidence.sides[counts.index(fewest)]) if fewest < max(counts) else " a side" * (len(counts) - 1)
    done = f"{counted(fewest, 'complete repetition')}{whose}"
    if fewest >= evidence.min_runs:
        return Finding("pass", f"{done}.")
    if fewest >= FEWEST_REPETITIONS:
        return Finding("warn", f"{done}, fewer than {evidence.min_runs}.", evidence.how_to_repeat)
    return Finding("fail", f"{done} is not enough to tell a real difference from chance.", evidence.how_to_repeat)


def spread(evidence: Evidence) -> Finding:
    widest = max(evidence.sides, key=lambda side: -1 if side.spread is None else side.spread)
    cv, limit = widest.spread or 0, evidence.max_cv
    varies = f"The duration of a repetition{evidence.of(widest)} has a coefficient of variation of {cv:.3f}"
    remedy = "Run it again on a quiet machine, or raise --max-cv."
    if cv > 2 * limit + EQUAL_WITHIN:
        return Finding("fail", f"{varies}, over twice the limit of {limit:g}.", remedy)
    if cv > limit + EQUAL_WITHIN:
        return Finding("warn", f"{varies}, over the limit of {limit:g}.", remedy)
    if any(side.spread is None for side in evidence.sides):
        return Finding(
            "warn",
            "At least two complete repetitions are needed to measure how durations vary.",
            evidence.how_to_repeat,
        )
    return Finding("pass", f"{varies}, within {limit:g}.")


def limiter(evidence: Evidence) -> Finding:
    hits = [
        f"{counted(count, 'trial')}{evidence.of(side)} hit {_LIMITER_WORDS.get(kind, kind)}"
        for side in evidence.sides
        for kind, count in side.trials["limiter"].drop_nulls().value_counts().sort("limiter").iter_rows()
    ]
    if hits:
        return Finding(
            "fail",
            f"{'; '.join(hits)}. The result reflects the limit as much as the configuration.",
            "Raise the limit.",
        )
    return Finding("pass", "No counted trial hit a budget, time limit or turn cap.")


def task_done(evidence: Evidence) -> Finding:
    sides, remedy = evidence.sides, "Read the trials that failed."
    if uncounted := [side for side in sides if side.trials.is_empty()]:
        whose = "" if len(uncounted) == len(sides) else evidence.of(uncounted[0])
        return Finding("fail", f"No trial{whose} is counted.", evidence.how_to_finish or remedy)
    if not any(side.verified for side in sides):
        return Finding("fail", "Verify did not pass in any counted trial.", evidence.how_to_finish or remedy)
    counts = ", and ".join(
        f"{side.verified:,} of {counted(side.trials.height, 'trial')}{evidence.of(side)}" for side in sides
    )
    is_all = all(0 < side.verified == side.trials.height for side in sides)
    return Finding("pass" if is_all else "warn", f"Verify passed in {counts}.", None if is_all else remedy)


def same_setup(evidence: Evidence) -> Finding | None:
    if len(evidence.sides) < 2:
        return None
    left, right = evidence.sides
    differences = setup_differences(left.options, right.options)
    is_reported = bool(left.reported_models and right.reported_models)
    if is_reported and left.reported_models != right.reported_models:
        mine, theirs = (" and ".join(side.reported_models) for side in evidence.sides)
        differences.append(f"reported model {mine} against {theirs}")
    if differences:
        return Finding(
            "fail",
            f"The sides differ in more than their configuration: {'; '.join(differences)}.",
            "Run both with the same settings.",
        )
    reported = "and the same model was reported" if is_reported else "though not both sides reported their model"
    return Finding("pass", f"Model, effort and budget were the same on both sides, {reported}.")


def setup_differences(left: Mapping[str, Any], right: Mapping[str, Any]) -> list[str]:
    return [
        f"{word} {left[key] or 'not set'} against {right[key] or 'not set'}"
        for key, word in _SETUP_WORDS.items()
        if left[key] != right[key]
    ]


AGENT_CHECKS: dict[str, Callable[[Evidence], Finding | None]] = {
    check.__name__.replace("_", "-"): check for check in (repetitions, spread, limiter, task_done, same_setup)
}
