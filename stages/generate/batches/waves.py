"""Whether another block starts in a run with batches. Begun ones go on in each round, and new ones start in waves."""

from dataclasses import dataclass

from worthit.runtime.context import RunContext
from worthit.stages.generate.stop_rules import FASTEST_GROWTH, USED_SHARE, Workload

FIRST_WAVE_GROUPS = 25


@dataclass
class Wave:
    """The new blocks of one round."""

    mean_usd: float
    spent_usd: float
    """These two are from before it."""
    settled: int = 0


def may_join(context: RunContext, work: Workload, wave: Wave | None, queued_usd: float) -> bool:
    """For a new block. `queued_usd` is what the deferred requests will have to reserve."""
    # What the begun blocks turn out to score and cost decides whether there is another wave.
    if work.in_progress and not wave:
        return False
    begun = work.in_progress + work.deferred
    # Each wave is as large as all before it, since a round may take a day.
    if work.monitor and begun and not work.monitor.is_near(work.next_task, FIRST_WAVE_GROUPS, share=1):
        return False
    if context.ceiling_usd is None or work.is_next_free:
        return True
    if begun:
        return _leaves_enough(context, work, wave or Wave(work.mean_usd, context.tally.spent_usd), queued_usd)
    # Late in a run, ever smaller waves would take days for a few blocks.
    is_late = context.tally.spent_usd >= USED_SHARE * context.ceiling_usd
    if is_late and work.waiting * work.mean_usd >= context.left_usd():
        context.stop_at_ceiling()
    return not context.stop.reason


def _leaves_enough(context: RunContext, work: Workload, wave: Wave, queued_usd: float) -> bool:
    """To reserve the next step of every begun block, and then to finish them all."""
    if work.in_progress and work.in_progress >= FASTEST_GROWTH * wave.settled:
        return False
    ordinary_usd = (context.tally.spent_usd - wave.spent_usd) / max(1, wave.settled)
    later_usd = queued_usd / max(1, work.deferred) + wave.mean_usd
    starting = work.in_progress + 1
    return starting * ordinary_usd + (starting + work.deferred) * later_usd <= context.left_usd()
