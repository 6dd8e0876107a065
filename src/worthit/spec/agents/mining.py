"""What `bench mine` is told, and the changes that it makes tasks of."""

import posixpath
import re
import shlex
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, StrictBool

from worthit.spec.agents.layouts import runner_arguments
from worthit.spec.agents.manifest import WRITTEN_TIMEOUT_MS, PathText, split_command
from worthit.spec.errors import InputError
from worthit.spec.validation import Definition, FilledText, Name, as_list

DEFAULT_LIMIT = 30
TESTS, TEST_DIRS = "{tests}", "{testDirs}"
PYTHON_PROJECT_FILES = ("pyproject.toml", "setup.py")

_SHELL_WORDS = ("&&", "||", "|", ";", ">", ">>", "2>&1")
_PYTHON = re.compile(r"python[\d.]*")
_INTERPRETER = re.compile(r"(?:ba|da|z)?sh|python[\d.]*|\{python\}|node|ruby|perl|php")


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
    suite: StrictBool | FilledText = Field(True, union_mode="left_to_right")
    """A command, or whether to make one from `test`."""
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
            "suite": self._suite_for(change),
            "timeoutMs": WRITTEN_TIMEOUT_MS,
        }
        return {key: value for key, value in task.items() if value}

    def install_command(self) -> dict[str, Any]:
        """The setup for a Python project that can't be imported as it is checked out."""
        python = next(filter(_PYTHON.fullmatch, split_command(self.test, "--test")), "python")
        return {"command": python, "args": ["-m", "pip", "install", "-e", "."]}

    def _suite_for(self, change: Change) -> dict[str, Any] | None:
        tests = [
            path for path in change.tests if path not in change.deleted and runner_arguments([path], self.test_globs)
        ]
        if isinstance(self.suite, str):
            if TESTS in self.suite:
                raise InputError(f"--suite runs the other tests, so it takes no {TESTS}. It can have {TEST_DIRS}.")
            folders = dict.fromkeys(f"./{posixpath.dirname(path)}" for path in tests)
            return command_of(self.suite, "--suite", list(folders), TEST_DIRS)
        if not self.suite or TESTS not in self.test:  # Without it, verify already runs them all.
            return None
        command = command_of(self.test, "--test", ["./..."] if any(path.endswith(".go") for path in tests) else [])
        is_idle = not command["args"] and _INTERPRETER.fullmatch(posixpath.basename(command["command"]))
        return None if is_idle else command


def command_of(line: str, flag: str, tests: list[str], place: str = TESTS) -> dict[str, Any]:
    """Inside a longer word, such as a script for `sh -c`, the tests are quoted for a shell."""
    command, *words = split_command(line, flag)
    if "=" in command or any(word in _SHELL_WORDS for word in words):
        raise InputError(f"{flag} runs without a shell. To use one, write {flag} \"sh -c '…'\".")
    filled = (tests if word == place else [word.replace(place, shlex.join(tests))] for word in words)
    return {"command": command, "args": [word for part in filled for word in part]}
