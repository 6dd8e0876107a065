"""Checks a file from a remote, and takes out the rows that the home has under another file's name.

An import and a backfill each copy a run's rows into a new file. So two files of one run may overlap.
"""

import dataclasses
import functools
import gzip
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from worthit.spec.errors import InputError
from worthit.warehouse.archive import UNREADABLE
from worthit.warehouse.lines import UnknownValue, UnreadableLine, decode
from worthit.warehouse.records import RECORDS, AttemptRecord, Record, WaveRecord

_IDENTIFYING = {
    "call_id", "attempt_id", "trial_id", "task_id", "judging_id", "execution_id", "sha256", "subject", "control",
    "criterion", "criterion_text", "kind", "stage", "started_at", "recorded_at", "batch_id", "step",
}  # fmt: skip
"""Other columns may have been added by a migration, so they can differ between two copies of a row."""
_TABLE = re.compile(rb'\{"v":\d+,"table":"([\w.]+)","row":')
_BACKFILL_HEADER = b"loaded"
_FASTEST = 1
_NEWER = "It was written by a newer version of worthit. Upgrade to read it."


class Screen:
    """For the files of one run, in turn."""

    def __init__(self, run_id: str, stored_lines: Iterable[str]) -> None:
        self._run_id = run_id
        self._known = {_identity(decode(line.encode())) for line in stored_lines}
        self.sources: set[str] = set()
        """The runs whose trials this one reused."""

    def check(self, path: Path) -> None:
        """Raises InputError, with the cause, for a file that must not be loaded."""
        own, repeated, is_a_copy = set(), set(), False
        for number, line in enumerate(_lines(path), 1):
            if (table := _TABLE.match(line)) and table[1] == _BACKFILL_HEADER:
                repeated.add(number)
                is_a_copy = True
            elif table and table[1].decode() not in RECORDS:
                raise InputError(_NEWER)
            elif record := self._record(line, number):
                own.add(identity := _identity(record))
                if identity in self._known:
                    repeated.add(number)
                    # A wave has no id, and each judging of a run writes the same ones.
                    is_a_copy = is_a_copy or not isinstance(record, WaveRecord)
        self._known |= own
        if is_a_copy:
            _leave_out(path, repeated)
        with path.open("ab") as file:
            os.fsync(file.fileno())

    def _record(self, line: bytes, number: int) -> Record | None:
        try:
            record = decode(line)
        except UnknownValue:
            raise InputError(_NEWER) from None
        except UnreadableLine:  # Such as the last line before a crash. It is set aside here as it was at its origin.
            return None
        if record.run_id != self._run_id:
            raise InputError(f"Its line {number} belongs to another run. Remove the file.")
        if isinstance(record, AttemptRecord) and record.reused_from:
            self.sources.add(record.reused_from)
        return record


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) as file:
            yield from file
    except UNREADABLE:
        raise InputError("It is damaged. Remove it, and push again from a home that has the run.") from None


def _leave_out(path: Path, numbers: set[int]) -> None:
    """The rest keeps the name even if it is empty, so that the file is never fetched again."""
    draft = path.with_suffix(".draft")
    with gzip.open(draft, "wb", _FASTEST) as file:
        file.writelines(line for number, line in enumerate(_lines(path), 1) if number not in numbers)
    draft.replace(path)


def _identity(record: Record) -> tuple[object, ...]:
    if isinstance(record, WaveRecord):
        return record.TABLE, tuple(record.blocks), tuple(record.subjects)
    return record.TABLE, *(getattr(record, name) for name in _identifying_fields(record.TABLE))


@functools.cache
def _identifying_fields(table: str) -> list[str]:
    return [field.name for field in dataclasses.fields(RECORDS[table]) if field.name in _IDENTIFYING]
