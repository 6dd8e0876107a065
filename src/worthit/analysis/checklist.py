"""The mechanism of every checklist: a check is a function from facts to a status and its reason."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

Status = Literal["pass", "warn", "fail"]
F = TypeVar("F")


class Finding(NamedTuple):
    status: Status
    message: str
    remedy: str | None = None
    """What to do about a warning or a failure."""


def run_checks(checks: Mapping[str, Callable[[F], Finding | None]], facts: F) -> dict[str, Finding]:
    """A check that doesn't apply returns None, and is left out."""
    return {id: finding for id, check in checks.items() if (finding := check(facts))}


def how_to_finish(judging: Mapping[str, Any]) -> str | None:
    """None if it is complete. Until then, too little data calls for this, and not for a larger run."""
    after_a_stop = {"budget": "Resume the run with a higher --max-cost.", "judge": "Change the judge first."}
    remedy = after_a_stop.get(judging["stop_reason"], "Resume the run.")
    return {"running": "Wait for the run to finish.", "complete": None}.get(judging["status"], remedy)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=["pass", "warn", "fail"].index, default="pass")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
