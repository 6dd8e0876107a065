"""Archives a run from the tables when a journal of it is gone, as are those that the first release loaded.

The file's first line says how much of each journal its rows cover, so that a rebuild loads no line twice.
"""

import contextlib
import gzip
import json
from pathlib import Path

import duckdb

from worthit.warehouse.archive import (
    UNREADABLE,
    archive_file,
    archived_journals,
    archiving,
    arrived_files,
    marked_runs,
    run_of,
    waiting_journals,
)
from worthit.warehouse.lines import encode, run_lines


def backfill_name(run_id: str) -> str:
    return f"{run_id}.warehouse.rows.jsonl"


def unarchived_runs(connection: duckdb.DuckDBPyConnection, home: Path, only: str | None = None) -> list[str]:
    kept = waiting_journals(home) | archived_journals(home) | {path.stem for path in arrived_files(home)}
    gone: dict[str, dict[str, int]] = {}
    for journal, size in _loaded_bytes(connection, only).items():
        if journal not in kept:
            gone.setdefault(run_of(journal), {})[journal] = size
    uncovered = {run_id for run_id, sizes in gone.items() if not sizes.items() <= _covered(home, run_id).items()}
    return sorted(uncovered.difference(marked_runs(home)))


def backfill(connection: duckdb.DuckDBPyConnection, home: Path, run_id: str) -> None:
    name, sizes = backfill_name(run_id), _loaded_bytes(connection, run_id)
    sizes.pop(name, None)
    set_aside = connection.sql("from raw.set_aside where run_id = ?", params=[run_id]).fetchall()
    with archiving(home, name) as file:
        file.write(encode("loaded", {"journals": sizes, "set_aside": set_aside}).encode())
        file.writelines(line.encode() for line in run_lines(connection, run_id))


def restore_first_line(connection: duckdb.DuckDBPyConnection, home: Path, run_id: str) -> None:
    """After this, the loader takes the rest of the file as any journal, and skips what it covers of the others."""
    line = _first_line(home, run_id)
    loaded = json.loads(line)["row"]
    for row in [*loaded["journals"].items(), (backfill_name(run_id), len(line))]:
        connection.execute("insert into raw.journals values (?, ?)", row)
    for row in loaded["set_aside"]:
        connection.execute("insert into raw.set_aside values (?, ?, ?)", row)


def _loaded_bytes(connection: duckdb.DuckDBPyConnection, run_id: str | None) -> dict[str, int]:
    sizes = connection.sql("select journal, max(loaded_bytes) from raw.journals group by journal").fetchall()
    return {journal: size for journal, size in sizes if run_id in (None, run_of(journal))}


def _covered(home: Path, run_id: str) -> dict[str, int]:
    with contextlib.suppress(*UNREADABLE, ValueError, KeyError):
        return dict(json.loads(_first_line(home, run_id))["row"]["journals"])
    return {}


def _first_line(home: Path, run_id: str) -> bytes:
    with gzip.open(archive_file(home, backfill_name(run_id))) as file:
        return file.readline()
