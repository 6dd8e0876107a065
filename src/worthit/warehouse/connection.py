"""Connections to the warehouse file. DuckDB doesn't wait for its own lock, so we take turns on a side lock."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock, Timeout

from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError
from worthit.warehouse.archive import archived_journals, waiting_journals
from worthit.warehouse.home import protect_home
from worthit.warehouse.schema import migrate
from worthit.warehouse.slow_queries import as_slow_query, has_slow_query, waits_for_queries

PATIENCE_S = 60.0

_ASK_EVERY_S = 0.1
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "storage_compatibility_version": "v1.0.0",  # Or a 1.x shell can't open the file.
}
_WRITER_CONFIG = _CONFIG | {"memory_limit": "512MB"}
_DAMAGE = re.compile(r"(Corrupt database file|Could not read \w+ bytes|Serialization Error|Data Corruption Error).*")


class Unavailable(InputError):
    """The warehouse file can't be used just now. No row is lost: the journals wait."""


class Damaged(Unavailable):
    def __init__(self, problem: str, path: Path) -> None:
        advice = f"`{command_line('repair', home=path.parent)}` rebuilds it from the archive, and deletes nothing."
        super().__init__(f"{problem.rstrip('. ')}. {advice}")


def warehouse_file(home: Path) -> Path:
    return home / "warehouse.duckdb"


@contextlib.contextmanager
def connect(home: Path, *, write: bool = False, patience_s: float = PATIENCE_S) -> Iterator[duckdb.DuckDBPyConnection]:
    with connect_in_turn(home, write=write, patience_s=patience_s) as (connection, _):
        yield connection


@contextlib.contextmanager
def connect_in_turn(
    home: Path, *, write: bool = False, patience_s: float = PATIENCE_S
) -> Iterator[tuple[duckdb.DuckDBPyConnection, Callable[[], None]]]:
    """Also gives a function that ends the turn before the connection closes."""
    path = warehouse_file(home)
    with contextlib.ExitStack() as query, contextlib.ExitStack() as turn:
        if has_turn := write or os.access(home, os.W_OK):
            turn.enter_context((_turn_to_write if write else taking_turns)(home, patience_s))

        def end_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                with contextlib.suppress(OSError):  # Without that lock, it keeps the turn.
                    query.enter_context(as_slow_query(home))
                    turn.close()

        # An empty warehouse in its place would hide the history, and let an import double it.
        if not path.exists() and archived_journals(home) - waiting_journals(home):
            raise Damaged(f"{path} is missing", path)
        with opened(path, write=write) as connection:
            yield connection, end_turn


@contextlib.contextmanager
def _turn_to_write(home: Path, patience_s: float) -> Iterator[None]:
    """Waits for slow queries between turns, so that readers still get theirs."""
    deadline = time.monotonic() + patience_s
    while True:
        with taking_turns(home, patience_s):
            if not has_slow_query(home):
                yield
                return
        if not waits_for_queries() or time.monotonic() > deadline:
            raise Unavailable(f"A slow query is still reading {warehouse_file(home)}. Wait for it to end, or stop it.")
        time.sleep(_ASK_EVERY_S)


@contextlib.contextmanager
def taking_turns(home: Path, patience_s: float = PATIENCE_S) -> Iterator[None]:
    path = warehouse_file(home)
    protect_home(home)
    try:
        turn = FileLock(home / "warehouse.lock").acquire(patience_s, poll_interval=0.01)
    except Timeout:
        raise Unavailable(f"Another worthit command has kept {path} locked for {patience_s:.0f} s.") from None
    except OSError as error:
        raise Unavailable(f"{path} can't be opened: {error}") from None
    with turn:
        yield


@contextlib.contextmanager
def opened(path: Path, *, write: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """The caller has the turn."""
    try:
        if write and not path.exists():
            _create(path)
        connection = duckdb.connect(path, read_only=not write, config=_WRITER_CONFIG if write else _CONFIG)
    except duckdb.ConnectionException:
        raise Unavailable(f"{path} is locked by a connection in this process (PID {os.getpid()}).") from None
    except (duckdb.Error, OSError, UnicodeError) as error:
        raise _explained(path, error) from None
    try:
        with contextlib.closing(connection):
            yield _configured(connection)
    except Exception as error:
        # By its words, since it may come wrapped by polars, by pyarrow or by us.
        if damage := _DAMAGE.search(str(error)):
            raise Damaged(f"{path} is damaged: {damage[0]}", path) from None
        raise


def in_memory() -> duckdb.DuckDBPyConnection:
    connection = _configured(duckdb.connect(config=_CONFIG | {"temp_directory": ""}))
    migrate(connection, with_comments=False)
    return connection


def _configured(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    connection.execute("set enable_progress_bar = false; set TimeZone = 'UTC'")
    return connection


def lock_down(connection: duckdb.DuckDBPyConnection) -> None:
    """For users' SQL. It also binds this process's other connections to the file, until the last of them closes."""
    if connection.sql("select current_setting('lock_configuration')").fetchall() == [(False,)]:
        connection.execute(
            "set allowed_configs = ['enable_progress_bar', 'TimeZone'];"  # Each new connection sets these.
            " set enable_external_access = false; set lock_configuration = true"
        )


def _create(path: Path) -> None:
    """A kill in mid-creation must not leave a file that nothing can open."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    duckdb.connect(draft, config=_CONFIG).close()
    draft.replace(path)


def _explained(path: Path, error: Exception) -> Unavailable:
    if holder := re.search(r"lock is held in (.*?\(PID \d+\))", str(error)):
        snapshot = command_line("snapshot", "copy.duckdb", home=path.parent)
        return Unavailable(f"{path} is locked by {holder[1]}. Close it there. `{snapshot}` makes a copy to keep open.")
    problem = f"{path} can't be opened: {error}".partition("\n")[0]
    is_of_the_system = isinstance(error, OSError) or re.search("Could not set lock|Permission denied|No space", problem)
    return Unavailable(problem) if is_of_the_system else Damaged(problem, path)
