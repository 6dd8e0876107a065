"""SQL over the warehouse."""

import contextlib
import re

import polars as pl

from worthit.api.history import reading
from worthit.runtime.progress import current_progress
from worthit.spec.command_line import command_line
from worthit.spec.environment import Home
from worthit.spec.figures import counted
from worthit.warehouse.connection import in_memory
from worthit.warehouse.history import outdated_judgings
from worthit.warehouse.schema import Relation, describe, sql_files
from worthit.warehouse.user_sql import run_user_sql

_CONCLUSIONS = re.compile(r"\b(verdicts|effects|decisions)\b", re.IGNORECASE)


def query(
    sql: str, *, max_rows: int | None = None, max_seconds: float | None = None, home: Home = None
) -> pl.DataFrame:
    """Runs a query, or a saved one by its name. It can't change the warehouse or access other files."""
    with reading(home) as store:
        sql = saved_queries().get(sql.replace("_", "-"), sql)
        if _CONCLUSIONS.search(sql) and (runs := {run_id for run_id, _ in outdated_judgings(store)}):
            current_progress().note(
                f"An earlier release stored the verdicts of {counted(len(runs), 'run')}, by another method than reports"
                f" now use. `{command_line('rerank', home=store.home)}` brings them up to date."
            )
        return run_user_sql(store, sql, max_rows, max_seconds, current_progress().cancelled)


def saved_queries() -> dict[str, str]:
    """Returns the saved queries by name. The first line of each is a comment that says what it shows."""
    return dict(sql_files("queries"))


def schema() -> list[Relation]:
    """Returns the public tables and views, with what each row and column means."""
    with contextlib.closing(in_memory()) as connection:
        return describe(connection)
