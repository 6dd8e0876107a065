"""The one writer of the warehouse file. It moves journal lines into the tables, each exactly once."""

import contextlib
import gzip
import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb

from worthit.spec.errors import InputError
from worthit.warehouse.archive import (
    UNREADABLE,
    archive_file,
    archive_journals,
    archived_journals,
    archiving,
    arrived_files,
    marked_runs,
    run_of,
    sync_folder,
)
from worthit.warehouse.backfill import backfill, unarchived_runs
from worthit.warehouse.connection import PATIENCE_S, Damaged, Unavailable, connect, warehouse_file
from worthit.warehouse.deletion import finish_deletions
from worthit.warehouse.journal import Execution, executions
from worthit.warehouse.lines import UnreadableLine, decode, encode, insert
from worthit.warehouse.records import EventRecord, Record
from worthit.warehouse.schema import is_current, migrate

BATCH_BYTES = 1_000_000
BATCHES_IN_A_TURN = 8
_SLOW_BACKFILL_RUNS = 10


@dataclass
class Batch:
    end: int
    records: list[Record] = field(default_factory=list)
    unreadable: list[tuple[bytes, str]] = field(default_factory=list)


def read_batch(journal: Path, start: int, *, is_final: bool) -> Batch:
    """Whole lines from `start`. A last line with no end is still being written, unless the journal is final."""
    with journal.open("rb") as file:
        file.seek(start)
        return _decoded(file.readlines(BATCH_BYTES), journal, start, is_final=is_final)


def _decoded(lines: list[bytes], journal: Path, start: int, *, is_final: bool) -> Batch:
    batch = Batch(start)
    for line in lines:
        if not line.endswith(b"\n") and not is_final:
            break
        try:
            batch.records.append(decode(line))
        except UnreadableLine as problem:
            batch.unreadable.append((line, f"byte {batch.end}: {problem}"))
        except InputError as error:
            raise InputError(f"{journal}: {error}") from None
        batch.end += len(line)
    return batch


def load(home: Path, patience_s: float = PATIENCE_S) -> None:
    """Brings the tables and the archive up to date."""
    has_work, unarchived = _survey(home, patience_s)
    if has_work:
        archive_journals(home)
        with loaded(home, patience_s) as connection:
            unarchived = unarchived_runs(connection, home)
    if unarchived and os.access(home, os.W_OK):
        _backfill_runs(home, unarchived, patience_s)


def _backfill_runs(home: Path, run_ids: list[str], patience_s: float) -> None:
    if len(run_ids) >= _SLOW_BACKFILL_RUNS:
        logging.getLogger(__name__).warning("Adding %d earlier runs to the archive. This is done once.", len(run_ids))
    for run_id in run_ids:
        # A run that can't be archived now must not keep the others from being read. It is tried again next time.
        with contextlib.suppress(Damaged, duckdb.Error, OSError), connect(home, patience_s=patience_s) as connection:
            if unarchived_runs(connection, home, run_id):
                backfill(connection, home, run_id)


def _readable_lines(file: Iterable[bytes]) -> list[bytes]:
    """A batch. In a damaged file, the lines before the damage still count."""
    lines, size = [], 0
    with contextlib.suppress(*UNREADABLE):
        for line in file:
            lines.append(line)
            if (size := size + len(line)) >= BATCH_BYTES:
                break
    return lines


def load_archived(connection: duckdb.DuckDBPyConnection, home: Path, journal: str) -> None:
    _load_compressed(connection, home, archive_file(home, journal))


def _load_compressed(connection: duckdb.DuckDBPyConnection, home: Path, path: Path) -> None:
    journal, start = path.stem, _offset(connection, path.stem)
    with gzip.open(path) as file:
        file.seek(start)
        while lines := _readable_lines(file):
            batch = _decoded(lines, path, start, is_final=True)
            _commit(connection, home, journal, batch)
            start = batch.end


@contextlib.contextmanager
def loaded(home: Path, patience_s: float) -> Iterator[duckdb.DuckDBPyConnection]:
    """Loads what the journals hold now, and yields the connection. Between turns, readers get theirs."""
    waiting = executions(home)
    sizes = {journal: _size(journal) for execution in waiting for journal in execution.files("*.jsonl")}
    while True:
        with connect(home, write=True, patience_s=patience_s) as connection:
            try:
                is_done = _take_turn(connection, home, waiting, sizes)
            except (duckdb.Error, OSError) as error:
                raise Unavailable(f"{warehouse_file(home)} can't be written: {error}") from None
            if is_done:
                yield connection
                return


def require_readable_format(home: Path) -> None:
    """Refuses a warehouse from a newer version before anything is spent or written."""
    if warehouse_file(home).exists():
        with contextlib.suppress(Unavailable), connect(home, patience_s=1) as connection:
            is_current(connection)


def waiting_executions(connection: duckdb.DuckDBPyConnection, home: Path) -> Iterator[Execution]:
    """Those with lines that the tables don't have yet."""
    for execution in executions(home):
        if any(_size(journal) > _offset(connection, journal.name) for journal in execution.files("*.jsonl")):
            yield execution


def _survey(home: Path, patience_s: float) -> tuple[bool, list[str]]:
    """Whether there is anything to write to the warehouse, and if not, which runs the archive lacks."""
    waiting = executions(home)
    if not warehouse_file(home).exists():
        return bool(waiting or archived_journals(home) or arrived_files(home)), []
    with connect(home, patience_s=patience_s) as connection:
        if not is_current(connection) or marked_runs(home) or arrived_files(home):
            return True, []
        if any(waiting_executions(connection, home)) or not all(execution.is_alive() for execution in waiting):
            return True, []
        return False, unarchived_runs(connection, home)


def _take_turn(
    connection: duckdb.DuckDBPyConnection, home: Path, waiting: list[Execution], sizes: dict[Path, int]
) -> bool:
    if not is_current(connection):
        connection.begin()
        migrate(connection)
        connection.commit()
    finish_deletions(connection, home)
    loaded_bytes = 0
    for path in arrived_files(home):
        if loaded_bytes >= BATCHES_IN_A_TURN * BATCH_BYTES:
            return False
        _settle(connection, home, path)
        loaded_bytes += _offset(connection, path.stem)
    for execution in waiting:
        has_ended = not execution.is_alive()
        for journal in execution.files("*.jsonl"):
            # A live journal is loaded only as far as it had come, or a reader would chase a busy writer for ever.
            goal = _size(journal) if has_ended else sizes.get(journal, 0)
            while (start := _offset(connection, journal.name)) < goal:
                if loaded_bytes >= BATCHES_IN_A_TURN * BATCH_BYTES:
                    return False
                batch = read_batch(journal, start, is_final=has_ended)
                if batch.end == start:
                    break
                _commit(connection, home, journal.name, batch)
                loaded_bytes += batch.end - start
        if has_ended:
            record_crashes(connection, execution)
            if all(archive_file(home, journal.name).exists() for journal in execution.files("*.jsonl")):
                execution.remove()
    return True


def _settle(connection: duckdb.DuckDBPyConnection, home: Path, arrived: Path) -> None:
    """A pulled file enters the archive only once it is loaded, since only a repair loads from there."""
    _load_compressed(connection, home, arrived)
    target = archive_file(home, arrived.stem)
    target.parent.mkdir(exist_ok=True)
    arrived.replace(target)
    sync_folder(target.parent)
    with contextlib.suppress(OSError):  # It has more files.
        arrived.parent.rmdir()


def _commit(connection: duckdb.DuckDBPyConnection, home: Path, journal: str, batch: Batch) -> None:
    connection.begin()
    insert(connection, batch.records)
    if batch.unreadable:
        set_aside = home / "set-aside" / journal
        set_aside.parent.mkdir(exist_ok=True)
        with set_aside.open("a+b") as file:
            file.seek(0)
            kept = set(file)  # A rebuild meets the same lines again.
            file.writelines(line for line, _ in batch.unreadable if line not in kept)
        problems = [problem for _, problem in batch.unreadable]
        connection.execute("insert into raw.set_aside select ?, ?, unnest(?)", [run_of(journal), journal, problems])
    connection.execute("insert into raw.journals values (?, ?)", [journal, batch.end])
    connection.commit()


def record_crashes(connection: duckdb.DuckDBPyConnection, execution: Execution) -> None:
    """Ends what an execution left running. That goes through the archive, so that a rebuild has it too."""
    query = (
        "from raw.events where execution_id = ? qualify recorded_at = max(recorded_at) over (partition by judging_id)"
    )
    last_writes = [datetime.fromtimestamp(path.stat().st_mtime, UTC) for path in execution.files("*.jsonl")]
    rows = connection.sql(query, params=[execution.id])
    events = [EventRecord(**dict(zip(rows.columns, row, strict=True))) for row in rows.fetchall()]
    if running := [event for event in events if event.status == "running"]:
        journal = execution.file("crash.jsonl").name
        with archiving(execution.home, journal) as file:
            for event in running:
                # Dated by its last write, so that it can't hide a later resume.
                crashed_at = max([event.recorded_at + timedelta(microseconds=1), *last_writes])
                file.write(encode(event.TABLE, vars(event) | {"status": "crashed", "recorded_at": crashed_at}).encode())
        load_archived(connection, execution.home, journal)


def _offset(connection: duckdb.DuckDBPyConnection, journal: str) -> int:
    query = "select coalesce(max(loaded_bytes), 0) from raw.journals where journal = ?"
    return int(connection.sql(query, params=[journal]).fetchall()[0][0])


def _size(journal: Path) -> int:
    try:
        return journal.stat().st_size
    except FileNotFoundError:  # Another loader finished it.
        return 0
