"""Finishes a stored run, and each of its judgings that has work left."""

import contextlib
import dataclasses
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worthit.flows.against import accept_first
from worthit.flows.bench.run import StoredBench, resume_bench
from worthit.flows.overrides import Overrides
from worthit.flows.pipeline import run_pipeline
from worthit.flows.readiness import require_ready
from worthit.flows.rejudge import promoted_if_complete
from worthit.flows.stored_report import read_report
from worthit.flows.workers import open_workers
from worthit.patterns import default_registry
from worthit.report.run.report import Report
from worthit.runtime.context import open_context
from worthit.runtime.plan import RunPlan, plan_of
from worthit.runtime.progress import current_progress
from worthit.runtime.subjects import resolve
from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError
from worthit.spec.model_settings import ModelSettings
from worthit.spec.secrets import is_masked, restored
from worthit.spec.subject import Subject
from worthit.stages.rank import rank
from worthit.stages.rank.confirmation import next_turn
from worthit.usercode.loading import import_from
from worthit.warehouse.backlog import read_backlog
from worthit.warehouse.finished import has_incomplete_trials
from worthit.warehouse.history import is_sequential, read_run
from worthit.warehouse.journal import claim
from worthit.warehouse.judgings import is_validated, judgings_to_resume
from worthit.warehouse.lookup import find_judging, find_whole_run
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.setup import models_of
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.stored_run import StoredRun, read_stored_run

_JUDGE_FAILED = ("judge", "provider")


@dataclass(frozen=True)
class _Unfinished:
    stored: StoredRun
    generates: bool
    has_trials_left: bool
    used_models: set[str]
    has_a_search: bool
    is_replaced: bool
    """Its judge failed, and another judging was made the default. That judge must not keep the run from ending."""
    has_had_batches: bool
    is_at_provider: bool
    is_to_be_promoted: bool


def resume_run(home: Path, run: str, overrides: Overrides, only_judging: str | None = None) -> Report:
    """The report is of the judging that stopped, or else of the first that had work left."""
    with contextlib.ExitStack() as claims:
        with open_history(home) as store:
            run_id, judging_id = find_judging(store, only_judging, find_whole_run(store, run))
            claims.enter_context(claim(home, run_id))
            judgings = judgings_to_resume(store, run_id, None if only_judging is None else judging_id)
            had_batches = any(judging["has_had_batches"] for judging in judgings)
            unfinished = [found for judging in judgings if (found := _unfinished(store, run_id, judging, had_batches))]
            if overrides.cancel and not (unfinished := [judging for judging in unfinished if judging.is_at_provider]):
                current_progress().note(f"Run {run_id} has no open batch. There is nothing to cancel.")
                return read_report(store, run_id, judging_id)
            has_default = any(judging["is_default"] for judging in judgings)
            bench = (
                StoredBench.if_unfinished(store, run_id, judging_id) if has_default and not overrides.cancel else None
            )
            if not unfinished and not bench:
                done = f"Run {run_id}" if has_default else f"Judging {judging_id}"
                current_progress().note(f"{done} is complete. There is nothing to resume.")
                return read_report(store, run_id, judging_id)
        if bench:
            return resume_bench(bench, home, overrides)
        plans = [(judging, _plan(judging, overrides)) for judging in unfinished if not judging.is_replaced]
        for judging in unfinished:
            claims.enter_context(claim(home, judging.stored.judging_id, "Judging"))
        finishing = itertools.chain(
            (_finish(judging, plan, home, overrides) for judging, plan in plans),
            (_try_to_finish(judging, home, overrides) for judging in unfinished if judging.is_replaced),
        )
        reports = []
        for report in filter(None, finishing):
            # Each judging has batches of its own, to collect or to cancel.
            if report.judging_status == "stopped" and report.stop_reason != "waiting" and not overrides.cancel:
                return report
            reports.append(report)
    if reports:
        return min(reports, key=lambda report: report.judging_status != "stopped")
    with open_history(home) as store:
        return read_report(store, run_id, judging_id)


def _finish(judging: _Unfinished, plan: RunPlan, home: Path, overrides: Overrides) -> Report:
    with open_context(plan, home) as context, open_workers(context, overrides.workers) as pool:
        report = run_pipeline(context, workers=pool)
        accept_first(context)
        if judging.is_to_be_promoted:
            report = promoted_if_complete(context, report)
        return context.unless_interrupted(report)


def _try_to_finish(judging: _Unfinished, home: Path, overrides: Overrides) -> Report | None:
    """None if its judge still fails."""
    try:
        report = _finish(judging, _plan(judging, overrides), home, overrides)
        if report.judging_stop_reason not in _JUDGE_FAILED:
            return report
        cause = f"`{command_line('report', report.run_id, '--judging', report.judging_id, home=home)}` says why."
    except InputError as error:
        cause = str(error)
    current_progress().note(
        f"The replaced judging {judging.stored.judging_id} is still unfinished, because its judge keeps failing."
        f" {cause}"
    )
    return None


def _unfinished(store: Store, run_id: str, judging: dict[str, Any], had_batches: bool) -> _Unfinished | None:
    if judging["kind"] == "import" and judging["status"] != "complete":
        raise InputError(f"Run {run_id} is an import that didn't finish. Import its file again.")
    if judging["kind"] in ("verify", "import"):
        return None
    run, is_run_open = read_run(store, run_id), judging["run_status"] != "complete"
    may_go_on = judging["is_first"] or is_run_open or is_sequential(run)  # New scores can reopen a comparison.
    may_go_on = may_go_on or has_incomplete_trials(store, run_id)
    generates = run["kind"] == "sweep" and judging["is_default"] and may_go_on
    stored = read_stored_run(store, run_id, judging["judging_id"], to_generate=generates)
    blocks, subjects = plan_of(stored).blocks(), [row["subject"] for row in stored.subject_rows]
    backlog = read_backlog(store, run_id, stored.judging_id, blocks, len(subjects), generates=generates)
    has_work = any(backlog.subjects_for(block, subjects) for block in backlog.blocks)
    has_work = has_work or judging["is_at_provider"] or (judging["is_default"] and not is_validated(store, run_id))
    if backlog.search and not has_work:  # By new scores, a finalist that was confirmed may have failed.
        has_work = bool(next_turn(backlog.search, rank(read_facts(store, run_id, stored.judging_id)).decision))
    if not has_work and judging["status"] == "complete" and not (generates and is_run_open):
        return None
    has_trials_left = generates and (len(backlog.finished) < len(blocks) * len(subjects) or _lacks_controls(stored))
    begun = {trial.subject for trial in backlog.finished}
    models = {model for row in stored.subject_rows if row["subject"] in begun for model in models_of(row)}
    is_replaced = judging["is_first"] and not judging["is_default"] and judging["stop_reason"] in _JUDGE_FAILED
    return _Unfinished(
        stored,
        generates,
        has_trials_left,
        models,
        backlog.search is not None,
        is_replaced,
        has_had_batches=judging["has_had_batches"] or (generates and had_batches),
        is_at_provider=judging["is_at_provider"],
        is_to_be_promoted=judging["is_to_be_promoted"] and judging["status"] != "complete",
    )


def _lacks_controls(stored: StoredRun) -> bool:
    return bool(stored.settings.equal_cost) and all(row["kind"] != "control" for row in stored.subject_rows)


def _plan(judging: _Unfinished, overrides: Overrides) -> RunPlan:
    stored, settings = judging.stored, overrides.applied_to(judging.stored.settings)
    if stored.folder:
        import_from(stored.folder)
    plan = dataclasses.replace(plan_of(stored), flow="sweep" if judging.generates else "rejudge", settings=settings)
    if judging.has_trials_left:
        for model in judging.used_models:
            before, after = (each.models.get(model, ModelSettings()).params for each in (stored.settings, settings))
            if restored(before, after) != after:
                raise InputError(
                    f"The `params` of {model} differ from those that this run's trials were made with ({before})."
                    " Restore them, or start a new run."
                )
        registry = default_registry()
        subjects = [resolve(_with_credentials(subject, overrides), registry) for subject in stored.subjects]
        plan = dataclasses.replace(
            plan,
            subjects=subjects,
            control_patterns=registry if _lacks_controls(stored) else None,
            search_patterns=registry if judging.has_a_search else None,
        )
    plan = dataclasses.replace(
        plan,
        allow_unsandboxed=overrides.workers.allow_unsandboxed,
        has_had_batches=judging.has_had_batches,
        cancels_batches=overrides.cancel,
        leaves_batches=overrides.keys.get("wait") is False,
    )
    require_ready(plan)
    return plan


def _with_credentials(stored: Subject, overrides: Overrides) -> Subject:
    """Those that were written into the benchmark are never stored, so they come from --benchmark."""
    if not is_masked(stored.maskable):
        return stored
    given = overrides.benchmark.all_subjects() if overrides.benchmark else []
    same = next((subject for subject in given if subject.name == stored.name), None)
    if not same or is_masked(whole := restored(stored.maskable, same.maskable)) > is_masked(same.maskable):
        raise InputError(
            f'The settings of "{stored.name}" contained credentials, which are never stored. Pass --benchmark FILE,'
            " in which that subject is as it was."
        )
    return stored.model_copy(update=whole)
