"""Builds a new warehouse from the archive, beside the old one, and only then sets the old one aside."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

from worthit.spec.errors import InputError
from worthit.warehouse import archive
from worthit.warehouse.backfill import backfill, backfill_name, restore_first_line, unarchived_runs
from worthit.warehouse.connection import Damaged, opened, taking_turns, warehouse_file
from worthit.warehouse.journal import Execution, executions
from worthit.warehouse.loader import load, load_archived, record_crashes
from worthit.warehouse.records import new_id, now
from worthit.warehouse.schema import is_current, migrate


@dataclass(frozen=True)
class Repair:
    old_file: Path | None
    losses: list[str]


def repair_warehouse(home: Path) -> Repair:
    path, draft = warehouse_file(home), home / "warehouse.rebuilt"
    if not (path.exists() or archive.archived_journals(home)):
        raise InputError(f"The home {home} has no warehouse and no archive. Name another --home.")
    try:
        with taking_turns(home):
            _salvage(home)
            unarchived = _unarchived(home)
            losses = [
                f"Run {run_id} is missing or incomplete: some rows are not in the archive, and can't be read from the"
                " old file."
                for run_id in unarchived or ()
            ]
            if unarchived is None and not archive.archived_journals(home):
                losses.append("The old file can't be read, and none of its runs had been archived yet.")
            for leftover in (draft, _log_of(draft)):
                leftover.unlink(missing_ok=True)
            with opened(draft, write=True) as connection:
                losses += _rebuild(connection, home)
                connection.execute("checkpoint")
            old_file = _set_aside(path)
            draft.replace(path)
            archive.sync_folder(home)
    except (duckdb.Error, OSError) as error:
        raise InputError(f"The warehouse can't be rebuilt in {home}, and nothing was removed: {error}") from None
    load(home)
    return Repair(old_file, losses)


def _unarchived(home: Path) -> list[str] | None:
    """None if the old file can't tell. One that is held, or from a newer version, is refused."""
    with contextlib.suppress(Damaged, duckdb.CatalogException), opened(warehouse_file(home)) as connection:
        is_current(connection)
        return unarchived_runs(connection, home)
    return None


def _salvage(home: Path) -> None:
    """What the archive lacks, or holds only in a damaged file, the old warehouse may still have."""
    run_ids = set(_unarchived(home) or ())
    broken = [name for name in _journals(home) if not archive.is_intact(archive.archive_file(home, name))]
    for run_id in run_ids.union(map(archive.run_of, broken)):
        with contextlib.suppress(Damaged, duckdb.Error), opened(warehouse_file(home)) as connection:
            own = {name for name in broken if archive.run_of(name) == run_id}
            if connection.sql("from raw.journals where starts_with(journal, ?)", params=[f"{run_id}."]).fetchall():
                (home / "set-aside").mkdir(exist_ok=True)
                for name in own:
                    shutil.copy(archive.archive_file(home, name), home / "set-aside")
                backfill(connection, home, run_id)
                for name in own - {backfill_name(run_id)}:
                    archive.archive_file(home, name).unlink()


def _journals(home: Path) -> list[str]:
    """In the order in which they were archived, after the files that cover parts of them."""
    deleted = archive.marked_runs(home)
    return sorted(
        (name for name in archive.archived_journals(home) if archive.run_of(name) not in deleted),
        key=lambda name: (not _is_backfill(name), archive.archive_file(home, name).stat().st_mtime, name),
    )


def _is_backfill(name: str) -> bool:
    return name == backfill_name(archive.run_of(name))


def _rebuild(connection: duckdb.DuckDBPyConnection, home: Path) -> Iterator[str]:
    """Yields what was lost. Journals that have not been archived are left to the next load."""
    migrate(connection)
    for name in _journals(home):
        path, run_id = archive.archive_file(home, name), archive.run_of(name)
        is_intact = archive.is_intact(path)
        with contextlib.suppress(*() if is_intact else (*archive.UNREADABLE, ValueError, KeyError)):
            if _is_backfill(name):
                restore_first_line(connection, home, run_id)
            load_archived(connection, home, name)
        if not is_intact:
            yield f"Run {run_id} may lack rows: {path} is damaged."
    # With a damaged journal, an execution may have lost its end.
    begun = connection.sql("select distinct run_id, execution_id from raw.events").fetchall()
    for execution in {Execution(home, *ids) for ids in begun}.difference(executions(home)):
        record_crashes(connection, execution)


def _set_aside(path: Path) -> Path | None:
    """The log goes last: without it, a file that stayed in place would open, and lack its newest rows."""
    kept = path.parent / "set-aside" / f"warehouse-{now():%Y%m%d-%H%M%S}-{new_id(4)}.duckdb"
    kept.parent.mkdir(exist_ok=True)
    for source, destination in ((path, kept), (_log_of(path), _log_of(kept))):
        if source.exists():
            source.rename(destination)
    return kept if kept.exists() else None


def _log_of(path: Path) -> Path:
    return Path(f"{path}.wal")
