"""One attempt at a trial: a solver works in the task's environment, and the outcome is stored."""

import asyncio
import dataclasses

from worthit.models.faults import Rejected
from worthit.runtime.context import RunContext
from worthit.spec.errors import STOPPED, Incomplete
from worthit.spec.validation import well_formed
from worthit.stages.generate.environments import environment_for
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome, SetupRejected
from worthit.stages.generate.solvers import Solver
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.details import Details
from worthit.warehouse.records import AttemptRecord, Block, trial_id_of


async def attempt(context: RunContext, solver: Solver, subject: str, block: Block) -> StoredTrial | None:
    """None if it is incomplete. That stops the run, unless the cause may lie in this task alone."""
    task = context.plan.tasks[block.task_id].as_asked(block.repetition)
    meter = Meter(context, subject, task, trial_id_of(context.run_id, subject, task.id, block.repetition))
    environment = environment_for(context, task, context.subjects[subject])
    try:
        outcome = await environment.work(lambda: solver.solve(environment, meter), meter)
    except Rejected as error:
        context.open_blocks[block] = context.secrets.mask_error(str(error))
        outcome = Outcome("incomplete", error=error.cause, limiter="rejected")
        if isinstance(error, SetupRejected):
            outcome.details.setup_output = error.log
    except Incomplete as error:
        message = context.secrets.mask_error(str(error) or f"{subject} raised Incomplete.")
        context.stop.request("provider", message)
        outcome = Outcome("incomplete", error=message)
    except asyncio.CancelledError:
        _store(context, subject, block, meter, Outcome("incomplete", error=STOPPED))
        raise
    finally:
        environment.close()
    stored = _store(context, subject, block, meter, outcome)
    return None if outcome.status == "incomplete" else stored


def _store(context: RunContext, subject: str, block: Block, meter: Meter, outcome: Outcome) -> StoredTrial:
    """Returns the trial as it ended. Only the journal masks it, since masking must not change a score."""
    routes = sorted(meter.unsupported_routes)
    found = dataclasses.replace(outcome.details, tool_uses=meter.tools.uses, unsupported_routes=routes)
    found.params_left_out = sorted(meter.params_left_out)
    if meter.changed_in_checkout is not None:
        found.changed_in_checkout, found.checked_for = meter.changed_in_checkout, [*found.checked_for, "checkout"]
    details = found.stored()
    output = outcome.output and well_formed(outcome.output)
    record = AttemptRecord(
        subject=subject,
        task_id=block.task_id,
        repetition=block.repetition,
        status=outcome.status,
        output=output,
        error=outcome.error and context.secrets.mask_error(outcome.error),
        limiter=outcome.limiter,
        duration_ms=outcome.duration_ms,
        details=details,
        started_at=meter.started_at,
        **meter.totals(),
        **meter.ids,
    )
    context.write(record)
    context.tally.generated += outcome.status != "incomplete"
    return StoredTrial(
        record.trial_id,
        record.attempt_id,
        block.task_id,
        outcome.status,
        output,
        Details.from_stored(details),  # As a later judging will find them.
        record.cost_usd,
        record.is_cost_partial,
        record.duration_ms,
    )
