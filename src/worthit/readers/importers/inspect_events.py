"""Tells the solver's part of an Inspect sample from the scorers'. The sample's own totals contain both."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
_SCORING = ("scorers", "scorer")
_INPUT = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")


def solver_usage(sample: Json) -> Json:
    """The time, tokens and cost of all the solver's calls, to any model. A sum with an unknown part is left out."""
    events = sample.get("events") or []
    calls = [event for event in _outside_scoring(events) if event["event"] == "model"]
    # A request that failed or was cut off reports no usage, and Inspect counts none.
    usages = [call["output"].get("usage") for call in calls if not _is_unanswered(call)]
    found: Json = {}
    if usages and all(usages):
        found["input_tokens"] = sum(usage.get(name) or 0 for usage in usages for name in _INPUT)
        found["output_tokens"] = sum(usage["output_tokens"] for usage in usages)
        if all(usage.get("total_cost") is not None for usage in usages):
            found["cost_usd"] = sum(usage["total_cost"] for usage in usages)
    # A reply from Inspect's cache keeps the usage of the first request, but not its time.
    if not any(call.get("cache") == "read" for call in calls) and (seconds := _solving_seconds(sample, len(calls))):
        found["duration_ms"] = 1000 * seconds
    return found


def has_failed_in_solver(sample: Json) -> bool:
    """After an error in a scorer, the answer is complete."""
    for event in sample.get("events") or ():
        if event["event"] == "error":
            break
        if event.get("name") == "scorers" or (event["event"] == "step" and event.get("type") == "scorer"):
            return False
    return bool(sample.get("error"))


def _is_unanswered(call: Json) -> bool:
    return bool(call.get("error") or call.get("pending")) and not call["output"].get("usage")


def _outside_scoring(events: list[Json]) -> Iterator[Json]:
    spans: set[str] = set()
    is_in_step = False  # Older logs have steps in place of spans.
    for event in events:
        if event["event"] == "span_begin" and (event.get("type") in _SCORING or event.get("parent_id") in spans):
            spans.add(event["id"])
        elif event["event"] == "step" and event.get("type") in _SCORING:
            is_in_step = event["action"] == "begin"
        elif not (is_in_step or event.get("span_id") in spans or event.get("origin") == "scorer"):
            yield event


def _solving_seconds(sample: Json, solver_calls: int) -> float | None:
    events = sample.get("events") or []
    spans = {event["id"] for event in events if event["event"] == "span_begin" and event["name"] == "solvers"}
    bounds = [event["working_start"] for event in events if event["event"].startswith("span_") and event["id"] in spans]
    if len(bounds) == 2:
        return max(float(bounds[1] - bounds[0]), 0)
    has_grader_calls = sum(event["event"] == "model" for event in events) > solver_calls
    return None if has_grader_calls else sample.get("working_time") or sample.get("total_time")
