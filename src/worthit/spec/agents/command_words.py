"""Reads from a command's words which program, script and files it needs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from worthit.spec.agents.manifest import MANIFEST_DIR, Command, Suite, expanded

_INTERPRETER = re.compile(r"python[\d.]*|(ba|da|z)?sh|node|ruby|perl")
_PLAIN_OPTIONS = ("-u", "-B", "-I", "-x", "-eu")
_IN_FOLDER = re.compile(re.escape(MANIFEST_DIR) + r"([^\s\"';&|<>()]*)")


def without_env(words: Sequence[str]) -> Sequence[str]:
    """The command that `env NAME=value` starts, unless that changes where it is looked for."""
    if PurePosixPath(words[0]).name != "env":
        return words
    start = next((place for place, word in enumerate(words) if place and "=" not in word), 0)
    is_plain = not any(word.startswith(("-", "PATH=")) for word in words[1 : start + 1])
    return words[start:] if is_plain else words


def script_of(words: Sequence[str]) -> str | None:
    """The file that a well-known interpreter is told to run."""
    program, *arguments = without_env(words)
    first = next((word for word in arguments if word not in _PLAIN_OPTIONS), "-")
    return first if _INTERPRETER.fullmatch(PurePosixPath(program).name) and not first.startswith("-") else None


def is_in_clone(program: str) -> bool:
    return "/" in program and not program.startswith("/")


def answer_files(suite: Suite) -> Iterator[Path]:
    """The files beside the manifest that hold solutions or hidden tests."""
    for task in suite.tasks.values():
        if isinstance(task.solution, Command):
            yield from paths_in_folder(task.solution, suite.folder)
        if isinstance(task.files, dict):
            yield from (suite.folder / expanded(path) for path in task.files.values())


def paths_in_folder(command: Command, folder: Path) -> list[Path]:
    """Those that it names in the manifest's folder, also inside a longer word such as a script for `sh -c`."""
    within = [Path(f"{folder}{rest}") for word in command.args for rest in _IN_FOLDER.findall(word)]
    return [*command.named_files(folder), *(path for path in within if path != folder)]
