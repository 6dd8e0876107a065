"""What a workspace gets beyond its commit, and the part of that which its setup needs."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from worthit.spec.agents.configuration import AGENT_FILES, Configuration, Files
from worthit.spec.agents.manifest import Command
from worthit.spec.digest import digest
from worthit.stages.generate.environments.repository.files import with_scripts

_AGENTS_OWN = (*AGENT_FILES, ".claude.json")
_AGENT_VARIABLE = re.compile(
    r"(ANTHROPIC|CLAUDE|CODEX|OPENAI|MCP|PREFLIGHT_BENCH)_\w+|MAX_(THINKING|MCP_OUTPUT)_TOKENS"
)


@dataclass(frozen=True)
class Equipment:
    variables: dict[str, str] = field(repr=False)
    replaces: tuple[str, ...] = ()
    """What is removed from the clone."""
    files: Files = field(default_factory=dict)
    additions: Files = field(default_factory=dict)
    """Files that go in only if the commit lacks them."""
    home: Files = field(default_factory=dict)
    imported: frozenset[str] = frozenset()
    is_offline: bool = False
    """Whether all but setup is cut off from the network."""

    @classmethod
    def of(cls, configuration: Configuration, variables: dict[str, str], home: Files, *, is_offline: bool) -> Self:
        additions = {path: configuration.files[path] for path in configuration.imported_code}
        files = {path: file for path, file in configuration.files.items() if path not in additions}
        return cls(variables, configuration.replaces, files, additions, home, configuration.imported, is_offline)

    def for_setup(self, setup: Command | None, folder: Path) -> "Equipment":
        """Without what only an agent reads, unless setup names it. Configurations then share one run of setup."""
        text = with_scripts(setup, folder) if setup else ""

        def needed(files: Files) -> Files:
            owners = {path: path if path in self.imported else path.split("/")[0] for path in files}
            unnamed = {name for name in (*_AGENTS_OWN, *self.imported) if name not in text}
            return {path: file for path, file in files.items() if owners[path] not in unnamed}

        names = [name for name in self.variables if name in text or not _AGENT_VARIABLE.fullmatch(name)]
        variables = {name: self.variables[name] for name in names if setup or name == "PATH"}
        home = needed(self.home) if setup else {}
        return Equipment(variables, self.replaces, needed(self.files), needed(self.additions), home)

    def without(self, early: "Equipment") -> "Equipment":
        """What is left to put in. Setup may have changed the files that it was given."""

        def rest(own: Files, given: Files) -> Files:
            return {path: file for path, file in own.items() if path not in given}

        files, additions = rest(self.files, early.files), rest(self.additions, early.additions)
        return Equipment(self.variables, (), files, additions, rest(self.home, early.home))

    @property
    def digest(self) -> str:
        parts = [
            [(path, file.content.hex(), file.is_executable) for path, file in sorted(files.items())]
            for files in (self.files, self.additions, self.home)
        ]
        return digest(sorted(self.variables.items()), self.replaces, parts)
