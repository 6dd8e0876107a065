"""The events that say how a run stands: running, and then complete or stopped."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator

from worthit.runtime.context import RunContext
from worthit.spec.errors import InputError
from worthit.spec.validation import well_formed
from worthit.warehouse.facts import Ending, Facts
from worthit.warehouse.records import EventRecord, Record, Status, to_json


@contextlib.contextmanager
def recording(context: RunContext, definition: Iterable[Record]) -> Iterator[None]:
    """Stores the run's start and its definition, and afterwards its end, whatever that is."""
    try:
        context.write(_event(context, has_ended=False))
        for record in definition:
            context.write(record)
        if context.stop.reason == "storage":
            raise InputError(str(context.stop.message))
        context.progress.started(context.run_id)
        yield
    except BaseException as error:
        context.fail(error)
        context.wait_for_all()
        raise
    finally:
        context.write(_event(context, has_ended=True))


def as_ended(facts: Facts, context: RunContext) -> Facts:
    """The facts as a later reader finds them: with the run's end, and the stages that ran since they were read."""
    event = _event(context, has_ended=True)
    ending = {name: getattr(event, name) for name in ("status", "stop_reason", "budget_exceeded", "max_cost_usd")}
    timings = {(row["stage"], row["started_at"]): row for row in [*facts.timings, *map(vars, context.timings)]}
    judging = (
        facts.judging | ending | {"stop_message": event.message and context.secrets.mask(well_formed(event.message))}
    )
    run_ending = Ending.of(judging) if event.generates else facts.run_ending
    return dataclasses.replace(facts, judging=judging, run_ending=run_ending, timings=list(timings.values()))


def _event(context: RunContext, *, has_ended: bool) -> EventRecord:
    plan, ceiling_usd = context.plan, context.ceiling_usd
    reason = context.stop.reason if has_ended else None
    status: Status = "stopped" if reason else "complete" if has_ended else "running"
    is_over = ceiling_usd is not None and context.tally.spent_usd > ceiling_usd * (1 + 1e-9)
    return EventRecord(
        run_id=plan.run_id,
        judging_id=plan.judging_id,
        execution_id=context.execution.id,
        generates=plan.generates,
        status=status,
        stop_reason=reason,
        message=reason and context.stop.message,
        max_cost_usd=ceiling_usd,
        budget_exceeded=has_ended and (is_over or reason == "budget"),
        settings=to_json(plan.settings.stored()),
        fingerprints=to_json(plan.fingerprints) if plan.fingerprints else None,
    )
