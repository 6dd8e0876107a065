"""What Claude Code's stream shows: its tool calls, and what it did with each part of its configuration."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from worthit.spec.agents.configuration import Files
from worthit.stages.generate.solvers.coding_agent.json_output import Json, mapping, sequence
from worthit.stages.generate.solvers.coding_agent.parts import USED, Part, Seen, was_opened
from worthit.stages.generate.solvers.coding_agent.stream import Activity, StreamedCall

_OWN_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_ALWAYS_READ = (*_OWN_INSTRUCTIONS, "~/.claude/CLAUDE.md")
_READS_AGENTS_MD = "cc-plugin-agents-md"
# It imports only the kinds of file on a list of its own. These were tried.
_EXPANDED = ("", ".md", ".txt", ".rst", ".json", ".yaml", ".yml", ".toml", ".py", ".js", ".ts", ".sh")
_NOT_EXPANDED = (".mdx", ".mdc", ".markdown", ".png")


def read(events: Iterator[Json]) -> Activity:
    activity = Activity()
    for event in events:
        if (event.get("type"), event.get("subtype")) == ("system", "init"):
            activity.opening = activity.opening or event
        for block in map(mapping, sequence(mapping(event.get("message")).get("content"))):
            if block.get("type") == "tool_use":
                activity.calls[str(block.get("id"))] = StreamedCall(str(block.get("name")), block.get("input"))
            elif block.get("type") == "tool_result" and (call := activity.calls.get(str(block.get("tool_use_id")))):
                call.end(block.get("content"), has_failed=bool(block.get("is_error")))
    return activity


def seen(part: Part, activity: Activity, files: Files, prompt: str, stderr: str) -> Seen:
    init, calls = activity.opening or {}, list(activity.calls.values())
    if part.kind == "skill":
        return _skill(part, init, calls, prompt)
    return _server(part, init, calls) if part.kind == "mcp-server" else _import(part, init, calls, files)


def _skill(part: Part, init: Json, calls: list[StreamedCall], prompt: str) -> Seen:
    places = [f"{root}.claude/skills/{part.name}/SKILL.md" for root in ("", "~/")]
    text = next((part.texts[place] for place in places if place in part.texts), None)
    names = [part.name, *filter(None, [_setting(text or "", "name")])]
    asked = [mapping(call.arguments).get("skill") for call in calls if call.name == "Skill" and call.has_worked]
    is_opened = was_opened(part, calls)
    if is_opened or (text is not None and any(name in asked for name in names)):
        return USED
    if text is None:
        return Seen(False, is_opened, "Claude Code looks for a skill only in .claude/skills/NAME/SKILL.md")
    if any(f"/{name}" in prompt.split() for name in names):  # It may be put into the prompt, with no call.
        return Seen()
    if _setting(text, "disable-model-invocation") == "true":
        return Seen(False, is_opened, "`disable-model-invocation` keeps it from the model")
    if part.name in [*sequence(init.get("skills")), *sequence(init.get("slash_commands"))]:
        return Seen(True, is_opened)
    # The lists have only the skills that a user can call.
    if "skills" not in init or _setting(text, "user-invocable") == "false":
        return Seen(None, is_opened)
    return Seen(False, is_opened, "Claude Code did not list it")


def _setting(skill: str, key: str) -> str | None:
    header = re.match(r"---\s*\n(.*?)\n---", skill, re.DOTALL)
    found = header and re.search(rf"^{key}:(.*)$", header[1], re.MULTILINE)
    return found[1].strip().strip("\"'") if found else None


def _server(part: Part, init: Json, calls: list[StreamedCall]) -> Seen:
    prefix = f"mcp__{re.sub(r'[^a-zA-Z0-9_-]', '_', part.name)}__"
    for call in (call for call in calls if call.has_worked):
        reads_resource = "McpResource" in call.name and mapping(call.arguments).get("server") == part.name
        if call.name.startswith(prefix) or reads_resource:
            return USED
    if not any(source.endswith(".json") for source in part.sources):
        return Seen(False, False, "Claude Code does not read .codex/config.toml")
    status = _by_name(init.get("mcp_servers")).get(part.name, {}).get("status")
    if status == "connected":
        return Seen(True, False)
    if status == "pending" or "mcp_servers" not in init:  # The stream never says how a slow start ended.
        return Seen(None, False)
    return Seen(False, False, f'Claude Code gave its status as "{status}"' if status else "Claude Code did not list it")


def _import(part: Part, init: Json, calls: list[StreamedCall], files: Files) -> Seen:
    if is_opened := was_opened(part, calls):
        return USED
    ending = posixpath.splitext(part.name)[1].lower()
    if ending in _NOT_EXPANDED:
        return _unread(is_opened, f"Claude Code does not import {ending} files")
    reads = [_is_read(source, init, files) for source in part.sources]
    if all(is_read is False for is_read in reads):
        has_own = "AGENTS.md" in part.sources
        return _unread(is_opened, f"Claude Code does not read {part.sources[0]}{' beside a CLAUDE.md' * has_own}")
    may_exclude = any(b"claudeMdExcludes" in file.content for path, file in files.items() if path.endswith(".json"))
    # Once the text is in the prompt, nothing shows whether the model heeds it.
    return Seen(True if any(reads) and ending in _EXPANDED and not may_exclude else None)


def _unread(is_opened: bool | None, cause: str) -> Seen:
    return Seen() if is_opened is None else Seen(False, False, cause)


def _is_read(instructions: str, init: Json, files: Files) -> bool | None:
    if instructions in _ALWAYS_READ or instructions.startswith(".claude/rules/"):
        return True
    if instructions == "AGENTS.md" and _READS_AGENTS_MD in _by_name(init.get("plugins")):
        return files.keys().isdisjoint(_OWN_INSTRUCTIONS)
    return False if instructions == "AGENTS.override.md" else None


def _by_name(entries: Any) -> dict[str, Json]:
    return {str(entry.get("name")): entry for entry in map(mapping, sequence(entries))}
