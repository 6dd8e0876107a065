"""How a run tells a front end what it is doing."""

import contextlib
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from worthit.warehouse.records import BatchRecord


class Progress:
    """Says nothing but warnings. A front end overrides what it wants to show."""

    def started(self, run_id: str) -> None:
        """The run is recorded, and spending is about to begin."""

    def note(self, message: str) -> None:
        """A slow step begins."""

    def warn(self, message: str) -> None:
        """The input is valid, but probably not what was meant."""
        warnings.warn(message, stacklevel=2)

    def update(self, done: float, total: int, spent_usd: float) -> None:
        """Counts trials. One that is generated but not yet judged is half done."""

    def compare(self, standings: list[str]) -> None:
        """In a run that stops when the answer is clear: a line for each comparison. The total is then a limit."""

    def show_batches(self, open_batches: "list[BatchRecord]", saved_usd: float) -> None:
        """In a run with batches, before each update."""

    def cancelled(self) -> bool:
        """True stops the run, as Ctrl-C does."""
        return False


_listener: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextlib.contextmanager
def watched_by(progress: Progress) -> Iterator[None]:
    """Runs that start inside this block tell `progress`."""
    token = _listener.set(progress)
    try:
        yield
    finally:
        _listener.reset(token)


def current_progress() -> Progress:
    return _listener.get() or Progress()
