"""A configuration's skills, MCP servers and imported files, and the signs that an agent opened one."""

import contextlib
import json
import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from worthit.spec.agents.configuration import Configuration, Files
from worthit.spec.agents.imports import follow_imports, instructions_among
from worthit.stages.generate.solvers.coding_agent.json_output import mapping
from worthit.stages.generate.solvers.coding_agent.stream import StreamedCall
from worthit.warehouse.details import PartKind
from worthit.warehouse.records import to_json

_SKILL = re.compile(r"(?:~/)?\.(?:claude|agents|codex)/skills/(?:.+/)?(?P<name>[^/]+)/SKILL\.md")
_SERVER_LISTS = {".mcp.json": "mcpServers", "~/.claude.json": "mcpServers"}
_SERVER_LISTS |= dict.fromkeys([".codex/config.toml", "~/.codex/config.toml"], "mcp_servers")
_TELLING_LINES, _TELLING_CHARACTERS = 8, 12


@dataclass(frozen=True)
class Part:
    """Copies of a skill or a server for several agents are one part. A path in the home starts with `~/`."""

    kind: PartKind
    name: str
    sources: list[str]
    """The files that define it, or the instruction files that lead to it."""
    texts: dict[str, str] = field(default_factory=dict)
    """What an agent could open, by path."""


class Seen(NamedTuple):
    """None is unknown."""

    is_loaded: bool | None = None
    is_used: bool | None = None
    cause: str | None = None
    """Why it was not loaded."""


USED = Seen(True, True)


def parts_of(configuration: Configuration) -> list[Part]:
    files = all_files(configuration)
    return [*_skills(files), *_servers(files), *_imports(configuration.files, ""), *_imports(configuration.home, "~/")]


def all_files(configuration: Configuration) -> Files:
    return configuration.files | {f"~/{path}": file for path, file in configuration.home.items()}


def was_opened(part: Part, calls: Iterable[StreamedCall]) -> bool | None:
    """By what the calls gave, since a command can read a file in many ways. None if one names it and shows nothing."""
    signs = [
        (f"{part.name}/SKILL.md" if part.kind == "skill" else posixpath.basename(path), _first_lines(text))
        for path, text in part.texts.items()
    ]
    is_in_doubt = False
    for call in calls:
        arguments = to_json(call.arguments)
        for name, lines in signs:
            shown = [line in (call.result or "") for line in lines]
            is_named = name in arguments
            if any(shown) if is_named else len(lines) > 1 and all(shown):
                return True
            is_in_doubt |= is_named or (bool(lines) and all(shown))
    return None if is_in_doubt else False


def _first_lines(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return ([line for line in lines if len(line) >= _TELLING_CHARACTERS] or lines)[:_TELLING_LINES]


def _skills(files: Files) -> Iterator[Part]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path, file in sorted(files.items()):
        if skill := _SKILL.fullmatch(path):
            found[skill["name"]][path] = _text(file.content)
    return (Part("skill", name, list(texts), texts) for name, texts in found.items())


def _servers(files: Files) -> Iterator[Part]:
    found = defaultdict(list)
    for path, key in _SERVER_LISTS.items():
        with contextlib.suppress(KeyError, ValueError, RecursionError):
            text = _text(files[path].content)
            settings = tomllib.loads(text) if path.endswith(".toml") else json.loads(text)
            for name in mapping(mapping(settings).get(key)):
                found[name].append(path)
    return (Part("mcp-server", name, sources) for name, sources in found.items())


def _imports(files: Files, prefix: str) -> Iterator[Part]:
    found = defaultdict(list)
    for start in instructions_among(files):
        for path, file in follow_imports({start: files[start]}, files.get).items():
            if file and path != start:
                found[path].append(prefix + start)
    for path, sources in sorted(found.items()):
        yield Part("import", prefix + path, sources, {prefix + path: _text(files[path].content)})


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")
