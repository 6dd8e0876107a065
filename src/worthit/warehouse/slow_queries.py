"""A slow query ends its turn, so that others can read. Its lock tells a writer that the file will soon be free."""

import contextlib
import fcntl
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

_LOCK = "warehouse.queries.lock"
_WAITS = ContextVar("waits_for_queries", default=True)


@contextlib.contextmanager
def as_slow_query(home: Path) -> Iterator[None]:
    """To be entered during the turn."""
    with (home / _LOCK).open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def has_slow_query(home: Path) -> bool:
    """To be asked during the turn."""
    try:
        with (home / _LOCK).open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextlib.contextmanager
def waiting_for_queries(is_wanted: bool) -> Iterator[None]:
    """A command waits until it can load. A web page does better to show the rows that there are."""
    token = _WAITS.set(is_wanted)
    try:
        yield
    finally:
        _WAITS.reset(token)


def waits_for_queries() -> bool:
    return _WAITS.get()
