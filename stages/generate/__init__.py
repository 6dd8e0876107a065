"""The generate stage: runs subjects on tasks, and hands each trial to the judge stage as it ends."""

import asyncio
import contextlib

from worthit.runtime import event_loop
from worthit.runtime.assignments import Assignments, Handover
from worthit.runtime.context import RunContext
from worthit.stages.generate.attempt import attempt
from worthit.stages.generate.solvers import Solver, solver_for
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.records import Block


async def generate(context: RunContext, assignments: Assignments, handover: Handover) -> None:
    lanes = _Lanes(context, assignments)
    try:
        with context.timed("generate") if context.plan.has_solvers else contextlib.nullcontext():
            async with event_loop.task_group() as group:
                async for assignment in assignments.as_admitted(lanes.has_room):
                    context.open_blocks[assignment.block] = None
                    if context.budget:
                        context.budget.usual_block_usd = assignment.usual_usd
                    trials = [lanes.start(group, subject, assignment.block) for subject in assignment.subjects]
                    handover.put_nowait((assignment, trials))
    finally:
        handover.put_nowait(None)


class _Lanes:
    """Each model, and each function, has a lane with slots of its own, so that a slow one can't take them all."""

    def __init__(self, context: RunContext, assignments: Assignments) -> None:
        self._context = context
        self._assignments = assignments
        self._solvers: dict[str, Solver] = {}
        self._slots: dict[str, asyncio.Semaphore] = {}
        self._free: dict[str, int] = {}

    def has_room(self) -> bool:
        return not self._free or max(self._free.values()) > 0

    def start(self, group: asyncio.TaskGroup, subject: str, block: Block) -> asyncio.Task[StoredTrial | None]:
        if subject not in self._solvers:
            self._solvers[subject] = solver_for(self._context, self._context.subjects[subject])
        solver = self._solvers[subject]
        if not solver.width:  # Its free slots would start blocks that no other lane has room for.
            return group.create_task(attempt(self._context, solver, subject, block))
        if solver.lane not in self._slots:
            self._slots[solver.lane] = asyncio.Semaphore(solver.width)
        self._free[solver.lane] = self._free.get(solver.lane, solver.width) - 1
        return group.create_task(self._run(solver, subject, block))

    async def _run(self, solver: Solver, subject: str, block: Block) -> StoredTrial | None:
        try:
            async with self._slots[solver.lane]:
                is_off = self._context.stop.reason or self._assignments.is_closed
                return None if is_off else await attempt(self._context, solver, subject, block)
        finally:
            self._free[solver.lane] += 1
            self._assignments.wake()
