"""Follows what changes in a clone, in an index of its own, whatever an agent stages or commits."""

import contextlib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from worthit.processes.git import GitError

_ADD_LIMIT_S = 60


class Git(Protocol):
    def __call__(self, *arguments: str, is_tracking: bool, limit_s: float = ...) -> str: ...


class Tracker:
    def __init__(self, clone: Path, git: Git, start: str = "HEAD") -> None:
        self._clone, self._git = clone, git
        self.start = start
        """The tree from which the diff is taken."""

    def diff(self) -> str:
        self._add_all()
        plain = ["--no-color", "--no-ext-diff", "--no-textconv"]
        return self._git("-c", "core.quotePath=false", "diff", "--cached", *plain, self.start, is_tracking=True)

    def restart(self) -> None:
        """What has changed so far is no part of the diff."""
        self._add_all()
        self.start = self._git("write-tree", is_tracking=True).strip()

    def take_as_given(self, placed: Collection[str]) -> None:
        """Also hides the changes from `git status`, so that agent and verifier see a clean tree on each side."""
        before = self.start
        if placed:  # They may be ignored.
            self._git("update-index", "--add", "--replace", "--", *placed, is_tracking=True)
        self.restart()
        fields = self._git("diff-tree", "-r", "-z", "--name-status", before, self.start, is_tracking=False).split("\0")
        changed = {path for how, path in zip(fields[::2], fields[1::2], strict=False) if how == "D" or path in placed}
        if not changed:
            return
        listed = self._git("--literal-pathspecs", "ls-files", "-z", "--", *changed, is_tracking=False).split("\0")
        if committed := changed.intersection(listed):
            self._git("update-index", "--skip-worktree", "--", *committed, is_tracking=False)
        patterns = ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path in sorted(changed - committed)]
        exclude = self._clone / ".git" / "info" / "exclude"
        if exclude.resolve().is_relative_to(self._clone):
            exclude.parent.mkdir(exist_ok=True)
            with exclude.open("a", encoding="utf-8") as file:
                file.writelines(f"{pattern}\n" for pattern in patterns)

    def _add_all(self) -> None:
        with contextlib.suppress(GitError):  # What could be added is still worth a diff.
            self._git("add", "--all", "--ignore-errors", is_tracking=True, limit_s=_ADD_LIMIT_S)
