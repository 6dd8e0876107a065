"""Takes each batch through its steps: submitting, submitted, collected and deleted.

Each step is on the disk before the next begins, and can be repeated. So a kill at any moment loses and doubles nothing.
"""

import asyncio
import contextlib
import dataclasses
import json
import re
from collections.abc import Iterator
from typing import Any

import httpx

from worthit.models.batch.api import BatchApi, State, Undecided
from worthit.models.batch.support import APIS
from worthit.models.batch.wire import Collected, Result
from worthit.models.faults import Fault, Kind, diagnose
from worthit.models.keys import is_key_withheld
from worthit.models.price_list import provider_of
from worthit.models.reply import BrokenReply
from worthit.models.request import Request
from worthit.runtime.batches.replay import replay_of
from worthit.runtime.batches.replays import Replays
from worthit.runtime.context import RunContext
from worthit.runtime.model_calls import call_record
from worthit.spec.command_line import command_line
from worthit.spec.model_settings import ModelSettings
from worthit.stages.generate.batches.packing import Pack
from worthit.stages.generate.batches.refusals import Refusals
from worthit.warehouse.records import BatchEnding, BatchRecord, BatchRequestRecord, now, to_json

_PROVIDER_ERRORS = (httpx.HTTPError, BrokenReply, KeyError)
_NO_SUCH_ROUTE = (404, 405, 501)
_QUEUE_FULL = re.compile("enqueued", re.IGNORECASE)
_BY_THE_MINUTE = re.compile(r"(per|/) ?(min|hour)", re.IGNORECASE)
_LIMITS = ("max_tokens", "max_completion_tokens")
# A provider may still be taking a batch in after its sender has gone, and a large one takes longer.
_LATE_ARRIVAL_S, _LATE_ARRIVAL_S_PER_REQUEST = 2, 0.002


class Batches:
    def __init__(self, context: RunContext, replays: Replays) -> None:
        self._context, self._replays = context, replays
        self.all: dict[str, BatchRecord] = {}
        self._unanswered: dict[str, dict[str, int]] = {}
        """By batch and call: where the spool has the request."""
        self._apis: dict[str, BatchApi] = {}
        self.cancelled: set[str] = set()
        self._told: set[str] = set()

    @property
    def open(self) -> list[BatchRecord]:
        return list(self._replays.open_batches.values())

    def refusals(self, model: str) -> Refusals:
        return Refusals.of(batch for batch in self.all.values() if batch.model == model)

    def take_on(self, batch: BatchRecord) -> None:
        self.all[batch.batch_id] = batch
        if not batch.ending:
            self._replays.open_batches[batch.batch_id] = batch
            return
        self._replays.open_batches.pop(batch.batch_id, None)
        self._unanswered.pop(batch.batch_id, None)
        if batch.ending == "unsupported":
            self._replays.selection.models.discard(batch.model)

    def take_on_request(self, request: BatchRequestRecord) -> None:
        self._unanswered.setdefault(request.batch_id, {})[request.call_id] = self._replays.spool.add(vars(request))
        self._replays.remember_request(request)

    async def submit(self, pack: Pack) -> BatchRecord:
        """Returns it as it then stands. If it is unclear whether it arrived, it has been looked for."""
        context = self._context
        batch = BatchRecord(
            run_id=context.run_id,
            judging_id=context.judging_id,
            model=pack.model,
            requests=len(pack.requests),
            estimated_tokens=pack.tokens,
            reserved_usd=pack.reserved_usd,
            rejected=to_json(context.gateway.rejected()),
        )
        await self._send(batch, pack)
        if (batch := self.all[batch.batch_id]).step != "submitted":
            await self.advance(batch)
        return self.all[batch.batch_id]

    async def _send(self, batch: BatchRecord, pack: Pack) -> None:
        context, spool, api = self._context, self._replays.spool, self._api(pack.model)
        try:
            newest = await api.newest()
        except _PROVIDER_ERRORS as error:
            self._refused(dataclasses.replace(batch, step="deleted"), self._fault(error), is_about_size=False)
            return
        for number, queued in enumerate(pack.requests):
            fields = spool.get(queued.fields) | {"batch_id": batch.batch_id, "call_id": _call_id(batch, number)}
            context.write(request := BatchRequestRecord(**fields))
            self.take_on_request(request)
        batch = self._step(batch, newest_before=newest and to_json(newest))
        if not context.sync():
            return
        lines = ((_call_id(batch, number), spool.get_bytes(it.body)) for number, it in enumerate(pack.requests))
        try:
            self._step(batch, step="submitted", provider_batch_id=await api.submit(batch.batch_id, pack.route, lines))
        except _PROVIDER_ERRORS as error:
            fault = self._fault(error)
            if not fault.has_arrived or (fault.status and (fault.status < 500 or fault.status in _NO_SUCH_ROUTE)):
                self._refused(dataclasses.replace(batch, step="collected"), fault, is_about_size=True)
            else:  # It may have arrived all the same.
                self._step(batch, error=fault.message)
        context.sync()

    async def advance(self, batch: BatchRecord) -> None:
        """As far as it can go now."""
        id = batch.batch_id
        with self._telling_of_faults(batch), contextlib.suppress(Undecided):
            if batch.step == "submitting":
                await self._look_for(batch)
            if self.all[id].step == "submitted":
                await self._collect_if_ended(self.all[id])
            if (batch := self.all[id]).step == "collected" and self._context.sync():
                await self._api(batch.model).delete(id, batch.provider_batch_id)
                self._step(batch, step="deleted")

    async def close(self) -> None:
        for api in self._apis.values():
            await api.close()

    async def _look_for(self, batch: BatchRecord) -> None:
        newest = json.loads(batch.newest_before or "null")
        known = {other.provider_batch_id for other in self.all.values() if other.provider_batch_id}
        for wait_s in (0, _LATE_ARRIVAL_S + _LATE_ARRIVAL_S_PER_REQUEST * batch.requests):
            await asyncio.sleep(wait_s)
            if id := await self._api(batch.model).find(batch.batch_id, batch.requests, newest, known):
                self._step(batch, step="submitted", provider_batch_id=id, error=None)
                return
        self._end(batch, "unsent", batch.error)

    async def _collect_if_ended(self, batch: BatchRecord) -> None:
        api, id = self._api(batch.model), str(batch.provider_batch_id)
        state = await api.state(id)
        if not state.ending and self._context.plan.cancels_batches and id not in self.cancelled:
            try:
                await api.cancel(id)
            except httpx.HTTPStatusError as error:
                if error.response.status_code not in (400, 409):  # It is ending by itself.
                    raise
            self.cancelled.add(id)
        if state.ending:
            await self._collect(batch, state)
            self._end(batch, state.ending, state.error)
            if state.ending == "failed" and not state.bad_lines:
                self._stop(f"{batch.model} refused a batch: {state.error}")
            is_wanted = batch.model in self._replays.selection.models and not self._context.plan.cancels_batches
            if state.ending == "cancelled" and is_wanted:  # Whoever cancelled it wants the spending to stop.
                message = f"The batch {id} of {batch.model} was cancelled. A resume sends what it had not finished."
                self._context.stop.request("provider", message)

    async def _collect(self, batch: BatchRecord, state: State) -> None:
        unanswered = self._unanswered.get(batch.batch_id, {})
        async for call_id, result in self._api(batch.model).results(state.files):
            if result:
                await self._store(batch, call_id, result)
            unanswered.pop(call_id, None)
        for number, result in state.bad_lines.items():
            await self._store(batch, _call_id(batch, number), result)
        for call_id in list(unanswered) if state.ending == "completed" else ():
            await self._store(batch, call_id, None)

    async def _store(self, batch: BatchRecord, call_id: str, result: Result | None) -> None:
        await asyncio.sleep(0)  # Or Ctrl-C would have to wait for the whole batch.
        if (place := self._unanswered.get(batch.batch_id, {}).get(call_id)) is None:
            return  # It was stored before a kill, or the provider repeats it.
        asked = self._replays.spool.get(place)
        sent, key, variant = json.loads(asked.pop("request")), asked.pop("key"), asked.pop("variant")
        limits = {name: sent[name] for name in _LIMITS if name in sent}
        request = Request(batch.model, [], params=limits, transport=Collected(sent, result), is_batched=True)
        outcome = await self._context.gateway.receive(request)
        outcome.started_at, outcome.replay = batch.started_at, replay_of(outcome, key, variant)
        self._context.record_call(call_record(outcome, None, **asked))
        del self._unanswered[batch.batch_id][call_id]

    def _refused(self, batch: BatchRecord, fault: Fault, *, is_about_size: bool) -> None:
        ending: BatchEnding = "unsent" if fault.kind is Kind.TRANSIENT else "failed"
        is_limited = fault.is_rate_limit and fault.kind is not Kind.QUOTA
        is_full = fault.status == 413 or (is_limited and not _BY_THE_MINUTE.search(fault.message))
        if fault.status in _NO_SUCH_ROUTE:
            ending = "unsupported"
        elif is_about_size and (is_full or _QUEUE_FULL.search(fault.message)):
            ending = "queue_full"
        self._end(batch, ending, fault.message)
        if ending == "failed":
            self._stop(self._in_words(batch.model, fault))

    def _end(self, batch: BatchRecord, ending: BatchEnding, error: str | None) -> None:
        error = error and self._context.secrets.mask_error(error)
        self._step(batch, step="deleted" if batch.step == "deleted" else "collected", ending=ending, error=error)
        model = batch.model
        if ending == "unsupported":
            self._tell(f"{model} takes no batches, so it is asked the ordinary way, at the full price: {error}")
        elif ending == "queue_full":
            self._tell(f"The queue of {model} has no room for the batch, which is split or sent later: {error}")
        if self.refusals(model).are_hopeless(self._settings(model).max_retries):
            self._stop(f"{model} keeps refusing batches: {error or 'they never arrive.'}")

    def _step(self, batch: BatchRecord, **changes: Any) -> BatchRecord:
        self._context.write(later := dataclasses.replace(batch, **changes, recorded_at=now()))
        self.take_on(later)
        return later

    @contextlib.contextmanager
    def _telling_of_faults(self, batch: BatchRecord) -> Iterator[None]:
        """The batch stays as it is. It may wait for hours, so a network that is down ends nothing."""
        try:
            yield
        except _PROVIDER_ERRORS as error:
            batch, fault, context = self.all[batch.batch_id], self._fault(error), self._context
            name = f"The batch {batch.provider_batch_id or batch.batch_id} of {batch.model}"
            is_gone = fault.kind is Kind.MODEL
            if batch.ending and is_gone:
                self._step(batch, step="deleted")
            elif batch.ending:
                self._tell(f"{name} could not be deleted at the provider. `resume` tries again. {fault.message}")
            elif fault.kind in (Kind.TRANSIENT, Kind.LONG_WAIT):
                self._tell(f"{name} can't be reached now, and is asked for again later: {fault.message}")
            elif is_gone and context.plan.cancels_batches:
                self._end(batch, "lost", fault.message)
            elif is_gone:
                cancel = command_line("resume", context.run_id, "--cancel", home=context.execution.home)
                context.stop.request(
                    "provider",
                    f"{name} was not found. Use the key and the address that submitted it. If the provider no longer"
                    f" has it, `{cancel}` gives it up.",
                )
            else:
                context.stop.request("provider", self._in_words(batch.model, fault))

    def _in_words(self, model: str, fault: Fault) -> str:
        is_withheld = is_key_withheld(model, self._settings(model))
        return str(fault.as_failure(f"A batch of {model}", 1, is_about_task=False, is_key_withheld=is_withheld))

    def _stop(self, message: str) -> None:
        hint = "To go on at the full price, resume with --no-batch."
        self._context.stop.request("provider", self._context.secrets.mask_error(f"{message.rstrip('.')}. {hint}"))

    def _tell(self, message: str) -> None:
        if (subject := message.partition(":")[0]) not in self._told:
            self._told.add(subject)
            self._context.progress.note(message)

    def _fault(self, error: Exception) -> Fault:
        return diagnose(error, {}, None, self._context.secrets.mask_error)

    def _settings(self, model: str) -> ModelSettings:
        return self._context.plan.settings.models.get(model, ModelSettings())

    def _api(self, model: str) -> BatchApi:
        if model not in self._apis:
            self._apis[model] = APIS[provider_of(model)](model, self._settings(model), self._context.execution.home)
        return self._apis[model]


def _call_id(batch: BatchRecord, number: int) -> str:
    return f"{batch.batch_id}-{number}"
