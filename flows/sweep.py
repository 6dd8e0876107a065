"""A new sweep."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from worthit.flows.against import Against, accept_first
from worthit.flows.pipeline import run_pipeline
from worthit.flows.readiness import doubts, latency_problems, require_ready
from worthit.flows.reference_outputs import reference_outputs
from worthit.flows.reuse import with_reuse
from worthit.flows.sharing import Remote, push_after
from worthit.flows.workers import open_workers
from worthit.patterns import default_registry
from worthit.readers.images import with_image_data
from worthit.readers.prompt_files import with_prompt_files
from worthit.report.run.report import Report
from worthit.runtime.context import open_context
from worthit.runtime.definition import judging_record, judging_records, run_records
from worthit.runtime.plan import RunPlan, judges_for
from worthit.runtime.progress import current_progress
from worthit.runtime.subjects import PythonSubject, resolve
from worthit.spec.benchmark import Benchmark
from worthit.spec.errors import InputError
from worthit.spec.gate import highest_ratio
from worthit.spec.groups import slice_columns
from worthit.spec.registry import declared_calls
from worthit.spec.suite import ranked_tasks, require_gradable
from worthit.spec.workers import Workers
from worthit.stages.rank.reference import Reference
from worthit.usercode.loading import import_from
from worthit.warehouse.journal import claim
from worthit.warehouse.records import Record


def plan_sweep(benchmark: Benchmark, *, allow_unsandboxed: bool = False) -> RunPlan:
    import_from(benchmark.folder)
    benchmark = with_prompt_files(benchmark, benchmark.folder)
    tasks = benchmark.briefed_tasks()
    require_gradable(tasks)
    if benchmark.until_clear:  # Tasks that play no part in the decision can't make it clear.
        tasks = ranked_tasks(tasks)
    benchmark = benchmark.model_copy(update={"tasks": tasks})
    slices = slice_columns(benchmark.slices, [task.metadata for task in benchmark.tasks], "`slices`")
    factors = benchmark.grid.factors if benchmark.grid else {}
    benchmark = benchmark.model_copy(update={"factors": factors, "slices": slices})
    registry = default_registry()
    for name, pattern in (benchmark.registry or {}).items():
        if registry.get(name) is not pattern:
            registry.add(pattern, name)
    read_files = functools.partial(with_prompt_files, folder=benchmark.folder)
    subjects = [resolve(subject, registry, read_files) for subject in benchmark.all_subjects()]
    if benchmark.equal_cost and not any(subject.kind == "pattern" or subject.is_metered for subject in subjects):
        raise InputError("Equal-cost controls are for patterns and metered agents, and this benchmark has none.")
    for subject in subjects:
        _require_enough_calls(subject, benchmark)
    return RunPlan(
        flow="sweep",
        settings=benchmark,
        tasks={task.id: task for task in with_image_data((task, benchmark.folder) for task in tasks)},
        subjects=subjects,
        judges=judges_for(tasks, benchmark.judges),
        folder=benchmark.folder,
        allow_unsandboxed=allow_unsandboxed,
        control_patterns=registry if benchmark.equal_cost else None,
    )


def _require_enough_calls(subject: PythonSubject, benchmark: Benchmark) -> None:
    """A trial that can't finish within `max_calls` would be paid for up to that limit, and then score 0."""
    if subject.spec.is_agent:
        per_turn = 1 if subject.is_metered or subject.spec.url else 0
    else:
        per_turn, _ = (subject.function and declared_calls(subject.function, subject.arguments)) or (1, None)
    task = max(benchmark.tasks, key=lambda task: len(task.turns))
    if (needed := per_turn * (len(task.turns) or 1)) > benchmark.max_calls:
        turns = f' for the {len(task.turns)} turns of the task "{task.id}"' if task.turns else " for each trial"
        raise InputError(
            f'"{subject.name}" needs at least {needed} model calls{turns}, and `max_calls` is {benchmark.max_calls}.'
            f" Raise `max_calls` to {needed} or more."
        )


def run_sweep(
    benchmark: Benchmark,
    home: Path,
    workers: Workers,
    reuse: str | None = None,
    against: Against | None = None,
    remote: Remote | None = None,
) -> Report:
    plan, reference = _plan_against(benchmark, workers, against)
    if plan.settings.until_clear and len(plan.subjects) < 2 and not reference:
        raise InputError("--until-clear needs something to compare. Add a second subject, or give --against RUN.")
    has_latency_limit = against and highest_ratio(plan.settings.gate.max_latency_rise) is not None
    for problem in latency_problems(plan, "The gate's `max_latency_rise`") if has_latency_limit else ():
        raise InputError(problem)
    require_ready(plan)
    for doubt in doubts(plan):
        current_progress().warn(doubt)
    rivals: Iterable[Record] = ()
    if reference and reference.paired_tasks and against and against.run and against.run.outputs is not None:
        plan = dataclasses.replace(plan, has_reference_outputs=True)
        rivals = reference_outputs(plan, reference, against.run.outputs)
    reused: list[Record] = []
    if reuse:
        plan, reused = with_reuse(plan, home, reuse)
    plan = plan.with_order()
    if reference and reused:  # Reused trials tell nothing new, so they are never pooled.
        reference = reference.model_copy(update={"is_unchanged": False})
    origin: dict[str, Any] = {"against": reference.model_dump()} if reference else {}
    if against and against.is_first:
        origin["is_first"] = True
    definition = itertools.chain(run_records(plan, origin), rivals, judging_records(plan), reused)
    return run_new(plan, definition, home, workers, remote, is_first=bool(against and against.is_first))


def run_new(
    plan: RunPlan,
    definition: Iterable[Record],
    home: Path,
    workers: Workers,
    remote: Remote | None,
    *,
    is_first: bool = False,
) -> Report:
    """With a remote, the run is pushed however it ends. The first of a gate is accepted."""
    try:
        with claim(home, plan.run_id), open_context(plan, home) as context, open_workers(context, workers) as pool:
            report = run_pipeline(context, definition, pool)
            if is_first:
                accept_first(context)
    finally:
        push_after(home, remote)
    return context.unless_interrupted(report)


def _plan_against(benchmark: Benchmark, workers: Workers, against: Against | None) -> tuple[RunPlan, Reference | None]:
    if against and benchmark.until_clear:  # Controls have no part in finding a regression.
        sequential = benchmark.model_copy(update={"equal_cost": None})
        plan = plan_sweep(sequential, allow_unsandboxed=workers.allow_unsandboxed)
        reference = against.reference_for(plan)
        if reference and not reference.obstacle and reference.has_the_judge_of(vars(judging_record(plan))):
            return plan, reference
        # With nothing to stop against, it runs in full, and can then be accepted.
        benchmark = benchmark.changed("The options", until_clear=False, runs=benchmark.runs)
    plan = plan_sweep(benchmark, allow_unsandboxed=workers.allow_unsandboxed)
    return plan, against.reference_for(plan) if against else None
