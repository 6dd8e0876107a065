"""A worker's side of a run: it generates and judges the blocks that it is sent, into a journal of its own."""

import contextlib
import importlib.metadata
import pickle
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from worthit.flows.pipeline import generate_and_judge
from worthit.flows.prefect.orchestration import as_task
from worthit.flows.prefect.server import server_problem
from worthit.flows.readiness import require_ready
from worthit.flows.workers.messages import Receipt, SharedPositions, SharedStop, mailboxes
from worthit.models.budget import Position
from worthit.patterns import default_registry
from worthit.runtime.assignments import Assignment, Assignments, Scores
from worthit.runtime.context import RunContext
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import resolve
from worthit.runtime.tally import Tally
from worthit.spec.benchmark import Settings
from worthit.spec.errors import InputError
from worthit.spec.subject import stored_subject
from worthit.spec.task import Task
from worthit.usercode.loading import import_from
from worthit.warehouse.journal import Execution
from worthit.warehouse.records import Block, StopReason, new_id
from worthit.warehouse.stored_run import task_of


@dataclass(frozen=True)
class Shard:
    """One worker's share of a run. Its plan is plain data as it is stored: no credential, and functions by name."""

    id: str
    execution: Execution
    main_writer: str
    stored_plan: dict[str, Any]
    image_data: dict[str, bytes]
    peers: list[str]
    """The ids of the shards that run beside it."""
    spent_before_usd: float

    @classmethod
    def all_of(cls, context: RunContext, shards: int, tasks: Iterable[Task]) -> list[Self]:
        """Each has its part of the limits on requests. The ceiling is shared."""
        plan, settings = context.plan, context.plan.settings.stored()
        subjects = [dict(subject.definition) for subject in context.subjects.values() if subject.solver]
        for limited in (settings, *subjects):
            if limited.get("concurrency"):
                limited["concurrency"] //= shards
        for model in settings["models"].values():
            if model["requests_per_minute"]:
                model["requests_per_minute"] /= shards
        stored = {name: getattr(plan, name) for name in ("flow", "judges", "run_id", "judging_id", "folder")}
        stored |= {"allow_unsandboxed": plan.allow_unsandboxed, "rechecked_tasks": plan.rechecked_tasks}
        stored |= {"settings": settings, "subjects": subjects, "tasks": [task.stored() for task in tasks]}
        ids, images = [new_id(12) for _ in range(shards)], {key: image.data for key, image in plan.images.items()}
        return [
            cls(id, context.execution, context.writer, stored, images, sorted({*ids} - {id}), context.tally.spent_usd)
            for id in ids
        ]

    def plan(self) -> RunPlan:
        stored = self.stored_plan
        if stored["folder"]:
            import_from(stored["folder"])
        live: dict[str, Any] = {
            "settings": Settings.model_validate(stored["settings"]),
            "subjects": [resolve(stored_subject(subject), default_registry()) for subject in stored["subjects"]],
            "tasks": {task["id"]: task_of(task, self.image_data) for task in stored["tasks"]},
        }
        return RunPlan(**stored | live)


def worker_problems(shard: Shard, version: str, prefect_url: str) -> list[str]:
    """What this worker lacks. Nothing is spent."""
    if (own := importlib.metadata.version("worthit")) != version:
        return [f"It has worthit {own}, not {version}."]
    problems = []
    try:
        shard.execution.file(f"{shard.main_writer}.jsonl").open("r+").close()
    except OSError as error:
        problems.append(
            f"It can't write in the home {shard.execution.home}: {error.strerror}. Put the home on a shared disk."
        )
    if problem := server_problem(prefect_url):
        problems.append(f"{problem} Set PREFECT_API_URL to a server that the workers can reach.")
    try:
        require_ready(shard.plan())
    except InputError as error:
        problems.append(str(error))
    return problems


def work(pickled_shard: bytes) -> tuple[StopReason | None, str | None] | None:
    """Returns why it stopped, if it did. None if it was begun before, as when Dask repeats a killed worker's task."""
    shard: Shard = pickle.loads(pickled_shard)  # Prefect and Dask would each take it apart, object by object.
    if shard.execution.file(f"{shard.id}.jsonl").exists() or not shard.execution.is_writing(shard.main_writer):
        return None
    with contextlib.closing(_ShardContext(shard)) as context:
        inbox = _Inbox(context, shard)
        stages = generate_and_judge(context, inbox)
        context.wait_for_all()
        inbox.report()
        for stage in stages.values():
            context.wait(stage)
        return context.stop.reason, context.stop.message


check_task = as_task("check-worker", worker_problems)
shard_task = as_task("shard", work)


class _ShardContext(RunContext):
    def __init__(self, shard: Shard) -> None:
        super().__init__(shard.plan(), shard.execution, shard.id)
        self._main_writer = shard.main_writer
        self._shared_stop = SharedStop(shard.execution, shard.id, self.stop)
        self._positions = SharedPositions(shard.execution, shard.id, shard.peers)
        self._spent_before_usd, self._reported_usd = shard.spent_before_usd, 0.0

    def position(self, reserved_usd: float, requests: int) -> Position:
        own = Position(self._reported_usd + self.tally.spent_usd, len(self.open_blocks), reserved_usd, requests)
        with self.stopping_if_unwritable():
            self._positions.publish(own)
        everyone = [Position(self._spent_before_usd), own, *self._positions.of_peers()]
        return Position(*map(sum, zip(*everyone, strict=True)))

    def take_tally(self) -> Tally:
        """What was done since the last time."""
        tally, self.tally = self.tally, Tally()
        self._reported_usd += tally.spent_usd
        if self.budget:
            self.budget.position()  # The other workers have to know when a block has ended.
        return tally

    def poll(self) -> None:
        super().poll()
        self._shared_stop.poll()
        if not self.execution.is_writing(self._main_writer):
            self.stop.request("interrupt", "The run's main process has ended.")


class _Inbox(Assignments):
    def __init__(self, context: _ShardContext, shard: Shard) -> None:
        super().__init__()
        self._context = context
        self._assignments, self._receipts = mailboxes(shard.execution, shard.id)
        self._received: deque[Assignment | None] = deque()
        self._has_begun = self._has_ended = False

    @property
    def is_over(self) -> bool:
        return self._has_ended or bool(self._context.stop.reason)

    async def next(self) -> Assignment | None:
        if not self._has_begun:
            self._has_begun = True
            self.report()  # The first receipt says that this worker is ready.
        self._received += self._assignments.receive()
        if not self._received:
            return None
        self._has_ended = self._received[0] is None
        return self._received.popleft()

    def settle(self, block: Block, cost_usd: float, rejection: str | None = None, scores: Scores | None = None) -> None:
        self.report(block, cost_usd, rejection, scores)

    def report(
        self,
        block: Block | None = None,
        cost_usd: float = 0,
        rejection: str | None = None,
        scores: Scores | None = None,
    ) -> None:
        tally = self._context.take_tally()
        with self._context.stopping_if_unwritable():
            self._receipts.send(Receipt(tally, block, cost_usd, rejection, scores))
