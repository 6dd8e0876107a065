"""What the main process and its workers tell each other. It goes through files in the home, which all of them share."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from pydantic import TypeAdapter

from worthit.models.budget import Position
from worthit.runtime.assignments import Assignment, Scores
from worthit.runtime.stop import Stop
from worthit.runtime.tally import Tally
from worthit.warehouse.journal import Execution
from worthit.warehouse.records import Block, StopReason

M = TypeVar("M")


@dataclass(frozen=True)
class Receipt:
    tally: Tally
    """What was done and spent since the last receipt."""
    block: Block | None = None
    """One that is now generated and judged."""
    cost_usd: float = 0
    rejection: str | None = None
    scores: Scores | None = None


class Mailbox(Generic[M]):
    """One process appends lines to it, and another reads them."""

    def __init__(self, file: Path, kind: Any) -> None:
        self._file = file
        self._adapter: TypeAdapter[M] = TypeAdapter(kind)
        self._read_bytes = 0

    def send(self, message: M) -> None:
        with self._file.open("ab") as file:
            file.write(self._adapter.dump_json(message) + b"\n")

    def receive(self) -> list[M]:
        """A line with no end is still being written."""
        try:
            with self._file.open("rb") as file:
                file.seek(self._read_bytes)
                *lines, _ = file.read().split(b"\n")
        except FileNotFoundError:
            return []
        self._read_bytes += sum(len(line) + 1 for line in lines)
        return [self._adapter.validate_json(line) for line in lines]


def mailboxes(execution: Execution, shard_id: str) -> tuple[Mailbox[Assignment | None], Mailbox[Receipt]]:
    """For a shard's assignments, which None ends, and for its receipts."""
    return Mailbox(execution.file(f"{shard_id}.in"), Assignment | None), Mailbox(
        execution.file(f"{shard_id}.out"), Receipt
    )


class SharedPositions:
    """Workers tell each other what they have spent and reserved, so that they keep one ceiling as one process would."""

    def __init__(self, execution: Execution, own_id: str, peers: list[str]) -> None:
        self._execution, self._own_id = execution, own_id
        self._mailboxes = {id: Mailbox[Position](execution.file(f"{id}.spend"), Position) for id in (own_id, *peers)}
        self._latest = dict.fromkeys(peers, Position())

    def publish(self, own: Position) -> None:
        self._mailboxes[self._own_id].send(own)

    def of_peers(self) -> list[Position]:
        for id, before in self._latest.items():
            if news := self._mailboxes[id].receive():
                self._latest[id] = news[-1]
            elif before.requests and not self._execution.is_writing(id):  # It was lost, and will free nothing.
                self._latest[id] = Position(before.spent_usd + before.reserved_usd)
        return list(self._latest.values())


class SharedStop:
    """A stop in any process of an execution reaches the others through a file."""

    def __init__(self, execution: Execution, writer: str, stop: Stop) -> None:
        self._files = {reason: execution.file(f"stop-{reason}") for reason in get_args(StopReason)}
        self._draft = execution.file(f"{writer}.draft")
        self._stop = stop
        stop.listeners.append(self._publish)

    def poll(self) -> None:
        for reason, file in list(self._files.items()):
            with contextlib.suppress(OSError):
                message = file.read_text("utf-8")
                self._files.pop(reason, None)
                self._stop.request(reason, message)

    def _publish(self) -> None:
        if file := self._files.pop("interrupt" if self._stop.signal else self._stop.reason, None):
            with contextlib.suppress(OSError):
                self._draft.write_text(str(self._stop.message), "utf-8", "replace")
                self._draft.replace(file)
