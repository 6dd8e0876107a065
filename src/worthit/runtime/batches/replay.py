"""One pass through a trial, or through its judging. It gets the replies of earlier rounds, and asks for the next ones.

A request is known by its content, and by how often the trial has asked the same before. So samples stay apart, and no
reply ever goes to another prompt than its own.
"""

import copy
import dataclasses
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from worthit.models.batch.wire import Route, as_line
from worthit.models.faults import Deferred, Fault, Kind
from worthit.models.reply import Reply, Usage
from worthit.models.request import Request, Try
from worthit.spec.digest import digest
from worthit.spec.image import without_image_data
from worthit.spec.task import Task
from worthit.warehouse.records import new_id, now, to_json

Entry = Mapping[str, Any]
"""What is remembered of a call: its `replay`, and the columns that a trial's totals need."""


@dataclass(frozen=True)
class Asked:
    """A request for the next batch."""

    request: Request
    route: Route
    body: bytes
    fields: dict[str, Any]
    """Of its record."""


class Replay:
    def __init__(
        self,
        task: Task,
        entries: Iterable[Entry],
        waiting: Collection[str],
        is_batched: Callable[[Request], bool],
        *,
        holds_back: bool,
    ) -> None:
        """`waiting` has the keys that are in open batches. With `holds_back`, nothing is sent the ordinary way."""
        self.task, self.waiting, self.is_batched, self.holds_back = task, waiting, is_batched, holds_back
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        self.attempt_id = new_id()
        for entry in entries:
            self.entries[entry["key"]].append(entry)
            self.attempt_id = entry["attempt_id"]
        self.asked: dict[str, Asked] = {}
        self.has_calls = bool(self.entries or waiting)
        """Some call belongs to its attempt, and still will when a later round finishes it."""
        self._unmet = {key for key, own in self.entries.items() if any("fault" not in it for it in own)} | set(waiting)
        self._times: Counter[str] = Counter()

    @property
    def has_strayed(self) -> bool:
        """It has not asked for all that it did before."""
        return bool(self._unmet)

    def expect(self, keys: Iterable[str]) -> None:
        self._unmet.update(keys)

    def turn(self, request: Request, place: Mapping[str, Any]) -> "ReplayedTurn":
        key = self._key(request.model, request.arguments(), request.params, request.optional_params)
        return ReplayedTurn(self, key, place)

    def tool_run(self, name: str, arguments: str) -> tuple[str, Entry | None]:
        """Its key, and what it gave if it was run before."""
        key = self._key(name, arguments)
        return key, next(iter(self.entries.get(key, ())), None)

    def _key(self, *parts: Any) -> str:
        self._times[content := _fingerprint(*parts)] += 1
        self._unmet.discard(key := f"{content}-{self._times[content]}")
        return key


class ReplayedTurn:
    """The gateway may send a request in several variants, such as with and without a schema."""

    def __init__(self, replay: Replay, key: str, place: Mapping[str, Any]) -> None:
        self._replay, self._key, self._place = replay, key, place
        self._entries = sorted(replay.entries.get(key, ()), key=lambda entry: "fault" not in entry)

    async def take(self, request: Request, stored: dict[str, Any], arguments: dict[str, Any]) -> Try | None:
        replay, variant = self._replay, _fingerprint(stored)
        for number, entry in enumerate(self._entries):
            if "fault" not in entry or entry["variant"] == variant:
                return _as_try(request.model, self._entries.pop(number))
        if self._key in replay.waiting:
            raise Deferred
        text = without_image_data(to_json(stored), replay.task.images)
        if not replay.is_batched(request) or not (line := await as_line(arguments)):
            if replay.holds_back:
                raise Deferred
            return None
        fields = {"judging_id": None, **self._place, "request": text, "key": self._key, "variant": variant}
        replay.asked[self._key] = Asked(request, *line, fields)
        raise Deferred

    def keep(self, outcome: Try) -> None:
        if outcome.reply:
            outcome.replay, self._replay.has_calls = replay_of(outcome, self._key), True


def untouched(request: Request) -> Request:
    """A copy for litellm, which edits what it is given. A replay would lack those edits, and so seem to stray."""
    parts = ("messages", "tools", "schema", "params", "optional_params")
    return dataclasses.replace(request, **{name: copy.deepcopy(getattr(request, name)) for name in parts})


def replay_of(outcome: Try, key: str, variant: str | None = None) -> str:
    """For the column `replay` of its call."""
    if fault := outcome.fault:
        return to_json({"key": key, "variant": variant, "fault": vars(fault) | {"kind": fault.kind.name}})
    return to_json({"key": key, "reply": vars(outcome.reply)})


def _fingerprint(*parts: Any) -> str:
    return digest(json.loads(to_json(parts)))


def _as_try(model: str, entry: Entry) -> Try:
    outcome = Try(model, {}, now(), is_replayed=True)
    for name in ("error", "cost_usd", "saved_usd", "is_cost_partial"):
        setattr(outcome, name, entry[name])
    if entry["input_tokens"] is not None:
        outcome.usage = Usage(entry["input_tokens"], entry["output_tokens"])
    if fault := entry.get("fault"):
        outcome.fault = Fault(**fault | {"kind": Kind[fault["kind"]]})
    else:
        outcome.reply = Reply(**entry["reply"] | {"left_out": ()})
    return outcome
