"""The unit of work that generate and judge pass along, and where it comes from."""

import abc
import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import Block

_POLL_S = 0.02


class Scored(NamedTuple):
    score: float | None = None
    against_reference: float | None = None
    """Of the gate's pair."""


Scores = Mapping[str, Scored]
"""By trial id."""


@dataclass(frozen=True)
class Rivals:
    """What the trials of a block are compared with, if its task is judged in pairs."""

    baseline: str
    stored_baseline: StoredTrial | None
    """Its trial, if that was generated before."""
    references: dict[str, StoredTrial]
    """By trial id: the same subject's trial in the run that the gate compares with."""


@dataclass(frozen=True)
class Assignment:
    """What is left to do of one block."""

    block: Block
    subjects: list[str]
    """Those whose trial is still to be generated."""
    earlier: list[StoredTrial]
    """Trials that were generated before, and have no score."""
    usual_usd: float = 0
    """What a block has cost so far."""
    rivals: Rivals | None = None


class Assignments(abc.ABC):
    """In the main process this is the scheduler. In a worker, it is what the scheduler sends there."""

    def __init__(self) -> None:
        self.is_closed = False
        """This process takes no more."""
        self._changed = asyncio.Event()

    @property
    @abc.abstractmethod
    def is_over(self) -> bool:
        """No further assignment will come."""

    @abc.abstractmethod
    async def next(self) -> Assignment | None:
        """One that may start now."""

    @abc.abstractmethod
    def settle(self, block: Block, cost_usd: float, rejection: str | None = None, scores: Scores | None = None) -> None:
        """Its assignment is generated and judged, or all of it but what a provider rejected."""

    def wake(self) -> None:
        """There may be room for another."""
        self._changed.set()

    async def as_admitted(self, has_room: Callable[[], bool] = lambda: True) -> AsyncIterator[Assignment]:
        while not (self.is_over or self.is_closed):
            self._changed.clear()
            if has_room() and (assignment := await self.next()):
                yield assignment
            else:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_S):
                        await self._changed.wait()


Handover = asyncio.Queue[tuple[Assignment, list[asyncio.Task[StoredTrial | None]]] | None]
"""From generate to judge: each assignment as it starts, with its trials under way. None ends it."""
