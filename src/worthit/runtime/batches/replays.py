"""What a run remembers from one round to the next, and the requests that this round has put off."""

import contextlib
import dataclasses
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from worthit.models.batch.wire import Route
from worthit.models.request import Request
from worthit.runtime.batches.replay import Replay, ReplayedTurn, untouched
from worthit.runtime.batches.selection import Selection, is_pattern, is_timed
from worthit.runtime.batches.spool import Spool
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PlannedSubject
from worthit.spec.model_settings import ModelSettings
from worthit.spec.secrets import Secrets
from worthit.spec.task import Task
from worthit.warehouse.records import BatchRecord, BatchRequestRecord, Block, CallRecord

_COLUMNS = ("attempt_id", "error", "cost_usd", "saved_usd", "is_cost_partial", "input_tokens", "output_tokens")

Scope = tuple[str, str | None]
"""A trial, and the judging if it is being judged."""


class Queued(NamedTuple):
    model: str
    route: Route
    tokens: float
    reply_limit: int | None
    size: int
    body: int
    fields: int
    """These two are places in the spool."""


class Replays:
    def __init__(self, plan: RunPlan, folder: Path, secrets: Secrets) -> None:
        self.selection = Selection(plan)
        self.spool = Spool(folder)
        self.is_piloted = False
        """Until then, every request goes the ordinary way."""
        self.open_batches: dict[str, BatchRecord] = {}
        self.queue: list[Queued] = []
        self.deferred: set[Block] = set()
        self.unrepeatable: set[str] = set()
        """The subjects that ask something else each time, whose trials therefore can't be left and replayed."""
        self.rejected: dict[str, str] = {}
        """Why, by trial. Each round would otherwise pay for it again."""
        self._with_secrets: set[Scope] = set()
        self._plan, self._secrets = plan, secrets
        self._places: dict[Scope, list[int]] = defaultdict(list)
        self._active: dict[Scope, Replay] = {}

    @property
    def holds_back(self) -> bool:
        """Whether ordinary requests have to wait. Under a ceiling, they would spend what open batches have reserved."""
        return self._plan.cancels_batches or bool(self._plan.settings.max_cost_usd and self.open_batches)

    def has_a_secret(self, trial_id: str) -> bool:
        """In a reply or a tool's result. Those are stored masked, so only this process can finish the trial."""
        return (trial_id, None) in self._with_secrets

    def has_begun(self, trial_id: str) -> bool:
        return (trial_id, None) in self._places or (trial_id, self._plan.judging_id) in self._places

    def covers_attempt(self, subject: PlannedSubject, task: Task, trial_id: str) -> bool:
        is_batched = self.selection.has_subject(subject) and not is_timed(task)
        return is_pattern(subject) and (is_batched or (trial_id, None) in self._places)

    @contextlib.contextmanager
    def replaying(self, task: Task, scope: Scope, *, may_batch: bool = True) -> Iterator[Replay]:
        """Meanwhile, the scope's requests get their turns from this replay."""
        stored = [self.spool.get(place) for place in self._places.get(scope, ())]
        waiting = {entry["key"] for entry in stored if entry.get("batch_id") in self.open_batches}

        def is_batched(request: Request) -> bool:
            return may_batch and self.is_piloted and self.selection.takes(request.model, request.params)

        calls = (entry for entry in stored if "batch_id" not in entry)
        holds_back = self._plan.cancels_batches if scope in self._with_secrets else self.holds_back
        replay = self._active[scope] = Replay(task, calls, waiting, is_batched, holds_back=holds_back)
        try:
            yield replay
        finally:
            del self._active[scope]

    def turn_for(self, request: Request, place: Mapping[str, Any]) -> tuple[Request, ReplayedTurn | None]:
        """`place` has the fields that say whose call it is."""
        if replay := self._active.get((place.get("trial_id") or "", place.get("judging_id"))):
            return untouched(request), replay.turn(request, place)
        return request, None

    def defer(self, block: Block, replay: Replay) -> None:
        self.deferred.add(block)
        for asked in replay.asked.values():
            request, own = asked.request, self._plan.settings.models.get(asked.request.model, ModelSettings())
            places = self.spool.add_bytes(asked.body), self.spool.add(asked.fields)
            limit = own.with_params(request.params).reply_limit
            self.queue.append(Queued(request.model, asked.route, request.tokens, limit, len(asked.body), *places))

    def remember_call(self, call: Mapping[str, Any]) -> None:
        entry = json.loads(call["replay"]) | {name: call[name] for name in _COLUMNS}
        self._places[call["trial_id"], call["judging_id"]].append(self.spool.add(entry))

    def to_store(self, call: CallRecord) -> CallRecord:
        """A call with a secret is stored without its `replay`. That would be masked, which must not change a score.

        A judge sees only masked text anyway, and a provider's error is no part of an output.
        """
        may_reach_the_output = not call.judging_id and (call.kind == "tool" or not call.error)
        if not (may_reach_the_output and self._secrets.are_in(f"{call.replay} {call.error}")):
            return call
        self._with_secrets.add((str(call.trial_id), None))
        return dataclasses.replace(call, replay=None)

    def remember_request(self, request: BatchRequestRecord) -> None:
        """It waits for as long as its batch is open."""
        entry = {"key": request.key, "batch_id": request.batch_id}
        self._places[request.trial_id, request.judging_id].append(self.spool.add(entry))

    def forget(self, scope: Scope) -> None:
        self._places.pop(scope, None)
