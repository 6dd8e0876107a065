"""Throwaway folders for trials. Each is locked while it is in use, so another run can tell what a crash left."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from worthit.spec.agents.project import METRICS_VARIABLE
from worthit.spec.errors import InputError

WORK, METRICS = "work", Path("tmp", "metrics.json")

_PREFIX = "worthit-trial-"
_BEGUN = "begun"
_CLOCK_SLACK_S = 5


def scratch_base(repository: Path) -> Path:
    """Outside the repository and the real home: agents read instruction files from every folder above the clone."""
    barred = [folder for folder in (repository.resolve(), Path.home().resolve()) if folder != folder.parent]
    for name in filter(None, (os.environ.get("TMPDIR"), "/tmp", "/var/tmp")):
        base = Path(name).resolve()
        if base.is_dir() and os.access(base, os.W_OK) and not any(map(base.is_relative_to, barred)):
            return base
    raise InputError("There is no temporary directory outside the repository and your home. Set TMPDIR to one.")


@contextlib.contextmanager
def scratch_folder(base: Path) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=base))
    with _locked(folder, fcntl.LOCK_EX):
        try:
            (folder / _BEGUN).touch()
            yield folder
        finally:
            _remove(folder)


def clear_leftovers(base: Path) -> None:
    for folder in base.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            is_own = not folder.is_symlink() and folder.stat().st_uid == os.getuid()
            # An empty one may be new, and not locked yet.
            if is_own and any(folder.iterdir()):
                with _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    _remove(folder)


def end_strays(folder: Path) -> None:
    """Ends the trial's processes that left their group. They still carry the variable that names its folder."""
    with contextlib.suppress(OSError):
        began = (folder / _BEGUN).stat().st_mtime - _CLOCK_SLACK_S
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                is_younger = process.create_time() >= began
                if is_younger and process.environ().get(METRICS_VARIABLE) == str(folder / WORK / METRICS):
                    process.kill()


def unlock(folder: Path) -> None:
    """Lets the files in it be replaced and deleted. Some package caches are read-only."""
    with contextlib.suppress(OSError):
        folder.chmod(0o700)
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with contextlib.suppress(OSError):
                if not path.is_symlink():
                    path.chmod(path.stat().st_mode | 0o700)


def remove_tree(path: Path) -> None:
    if path.is_symlink() or path.is_file():
        path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        unlock(path)
        shutil.rmtree(path, ignore_errors=True)


def _remove(folder: Path) -> None:
    end_strays(folder)
    remove_tree(folder)


@contextlib.contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
