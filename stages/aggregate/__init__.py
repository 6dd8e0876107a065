"""The aggregate stage: loads the run's records, and validates them with Great Expectations."""

from worthit.runtime import event_loop
from worthit.runtime.context import RunContext
from worthit.stages.aggregate.validator import validate
from worthit.warehouse.expectations import read_tested_values


def aggregate(context: RunContext) -> None:
    """An interrupted run loads, but skips validation: the user is waiting."""
    with context.open_run() as store:
        if context.stop.reason in ("interrupt", "storage") or context.stop.signal:
            return
        values = read_tested_values(store, context.run_id)

    async def conclude() -> None:
        try:
            context.conclude("validations", await event_loop.call(validate, values))
        except Exception as error:  # The run is paid for, so it is ranked all the same. The checklist warns of this.
            cause = str(error).strip().rpartition("\n")[2]
            context.progress.note(f"Great Expectations failed, so this run's rows were not validated. {cause}")

    stop = context.stop.later()
    event_loop.wait(event_loop.start(conclude(), stop), stop)
