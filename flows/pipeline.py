"""The one pipeline that every kind of run goes through.

plan ─▶ generate ═▶ judge ─▶ aggregate ─▶ rank ─▶ checklist ─▶ report
           ▲          │
           └ scheduler┘
"""

import dataclasses
from collections.abc import Callable, Iterable
from concurrent.futures import Future

from worthit.flows.prefect import server
from worthit.flows.prefect.orchestration import follow_as_tasks, run_flow, run_task
from worthit.flows.stored_report import conclusions
from worthit.report.build import build_report
from worthit.report.run.report import Report
from worthit.runtime.assignments import Assignments, Handover
from worthit.runtime.context import RunContext
from worthit.runtime.status import as_ended, recording
from worthit.stages.aggregate import aggregate
from worthit.stages.checklist import Checked, checklist
from worthit.stages.generate import generate
from worthit.stages.generate.scheduler import Scheduler, scheduler_for
from worthit.stages.judge import judge
from worthit.stages.rank import Ranked, rank
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.records import Record

WorkerPool = Callable[[Scheduler], None]
"""Has other processes generate and judge what the scheduler hands out."""


def run_pipeline(context: RunContext, definition: Iterable[Record] = (), workers: WorkerPool | None = None) -> Report:
    """Stores the `definition`, does what is left of the plan, and reports on it, also if the run stops early."""

    plan = context.plan

    def stages() -> Checked:
        if workers:
            workers(scheduler)
        elif plan.flow != "import":
            follow_as_tasks(context, early or generate_and_judge(context, scheduler))
        run_task(context, "aggregate", lambda: aggregate(context))
        ranked = run_task(context, "rank", lambda: _rank(context))
        return run_task(context, "checklist", lambda: store_checklist(context, ranked))

    server.require_users_server()
    with context.stop.on_signals():
        with recording(context, definition):
            scheduler = scheduler_for(context)
            # The first requests go out while Prefect is still starting. Trials that are timed against each other wait.
            is_early = not (workers or plan.flow in ("agent-bench", "import"))
            early = generate_and_judge(context, scheduler) if is_early else None
            ranked, findings = run_flow(context, stages)
        return build_report(Checked(dataclasses.replace(ranked, facts=as_ended(ranked.facts, context)), findings))


def generate_and_judge(context: RunContext, assignments: Assignments) -> dict[str, Future[None]]:
    """Starts the two stages side by side. A worker does the same with its share of the blocks."""
    if context.plan.needs_gateway:
        context.open_gateway()
    handover = Handover()
    return {
        "generate": context.start(generate(context, assignments, handover)),
        "judge": context.start(judge(context, assignments, handover)),
    }


def _rank(context: RunContext) -> Ranked:
    with context.open_run() as store:
        facts = read_facts(store, context.run_id, context.judging_id)
    # What the checks advise depends on how it ends, and its stored verdicts are about to be replaced.
    return rank(dataclasses.replace(as_ended(facts, context), has_outdated_verdicts=False))


def store_checklist(context: RunContext, ranked: Ranked) -> Checked:
    checked = checklist(ranked)
    for record in conclusions(checked):
        context.write(record)
    return checked
