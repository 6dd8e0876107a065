"""Paid work outside a sweep: an audit, an explanation, or a mined task's prompt.

It has a run's gateway, ceiling, journal and stop, but changes no run's status.
"""

import contextlib
import dataclasses
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any

from worthit.flows import readiness
from worthit.flows.overrides import Overrides
from worthit.runtime.context import RunContext, open_context
from worthit.runtime.plan import RunPlan, plan_of
from worthit.runtime.stop import Stop
from worthit.spec.errors import Incomplete
from worthit.spec.figures import counted
from worthit.warehouse.journal import claim
from worthit.warehouse.stored_run import StoredRun


class SideJob:
    def __init__(self, context: RunContext) -> None:
        self.context = context

    def run(self, work: Coroutine[Any, Any, object]) -> None:
        """Waits for the work. A provider's fault stops the job, and is then in `context.stop`."""
        context = self.context

        async def stopping_at_a_fault() -> None:
            try:
                await work
            except Incomplete as error:
                context.stop_at_fault(error)

        context.wait(context.start(stopping_at_a_fault()))
        context.poll()

    @property
    def cost_usd(self) -> float | None:
        """None if no call's cost is known. If only some are, `warnings` says so."""
        tally = self.context.tally
        return None if tally.uncounted_replies and not tally.spent_usd else round(tally.spent_usd, 12)

    @property
    def warnings(self) -> list[str]:
        if not (unpriced := self.context.tally.uncounted_replies.total()):
            return []
        return [f"The cost of {counted(unpriced, 'call')} is unknown, and is not included in the spend."]


def plan_beside(stored: StoredRun, overrides: Overrides) -> RunPlan:
    """For a job on a stored judging. It has a ceiling of its own, and runs no check, so it needs no sandbox."""
    settings = overrides.applied_to(stored.settings.model_copy(update={"max_cost_usd": None}))
    return dataclasses.replace(plan_of(stored), flow="side-job", settings=settings, allow_unsandboxed=True)


@contextlib.contextmanager
def open_side_job(plan: RunPlan, home: Path, stop: Stop | None = None) -> Iterator[SideJob]:
    """Refuses a missing key or price before anything is spent. `stop` is that of a larger piece of work."""
    readiness.require_ready(plan)
    with contextlib.ExitStack() as stack:
        if plan.is_stored:
            stack.enter_context(claim(home, plan.judging_id, "Judging"))
        context = stack.enter_context(open_context(plan, home, stop))
        stack.enter_context(context.stop.on_signals())
        if plan.needs_gateway:
            context.open_gateway()
        yield SideJob(context)
