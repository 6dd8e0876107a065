"""Checks on what a subject did, and not on what it said."""

from typing import Any

from worthit.spec import figures
from worthit.spec.checks import Check
from worthit.spec.errors import Ungraded
from worthit.stages.judge.checks.text import Decision, quoted
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import to_json


def tool_called(check: Check, trial: StoredTrial) -> Decision:
    uses = [use for use in trial.details.tool_uses if use.name == check.tool_called]
    if not uses:
        used = ", ".join(dict.fromkeys(use.name for use in trial.details.tool_uses))
        return Decision(False, f"It was not called. The tools used were: {used or 'none'}.")
    fitting = [use for use in uses if not check.arguments or _holds(use.arguments, check.arguments)]
    return Decision(
        bool(fitting), f"It was called with {quoted([to_json(use.arguments) for use in (fitting or uses)[:3]])}."
    )


def within_cost(check: Check, trial: StoredTrial) -> Decision:
    is_within = (trial.cost_usd or 0) <= (check.max_cost_usd or 0) * (1 + 1e-9)
    if is_within and (trial.cost_usd is None or trial.is_cost_partial):
        raise Ungraded("The trial's cost is unknown, so `max_cost_usd` can't be decided.")
    return Decision(is_within, f"It cost {figures.usd(trial.cost_usd, trial.is_cost_partial)}.")


def within_time(check: Check, trial: StoredTrial) -> Decision:
    if trial.duration_ms is None:
        raise Ungraded("The trial's duration is unknown, so `max_duration_s` can't be decided.")
    return Decision(
        trial.duration_ms <= 1000 * (check.max_duration_s or 0), f"It took {figures.duration(trial.duration_ms)}."
    )


def _holds(given: Any, wanted: Any) -> bool:
    """Further arguments don't matter. Models quote numbers as often as not, so 7 and "7" are the same."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(
            key in given and _holds(given[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(_holds, given, wanted))
    is_same = given == wanted and isinstance(given, bool) == isinstance(wanted, bool)
    return bool(is_same or to_json(wanted) == given or to_json(given) == wanted)
