"""One attempt at a trial: a solver works in the task's environment, and the outcome is stored."""

import asyncio
import contextlib
import dataclasses
from typing import TYPE_CHECKING

from worthit.models.faults import Deferred, Rejected
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PythonSubject
from worthit.spec.errors import STOPPED, Incomplete
from worthit.spec.task import Task
from worthit.spec.validation import well_formed
from worthit.stages.generate.environments import environment_for
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome, SetupRejected
from worthit.stages.generate.solvers import Solver
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.details import Details
from worthit.warehouse.records import AttemptRecord, Block, new_id, trial_id_of

if TYPE_CHECKING:
    from worthit.runtime.batches.replays import Replays

_NEVER_THE_SAME = (
    "asks something else each time that it runs on a task, so it can't wait for a batch. It goes the ordinary way, at"
    " the full price."
)
_CHANGED = (
    "no longer asks what it did in an earlier round, perhaps because of a date in a prompt or a change of code. The"
    " replies to its earlier requests were paid for but don't fit, so it goes on the ordinary way, at the full price."
)


async def attempt(context: RunContext, solver: Solver, subject: str, block: Block) -> StoredTrial | None:
    """None if it is deferred, or incomplete. The latter stops the run, unless the cause may lie in this task."""
    task, replays = context.plan.tasks[block.task_id].as_asked(block.repetition), context.replays
    trial_id = trial_id_of(context.run_id, subject, task.id, block.repetition)
    if replays and trial_id in replays.rejected:
        context.open_blocks[block] = replays.rejected[trial_id]
        return None
    if replays and replays.covers_attempt(context.subjects[subject], task, trial_id):
        return await _replayed(context, replays, solver, subject, block, task)
    if replays and replays.holds_back:
        replays.deferred.add(block)
        return None
    return await _attempt(context, solver, subject, block, Meter(context, subject, task, trial_id))


async def _replayed(
    context: RunContext, replays: "Replays", solver: Solver, subject: str, block: Block, task: Task
) -> StoredTrial | None:
    """Runs it from its start, as far as there are replies. If it asks something else than before, it can't be left."""
    trial_id, own = trial_id_of(context.run_id, subject, task.id, block.repetition), context.subjects[subject]
    # A user's pattern runs twice before anything is bought, which shows whether it would know its replies again.
    is_proven = isinstance(own, PythonSubject) and own.is_built_in
    may_batch, expected = subject not in replays.unrepeatable, list[str]()
    while True:
        with replays.replaying(task, (trial_id, None), may_batch=may_batch) as replay:
            replay.expect(expected)
            with contextlib.suppress(Deferred):
                meter = Meter(context, subject, task, trial_id, replay)
                if trial := await _attempt(context, solver, subject, block, meter):
                    replays.forget((trial_id, None))
                return trial
        if may_batch and (replay.has_strayed or replays.has_a_secret(trial_id)):
            if replay.has_strayed and subject not in replays.unrepeatable:
                replays.unrepeatable.add(subject)
                context.progress.warn(f"{subject} {_NEVER_THE_SAME if expected else _CHANGED}")
            may_batch, expected = False, []
        elif replay.asked and not (is_proven or expected):
            expected = list(replay.asked)
        else:
            with context.stopping_if_unwritable():
                replays.defer(block, replay)
            return None


async def _attempt(context: RunContext, solver: Solver, subject: str, block: Block, meter: Meter) -> StoredTrial | None:
    task = meter.task
    environment = environment_for(context, task, context.subjects[subject])
    try:
        outcome = await environment.work(lambda: solver.solve(environment, meter), meter)
    except Deferred:
        raise
    except Rejected as error:
        context.open_blocks[block] = rejection = context.secrets.mask_error(str(error))
        if context.replays:
            context.replays.rejected[meter.ids["trial_id"]] = rejection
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
        duration_ms=None if meter.replay else outcome.duration_ms,
        details=details,
        started_at=meter.started_at,
        **meter.totals(),
        **meter.ids,
    )
    if meter.replay and outcome.status == "incomplete" and (meter.replay.has_calls or meter.tools.uses):
        record.attempt_id = new_id()  # Its calls will belong to the attempt that finishes it.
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
