"""Gathers the evidence that a trial reached what it should not: the reference solution, or the user's checkout."""

import contextlib
import os
import stat
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from worthit.processes.git import GitError, git
from worthit.spec.agents.manifest import AgentTask, Suite
from worthit.spec.environment import DEFAULT_HOME
from worthit.spec.errors import InputError
from worthit.stages.generate.environments.repository.repeated_text import could_be_long, repeated_stretch
from worthit.stages.generate.environments.repository.workspace import Workspace
from worthit.stages.generate.environments.repository.workspaces import SetupFailed
from worthit.warehouse.details import Details

_MOST_FILES_NAMED = 1000
_MOST_LINES_SOUGHT = 300
_PLAIN_DIFF = ("-c", "core.quotePath=false", "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-prefix")
# A verifier that is kept in the checkout leaves caches beside itself.
_NOT_THE_USERS = {DEFAULT_HOME, "__pycache__", ".pytest_cache", ".DS_Store"}
_OF_A_HOME = ("journals/", "archive/", "locks/", "set-aside/", "warehouse.")

_Marks = dict[str, object]


class Solutions:
    """The diff of each task's solution. One serves all trials of a run, on several threads."""

    def __init__(self) -> None:
        self._diffs: dict[str, str | None] = {}
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._turn = threading.Lock()

    def compare(
        self,
        suite: Suite,
        task: AgentTask,
        workspace: Workspace,
        diff: str,
        details: Details,
        kept: Callable[[str], str],
    ) -> None:
        """Adds to `details` what the agent's whole `diff` repeats. It adds nothing if no solution can be had."""
        if not task.solution:
            return
        if could_be_long(diff):  # Or else the solution would be applied for nothing.
            if (solution := self._diff_of(suite, task, workspace)) is None:
                return
            given = task.prompt or " ".join(task.run.args if task.run else ())
            stretch = repeated_stretch(diff, solution, given, lambda lines: _committed(suite, task, lines))
            details.copied_from_solution = stretch and kept(stretch)
        details.checked_for.append("solution")

    def _diff_of(self, suite: Suite, task: AgentTask, workspace: Workspace) -> str | None:
        with self._turn:
            turn = self._turns[task.id]
        with turn:
            if task.id not in self._diffs:
                self._diffs[task.id] = _solution_diff(suite, task, workspace)
            return self._diffs[task.id]


def _solution_diff(suite: Suite, task: AgentTask, workspace: Workspace) -> str | None:
    try:
        if isinstance(task.solution, str):
            return git(suite.repository, *_PLAIN_DIFF, suite.commit_for(task), task.solution, "--")
        with workspace.fresh() as other:
            return other.diff() if other.apply_solution().is_success else None
    except (SetupFailed, InputError, OSError):
        return None


def _committed(suite: Suite, task: AgentTask, lines: list[str]) -> str:
    """The lines of the task's starting commit that contain one of these."""
    patterns = [word for line in lines[:_MOST_LINES_SOUGHT] for word in ("-e", line[:200].replace("\0", ""))]
    search = ["grep", "--no-color", "-h", "-I", "--fixed-strings", *patterns, suite.commit_for(task), "--"]
    with contextlib.suppress(GitError):  # That is also how git says that it found none.
        return git(suite.repository, *search) if patterns else ""
    return ""


class Checkout:
    """Watches the user's own checkout during a run. Sizes and times stand in for content, so no file is read."""

    def __init__(self, repository: Path, home: Path) -> None:
        self._repository, self._home = repository.resolve(), home.resolve()
        self._before, self._turn = self._marks(), threading.Lock()

    def changes(self) -> list[str] | None:
        """Since it was made or last asked. None if git could not list the files at the start."""
        with self._turn:
            if (before := self._before) is None:
                return None
            if (after := self._marks()) is None:
                return [".git"]
            self._before = after
        return sorted(path for path in before | after if before.get(path) != after.get(path))[:_MOST_FILES_NAMED]

    def _marks(self) -> _Marks | None:
        try:
            paths = self._listed("--cached") + self._listed("--ignored", "--directory")
            marks = dict(self._of_git())
        except (InputError, OSError):
            return None
        outputs = _own_outputs()
        for path in filter(self._is_the_users, paths):
            marks[path] = _mark(self._repository / path, outputs)
        return marks

    def _listed(self, *which: str) -> list[str]:
        arguments = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--exclude-standard", *which]
        return list(filter(None, git(self._repository, *arguments).split("\0")))

    def _of_git(self) -> Iterator[tuple[str, object]]:
        asked = ["rev-parse", "--git-dir", "--git-common-dir", "--revs-only", "HEAD"]
        own, common, *commit = git(self._repository, *asked).splitlines()
        yield ".git/HEAD", ((self._repository / own / "HEAD").read_bytes(), commit)
        folder = self._repository / common
        for path in (folder / "config", folder / "info" / "exclude", *(folder / "hooks").rglob("*")):
            yield f".git/{path.relative_to(folder)}", _mark(path, set())

    def _is_the_users(self, path: str) -> bool:
        if self._home == self._repository:
            is_in_home = path.startswith(_OF_A_HOME)
        else:
            is_in_home = self._home.is_relative_to(self._repository) and (self._repository / path).is_relative_to(
                self._home
            )
        return not is_in_home and _NOT_THE_USERS.isdisjoint(path.split("/"))


def _mark(path: Path, outputs: set[tuple[int, int]]) -> object:
    """Of a directory, which is ignored as a whole or is a submodule, only that it is there."""
    try:
        found = path.lstat()
    except OSError:
        return None
    if (found.st_dev, found.st_ino) in outputs or stat.S_ISDIR(found.st_mode):
        return "there"
    return found.st_mode, found.st_size, found.st_mtime_ns, found.st_ino


def _own_outputs() -> set[tuple[int, int]]:
    """The shell may have sent worthit's stdout and stderr to files in the checkout."""
    found = set()
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            found.add((status.st_dev, status.st_ino))
    return found
