"""Users' own SQL, which can neither change the warehouse nor touch another file."""

import re
import threading
from collections.abc import Iterator
from typing import Any

import duckdb
import polars as pl

from worthit.spec.errors import InputError
from worthit.warehouse.store import Store

PLAN = "query_plan"
"""The one column of the result of EXPLAIN."""
_EXPLAIN = re.compile(r"(?:\s|--[^\n]*+)*+explain\s++(?P<analyze>analy[sz]e\s)?", re.IGNORECASE)
_PLAIN_TYPES = re.compile(r"boolean|u?(tiny|small|big)int|u?integer|float|double|decimal|varchar|uuid|blob|enum")
_TIME_TYPES = re.compile(r"date|time|timestamp(_.*| with time zone)?")
_NESTED = ("list", "array", "struct", "map")
_BEYOND_PYTHON = r"infinity|\(BC\)|\d{5}-\d\d-\d\d|24:00:00"
_QUERIES = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # A PIVOT counts as MULTI.


def run_user_sql(store: Store, query: str, max_rows: int | None, max_seconds: float | None) -> pl.DataFrame:
    connection = store.connection
    connection.execute("set enable_external_access = false; set lock_configuration = true")
    alarm = threading.Timer(max_seconds or threading.TIMEOUT_MAX, connection.interrupt)
    alarm.start()
    try:
        if explain := _EXPLAIN.match(query):
            inner = _as_subquery(connection, query[explain.end() :])
            plans = connection.execute(f"explain {explain['analyze'] or ''} {inner}").fetchall()
            return pl.DataFrame({PLAN: [plan for _, plan in plans]})
        relation = connection.sql(_as_subquery(connection, query))
        return _plain_columns(relation if max_rows is None else relation.limit(max_rows))
    except duckdb.InterruptException:
        raise InputError(f"The query was stopped at the limit of {max_seconds} seconds.") from None
    except duckdb.Error as error:
        raise InputError(f"The query failed: {error}") from None
    finally:
        alarm.cancel()


def _as_subquery(connection: duckdb.DuckDBPyConnection, query: str) -> str:
    """Runs as a subquery, which can only read: even without file access, COPY could overwrite the warehouse."""
    statements = connection.extract_statements(query)
    if len(statements) != 1:
        raise InputError(f"Give one query, not {len(statements)}.")
    if statements[0].type not in _QUERIES:
        raise InputError(
            "Only read-only queries can run here. To get a copy that you can change, use the `snapshot` command."
        )
    text = query.encode()
    semicolons = [start for start, _ in duckdb.tokenize(query) if text[start : start + 1] == b";"]
    return f"from ({text[: min(semicolons, default=None)].decode()}\n)"


def _plain_columns(relation: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    """A column comes as text if polars lacks its type, or if Python can't hold one of its values."""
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
    frame: pl.DataFrame = relation.select(*(duckdb.SQLExpression(sql).alias(str(key)) for key, sql in wanted)).pl()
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
