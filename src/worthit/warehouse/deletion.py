"""Deleting runs. A mark in the archive decides it, and whoever loads next removes whatever is left."""

import contextlib
import json
from collections.abc import Collection
from pathlib import Path

import duckdb

from worthit.warehouse.archive import archive_folder, deleted_folder, deletion_mark, marked_runs, run_of, sync_folder
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.journal import executions, is_claimed
from worthit.warehouse.records import RECORDS

RUNNING = "it is still running"
OPEN_BATCHES = "it has open batches, which the provider would still run and charge for"

_WAITING = "select distinct run_id from batches where status = 'open'"
_REUSES = "select distinct reused_from, run_id from raw.attempts where reused_from is not null order by all"


def runs_with_open_batches(connection: duckdb.DuckDBPyConnection) -> set[str]:
    return {run_id for (run_id,) in connection.sql(_WAITING).fetchall()}


def obstacles(
    connection: duckdb.DuckDBPyConnection,
    home: Path,
    run_ids: Collection[str],
    remote_reuses: Collection[tuple[str, str]] = (),
) -> dict[str, str]:
    """Why each run has to stay, of those that do. The calls of a reused trial are stored only where it was paid for."""
    alive = {execution.run_id for execution in executions(home) if execution.is_alive()}
    found = {run_id: OPEN_BATCHES for run_id in runs_with_open_batches(connection) if run_id in run_ids}
    found |= {run_id: RUNNING for run_id in run_ids if run_id in alive or is_claimed(home, run_id)}
    reuses = [*connection.sql(_REUSES).fetchall(), *remote_reuses]
    while needed := {
        source: f"it contains the calls of trials that run {reuser} reused"
        for source, reuser in reuses
        if source in run_ids and source not in found and (reuser not in run_ids or reuser in found)
    }:
        found |= needed
    return found


def mark_deleted(home: Path, run_id: str) -> None:
    """The caller holds the locks of the archive and of the warehouse."""
    deleted_folder(home).mkdir(exist_ok=True)
    (deleted_folder(home) / run_id).touch()
    sync_folder(deleted_folder(home))
    archive_folder(home).mkdir(exist_ok=True)
    deletion_mark(home, run_id).touch()
    sync_folder(archive_folder(home))


def finish_deletions(connection: duckdb.DuckDBPyConnection, home: Path) -> None:
    if not (run_ids := marked_runs(home)):
        return
    _remove_saved_reports(home, run_ids)
    connection.begin()
    for table in [*RECORDS, "raw.set_aside"]:
        connection.execute(f"delete from {table} where run_id in (select unnest(?))", [run_ids])
    connection.execute("delete from raw.journals where split_part(journal, '.', 1) in (select unnest(?))", [run_ids])
    connection.commit()
    marks = {deletion_mark(home, run_id) for run_id in run_ids}
    for folder in (home / "journals", home / "set-aside", archive_folder(home)):
        for path in set(folder.glob("*")) - marks:
            if run_of(path.name) in run_ids:
                path.unlink(missing_ok=True)
        sync_folder(folder)
    for mark in marks:
        mark.unlink()
    sync_folder(archive_folder(home))


def _remove_saved_reports(home: Path, run_ids: list[str]) -> None:
    """By the id in each file, since a later run of the same name replaces it."""
    for path in (path for kind in AGENT_KINDS for path in (home / kind).glob("*.json")):
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            if json.loads(path.read_bytes())["runId"] in run_ids:
                path.unlink()
