"""Ends each round of a run with batches: submits what its trials have put off, and waits for the results."""

import asyncio
import json
import math
import time
from typing import Any

from worthit.runtime import event_loop
from worthit.runtime.batches.replays import Replays
from worthit.runtime.context import RunContext
from worthit.spec.figures import counted, usd
from worthit.stages.generate.batches.packing import Packed, Reservations, pack
from worthit.stages.generate.batches.refusals import REFUSED
from worthit.stages.generate.batches.steps import Batches
from worthit.stages.generate.stop_rules import FASTEST_GROWTH, USED_SHARE
from worthit.warehouse.records import BatchRecord, now
from worthit.warehouse.replays import (
    read_batches,
    read_rejected,
    read_replayed_calls,
    read_replies_by_model,
    read_unanswered,
)
from worthit.warehouse.store import open_history

# Polls come a tenth of the wait so far apart, within these bounds.
_SHORTEST_POLL_S, _LONGEST_POLL_S, _POLL_SHARE = 0.2, 60, 0.1
_CANCEL_TRIES_S = 2
_SHORT_DELAY_S = 10
"""Also a command that doesn't wait sits out this much, to get a refused batch submitted."""


class Rounds:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self.replays = context.replays = Replays(context.plan, context.execution.home, context.secrets)
        self.has_caught_up = False
        self._batches = Batches(context, self.replays)
        self._reservations = Reservations()
        self._replies: list[dict[str, Any]] = []
        context.cleanup.callback(self.replays.spool.close)
        context.cleanup.callback(lambda: event_loop.run(self._batches.close()))
        for model, reason in self.replays.selection.left_out.items():
            context.progress.note(f"{model} is asked the ordinary way, at the full price: {reason}.")
        if context.plan.is_stored:
            self._read_earlier_rounds()

    @property
    def is_due(self) -> bool:
        return bool(self.replays.deferred or self.replays.open_batches)

    @property
    def is_batching(self) -> bool:
        """If no model takes batches and none is open, the run is an ordinary one."""
        replays = self.replays
        return replays.is_piloted and bool(replays.selection.models or self.is_due or replays.holds_back)

    def queued_usd(self) -> float:
        """What the round's requests will reserve, under a ceiling."""
        if self._context.ceiling_usd:
            self._reservations.price(self.replays.queue, self._context.gateway.prices)
        return self._reservations.total_usd

    async def catch_up(self) -> None:
        """Collects what has ended since an earlier command, before any trial is replayed."""
        context, plan = self._context, self._context.plan
        for row in self._replies:
            context.gateway.prices[row["model"]].recall(row["replies"], row["longest"])
        for batch in list(self._batches.all.values())[-1:]:
            context.gateway.recall(json.loads(batch.rejected))
        await self._advance()
        if plan.cancels_batches and not plan.leaves_batches:
            await self._until_cancelled()
        elif plan.leaves_batches and plan.settings.wait:
            await self._until_the_last_round_ends()
        self.has_caught_up = True

    async def go_round(self) -> None:
        """Returns when the deferred trials can go on, or else stops the run."""
        context, batches = self._context, self._batches
        if context.plan.cancels_batches:
            is_unidentified = any(not batch.provider_batch_id for batch in batches.open)
            unfinished = _UNIDENTIFIED if is_unidentified else _STILL_OPEN
            context.stop.request("interrupt", unfinished if batches.open else _CANCELLED)
            return
        ended = {id for id, batch in batches.all.items() if batch.ending}
        packed = self._pack()
        if packed.unaffordable and not (packed.crowded or batches.open):
            self._stop_if_spent(packed)
        with context.stopping_if_unwritable():
            await self._submit(packed)
        while not context.stop.reason:
            newly_ended = (batch for id, batch in batches.all.items() if batch.ending and id not in ended)
            unsent = packed.crowded | {it.model for it in newly_ended if it.ending in (*REFUSED, "unsupported")}
            # What a model's queue had no room for need not wait for the batches of other models.
            idle = unsent - {batch.model for batch in batches.open}
            delay_s = min((batches.refusals(model).delay_s(now()) for model in idle), default=math.inf)
            if not delay_s or not (batches.open or idle):
                return
            if not context.plan.waits and delay_s > _SHORT_DELAY_S:
                context.stop.request("waiting", _WAITING if batches.open else _CROWDED)
            elif await self._pause(delay_s) and context.plan.waits:
                await self._advance()

    async def _until_cancelled(self) -> None:
        """A provider that has taken the cancellation is waited for, but not one that can't be reached."""
        batches, began = self._batches, time.monotonic()
        while batches.open and not self._context.stop.reason:
            waited_s = time.monotonic() - began
            if waited_s > _CANCEL_TRIES_S and all(it.provider_batch_id not in batches.cancelled for it in batches.open):
                return
            await asyncio.sleep(max(_POLL_SHARE * waited_s, _SHORTEST_POLL_S))
            await self._advance()

    async def _until_the_last_round_ends(self) -> None:
        batches = self._batches
        while not self._context.stop.reason:
            delay_s = max((batches.refusals(it.model).delay_s(now()) for it in batches.all.values()), default=0)
            if not (batches.open or delay_s):
                return
            if await self._pause(delay_s or math.inf):
                await self._advance()

    def _pack(self) -> Packed:
        context, batches, queue = self._context, self._batches, self.replays.queue
        reservations, room = self._reservations, {}
        self.replays.queue, self._reservations = [], Reservations()
        for model in {request.model for request in queue}:
            refusals = batches.refusals(model)
            enqueued = sum(batch.estimated_tokens for batch in batches.open if batch.model == model)
            room[model] = 0 if refusals.delay_s(now()) else max(0, refusals.room_tokens - enqueued)
        left_usd = context.left_usd() - context.reserved_for_batches_usd
        reservations.price(queue, context.gateway.prices)
        return pack(queue, reservations.usd, room, left_usd, (batch.model for batch in batches.open))

    def _stop_if_spent(self, packed: Packed) -> None:
        """Late in a run, rounds for a small part of what waits would take days."""
        context, taken = self._context, sum(len(own.requests) for own in packed.packs)
        if context.tally.spent_usd >= USED_SHARE * (context.ceiling_usd or math.inf):
            if packed.unaffordable > FASTEST_GROWTH * taken:
                context.stop_at_ceiling()
        elif not taken:
            context.stop.request(
                "budget",
                f"The cost ceiling leaves {usd(context.left_usd())}, which is less than one request of a batch has to"
                " reserve. Raise it with --max-cost, or lower `max_tokens`.",
            )

    async def _submit(self, packed: Packed) -> None:
        context = self._context
        for own in packed.packs:
            if context.stop.reason:
                return
            if (batch := await self._batches.submit(own)).step == "submitted":
                context.progress.note(_submitted(batch, has_ceiling=bool(context.ceiling_usd)))
        if packed.unaffordable and packed.packs:
            context.progress.note(
                f"Under the ceiling, money can't be reserved yet for {counted(packed.unaffordable, 'more request')}."
                " A higher ceiling or a lower `max_tokens` would take fewer rounds."
            )

    async def _advance(self) -> None:
        for batch in list(self._batches.all.values()):
            if batch.step != "deleted" and not (self.has_caught_up and batch.ending):
                with self._context.stopping_if_unwritable():
                    await self._batches.advance(batch)

    async def _pause(self, most_s: float) -> bool:
        """False if the run has stopped."""
        waits_s = [(now() - batch.started_at).total_seconds() for batch in self._batches.open]
        poll_s = min(_POLL_SHARE * min(waits_s, default=math.inf), _LONGEST_POLL_S, most_s)
        await asyncio.sleep(max(poll_s, _SHORTEST_POLL_S))
        return not self._context.stop.reason

    def _read_earlier_rounds(self) -> None:
        """From the warehouse itself. The rows that stand in for it while it is held have no replies."""
        context, generates = self._context, self._context.plan.generates
        ids = context.run_id, context.judging_id
        with open_history(context.execution.home) as store:
            for batch in read_batches(store, *ids, generates=generates):
                self._batches.take_on(batch)
            for call in read_replayed_calls(store, *ids, generates=generates):
                self.replays.remember_call(call)
            self.replays.rejected = read_rejected(store, *ids) if generates else {}
            for request in read_unanswered(store, context.run_id, list(self.replays.open_batches)):
                self._batches.take_on_request(request)
            self._replies = read_replies_by_model(store, *ids, generates=generates)
        context.tally.saved_usd = sum(row["saved_usd"] for row in self._replies)
        self.replays.is_piloted = bool(self._batches.all)


def _submitted(batch: BatchRecord, *, has_ceiling: bool) -> str:
    reserved = f", and reserved {usd(batch.reserved_usd)} for it" if has_ceiling else ""
    return f"Submitted a batch of {counted(batch.requests, 'request')} to {batch.model}{reserved}."


_WAITING = "The run is waiting for its batches."
_CROWDED = "The provider takes no batch now, so the run is waiting to submit one."
_CANCELLED = "The batches were cancelled. What they had finished is stored."
_STILL_OPEN = "Some batches have not ended yet. Cancel again later, to store what they finished."
_UNIDENTIFIED = (
    "A batch was not cancelled: a crash lost its id, and it can't be told from others of the account until it ends."
)
