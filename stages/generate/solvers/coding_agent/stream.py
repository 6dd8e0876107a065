"""A named agent's stream of events, read whole. A pipe's capture would drop the middle of a long one."""

import dataclasses
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from worthit.processes.commands import HEAD_BYTES, NOT_STARTED, TAIL_BYTES, Ended
from worthit.spec.shortening import shortened
from worthit.stages.generate.environments.repository.workspace import Workspace
from worthit.stages.generate.solvers.coding_agent.json_output import Json, mapping, messages_in
from worthit.warehouse.records import to_json

_REDIRECTED = 'file=$1; shift; exec "$@" > "$file"'
_SHELL_NAME = "worthit-stream"
_RESULT_CHARACTERS = 128_000
"""More than is stored, since a result also shows which files were read."""


@dataclass
class StreamedCall:
    name: str
    arguments: Any
    result: str | None = None
    """None if the stream ended first."""
    has_failed: bool = False

    def end(self, content: Any, *, has_failed: bool) -> None:
        """`content` is a text, or a list of blocks."""
        blocks = content if isinstance(content, list) else [content]
        self.result = shortened("\n".join(map(_text_of, blocks)), _RESULT_CHARACTERS)
        self.has_failed = has_failed

    @property
    def has_worked(self) -> bool:
        return self.result is not None and not self.has_failed


@dataclass
class Activity:
    """What a stream shows of an agent's work."""

    opening: Json | None = None
    """Its first event of a session. None if it did not get that far."""
    calls: dict[str, StreamedCall] = field(default_factory=dict)
    """By id, in order."""


Reader = Callable[[Iterator[Json]], Activity]


def run_streamed(
    workspace: Workspace, command: Sequence[str], is_over: Callable[[], bool], read: Reader
) -> tuple[Ended, Activity]:
    # The file is open before the agent starts, so it can't put a link to another one in its place.
    descriptor, path = tempfile.mkstemp(prefix="events-", dir=workspace.metrics.parent)
    with os.fdopen(descriptor, "rb") as file:
        words = ["/bin/sh", "-c", _REDIRECTED, _SHELL_NAME, str(workspace.inside(Path(path))), *command]
        ended = workspace.start(words, is_over=is_over)
        if ended.code in NOT_STARTED and ended.stderr.startswith(f"{_SHELL_NAME}: "):
            return Ended(None, stderr=ended.stderr.partition("exec: ")[2].strip() or ended.stderr), Activity()
        activity = read(event for line in file for event in messages_in(line.decode(errors="replace").strip()))
        return dataclasses.replace(ended, stdout=_beginning_and_end(file)), activity


def _beginning_and_end(file: IO[bytes]) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(HEAD_BYTES)
    file.seek(max(len(head), size - TAIL_BYTES))
    return (head + file.read(TAIL_BYTES)).decode(errors="replace")


def _text_of(block: Any) -> str:
    if isinstance(block, str) or block is None:
        return block or ""
    if isinstance(text := mapping(block).get("text"), str):
        return text
    return "[an image]" if mapping(block).get("type") == "image" else to_json(block)
