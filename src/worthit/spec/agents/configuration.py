"""An agent configuration: the files and variables that a coding agent gets."""

import dataclasses
import hashlib
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from worthit.spec.agents.manifest import Agent
from worthit.spec.credentials import VARIABLE
from worthit.spec.digest import digest
from worthit.spec.secrets import expanded_variables

INSTRUCTION_FILES = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md")
AGENT_FILES = (*INSTRUCTION_FILES, ".agents", ".claude", ".codex", ".mcp.json")
FIRST_AGENT_FILES = ("AGENTS.md", "CLAUDE.md", ".claude", ".codex", ".mcp.json")
"""Those of runs that stored no list."""

_MARKDOWN = (".md", ".mdc", ".mdx", ".markdown")
# Stored digests depend on this, so it can't follow the rule for masking.
_RENEWABLE = re.compile(
    r"(^|[_-])(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)($|[_-](?!(HEADER|NAME|TYPE|ENV|FILE|PATH)$))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class File:
    content: bytes = field(repr=False)
    is_executable: bool = False


Files = dict[str, File]


class Omission(NamedTuple):
    """A section that `bench ablate` leaves out."""

    file: str
    number: int
    title: str


@dataclass(frozen=True)
class Configuration:
    name: str
    origin: str
    files: Files = field(default_factory=dict)
    home: Files = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    """As written: `${NAME}` is filled in when a trial starts."""
    links: dict[str, str] = field(default_factory=dict)
    """Files that are links to others in the working tree, such as CLAUDE.md to AGENTS.md. They stay alike."""
    borrowed: frozenset[str] = frozenset()
    """Files that come from a loadout. Their imports are not followed, since it may not read outside its source."""
    imported: frozenset[str] = frozenset()
    """Files that are here only because instructions import them."""
    replaces: tuple[str, ...] = AGENT_FILES
    """What it removes from the clone."""
    agent: Agent | None = None
    model: str | None = None
    effort: str | None = None
    omission: Omission | None = None

    def as_first_read(self, parts: Collection[str]) -> Self:
        """For a run that stored no list of agent files: without those, and the imports, that it didn't know of."""
        later = set(AGENT_FILES) - set(FIRST_AGENT_FILES)
        unknown = {path for path in self.files if path in self.imported or path.split("/")[0] in later} - set(parts)
        files = {path: file for path, file in self.files.items() if path not in unknown}
        return dataclasses.replace(self, files=files, imported=frozenset(), replaces=FIRST_AGENT_FILES)

    @property
    def imported_code(self) -> list[str]:
        """These never replace the commit's: a newer package.json or module would change the task for one side."""
        return sorted(path for path in self.imported if not path.lower().endswith(_MARKDOWN))

    @property
    def parts(self) -> dict[str, str]:
        """A digest of each file and variable. This is all that a run stores of them."""
        files = self.files | {f"~/{path}": file for path, file in self.home.items()}
        parts = {
            path: digest(hashlib.sha256(file.content).hexdigest(), file.is_executable) for path, file in files.items()
        }
        # A credential counts as written, so that a renewed one is the same configuration.
        values = self.variables() | {name: self.env[name] for name in self._renewable_variables}
        variables = {f"${name}": digest(name, value) for name, value in values.items()}
        chosen = {"its agent": self.agent, "its model": self.model, "its effort": self.effort}
        return dict(sorted(parts.items())) | variables | {key: digest(str(own)) for key, own in chosen.items() if own}

    @property
    def _renewable_variables(self) -> list[str]:
        return [
            name for name, value in self.env.items() if any(map(_RENEWABLE.search, [name, *VARIABLE.findall(value)]))
        ]

    @property
    def digest(self) -> str:
        return digest(self.parts)

    @property
    def outer_variables(self) -> list[str]:
        return sorted({name for value in self.env.values() for name in VARIABLE.findall(value)})

    def variables(self) -> dict[str, str]:
        return {name: expanded_variables(value, os.environ) for name, value in self.env.items()}
