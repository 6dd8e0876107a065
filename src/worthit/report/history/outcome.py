"""How a night ended, for the list of runs and for the history."""

from typing import Any, Literal

from worthit.spec.part import Part

_REASONS = {
    "regression": "A regression.",
    "incomparable": "It could not be compared with its reference.",
    "stopped": "It stopped before it was finished.",
    "crashed": "It crashed.",
}


class GateOutcome(Part):
    outcome: Literal["passed", "regression", "incomparable", "stopped", "crashed"]
    has_failed: bool
    headline: str | None
    reference_run_id: str | None


def gate_outcome(row: dict[str, Any]) -> GateOutcome | None:
    """Takes a row of `run_outcomes`."""
    if not (outcome := row["outcome"]):
        return None
    # If a night didn't finish, its gate's words are about a part of it, and don't say why it failed.
    headline = None if outcome in ("stopped", "crashed") else row["headline"]
    return GateOutcome(
        outcome=outcome,
        has_failed=outcome != "passed",
        headline=headline or _REASONS.get(outcome),
        reference_run_id=row["reference_run_id"],
    )
