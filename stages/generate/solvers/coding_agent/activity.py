"""Turns a named agent's activity into what its trial keeps."""

from collections.abc import Callable

from worthit.spec.agents.configuration import Configuration
from worthit.spec.agents.manifest import KnownAgent
from worthit.stages.generate.solvers.coding_agent import claude_activity, codex_activity
from worthit.stages.generate.solvers.coding_agent.parts import Seen, all_files, parts_of
from worthit.stages.generate.solvers.coding_agent.stream import Activity, Reader
from worthit.warehouse.details import PartUse

STREAM_CHARACTERS = 200_000
READERS: dict[KnownAgent, Reader] = {"claude": claude_activity.read, "codex": codex_activity.read}

_OBSERVERS = {"claude": claude_activity.seen, "codex": codex_activity.seen}


def part_uses(
    agent: KnownAgent | None,
    activity: Activity,
    configuration: Configuration,
    prompt: str,
    stderr: str,
    mask: Callable[[str], str],
) -> list[PartUse]:
    """All is unknown for an agent that gave no stream."""
    files, uses = all_files(configuration), []
    for part in parts_of(configuration):
        seen = _OBSERVERS[agent](part, activity, files, prompt, stderr) if agent and activity.opening else Seen()
        uses.append(PartUse(part.kind, part.name, seen.is_loaded, seen.is_used, seen.cause and mask(seen.cause)))
    return uses
