"""The rules that decide whether another block starts. One that says no while nothing runs also stops the run."""

import math
from collections import Counter, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from worthit.models.faults import SERVICE, TASKS_OF_AN_OUTAGE
from worthit.runtime.context import RunContext
from worthit.runtime.plan import RunPlan
from worthit.spec import figures
from worthit.stats.monitor import Monitor

PILOT_TRIALS = 4
BLOCKS_PER_SLOT = 4
FASTEST_GROWTH = 4
USED_SHARE = 0.8
"""A run that the ceiling stops has used at least this much of it."""


@dataclass
class Workload:
    """What the rules are based on. It counts blocks."""

    subjects: int
    in_progress: int = 0
    finished: int = 0
    """By this command."""
    paid: int = 0
    paid_usd: float = 0
    recent_usd: deque[float] = field(default_factory=lambda: deque(maxlen=8))
    is_next_free: bool = False
    next_task: str = ""
    waiting: int = 0
    deferred: int = 0
    """Those that wait for a batch."""
    monitor: Monitor | None = None
    rejections: dict[str, str] = field(default_factory=dict)
    """By task, since a block last ended whole."""

    @property
    def mean_usd(self) -> float:
        return self.paid_usd / self.paid if self.paid else 0

    @property
    def usual_usd(self) -> float:
        """The most that a block is expected to cost."""
        return max([self.mean_usd, *self.recent_usd])


StopRule = Callable[[RunContext, Workload], bool]


def stop_rules(plan: RunPlan) -> list[StopRule]:
    return [few_rejections, *([one_at_a_time, strict_ceiling] if plan.is_serial else [pilot, window, cost_ceiling])]


def few_rejections(context: RunContext, work: Workload) -> bool:
    """When task after task is rejected, the blocks in progress have to show that the provider answers others."""
    if not are_too_many(context, work.rejections):
        return True
    if not work.in_progress:
        stop_for_rejections(context, work)
    return False


def are_too_many(context: RunContext, rejected_tasks: Collection[str]) -> bool:
    return len(rejected_tasks) >= min(TASKS_OF_AN_OUTAGE, len(context.plan.tasks))


def stop_for_rejections(context: RunContext, work: Workload) -> None:
    context.stop.request("provider", next(iter(work.rejections.values())))


def pilot(context: RunContext, work: Workload) -> bool:
    """The first few trials prove each key, the judge and the cost, and the rest wait for them."""
    size = pilot_blocks(context.ceiling_usd, work.subjects)
    return work.finished >= size or work.finished + work.in_progress < size


def pilot_blocks(ceiling_usd: float | None, subjects: int) -> int:
    return 1 if ceiling_usd else math.ceil(PILOT_TRIALS / subjects)


def window(context: RunContext, work: Workload) -> bool:
    return slots_are_free(context, work) and short_lead(work)


def slots_are_free(context: RunContext, work: Workload) -> bool:
    """Enough to keep the slowest model busy, and few enough that memory stays flat and a stop leaves little undone."""
    slots = max(context.plan.settings.concurrency, *(subject.concurrency or 0 for subject in context.plan.subjects))
    return work.in_progress < BLOCKS_PER_SLOT * slots


def short_lead(work: Workload) -> bool:
    """In a run that stops when the answer is clear, a block starts only near the scores that are in."""
    return not (work.monitor and work.in_progress) or work.monitor.is_near(work.next_task)


def cost_ceiling(context: RunContext, work: Workload) -> bool:
    ceiling_usd, spent_usd = context.ceiling_usd, context.tally.spent_usd
    if ceiling_usd is None or work.is_next_free:
        return True
    left_usd, tolerance = ceiling_usd - spent_usd, max(ceiling_usd * 1e-9, 1e-12)
    if work.in_progress:
        # Blocks differ in cost, and cheap ones end first. So half of what is left stays free, and growth is gradual.
        reserved_usd = (work.in_progress + 1) * max(work.usual_usd, tolerance)
        left_usd -= context.budget.wanted_usd if context.budget else 0
        return bool(work.paid) and work.in_progress < FASTEST_GROWTH * work.finished and reserved_usd <= left_usd / 2
    if left_usd > tolerance and (work.mean_usd <= left_usd + tolerance or spent_usd < USED_SHARE * ceiling_usd):
        return True
    context.stop_at_ceiling()
    return False


def one_at_a_time(context: RunContext, work: Workload) -> bool:
    return not work.in_progress


def strict_ceiling(context: RunContext, work: Workload) -> bool:
    """A coding agent's trial is expensive, so one starts only if a usual one fits."""
    ceiling_usd, spent_usd = context.ceiling_usd, context.tally.spent_usd
    usual_usd = spent_usd / max(1, context.tally.generated)
    if ceiling_usd is None or work.is_next_free or spent_usd + usual_usd <= ceiling_usd * (1 + 1e-9):
        return True
    spent = f"{figures.usd(spent_usd)} of {figures.usd(ceiling_usd)} is spent"
    context.stop.request(
        "budget",
        f"The cost ceiling leaves no room for another trial: {spent}, and one takes about {figures.usd(usual_usd)}."
        " Raise it with --max-cost.",
    )
    return False


def require_working_judges(context: RunContext, work: Workload) -> None:
    tally, failures = context.tally, context.tally.invalid_verdicts.copy()
    # Other judges, or tasks with no judge, can hide one that rejects all.
    if not are_too_many(context, work.rejections):
        most = TASKS_OF_AN_OUTAGE * work.subjects
        failures.update({judge: count for judge, count in tally.rejected_verdicts.items() if count > most})
    for judge in _always_failing(failures, tally.valid_verdicts, work):
        context.stop.request("judge", f"The judge {judge} gave no valid verdict in the pilot.")


def require_countable_costs(context: RunContext, work: Workload) -> None:
    if context.ceiling_usd is None or context.plan.flow == "agent-bench":
        return
    for model in _always_failing(context.tally.uncounted_replies, context.tally.counted_replies, work):
        remedy = f"Give its price in USD per million tokens: --price {model}=INPUT,OUTPUT."
        if model.startswith(SERVICE):
            remedy = "Check the subject's `cost_usd`, or give it a `cost_per_trial_usd`."
        context.stop.request("provider", f"{model} reported no cost, so the ceiling can't be enforced. {remedy}")


def _always_failing(failures: Counter[str], successes: Counter[str], work: Workload) -> list[str]:
    """While blocks are in progress a success may yet come, so it then takes a pilot's worth of failures."""
    enough = PILOT_TRIALS if work.in_progress else 1
    return [model for model, count in failures.items() if count >= enough and not successes[model]]
