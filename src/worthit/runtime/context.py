"""The live side of a run in one process: its journal, its gateway, its spending, its stop and its progress."""

import asyncio
import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from worthit.models.budget import Budget, Position
from worthit.models.reply import Reply
from worthit.models.request import Request, Try
from worthit.runtime import event_loop
from worthit.runtime.model_calls import call_record, secrets_of
from worthit.runtime.plan import ID_LENGTH, RunPlan
from worthit.runtime.progress import current_progress
from worthit.runtime.stop import Stop
from worthit.runtime.tally import Tally
from worthit.runtime.user_loops import UserLoops
from worthit.spec.errors import Incomplete, InputError, Interrupted, unwritable
from worthit.spec.task import Task
from worthit.warehouse.connection import Unavailable
from worthit.warehouse.journal import Execution, Journal
from worthit.warehouse.loader import load, require_readable_format
from worthit.warehouse.records import (
    Block,
    CallKind,
    CallRecord,
    ConclusionRecord,
    Record,
    TimingRecord,
    new_id,
    now,
    to_json,
)
from worthit.warehouse.store import STAGE_PATIENCE_S, RunReader
from worthit.warehouse.transfer import keep_earlier_rows

if TYPE_CHECKING:
    from worthit.models.gateway import Gateway
    from worthit.models.proxy.server import Proxy
    from worthit.runtime.batches.replays import Replays

_SYNC_EVERY_S = 5

T = TypeVar("T")


class RunContext:
    gateway: "Gateway"
    proxy: "Proxy"

    def __init__(self, plan: RunPlan, execution: Execution, writer: str, stop: Stop | None = None) -> None:
        self.plan = plan
        self.execution = execution
        self.writer = writer
        self.run_id, self.judging_id, self.ceiling_usd = plan.run_id, plan.judging_id, plan.settings.max_cost_usd
        self.subjects = {subject.name: subject for subject in plan.subjects}
        """The plan's, and later also the equal-cost controls."""
        self.secrets = secrets_of(
            plan.settings.models, [subject.spec for subject in plan.python_subjects], plan.mentions
        )
        self.progress = current_progress()
        self.stop = stop or Stop()
        self.tally = Tally()
        self.budget = (
            None if self.ceiling_usd is None else Budget(self.ceiling_usd, self.position, self.stop_at_ceiling)
        )
        self.open_blocks: dict[Block, str | None] = {}
        """Those in progress in this process, each with a provider's rejection if it has met one."""
        self.replays: Replays | None = None
        """Given in a run with batches."""
        self.user_loops = UserLoops(plan)
        self.cleanup = contextlib.ExitStack()
        """For servers and child processes that last as long as the run."""
        self.total_trials = 0
        self.standings: list[str] = []
        self.timings: list[TimingRecord] = []
        self.open_run = RunReader(execution).open_run
        self.trial_threads = ThreadPoolExecutor(getattr(plan.settings, "jobs", 1), "worthit-trial")
        """One for each job, so that no coding agent is timed while the files of its predecessor are being deleted."""
        self._shared: dict[object, Any] = {}
        self._trial_usd: dict[str | None, float] = defaultdict(float)
        self._started: list[Future[None]] = []
        self._synced_at = time.monotonic()
        try:
            self._journal = Journal(execution, self.secrets, writer)
        except OSError as error:
            raise InputError(
                f"{unwritable(self.execution.home, error)} Free some disk space there, or name another --home."
            ) from None

    def open_gateway(self) -> None:
        from worthit.models.gateway import Gateway  # Runs that call no model are spared litellm's import.

        settings = self.plan.settings
        self.gateway = Gateway(
            settings.models,
            self.secrets,
            concurrency=settings.concurrency,
            budget=self.budget,
            notify=self.progress.note,
        )
        self.stop.listeners.append(lambda: self.gateway.halt(event_loop.event_loop()))
        if self.plan.is_metered:
            from worthit.models.proxy.server import Proxy

            needs_price = bool(self.ceiling_usd) or any(subject.has_budget for subject in self.plan.subjects)
            self.proxy = Proxy(settings.models, self.secrets, self.progress.note, needs_price=needs_price)
            event_loop.run(self.proxy.start())
            self.cleanup.callback(lambda: event_loop.run(self.proxy.close()))

    def share(self, *objects: object) -> None:
        self._shared |= {type(one): one for one in objects}

    def shared(self, kind: Callable[..., T]) -> T:
        """The run's one object of this kind, which is made if need be. It keeps things from one trial to the next."""
        one: T = self._shared.get(kind) or self._shared.setdefault(kind, kind())
        return one

    def write(self, *records: Record) -> None:
        with self.stopping_if_unwritable():
            self._journal.write(*records)

    def sync(self) -> bool:
        """Whether all that was written is now on the disk."""
        with self.stopping_if_unwritable():
            self._journal.write()
            self._journal.sync()
            return True
        return False

    async def complete(
        self,
        request: Request,
        kind: CallKind,
        role: str,
        task: Task | None = None,
        *,
        on_failure: Callable[[], None] = lambda: None,
        **ids: str | None,
    ) -> Reply:
        """Sends a request that is no subject's, and records each try. `ids` say which trial or judging it is for."""

        place = {"kind": kind, "role": role, "run_id": self.run_id, **ids}

        def record(outcome: Try) -> None:
            if not outcome.is_replayed:
                self.record_call(call_record(outcome, task, **place))
            if outcome.error:
                on_failure()

        return await self.send(request, place, record, task_id=task.id if task else "")

    async def send(
        self,
        request: Request,
        place: Mapping[str, Any],
        on_try: Callable[[Try], None],
        on_send: Callable[[], None] = lambda: None,
        task_id: str = "",
    ) -> Reply:
        """`place` has the fields of its call. In a run with batches, it may be replayed, or raise Deferred."""
        request, turn = self.replays.turn_for(request, place) if self.replays else (request, None)
        return await self.gateway.complete(request, on_try, on_send, task_id, turn)

    def record_call(self, call: CallRecord, service: str | None = None) -> None:
        if self.ceiling_usd is None:
            call.estimated_cost_usd = None
        counted = call.estimated_cost_usd if call.cost_usd is None else call.cost_usd
        self.tally.spent_usd += counted or 0
        self.tally.saved_usd += call.saved_usd or 0
        self._trial_usd[call.trial_id] += counted or 0
        if (source := call.model or service) and not call.error:
            (self.tally.uncounted_replies if counted is None else self.tally.counted_replies)[source] += 1
        if not (call.replay and self.replays):
            self.write(call)
            return
        self.write(self.replays.to_store(call))
        with self.stopping_if_unwritable():
            self.replays.remember_call(vars(call))

    def close_account(self, trial_id: str) -> float:
        """What this process has spent on the trial, judging included. It is then forgotten."""
        return self._trial_usd.pop(trial_id, 0.0)

    def conclude(self, kind: Any, rows: list[dict[str, Any]]) -> None:
        self.write(ConclusionRecord(run_id=self.run_id, judging_id=self.judging_id, kind=kind, rows=to_json(rows)))

    def start(self, work: Coroutine[Any, Any, object]) -> Future[None]:
        """On the event loop. If it fails, all else that was started stops."""
        future = event_loop.start(work, self.stop)
        future.add_done_callback(self._stop_if_failed)
        self._started.append(future)
        return future

    def wait(self, future: Future[None]) -> None:
        event_loop.wait(future, self.stop, self.poll)

    def wait_for_all(self) -> None:
        """Requests in flight are paid for, so also a run that has failed records them."""
        for future in self._started:
            with contextlib.suppress(Exception):
                self.wait(future)

    async def in_thread(self, function: Callable[..., T], *args: Any) -> T:
        """On a trial thread. The function sees a stop by itself, and may still have a cost to record."""
        result = asyncio.wrap_future(self.trial_threads.submit(function, *args))
        try:
            return await asyncio.shield(result)
        except asyncio.CancelledError:
            return await result

    def fail(self, error: BaseException) -> None:
        self.stop.request("error", self.secrets.mask_error(f"{type(error).__name__}: {error}"))

    def left_usd(self) -> float:
        return (self.ceiling_usd or math.inf) * (1 + 1e-9) - self.tally.spent_usd

    @property
    def reserved_for_batches_usd(self) -> float:
        return sum(batch.reserved_usd for batch in self.replays.open_batches.values()) if self.replays else 0

    def position(self, reserved_usd: float, requests: int) -> Position:
        """The whole run's, given what this process has reserved."""
        return Position(self.tally.spent_usd, len(self.open_blocks), reserved_usd, requests)

    def stop_at_ceiling(self, spent_usd: float | None = None) -> None:
        spent = f"${spent_usd or self.tally.spent_usd:.4g} of ${self.ceiling_usd:g}"
        self.stop.request("budget", f"The cost ceiling was reached ({spent}). Raise it with --max-cost.")

    def stop_at_fault(self, error: Incomplete) -> None:
        self.stop.request("provider", self.secrets.mask_error(str(error)))

    def poll(self) -> None:
        if self.progress.cancelled():
            self.stop.request("interrupt", "The run was cancelled.")
        self.progress.compare(self.standings)
        if self.replays:
            self.progress.show_batches(list(self.replays.open_batches.values()), self.tally.saved_usd)
        self.progress.update((self.tally.generated + self.tally.judged) / 2, self.total_trials, self.tally.spent_usd)
        if time.monotonic() - self._synced_at > _SYNC_EVERY_S:
            self._synced_at = time.monotonic()
            self.sync()

    @contextlib.contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started_at, started = now(), time.perf_counter()
        try:
            yield
        finally:
            duration_ms = (time.perf_counter() - started) * 1000
            timing = TimingRecord(
                run_id=self.run_id,
                judging_id=self.judging_id,
                stage=stage,
                started_at=started_at,
                duration_ms=duration_ms,
            )
            self.timings.append(timing)
            self.write(timing)

    def unless_interrupted(self, result: T) -> T:
        if self.stop.signal:
            raise Interrupted(result)
        return result

    def close(self) -> None:
        self.trial_threads.shutdown()
        self.cleanup.close()
        self._journal.close()

    @contextlib.contextmanager
    def stopping_if_unwritable(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.stop.request(
                "storage", f"{unwritable(self.execution.home, error)} Spending has stopped. Free some disk space there."
            )

    def _stop_if_failed(self, future: Future[None]) -> None:
        if error := future.exception():
            self.fail(error)


@contextlib.contextmanager
def open_context(plan: RunPlan, home: Path, stop: Stop | None = None) -> Iterator[RunContext]:
    """For a command's main process. What the run wrote is loaded at the end."""
    require_readable_format(home)
    context = RunContext(plan, Execution(home, plan.run_id, new_id(ID_LENGTH)), new_id(8), stop)
    try:
        if plan.is_stored:
            keep_earlier_rows(context.execution)
        yield context
    finally:
        context.close()
        with contextlib.suppress(Unavailable):
            load(home, STAGE_PATIENCE_S)
