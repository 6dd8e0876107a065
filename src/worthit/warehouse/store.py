"""Reading: all of history for a command, and one run for its stages."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from worthit.warehouse.archive import arrived_files, marked_runs, run_of
from worthit.warehouse.connection import Unavailable, connect_in_turn, in_memory, warehouse_file
from worthit.warehouse.journal import Execution
from worthit.warehouse.lines import insert
from worthit.warehouse.loader import load, loaded, read_batch, waiting_executions
from worthit.warehouse.schema import is_current

STAGE_PATIENCE_S = 10.0


@dataclass
class Store:
    """The warehouse's schema, on the file or in memory. `notes` say what a reader should know about it."""

    connection: duckdb.DuckDBPyConnection
    home: Path | None = None
    notes: list[str] = field(default_factory=list)
    waiting_runs: frozenset[str] = frozenset()
    end_turn: Callable[[], None] = lambda: None
    """Lets other commands read the file while this connection stays open. None of them can load meanwhile."""

    def require_all_of(self, run_id: str) -> None:
        if run_id in self.waiting_runs:
            raise Unavailable(" ".join([f"Run {run_id} can't be read completely yet.", *self.notes]))

    def frame(self, query: str, **params: Any) -> pl.DataFrame:
        return pl.DataFrame(self.connection.sql(query, params=params))  # Unlike `.pl()`, this needs no pyarrow.

    def rows(self, query: str, **params: Any) -> list[dict[str, Any]]:
        relation = self.connection.sql(query, params=params)
        columns = relation.columns
        return [dict(zip(columns, row, strict=True)) for row in relation.fetchall()]

    def row(self, query: str, **params: Any) -> dict[str, Any]:
        [row] = self.rows(query, **params)
        return row


@contextlib.contextmanager
def open_history(home: Path) -> Iterator[Store]:
    """Loads, then reads. If the file is held read-only, it is used as it is."""
    blocked = None
    try:
        load(home)
    except Unavailable as error:
        blocked = error
    if not warehouse_file(home).exists() and not blocked:
        with contextlib.closing(in_memory()) as connection:
            yield Store(connection, home)
        return
    with connect_in_turn(home) as (connection, end_turn):
        if not blocked:
            yield Store(connection, home, end_turn=end_turn)
        elif is_current(connection):
            waiting = frozenset(execution.run_id for execution in waiting_executions(connection, home))
            waiting |= {run_of(path.name) for path in arrived_files(home)}
            notes = [f"Newer rows have not been loaded yet. {blocked}"]
            yield Store(connection, home, notes, waiting.union(marked_runs(home)), end_turn)
        else:
            raise blocked


class RunReader:
    """How the stages of an execution read their run. If the file is held, they read the journals in its place."""

    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._memory: duckdb.DuckDBPyConnection | None = None
        self._offsets: dict[Path, int] = {}
        self._turn = threading.Lock()

    @contextlib.contextmanager
    def open_run(self) -> Iterator[Store]:
        home = self._execution.home
        with self._turn, contextlib.ExitStack() as stack:
            try:
                store = Store(stack.enter_context(loaded(home, STAGE_PATIENCE_S)), home)
            except Unavailable as error:
                store = Store(self._from_journals(), home, [f"This run's rows will load later. {error}"])
            yield store

    def _from_journals(self) -> duckdb.DuckDBPyConnection:
        self._memory = self._memory or in_memory()
        for path in [*self._execution.files("earlier"), *self._execution.files("*.jsonl")]:
            while (batch := read_batch(path, self._offsets.get(path, 0), is_final=False)).records or batch.unreadable:
                insert(self._memory, batch.records)
                self._offsets[path] = batch.end
        return self._memory
