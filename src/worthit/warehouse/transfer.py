"""A whole run as journal lines: for an exported file, and for what an execution keeps in case the file gets held."""

import contextlib
import hashlib
import itertools
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb

from worthit.spec.errors import InputError, unwritable
from worthit.warehouse.archive import sync_folder
from worthit.warehouse.connection import Unavailable, in_memory, warehouse_file
from worthit.warehouse.journal import Execution, Journal, claim, is_claimed
from worthit.warehouse.lines import UnreadableLine, decode, encode, insert, run_lines
from worthit.warehouse.loader import load
from worthit.warehouse.records import EventRecord, JudgingRecord, PromotionRecord, Record, RunRecord, new_id
from worthit.warehouse.store import Store, open_history

_BATCH_ROWS = 5000
_FIRST_BYTES = b'"table":"raw.runs"'
_END = "end"
_ANNOUNCING = (EventRecord, JudgingRecord, PromotionRecord, RunRecord)
"""The records that make the others count, in the order in which they may arrive."""


def write_export(store: Store, run_id: str, path: Path) -> None:
    """The last line counts the others, so that a file cut short is never taken for a whole run."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        count = sum(bool(file.write(line)) for line in run_lines(store.connection, run_id))
        file.write(encode(_END, {"records": count}))


def is_export(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return _FIRST_BYTES in file.read(60)
    return False


def read_export(path: Path) -> Iterator[Record]:
    if not is_export(path):
        raise InputError(f"{path}: not a file from `worthit export`.")
    count, run_id = 0, None
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if line.strip() == encode(_END, {"records": count}).strip():
                if file.read().strip():
                    raise InputError(
                        f"{path}, line {number + 1}: there is more data after the end of the run. Export it again."
                    )
                return
            if line.strip():
                record = _decoded(line, f"{path}, line {number}")
                if run_id and (record.run_id != run_id or isinstance(record, RunRecord)):
                    raise InputError(f"{path}, line {number}: a second run starts here. Export it again.")
                count, run_id = count + 1, record.run_id
                yield record
    raise InputError(f"{path}: the file is cut short after {count} records. Export it again.")


def _decoded(line: str, place: str) -> Record:
    try:
        record = decode(line.encode(errors="surrogateescape"))
    except UnreadableLine as problem:
        cause = "lines are missing before this last one" if f'"table":"{_END}"' in line[:60] else problem
        raise InputError(f"{place}: {cause}. Export the run again.") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if not record.run_id.isalnum():  # It becomes part of a file name.
        raise InputError(f"{place}: not a valid worthit run id.")
    return record


@contextlib.contextmanager
def open_export(path: Path) -> Iterator[Store]:
    with contextlib.closing(in_memory()) as connection:
        records = read_export(path)
        while batch := list(itertools.islice(records, _BATCH_ROWS)):
            insert(connection, batch)
        yield Store(connection)


def import_export(home: Path, path: Path) -> tuple[str, int]:
    """Adds the records that the home lacks. Returns the run's id and their number."""
    [run_id] = {record.run_id for record in read_export(path)}  # Reads it all, so that a bad file adds nothing.

    def fingerprint(record: Record) -> bytes:
        return hashlib.blake2b(encode(record.TABLE, vars(record)).encode(), digest_size=16).digest()

    def missing(known: Counter[bytes]) -> Iterator[Record]:
        for record in read_export(path):
            known[key := fingerprint(record)] -= 1
            if known[key] < 0:
                yield record

    with claim(home, run_id):
        with open_history(home) as store:
            store.require_all_of(run_id)
            known = Counter(fingerprint(decode(line.encode())) for line in run_lines(store.connection, run_id))
        with workshop(home, run_id) as folder:
            return run_id, add_whole(home, folder, run_id, missing(known))


@contextlib.contextmanager
def workshop(home: Path, run_id: str) -> Iterator[Path]:
    """A folder on the home's disk that no reader looks at. The caller has claimed the run."""
    folder = home / "imports" / run_id
    for other in folder.parent.glob("*"):
        if other == folder or not is_claimed(home, other.name):  # Left by an import that was killed.
            shutil.rmtree(other, ignore_errors=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
    except OSError as error:
        raise InputError(f"Nothing was imported. {unwritable(home, error)}") from None
    except InputError as error:
        cause = str(error).replace(f"The home {folder} ", f"The home {home} ")
        raise InputError(f"Nothing was imported. {cause}") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def add_whole(home: Path, folder: Path, run_id: str, records: Iterable[Record]) -> int:
    """Adds all the records or none: their journal is written in the `workshop`, and moved when it is complete."""
    earlier = set(folder.glob("journals/*.jsonl"))
    if count := write_journal(folder, run_id, _announced_last(records)):
        [journal] = set(folder.glob("journals/*.jsonl")) - earlier
        target = home / journal.relative_to(folder)
        target.parent.mkdir(exist_ok=True)
        journal.replace(target)
        sync_folder(target.parent)
    return count


def _announced_last(records: Iterable[Record]) -> Iterator[Record]:
    """A journal loads in batches. If the disk fills up meanwhile, no run or judging is listed without its rows."""
    held = []
    for record in records:
        if isinstance(record, _ANNOUNCING):
            held.append(record)
        else:
            yield record
    for kind in _ANNOUNCING:
        yield from (record for record in held if isinstance(record, kind))


def append(home: Path, run_id: str, records: Iterable[Record]) -> int:
    """Stores records that come from no flow."""
    count = write_journal(home, run_id, records)
    with contextlib.suppress(Unavailable):
        load(home)
    return count


def write_journal(home: Path, run_id: str, records: Iterable[Record], writer: str | None = None) -> int:
    """Puts the records on the disk, and leaves the loading to the next reader. `writer` ends the journal's name."""
    count = 0
    try:
        with contextlib.closing(Journal(Execution(home, run_id, new_id()), None, writer or new_id(8))) as journal:
            for record in records:
                journal.write(record)
                count += 1
            journal.sync()  # Some file systems report a full disk only now.
    except OSError as error:
        raise InputError(unwritable(home, error)) from None
    return count


def write_snapshot(home: Path, path: Path) -> None:
    """The caller holds the warehouse open for reading, so that no loader writes meanwhile."""
    source = warehouse_file(home)
    if not source.exists():
        raise InputError(f"The home {home} has no warehouse yet.")
    shutil.copyfile(source, path)
    if (log := Path(f"{source}.wal")).exists():  # Left by a loader that was killed.
        shutil.copyfile(log, f"{path}.wal")
        duckdb.connect(path).close()


def keep_earlier_rows(execution: Execution) -> None:
    """Copies the run's rows beside its journals, in case someone holds the warehouse when a stage reads them."""
    with open_history(execution.home) as store:
        store.require_all_of(execution.run_id)
        if not store.rows("select 1 from raw.runs where run_id = $run", run=execution.run_id):
            raise InputError(f"Run {execution.run_id} has been deleted since this command began.")
        try:
            with execution.file("earlier").open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(run_lines(store.connection, execution.run_id, with_transcripts=False))
        except OSError as error:
            raise InputError(unwritable(execution.home, error)) from None
