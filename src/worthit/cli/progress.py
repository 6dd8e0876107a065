"""What goes to stderr: messages, and progress as a bar on a terminal or as plain lines in a log."""

import contextlib
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from worthit.runtime.progress import Progress, current_progress, watched_by

if TYPE_CHECKING:
    import rich.live

    from worthit.warehouse.records import BatchRecord

_LOG_EVERY_S = 10
_LOG_WHILE_WAITING_EVERY_S = 600


def tell(message: str) -> None:
    from worthit.report.document import printable

    with contextlib.suppress(OSError):  # A closed terminal or pipe must not keep a run from being stored.
        print(printable(message), file=sys.stderr, flush=True)


class _Lines(Progress):
    def __init__(self) -> None:
        self._began = self._logged = time.monotonic()
        self._done_at_first: float | None = None
        self._is_finished = False
        self._standings: list[str] = []
        self._batches: list[BatchRecord] | None = None
        self._saved_usd = 0.0
        self._last_logged: object = None

    def started(self, run_id: str) -> None:
        self.clear()
        self._began = self._logged = time.monotonic()
        self._done_at_first, self._is_finished, self._batches, self._saved_usd = None, False, None, 0
        tell(f"Run {run_id}")

    def note(self, message: str) -> None:
        tell(message)

    def warn(self, message: str) -> None:
        tell(f"Warning: {message}")

    def compare(self, standings: list[str]) -> None:
        self._standings = standings

    def show_batches(self, open_batches: "list[BatchRecord]", saved_usd: float) -> None:
        self._batches, self._saved_usd = open_batches, saved_usd

    def update(self, done: float, total: int, spent_usd: float) -> None:
        status, is_finished = self._status(done, total, spent_usd), done >= total
        state = status, [batch.batch_id for batch in self._batches or ()]
        every_s = _LOG_WHILE_WAITING_EVERY_S if self._batches and state == self._last_logged else _LOG_EVERY_S
        if total and not self._is_finished and (is_finished or time.monotonic() - self._logged >= every_s):
            self._logged, self._is_finished, self._last_logged = time.monotonic(), is_finished, state
            tell("\n  ".join([status, *self._details()]))

    def _details(self) -> list[str]:
        from worthit.spec import figures

        lines = list(self._standings)
        for batch in self._batches or ():
            waited = figures.waiting_time(datetime.now(UTC) - batch.started_at)
            lines.append(
                f"A batch of {figures.counted(batch.requests, 'request')} to {batch.model} has waited {waited}."
            )
        return lines

    def clear(self) -> None:
        pass

    def _status(self, done: float, total: int, spent_usd: float) -> str:
        from worthit.spec import figures

        self._done_at_first = done if self._done_at_first is None else self._done_at_first
        may_end_early = bool(self._standings) and done < total
        status = f"{int(done):,} of {'at most ' * may_end_early}{total:,} trials, {figures.usd(spent_usd)} spent"
        if self._saved_usd:
            status += f", {figures.usd(self._saved_usd)} saved by batches"
        if may_end_early or self._batches is not None or not self._done_at_first < done < total:
            return status
        left_s = (time.monotonic() - self._began) * (total - done) / (done - self._done_at_first)
        return f"{status}, about {figures.duration(1000 * max(1, round(left_s))).replace('.0 ', ' ')} left"


class _Bar(_Lines):
    def __init__(self) -> None:
        super().__init__()
        self._bar: rich.live.Live | None = None

    def update(self, done: float, total: int, spent_usd: float) -> None:
        from rich import console, live, progress_bar, table, text

        from worthit.report.document import printable

        if not total:
            return
        if not self._bar:
            self._bar = live.Live(console=console.Console(stderr=True), transient=True)
            self._bar.start()
        line = table.Table.grid(padding=(0, 1))
        line.add_row(progress_bar.ProgressBar(total, done, width=24), self._status(done, total, spent_usd))
        self._bar.update(console.Group(line, *(text.Text(printable(detail)) for detail in self._details())))

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None


@contextlib.contextmanager
def watching() -> Iterator[None]:
    with watched_by(_Bar() if sys.stderr.isatty() else _Lines()):
        try:
            yield
        finally:
            clear_progress()


def clear_progress() -> None:
    if isinstance(progress := current_progress(), _Lines):
        progress.clear()
