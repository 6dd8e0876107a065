"""Users' own SQL, which can neither change the warehouse nor touch another file."""

import functools
import math
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import duckdb
import polars as pl

from worthit.spec.errors import InputError
from worthit.warehouse.connection import lock_down
from worthit.warehouse.store import Store
from worthit.warehouse.user_statement import Statement, read_statement

PLAN = "query_plan"
"""The one column of the result of EXPLAIN."""
_TURN_S = 0.5
"""A query that takes longer lets other readers have their turns."""
_WATCH_EVERY_S = 0.05
_PLAIN_TYPES = re.compile(r"boolean|u?(tiny|small|big)int|u?integer|float|double|decimal|varchar|uuid|blob|enum")
_TIME_TYPES = re.compile(r"date|time|timestamp(_.*| with time zone)?")
_NESTED = ("list", "array", "struct", "map")
_BEYOND_PYTHON = r"infinity|\(BC\)|\d{5}-\d\d-\d\d|24:00:00"


def run_user_sql(
    store: Store, query: str, max_rows: int | None, max_seconds: float | None, is_cancelled: Callable[[], bool]
) -> pl.DataFrame:
    lock_down(store.connection)
    try:
        statement = read_statement(store.connection, query)
    except duckdb.Error as error:
        raise InputError(f"The query failed: {error}") from None
    try:
        work = functools.partial(_result, store.connection, statement, max_rows)
        return _watched(work, store, max_seconds or math.inf, is_cancelled)
    except duckdb.InterruptException:
        if is_cancelled():
            raise InputError("The query was cancelled.") from None
        unit = "second" if max_seconds == 1 else "seconds"
        raise InputError(f"The query was stopped at the limit of {max_seconds} {unit}.") from None
    except duckdb.Error as error:
        raise InputError(f"The query failed: {statement.with_own_line(str(error))}") from None


def _watched(
    work: Callable[[], pl.DataFrame], store: Store, max_seconds: float, is_cancelled: Callable[[], bool]
) -> pl.DataFrame:
    """The work gets a thread of its own, since DuckDB can keep Ctrl-C from the thread that it runs in."""
    began = time.monotonic()
    with ThreadPoolExecutor(1, "worthit-query") as pool:
        result = pool.submit(work)
        try:
            while wait([result], _WATCH_EVERY_S).not_done:
                taken_s = time.monotonic() - began
                if taken_s > max_seconds or is_cancelled():
                    break
                if taken_s > _TURN_S:
                    store.end_turn()
        finally:
            while not result.done():  # An interrupt between two statements is lost.
                store.connection.interrupt()
                wait([result], _WATCH_EVERY_S)
    return result.result()


def _result(connection: duckdb.DuckDBPyConnection, statement: Statement, max_rows: int | None) -> pl.DataFrame:
    if statement.explain:
        plans = connection.execute(f"{statement.explain} from {statement.subquery}").fetchall()
        return pl.DataFrame({PLAN: [plan for _, plan in plans]})
    limit = "" if max_rows is None else f" limit {max_rows:d}"
    return _plain_columns(connection, f"from {statement.subquery}{limit}")


def _plain_columns(connection: duckdb.DuckDBPyConnection, source: str) -> pl.DataFrame:
    """A column comes as text if polars lacks its type, or if Python can't hold one of its values."""
    relation = connection.sql(source)
    wanted = []
    for number, kind in enumerate(relation.types, 1):
        native, leaves = f"#{number}", list(_leaves(kind))
        if kind.id in ("hugeint", "uhugeint"):  # Such as a sum of integers.
            wanted += [(number, f"try_cast({native} as bigint)"), (-number, f"{native}::varchar")]
        elif not all(_PLAIN_TYPES.fullmatch(leaf) or _TIME_TYPES.fullmatch(leaf) for leaf in leaves):
            wanted.append((number, f"{native}::varchar"))
        elif any(map(_TIME_TYPES.fullmatch, leaves)):
            in_range = f"case when not regexp_matches({native}::varchar, '{_BEYOND_PYTHON}') then {native} end"
            wanted += [(number, in_range), (-number, f"{native}::varchar")]
        else:
            wanted.append((number, native))
    # As text, since a relation's own `select` adds lines, which would shift the line that an error names.
    selected = ", ".join(f'{sql} as "{key}"' for key, sql in wanted)
    frame: pl.DataFrame = connection.sql(f"select {selected} {source}").pl()
    columns = []
    for number, name in enumerate(relation.columns, 1):
        values = frame[str(number)]
        text = frame.get_column(str(-number), default=values)
        columns.append((text if text.null_count() < values.null_count() else values).alias(name))
    return pl.DataFrame(columns)


def _leaves(kind: Any) -> Iterator[str]:
    """The types inside a nested one. An empty struct and a map with nested keys have no equal, and stay whole."""
    if kind.id not in _NESTED or not kind.children or (kind.id == "map" and kind.children[0][1].id in _NESTED):
        yield kind.id
        return
    for _, child in kind.children:
        yield from () if isinstance(child, int) else _leaves(child)  # An array also names its size.
