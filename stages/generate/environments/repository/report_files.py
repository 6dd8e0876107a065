"""Finds, removes and reads report files. The code under test writes them, so they may be anything."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from worthit.stages.generate.environments.repository.files import delete

MAX_BYTES = 64_000_000
_BUILD_REPORTS = {"surefire-reports", "failsafe-reports", "test-results"}
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")


class ReportFiles:
    def __init__(self, clone: Path, tmp: Path) -> None:
        self._clone, self._roots = clone, (clone, tmp)

    def of_build_tools(self) -> Iterator[Path]:
        """Maven and Gradle always write theirs, one for each class."""
        if not any(os.path.lexists(self._clone / name) for name in _BUILD_FILES):
            return
        for parent, folders, files in os.walk(self._clone):
            folders[:] = sorted({*folders} - {".git", "node_modules", "src", "test-classes", "resources"})
            if _BUILD_REPORTS & {*Path(parent).relative_to(self._clone).parts}:
                yield from (Path(parent, name) for name in files if name.startswith("TEST-") and name.endswith(".xml"))

    def remove(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if self._is_inside(path.parent) and path.name != ".." and (path.is_symlink() or not path.is_dir()):
                with contextlib.suppress(OSError):
                    delete(path)

    def read(self, paths: Sequence[Path]) -> Iterator[bytes]:
        """The plain files among them that are in the trial, as far as they fit into MAX_BYTES together."""
        left = MAX_BYTES
        for path in (path for path in dict.fromkeys(paths) if self._is_inside(path.parent)):
            with contextlib.suppress(OSError), open(path, "rb", opener=_without_links_or_waiting) as file:
                status = os.fstat(file.fileno())
                if stat.S_ISREG(status.st_mode) and status.st_size <= left:
                    left -= status.st_size
                    yield file.read(status.st_size)

    def _is_inside(self, folder: Path) -> bool:
        return any(map(Path(os.path.realpath(folder)).is_relative_to, self._roots))


def _without_links_or_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
