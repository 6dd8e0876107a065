"""What `bench mine` is told, and the changes that it makes tasks of."""

import shlex
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from worthit.spec.agents.layouts import runner_arguments
from worthit.spec.agents.manifest import WRITTEN_TIMEOUT_MS, PathText, split_command
from worthit.spec.errors import InputError
from worthit.spec.validation import Definition, FilledText, Name, as_list

DEFAULT_LIMIT = 30
TESTS = "{tests}"

_SHELL_WORDS = ("&&", "||", "|", ";", ">", ">>", "2>&1")


@dataclass(frozen=True)
class Change:
    """A commit, or a merged pull request as a whole."""

    commit: str
    parent: str
    code: list[str]
    tests: list[str]
    deleted: frozenset[str]
    code_lines: int


class MiningOptions(Definition):
    test: FilledText
    setup: FilledText | None = None
    test_globs: Annotated[list[PathText], BeforeValidator(as_list)] = Field(default_factory=list)
    limit: PositiveInt = DEFAULT_LIMIT
    since: Annotated[PathText, BeforeValidator(str)] | None = None
    writer: Name | None = None
    max_cost_usd: PositiveFloat | None = None
    models: dict[str, Any] = Field(default_factory=dict)
    sandbox: bool = False
    agent: FilledText = "claude"

    def arguments_for(self, change: Change) -> list[str]:
        return runner_arguments((path for path in change.tests if path not in change.deleted), self.test_globs)

    def task_for(self, change: Change) -> dict[str, Any]:
        """As the manifest has it, but for the prompt."""
        task = {
            "revision": change.parent,
            "solution": change.commit,
            "files": change.tests,
            "protect": self.test_globs,
            "setup": self.setup and command_of(self.setup, "--setup", []),
            "verify": command_of(self.test, "--test", self.arguments_for(change)),
            "timeoutMs": WRITTEN_TIMEOUT_MS,
        }
        return {key: value for key, value in task.items() if value}


def command_of(line: str, flag: str, tests: list[str]) -> dict[str, Any]:
    """Inside a longer word, such as a script for `sh -c`, the tests are quoted for a shell."""
    command, *words = split_command(line, flag)
    if "=" in command or any(word in _SHELL_WORDS for word in words):
        raise InputError(f"{flag} runs without a shell. To use one, write {flag} \"sh -c '…'\".")
    filled = (tests if word == TESTS else [word.replace(TESTS, shlex.join(tests))] for word in words)
    return {"command": command, "args": [word for part in filled for word in part]}
