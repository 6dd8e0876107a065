"""Tells a program that never started, or that the sandbox kept from working, from one that ran and failed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from worthit.processes.commands import NOT_STARTED, Ended
from worthit.spec.agents.command_words import answer_files
from worthit.spec.listing import first_few
from worthit.stages.generate.environments.repository.confinement import ADVICE
from worthit.stages.generate.environments.repository.workspace import Workspace

# Each is all that was printed, so nothing else had run.
_NEVER_STARTED = re.compile(
    r"[^\n]*: (?:can't open file|cannot open|Can't open|No module named|error while loading shared librar)[^\n]*"
    r"|Error: Unable to access jarfile [^\n]*|[^\n]*\(LoadError\)"
    r"|Traceback \(most recent call last\):\n(?: [^\n]*\n)+(?P<python>(?:ModuleNotFound|Import|Syntax)Error: [^\n]*)"
    r"| +File [^\n]*\n(?: [^\n]*\n)+(?P<syntax>(?:Syntax|Indentation)Error: [^\n]*)"
    r"|node:internal/[\s\S]{0,500}?(?P<node>Cannot find (?:module|package) [^\n]*)[\s\S]*"
)
_ABSENT = re.compile(r"No such file|not found|can(?:'t|not) open|Cannot find|FileNotFound|ENOENT", re.IGNORECASE)
_PATH = re.compile(r"(?<![\w./:-])/[\w@+./-]+")
_MODULE = re.compile(r"No module named '?(\w+)")
_CHARACTERS_READ = 100_000


def failure_to_start(ended: Ended) -> str | None:
    """The cause, if the command ended because its program, script or a library is missing or can't be read."""
    if ended.code is None:
        return ended.stderr
    if ended.is_success or ended.cut_by:
        return None
    said = ended.stderr.strip()
    if ended.code in NOT_STARTED and said:
        return said.rpartition("\n")[2]
    found = None if ended.stdout.strip() else _NEVER_STARTED.fullmatch(said)
    return found[found.lastgroup or 0] if found else None


def hidden_needs(workspace: Workspace, ended: Ended, named: Sequence[Path]) -> list[Path]:
    """The files that a failed command says it missed, and that the sandbox hides. `named` are those that it was given.

    What an agent must not find is never among them, so looking for the solution is an ordinary failure.
    """
    if not (box := workspace.tools.confinement) or ended.is_success:
        return []
    output, suite = ended.output[-_CHARACTERS_READ:], workspace.suite
    beside = [path.parent for path in named]
    paths = [Path(path) for line in output.splitlines() if _ABSENT.search(line) for path in _PATH.findall(line)]
    modules = _MODULE.findall(output)
    paths += [folder / f"{name}{end}" for name in modules for folder in beside for end in (".py", "/__init__.py")]
    answers = {suite.file, *answer_files(suite)}
    return [
        path
        for path in dict.fromkeys(Path(os.path.normpath(path)) for path in paths)
        if os.path.isfile(path) and path not in (*answers, *named) and not box.view().shows(path)
        if not path.is_relative_to(workspace.snapshot.folder) and not box.is_projects(path, beside)
    ]


def why_not_started(workspace: Workspace, ended: Ended, named: Sequence[Path]) -> str | None:
    """Of an agent that has changed nothing."""
    if hidden := hidden_needs(workspace, ended, named):
        return hides(hidden)
    if not (cause := failure_to_start(ended)):
        return None
    box = workspace.tools.confinement
    copies = [path for path in box.copies if f"'{path.stem}" in cause] if box else []
    return " ".join([f"{cause[-300:].rstrip('.')}.", *([hides(copies)] if copies else [])])


def hides(paths: Sequence[Path], advice: str = ADVICE) -> str:
    return f"The sandbox hides {first_few(list(map(str, paths)), 5)}. {advice}"
