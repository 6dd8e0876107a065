"""The archive: each finished journal, compressed. With the journals that wait, it holds all that the warehouse does."""

import contextlib
import gzip
import os
import shutil
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

from filelock import FileLock

from worthit.warehouse.journal import executions

UNREADABLE = (OSError, EOFError, zlib.error)
"""What reading a damaged file of the archive raises."""

_FASTEST = 1
_CHUNK_BYTES = 1 << 20


def archive_folder(home: Path) -> Path:
    return home / "archive"


def archive_file(home: Path, journal: str) -> Path:
    return archive_folder(home) / f"{journal}.gz"


def archived_journals(home: Path) -> set[str]:
    return {path.stem for path in archive_folder(home).glob("*.jsonl.gz")}


def waiting_journals(home: Path) -> set[str]:
    return {path.name for path in (home / "journals").glob("*.jsonl")}


def arrivals_folder(home: Path) -> Path:
    """It has a folder for each run that was pulled, whose files move to the archive as they are loaded."""
    return home / "arrivals"


def arrived_files(home: Path) -> list[Path]:
    return sorted(arrivals_folder(home).glob("*/*.jsonl.gz"))


def run_of(file_name: str) -> str:
    return file_name.partition(".")[0]


def archive_lock(home: Path) -> FileLock:
    """Held while compressing, so that readers needn't wait for that. Take it before the warehouse's lock."""
    return FileLock(home / "archive.lock")


def deletion_mark(home: Path, run_id: str) -> Path:
    """While it exists, the run counts as deleted, whatever is left of it."""
    return archive_folder(home) / f"{run_id}.deleted"


def marked_runs(home: Path) -> list[str]:
    return [path.stem for path in archive_folder(home).glob("*.deleted")]


def deleted_folder(home: Path) -> Path:
    """It keeps an empty file for each run that was deleted, so that no pull brings it back."""
    return home / "deleted"


def deleted_runs(home: Path) -> set[str]:
    return {path.name for path in deleted_folder(home).glob("*")}


def archive_journals(home: Path) -> None:
    """Of each execution that has ended. If the disk is full, or another process is at it, they wait for next time."""
    with contextlib.suppress(OSError), archive_lock(home).acquire(blocking=False):
        deleted = marked_runs(home)
        for execution in executions(home):
            journals = execution.files("*.jsonl")
            if execution.run_id in deleted or execution.is_alive():
                continue
            for journal in journals:
                if not archive_file(home, journal.name).exists():
                    with journal.open("rb") as source, archiving(home, journal.name) as file:
                        shutil.copyfileobj(source, file, _CHUNK_BYTES)


@contextlib.contextmanager
def archiving(home: Path, journal: str) -> Iterator[BufferedIOBase]:
    """The file gets its name only when it is whole and on the disk, since the journal is then removed."""
    path = archive_file(home, journal)
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".draft")
    try:
        with draft.open("wb") as file:
            with gzip.GzipFile(journal, "wb", _FASTEST, file) as packed:
                yield packed
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def is_intact(path: Path) -> bool:
    with contextlib.suppress(*UNREADABLE), gzip.open(path) as file:
        while file.read(_CHUNK_BYTES):
            pass
        return path.stat().st_size > 0
    return False


def sync_folder(folder: Path) -> None:
    """Makes its new and removed names survive a power cut, on systems that offer that."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
