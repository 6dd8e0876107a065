"""Turns scores that were made elsewhere into a run, which starts at the aggregate stage."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from worthit.flows.pipeline import run_pipeline
from worthit.flows.stored_report import read_report
from worthit.readers.importers.score import LoggedScore, ScoreRow
from worthit.readers.importers.tasks import slices_of, tasks_of
from worthit.report.run.report import Report
from worthit.runtime.context import open_context
from worthit.runtime.definition import run_records
from worthit.runtime.plan import RunPlan
from worthit.runtime.progress import current_progress
from worthit.runtime.subjects import PlannedSubject
from worthit.spec.benchmark import Settings
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.warehouse.details import Details
from worthit.warehouse.journal import claim
from worthit.warehouse.lines import decode, run_lines
from worthit.warehouse.loader import require_readable_format
from worthit.warehouse.lookup import require_known
from worthit.warehouse.records import (
    AttemptRecord,
    GradingRecord,
    JudgingRecord,
    Record,
    TaskRecord,
    now,
    trial_id_of,
)
from worthit.warehouse.store import open_history
from worthit.warehouse.transfer import add_whole, workshop

_OF_THE_TRIAL = {
    "subject", "task_id", "repetition", "output", "error", "cost_usd", "duration_ms", "input_tokens", "output_tokens"
}  # fmt: skip


def import_scores(scores: Sequence[ScoreRow], settings: Settings, baseline: str | None, home: Path) -> Report:
    names = {score.subject: score.model if isinstance(score, LoggedScore) else None for score in scores}
    require_known("subject", [baseline], names)
    tasks = tasks_of(scores)
    settings = settings.model_copy(update={"slices": slices_of(settings.slices, scores, list(tasks.values()))})
    subjects = [
        PlannedSubject(
            name=name,
            model=names[name],
            kind="baseline" if name == baseline else "imported",
            is_baseline=name == baseline,
        )
        for name in names
    ]
    plan = RunPlan(flow="import", settings=settings, tasks=tasks, subjects=subjects)
    require_readable_format(home)
    with claim(home, plan.run_id), workshop(home, plan.run_id) as folder:
        return _import_by_way_of(folder, plan, _records(plan, scores), home)


def _import_by_way_of(folder: Path, plan: RunPlan, records: Iterator[Record], home: Path) -> Report:
    """The run goes through the pipeline in a home of its own, and reaches the user's only when it is complete."""
    with open_context(plan, folder) as context:
        run_pipeline(context, records)
    if context.stop.signal or context.stop.reason == "interrupt":
        current_progress().note("The import was interrupted. Nothing was imported.")
        raise KeyboardInterrupt
    if context.stop.reason:
        raise InputError(str(context.stop.message))
    with open_history(folder) as store:
        store.require_all_of(plan.run_id)
        # The commands that the report suggests have to name the user's home.
        report = read_report(replace(store, home=home), plan.run_id, plan.judging_id)
        add_whole(home, folder, plan.run_id, (decode(it.encode()) for it in run_lines(store.connection, plan.run_id)))
    return report


def _records(plan: RunPlan, scores: Sequence[ScoreRow]) -> Iterator[Record]:
    run_id, judging_id = plan.run_id, plan.judging_id
    for record in run_records(plan, kind="import", model=None):
        if isinstance(record, TaskRecord) and not plan.tasks[record.task_id].has_prompt:
            record.prompt = None
        yield record
    for score in scores:
        trial_id = trial_id_of(run_id, score.subject, score.task_id, score.repetition)
        sent = score.prompt_sent if isinstance(score, LoggedScore) else None
        yield AttemptRecord(
            run_id=run_id,
            trial_id=trial_id,
            attempt_id=digest(trial_id, length=20),
            status="ok",
            is_cost_partial=score.cost_usd is None,
            started_at=now(),
            details=None if sent == plan.tasks[score.task_id].prompt else Details(prompt_sent=sent).stored(),
            **score.model_dump(include=_OF_THE_TRIAL),
        )
        error = _why_unscored(score) if score.score is None else None
        yield GradingRecord(run_id=run_id, judging_id=judging_id, trial_id=trial_id, score=score.score, error=error)
    yield JudgingRecord(run_id=run_id, judging_id=judging_id, kind="import")


def _why_unscored(score: ScoreRow) -> str:
    if isinstance(score, LoggedScore) and score.error:
        return "It ended in an error, or was invalidated."
    if isinstance(score, LoggedScore) and score.grader_error:
        return f"Its grader failed: {score.grader_error}"
    return "The imported file gives no score."
