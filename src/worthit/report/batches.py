"""A run's batches, and the words for those that are still at the provider."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from worthit.report.document import Table
from worthit.spec import figures
from worthit.spec.part import Part
from worthit.warehouse.facts import OPEN
from worthit.warehouse.records import now


class Batch(Part):
    batch_id: str
    judging_id: str
    model: str
    status: str
    provider_batch_id: str | None
    requests: int
    reserved_usd: float
    cost_usd: float | None
    saved_usd: float | None
    error: str | None
    started_at: datetime
    ended_at: datetime | None

    @property
    def waited(self) -> str:
        return figures.waiting_time((self.ended_at or now()) - self.started_at)


def still_open(batches: Iterable[Batch]) -> list[Batch]:
    return [batch for batch in batches if batch.status == OPEN]


def shown_status(status: str, stop_reason: str | None) -> str:
    """One that left its batches to run is stored as stopped, but nothing went wrong."""
    return "waiting" if stop_reason == "waiting" else status


def state_in_words(state: str) -> str:
    return "has crashed" if state == "crashed" else f"is {state}"


def open_in_words(batches: Sequence[Batch]) -> str:
    """Takes open ones, oldest first."""
    requests = figures.counted(sum(batch.requests for batch in batches), "request")
    waited = batches[0].waited
    if len(batches) == 1:
        words = f"1 batch with {requests} is still running at the provider, and has waited {waited}."
    else:
        words = (
            f"{len(batches):,} batches with {requests} are still running at the provider, and the oldest has waited"
            f" {waited}."
        )
    if reserved_usd := sum(batch.reserved_usd for batch in batches):
        words += f" {figures.usd(reserved_usd)} is reserved for {'it' if len(batches) == 1 else 'them'}."
    return words


def open_table(batches: Sequence[Batch]) -> Table:
    rows = [
        [
            batch.provider_batch_id or figures.UNKNOWN,
            batch.model,
            f"{batch.requests:,}",
            batch.waited,
            figures.usd(batch.reserved_usd or None),
        ]
        for batch in batches
    ]
    return Table(["open batch", "model", "requests", "waited", "reserved"], rows, prose=("model",))
