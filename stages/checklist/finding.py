"""The mechanism of every checklist: a check is a function from facts to a status and its reason."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from worthit.stats.levels import Status
from worthit.warehouse.facts import Facts

F = TypeVar("F")


class Finding(NamedTuple):
    status: Status
    message: str
    remedy: str | None = None
    """What to do about a warning or a failure."""


def run_checks(checks: Mapping[str, Callable[[F], Finding | None]], facts: F) -> dict[str, Finding]:
    """A check that doesn't apply returns None, and is left out."""
    return {id: finding for id, check in checks.items() if (finding := check(facts))}


def how_to_finish(facts: Facts) -> str | None:
    """None if it is complete. Until then, too little data calls for this, and not for a larger run."""
    after_a_stop = {
        "budget": "Resume the run with a higher --max-cost.",
        "waiting": "The run is waiting for its batches. Resume it to collect them.",
    }
    if facts.judging["stop_reason"] == "judge":
        return "Change the judge first."
    remedy = after_a_stop.get(facts.ending.stop_reason or "", "Resume the run.")
    return {"running": "Wait for the run to finish.", "complete": None}.get(facts.ending.status, remedy)
