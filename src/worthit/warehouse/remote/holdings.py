"""What a home has of each run, by the names that journals have on a remote."""

import contextlib
import gzip
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from worthit.spec.digest import digest
from worthit.warehouse import archive
from worthit.warehouse.backfill import backfill_name
from worthit.warehouse.store import Store


@dataclass(frozen=True)
class Holdings:
    files: dict[str, dict[str, Path]]
    """Those in the archive, by run and journal."""
    journals: set[str]
    """Also those that wait, and those that a backfill stands for."""
    runs: set[str]
    unsettled: set[str]
    """The runs that are being written, or have rows that are not loaded and archived yet."""
    deleted: set[str]


def read_holdings(store: Store, home: Path) -> Holdings:
    """The store is open meanwhile, so no loader moves a file."""
    waiting = archive.waiting_journals(home) | {path.stem for path in archive.arrived_files(home)}
    marked = set(archive.marked_runs(home))
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for journal in archive.archived_journals(home):
        path = archive.archive_file(home, journal)
        files[archive.run_of(journal)][_shared_name(path)] = path
    loaded = store.frame("select distinct journal from raw.journals")["journal"]
    journals = waiting.union(loaded, *files.values())
    runs = set(map(archive.run_of, journals)).union(store.frame("select run_id from raw.runs")["run_id"]) - marked
    # An import brings a deleted run back, and then it is shared again.
    deleted = archive.deleted_runs(home) - runs
    return Holdings(dict(files), journals, runs, marked.union(map(archive.run_of, waiting)), deleted | marked)


def _shared_name(path: Path) -> str:
    """A backfill has the same name in each home, whatever it holds. Its first line says what that is."""
    run_id = archive.run_of(path.name)
    if path.stem == backfill_name(run_id):
        with contextlib.suppress(*archive.UNREADABLE), gzip.open(path) as file:
            return f"{run_id}.rows.{digest(file.readline().hex())}.jsonl"
    return path.stem
