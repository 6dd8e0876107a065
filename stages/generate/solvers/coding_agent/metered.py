"""A coding agent whose model calls go through the proxy."""

import math
from collections.abc import Awaitable, Callable

from worthit.models.faults import Rejected
from worthit.processes.commands import Ended
from worthit.spec.errors import Incomplete
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.metering import Connection
from worthit.stages.generate.solvers.coding_agent.stream import Activity

_STRAGGLER_PATIENCE_S = 30


async def run_metered(
    run: Callable[[], Awaitable[tuple[Ended, Activity]]], connection: Connection, meter: Meter, budget_usd: float | None
) -> tuple[Ended, Activity]:
    """Raises Incomplete if the provider failed, whatever the agent made of that."""
    meter.budget_usd, patience_s = budget_usd or math.inf, 0
    try:
        with connection.serving(meter):
            ended, activity = await run()
        is_unanswered = ended.cut_by == "timeout" and meter.waited_for_first_reply_s > ended.duration_ms / 2000
        patience_s = _STRAGGLER_PATIENCE_S * (not is_unanswered and ended.cut_by != "stop")
    finally:
        await meter.close(patience_s)
    fault = meter.fault.result() if meter.fault.done() else meter.refusal_behind(has_failed=not ended.is_success)
    if isinstance(fault, Incomplete):
        raise fault
    if is_unanswered:
        raise Rejected("The provider sent no reply within the task's time limit.", "Wait until it is back.")
    return ended, activity
