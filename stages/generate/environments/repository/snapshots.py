"""Keeps what setup made of a revision, and hands out private copies of it."""

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from worthit.processes import commands
from worthit.spec.errors import InputError
from worthit.stages.generate.environments.repository.scratch import WORK, remove_tree, scratch_folder

_COPY_LIMIT_S = 1800
_FREE_BYTES = 5 * 10**9


@dataclass(eq=False)
class Snapshot:
    key: str
    folder: Path
    cleanup: contextlib.ExitStack
    users: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)
    tree: str = ""
    """The clone's files after setup, as git names them."""
    log: str = ""
    """What setup printed, until a trial has stored it."""

    @property
    def work(self) -> Path:
        """Where setup runs. What it installs remembers that path, so trials have to find their copy there."""
        return self.folder / WORK

    @property
    def saved(self) -> Path:
        return self.folder / "saved"


class Snapshots:
    """A sandbox shows any folder under the path `work`. Without one, a snapshot serves one trial at a time."""

    def __init__(self, base: Path, *, is_sandboxed: bool) -> None:
        self._base, self._is_sandboxed = base, is_sandboxed
        self._kept: list[Snapshot] = []
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def copy(self, key: str, build: Callable[[Snapshot], None]) -> Iterator[tuple[Snapshot, Path]]:
        """`build` fills the snapshot's `work`, if no earlier call with this key has done so."""
        with self._taken(key) as snapshot:
            with snapshot.lock:
                if not snapshot.saved.exists():
                    try:
                        build(snapshot)
                        snapshot.work.rename(snapshot.saved)
                    finally:
                        remove_tree(snapshot.work)
            own = Path(tempfile.mkdtemp(dir=snapshot.folder)) if self._is_sandboxed else snapshot.work
            try:
                copy_tree(snapshot.saved, own)
                yield snapshot, own
            finally:
                remove_tree(own)

    def clear(self) -> None:
        """Deletes those that no trial is using."""
        with self._lock:
            idle = [snapshot for snapshot in self._kept if not snapshot.users]
            self._kept = [snapshot for snapshot in self._kept if snapshot.users]
        for snapshot in idle:
            snapshot.cleanup.close()

    @contextlib.contextmanager
    def _taken(self, key: str) -> Iterator[Snapshot]:
        with self._lock:
            fitting = (it for it in self._kept if it.key == key and (self._is_sandboxed or not it.users))
            if not (snapshot := next(fitting, None)):
                cleanup = contextlib.ExitStack()
                self._kept.append(snapshot := Snapshot(key, cleanup.enter_context(scratch_folder(self._base)), cleanup))
            snapshot.users += 1
        try:
            yield snapshot
        finally:
            with self._lock:
                snapshot.users -= 1
                if is_dropped := not snapshot.users and self._is_short_of_space():
                    self._kept.remove(snapshot)
            if is_dropped:
                snapshot.cleanup.close()

    def _is_short_of_space(self) -> bool:
        disk = shutil.disk_usage(self._base)
        return disk.free < min(_FREE_BYTES, disk.total / 2)


def copy_tree(source: Path, target: Path) -> None:
    """cp is faster than shutil, and shares blocks where the file system can. Hard links would not be private."""
    target.mkdir(mode=0o700, exist_ok=True)
    program = shutil.which("cp", path=os.defpath) or "cp"
    if not (
        ended := commands.run([program, "-a", f"{source}/.", str(target)], source, {}, _COPY_LIMIT_S, lambda: False)
    ).is_success:
        raise InputError(ended.stderr.strip()[-300:] or f"{source} could not be copied")
