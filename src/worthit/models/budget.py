"""Holds money back for each request before it is sent, so that fewer are in flight as the ceiling nears."""

import asyncio
import contextlib
import random
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

_POLL_S = 0.05


class Position(NamedTuple):
    """What one process, or a whole run, has spent and has under way."""

    spent_usd: float = 0
    open_blocks: int = 0
    reserved_usd: float = 0
    requests: int = 0


class Budget:
    """`position` takes the money and the number of requests that this process holds, and tells of the whole run."""

    def __init__(
        self, ceiling_usd: float, position: Callable[[float, int], Position], on_used_up: Callable[[float], None]
    ) -> None:
        self.wanted_usd = 0.0
        """For the requests in flight, and for those that wait for money."""
        self.usual_block_usd = 0.0
        self._ceiling_usd = ceiling_usd * (1 + 1e-9)
        self._position = position
        self._on_used_up = on_used_up
        self._reserved: list[float] = []
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    def position(self) -> Position:
        return self._position(sum(self._reserved), len(self._reserved))

    @contextlib.asynccontextmanager
    async def reserving(self, estimate: Callable[[], float], *, is_open_ended: bool = False) -> AsyncIterator[None]:
        """A request waits until it fits, or is the only one. Replies that come meanwhile may raise its estimate.

        One block may pass the ceiling, so that it ends whole. Several in progress mean that costs have jumped. An
        agent can ask for any number of calls, so its requests are open-ended, and get only what a block usually costs.
        """
        self.wanted_usd += (first_usd := estimate())
        try:
            usd, run = await self._reserve(estimate)
        finally:
            self.wanted_usd -= first_usd
        self.wanted_usd += usd
        try:
            over_usd = run.spent_usd - self._ceiling_usd
            if over_usd >= 0 and (run.open_blocks > 1 or (is_open_ended and over_usd >= self.usual_block_usd)):
                self._on_used_up(run.spent_usd)
            yield
        finally:
            self.wanted_usd -= usd
            self._release(usd)

    async def _reserve(self, estimate: Callable[[], float]) -> tuple[float, Position]:
        async with self._queue:
            while True:
                # It takes the money before it looks, so that two workers can't both take the last of it.
                self._reserved.append(usd := estimate())
                run = self.position()
                if run.requests == 1 or run.spent_usd + run.reserved_usd <= self._ceiling_usd:
                    return usd, run
                self._release(usd)
                self._freed.clear()
                with contextlib.suppress(TimeoutError):  # Money that another worker frees sets no event here.
                    async with asyncio.timeout(_POLL_S * random.uniform(0.5, 1)):
                        await self._freed.wait()

    def _release(self, usd: float) -> None:
        self._reserved.remove(usd)
        self.position()
        self._freed.set()
