"""Journals: each writing process appends records to a file of its own, and holds that file's lock while it lives."""

import contextlib
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from worthit.spec.errors import InputError, unwritable
from worthit.spec.secrets import Secrets
from worthit.spec.validation import well_formed
from worthit.warehouse.home import make_home
from worthit.warehouse.lines import encode
from worthit.warehouse.records import GradingRecord, Record


@dataclass(frozen=True)
class Execution:
    """One command's work on one run. With workers it has several journals, which are removed together."""

    home: Path
    run_id: str
    id: str

    def file(self, suffix: str) -> Path:
        return self.home / "journals" / f"{self.run_id}.{self.id}.{suffix}"

    def files(self, pattern: str = "*") -> list[Path]:
        return sorted((self.home / "journals").glob(self.file(pattern).name))

    def is_alive(self) -> bool:
        return any(map(_is_held, self.files("*.lock")))

    def is_writing(self, writer: str) -> bool:
        return (lock := self.file(f"{writer}.lock")).exists() and _is_held(lock)

    def remove(self) -> None:
        # Journals go last: without them an execution is never looked at again, so its other files would stay.
        for path in sorted(self.files(), key=lambda path: path.suffix == ".jsonl"):
            path.unlink(missing_ok=True)


def _is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True


def executions(home: Path) -> list[Execution]:
    names = {tuple(path.name.split(".")[:2]) for path in (home / "journals").glob("*.*.*.jsonl")}
    return [Execution(home, run_id, execution_id) for run_id, execution_id in sorted(names)]


class Journal:
    def __init__(self, execution: Execution, secrets: Secrets | None, writer: str) -> None:
        """`secrets` is None for records that were stored before, which have to stay as they are."""
        make_home(execution.home)
        self._secrets = secrets
        self._alive = FileLock(execution.file(f"{writer}.lock"), thread_local=False)
        self._alive.acquire()
        self._file = execution.file(f"{writer}.jsonl").open("xb", buffering=0)
        self._unwritten = bytearray()
        self._turn = threading.Lock()

    def write(self, *records: Record) -> None:
        """Raises OSError on a full disk, and then writes what it owes with the next record."""
        text = "".join(encode(record.TABLE, _row(record, self._secrets)) for record in records)
        data = well_formed(text).encode()
        with self._turn:
            self._unwritten += data
            while self._unwritten and not self._file.closed:
                del self._unwritten[: self._file.write(self._unwritten)]

    def sync(self) -> None:
        """Makes what was written survive a power cut too."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.write()
            self.sync()
        with self._turn:
            self._file.close()
        self._alive.release()


def _row(record: Record, secrets: Secrets | None) -> dict[str, Any]:
    row = dict(vars(record))
    if not secrets:
        return row
    row |= {name: row[name] and secrets.mask(row[name]) for name in record.TEXTS}
    row |= {name: row[name] and secrets.mask_json(row[name]) for name in record.JSON_TEXTS}
    if isinstance(record, GradingRecord):
        row["votes"] = [
            replace(
                vote, reason=vote.reason and secrets.mask(vote.reason), answer=vote.answer and secrets.mask(vote.answer)
            )
            for vote in record.votes
        ]
    return row


def is_claimed(home: Path, id: str) -> bool:
    return (lock := _claim_file(home, id)).exists() and _is_held(lock)


def _claim_file(home: Path, key: str) -> Path:
    return home / "locks" / f"{key}.lock"


@contextlib.contextmanager
def claim(home: Path, id: str, what: str = "Run", *, key: str | None = None) -> Iterator[None]:
    """Keeps a second process from paying for the same work. `key` stands in for an id that is no file name."""
    make_home(home)
    lock = FileLock(_claim_file(home, key or id), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{what} {id} is still running in another process. Wait for it, or stop it.") from None
    except OSError as error:
        raise InputError(f"{unwritable(home, error)} Name another --home.") from None
    try:
        yield
    finally:
        lock.release()
