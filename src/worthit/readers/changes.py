"""Reads a repository's history as changes that might become tasks."""

import contextlib
import datetime
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from worthit.processes.git import commit_of, git
from worthit.spec.agents.layouts import is_code, is_test
from worthit.spec.agents.mining import Change
from worthit.spec.errors import InputError

MAX_COMMITS = 20_000
MAX_CODE_FILES, MAX_CODE_LINES, MAX_TEST_FILES = 15, 500, 50

_MESSAGES_KEPT = 20
_AGO = re.compile(r"\d+ (day|week|month|year)s? ago")
_PLAIN = ("--literal-pathspecs", "-c", "log.showSignature=false", "-c", "i18n.logOutputEncoding=UTF-8")


class History:
    def __init__(self, repository: Path, head: str, since: str | None, test_globs: Sequence[str]) -> None:
        self.commits_read = 0
        self._repository, self._head, self._test_globs = repository, head, test_globs
        self._bound = [_bound(repository, since)] if since else []

    def changes(self) -> Iterator[Change]:
        """Those of both code and tests, newest first. A merge counts as one, and a huge one also as its commits."""
        for commit, parent, *merged in self._commits("--first-parent", self._head):
            change = self._change(commit, parent)
            parts = self._commits("--no-merges", f"^{parent}", *merged) if merged and is_huge(change) else []
            yield from filter(_has_both, [change])
            yield from filter(_has_both, (self._change(*part) for part in parts))

    def message(self, change: Change) -> str:
        """Of a merge, also those of the commits that it brings in."""
        span = f"{change.parent}..{change.commit}"
        own, *merged = self._git("log", "-z", "--topo-order", "--format=%B", f"-{_MESSAGES_KEPT}", span).split("\0")
        return "\n\n".join([own, *reversed(merged)])

    def patch(self, change: Change, paths: list[str]) -> str:
        return self._git("diff-tree", "-r", "-p", change.parent, change.commit, "--", *paths)

    def people(self) -> set[str]:
        lines = self._git(
            "shortlog", "--summary", "--group=author", "--group=committer", "--group=trailer:co-authored-by", self._head
        )
        return {line.partition("\t")[2].strip() for line in lines.splitlines()}

    def restores_old_code(self, change: Change) -> bool:
        """Whether the agent would find every file of the solution in its clone's history, as after a revert."""
        kept = [path for path in change.code if path not in change.deleted]
        return bool(kept) and all(
            self._git(
                "log", "-1", "--format=%H", "-s", f"--find-object={change.commit}:{path}", change.parent, "--", path
            )
            for path in kept
        )

    def _commits(self, *arguments: str) -> list[list[str]]:
        """Each with its parents. One that has none is left out."""
        listed = self._git("rev-list", "--parents", f"--max-count={MAX_COMMITS}", *self._bound, *arguments, "--")
        return [line.split() for line in listed.splitlines() if " " in line]

    def _change(self, commit: str, parent: str) -> Change:
        self.commits_read += 1
        listed = self._git("diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", parent, commit)
        deleted = frozenset(re.findall(r"(?:^|(?<=\0)):[^\0]* D\0([^\0]+)", listed))
        counts = re.findall(r"(?<=\0)([\d-]+)\t([\d-]+)\t([^\0]+)", listed)
        lines = {path: sum(int(count) for count in both if count != "-") for *both, path in counts}
        code = [path for path in lines if is_code(path, self._test_globs)]
        tests = [path for path in lines if is_test(path, self._test_globs)]
        return Change(commit, parent, code, tests, deleted, sum(lines[path] for path in code))

    def _git(self, *arguments: str) -> str:
        return git(self._repository, *_PLAIN, *arguments)


def is_huge(change: Change) -> bool:
    return len(change.code) > MAX_CODE_FILES or change.code_lines > MAX_CODE_LINES or len(change.tests) > MAX_TEST_FILES


def _has_both(change: Change) -> bool:
    return bool(change.code and change.tests)


def _bound(repository: Path, since: str) -> str:
    """git would take any text for a date, and then find nothing."""
    if _AGO.fullmatch(since):
        return f"--since={since}"
    with contextlib.suppress(ValueError):
        return f"--since={datetime.datetime.fromisoformat(since)}"
    with contextlib.suppress(InputError):
        return f"^{commit_of(repository, since, '--since')}"
    raise InputError(f'--since: "{since}" is neither a revision, a date such as 2025-01-31, nor like "6 months ago".')
