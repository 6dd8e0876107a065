"""The main process's side of a run with workers: it deals the scheduler's blocks out, and copes with a lost worker."""

import asyncio
import importlib.metadata
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from worthit.flows.workers.messages import SharedStop, mailboxes
from worthit.flows.workers.runners import Runners
from worthit.flows.workers.shard import Shard
from worthit.runtime.context import RunContext
from worthit.spec.errors import InputError
from worthit.stages.generate.scheduler import Scheduler
from worthit.warehouse.records import Block

MOST_LOSSES = 3
_POLL_S = 0.01
_COUNT_EVERY_S = 1.0
_CLEAN_UP_S = 2.0


class _Link:
    """To a shard that was given to a worker."""

    def __init__(self, shard: Shard, future: Any) -> None:
        self.shard, self.future = shard, future
        self.assignments, self.receipts = mailboxes(shard.execution, shard.id)
        self.is_ready = False
        self.blocks: set[Block] = set()

    @property
    def has_ended(self) -> bool:
        return bool(self.future.wrapped_future.done())


class Dispatcher:
    def __init__(self, context: RunContext, runners: Runners) -> None:
        self._context, self._runners = context, runners
        self._shared_stop = SharedStop(context.execution, context.writer, context.stop)
        self._losses: Counter[Block | None] = Counter()
        """By each block that a lost worker held. None counts those that held none, since a block was last done."""

    def require_ready(self, prefect_url: str) -> None:
        by_code = {
            repr([task.tools, task.own_checks, task.user and task.user.model]): task
            for task in self._context.plan.tasks.values()
        }
        [shard], version = Shard.all_of(self._context, 1, by_code.values()), importlib.metadata.version("worthit")
        lacking: dict[str, list[str]] = {}
        for worker, problems in self._runners.problems(shard=shard, version=version, prefect_url=prefect_url).items():
            for problem in problems:
                lacking.setdefault(problem, []).append(worker)
        if lacking:
            raise InputError("\n".join(f"Worker {', '.join(names)}: {problem}" for problem, names in lacking.items()))

    def work_through(self, scheduler: Scheduler) -> None:
        """A round lasts until the work is done, a worker comes or goes, or equal-cost controls join the subjects."""
        context = self._context
        if context.plan.control_patterns or context.plan.search_patterns:
            context.open_gateway()
        while not scheduler.is_over and (count := self._shard_count()):
            shards = Shard.all_of(context, count, context.plan.tasks.values())
            links = [_Link(shard, self._runners.submit(number, shard)) for number, shard in enumerate(shards)]
            try:
                context.wait(context.start(self._deal(scheduler, links)))
            finally:
                self._end_round(scheduler, links)

    def _shard_count(self) -> int:
        context = self._context
        if not (workers := self._runners.count()):
            context.stop.request("error", "No worker is left.")
        limits = [subject.concurrency for subject in context.plan.subjects if subject.concurrency]
        return min(workers, context.plan.settings.concurrency, *limits)

    async def _deal(self, scheduler: Scheduler, links: list[_Link]) -> None:
        subjects, counted_at = len(self._context.subjects), time.monotonic()
        while not (scheduler.is_over or any(link.has_ended for link in links)):
            self._collect(scheduler, links)
            ready = [link for link in links if link.is_ready]
            while ready and not scheduler.is_over and (assignment := await scheduler.next()):
                link = min(ready, key=lambda link: len(link.blocks))
                link.blocks.add(assignment.block)
                with self._context.stopping_if_unwritable():
                    link.assignments.send(assignment)
            if len(self._context.subjects) > subjects:
                return
            if time.monotonic() - counted_at > _COUNT_EVERY_S:
                counted_at = time.monotonic()
                if self._shard_count() != len(links):
                    return
            await asyncio.sleep(_POLL_S)

    def _collect(self, scheduler: Scheduler, links: list[_Link]) -> None:
        self._shared_stop.poll()
        for link in links:
            for receipt in link.receipts.receive():
                link.is_ready = True
                self._context.tally.add(receipt.tally)
                if receipt.block:
                    link.blocks.remove(receipt.block)
                    del self._losses[None]
                    scheduler.settle(receipt.block, receipt.cost_usd, receipt.rejection, receipt.scores)

    def _end_round(self, scheduler: Scheduler, links: list[_Link]) -> None:
        context = self._context

        def wait_while(is_busy: Callable[[], object]) -> None:
            while is_busy() and context.stop.overdue_s < _CLEAN_UP_S:
                time.sleep(_POLL_S)
                self._collect(scheduler, links)
                context.poll()
            self._collect(scheduler, links)

        def is_any_writing() -> bool:
            return any(context.execution.is_writing(link.shard.id) for link in links)

        for link in links:
            with context.stopping_if_unwritable():
                link.assignments.send(None)
        wait_while(lambda: not all(link.has_ended for link in links) and self._shard_count())
        lost = {number: cause for number, link in enumerate(links) if (cause := self._cause_of_loss(link))}
        if not lost or context.stop.reason:
            return
        for number in lost:
            self._runners.lost(number)
            self._losses.update(links[number].blocks or [None])
        # A worker that lost touch may still be spending on its shard, or be frozen for good.
        deadline = time.monotonic() + context.plan.settings.trial_timeout_s
        wait_while(lambda: is_any_writing() and time.monotonic() < deadline)
        if is_any_writing():
            context.stop.request(
                "error",
                "A worker stopped responding, but its process still has a lock on its part of the run. Stop that"
                " process.",
            )
        scheduler.recover()
        cause = context.secrets.mask_error(next(iter(lost.values())))
        if max(self._losses.values()) >= MOST_LOSSES:
            context.stop.request("error", f"A worker was lost {MOST_LOSSES} times on the same work: {cause}")
        elif not context.stop.reason:
            context.progress.note(f"A worker was lost, and its unfinished trials are run again: {cause}")

    def _cause_of_loss(self, link: _Link) -> str | None:
        try:
            ending = link.has_ended and link.future.result()
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        if ending and ending[0]:
            self._context.stop.request(*ending)
        return None if ending else "Its process ended."
