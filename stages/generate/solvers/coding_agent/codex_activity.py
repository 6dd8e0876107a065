"""What Codex's stream shows: its tool calls, and what it did with each part of its configuration."""

import re
from collections.abc import Iterator

from worthit.spec.agents.configuration import Files
from worthit.stages.generate.solvers.coding_agent.json_output import Json, mapping
from worthit.stages.generate.solvers.coding_agent.parts import USED, Part, Seen, was_opened
from worthit.stages.generate.solvers.coding_agent.stream import Activity, StreamedCall

_NOT_CALLS = ("agent_message", "reasoning", "error")
_NOT_ARGUMENTS = ("id", "type", "status", "aggregated_output", "exit_code")
_DELEGATION = "collab_tool_call"


def read(events: Iterator[Json]) -> Activity:
    activity = Activity()
    for event in events:
        if event.get("type") == "thread.started":
            activity.opening = activity.opening or event
        if (item := mapping(event.get("item"))) and item.get("type") not in _NOT_CALLS:
            activity.calls[str(item.get("id"))] = _call(item, is_over=event.get("type") == "item.completed")
    return activity


def _call(item: Json, *, is_over: bool) -> StreamedCall:
    if item.get("type") == "mcp_tool_call":
        call = StreamedCall(f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"))
        result = mapping(item.get("error")).get("message") or mapping(item.get("result")).get("content")
    else:
        call = StreamedCall(str(item.get("type")), {key: item[key] for key in item if key not in _NOT_ARGUMENTS})
        result = item.get("aggregated_output", item.get("status"))
    if is_over:
        call.end(result, has_failed=item.get("status") in ("failed", "declined"))
    return call


def seen(part: Part, activity: Activity, files: Files, prompt: str, stderr: str) -> Seen:
    """Its stream lists neither skills nor servers, so one that is not used may or may not have been offered."""
    calls = list(activity.calls.values())
    if part.kind == "mcp-server":
        is_used: bool | None = any(call.name.startswith(f"mcp__{part.name}__") and call.has_worked for call in calls)
    else:
        is_used = was_opened(part, calls)
    if is_used:
        return USED
    # The stream has neither a subagent's calls, nor a skill that the prompt calls for.
    if any(call.name == _DELEGATION for call in calls) or (part.kind == "skill" and f"${part.name}" in prompt):
        is_used = None
    if part.kind == "import":
        if part.name in ("AGENTS.md", "AGENTS.override.md"):  # It reads the first of these by itself.
            return Seen(part.name == "AGENTS.override.md" or "AGENTS.override.md" not in files or None)
        return Seen() if is_used is None else Seen(False, False, "Codex does not expand imports, and did not open it")
    if cause := _why_not_loaded(part, stderr):
        return Seen(False, is_used, cause)
    return Seen(None, is_used)


def _why_not_loaded(part: Part, stderr: str) -> str | None:
    own = [source.removeprefix("~/") for source in part.sources if re.match(r"(~/)?\.(agents|codex)/", source)]
    if not own:
        return f"Codex does not read {part.sources[0]}"
    faults = [re.search(rf"failed to load skill .*/{re.escape(path)}: (.{{1,200}})", stderr) for path in own]
    return f"Codex could not load it: {faults[0][1]}" if faults[0] and all(faults) else None
