"""How much a model's queue takes, and when to ask again, as told by the batches that were refused.

It is worked out from the stored batches alone, so a resume knows as much as the command before it did.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from worthit.warehouse.records import BatchRecord

REFUSED = ("queue_full", "unsent", "failed")
_STATED_LIMIT = re.compile(r"limit: (\d[\d,]*) enqueued tokens", re.IGNORECASE)
_FILLED_SHARE = 0.8
"""Tokens are only estimated."""
_FIRST_DELAY_S = 0.5
_LONGEST_DELAY_S = {"queue_full": 600}
_USUAL_LONGEST_DELAY_S = 30
_PATIENCE = timedelta(hours=25)
"""Whatever filled the queue has ended or expired by then."""


@dataclass(frozen=True)
class Refusals:
    room_tokens: float
    in_a_row: list[BatchRecord]
    """Since the provider last worked on a batch."""

    @classmethod
    def of(cls, batches: Iterable[BatchRecord]) -> "Refusals":
        """Takes one model's, oldest first."""
        room = limit = math.inf
        in_a_row: list[BatchRecord] = []
        for batch in batches:
            if batch.ending in REFUSED:
                in_a_row.append(batch)
            elif batch.ending:
                room, in_a_row = min(2 * room, limit), []
            if batch.ending == "queue_full":
                if stated := _STATED_LIMIT.search(batch.error or ""):
                    limit = _FILLED_SHARE * int(stated[1].replace(",", ""))
                # A batch far below the limit was refused because of others, so a smaller one would not help.
                if not stated or batch.estimated_tokens > limit / 4:
                    room = min(batch.estimated_tokens / 2, limit)
        return cls(room, in_a_row)

    def delay_s(self, now: datetime) -> float:
        """From now until the next batch may be sent."""
        if not self.in_a_row:
            return 0
        last = self.in_a_row[-1]
        longest_s = _LONGEST_DELAY_S.get(str(last.ending), _USUAL_LONGEST_DELAY_S)
        delay_s: float = min(_FIRST_DELAY_S * 2 ** min(len(self.in_a_row) - 1, 16), longest_s)
        return max(0, delay_s - (now - last.recorded_at).total_seconds())

    def are_hopeless(self, max_retries: int) -> bool:
        full = [batch.recorded_at for batch in self.in_a_row if batch.ending == "queue_full"]
        return len(self.in_a_row) - len(full) > max_retries or bool(full and full[-1] - full[0] > _PATIENCE)
