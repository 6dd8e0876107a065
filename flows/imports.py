"""Turns scores that were made elsewhere into a run, which starts at the aggregate stage."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from worthit.flows.pipeline import run_pipeline
from worthit.readers.importers.score import LoggedScore, ScoreRow
from worthit.report.report import Report
from worthit.runtime.context import open_context
from worthit.runtime.definition import run_records
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PlannedSubject
from worthit.spec.benchmark import Settings
from worthit.spec.digest import digest
from worthit.spec.task import Task
from worthit.warehouse.journal import claim
from worthit.warehouse.lookup import require_known
from worthit.warehouse.records import (
    AttemptRecord,
    GradingRecord,
    JudgingRecord,
    Record,
    TaskRecord,
    now,
    to_json,
    trial_id_of,
)

_NO_PROMPT = "(not given)"
_OF_THE_TRIAL = {
    "subject", "task_id", "repetition", "output", "error", "cost_usd", "duration_ms", "input_tokens", "output_tokens"
}  # fmt: skip


def import_scores(scores: Sequence[ScoreRow], settings: Settings, baseline: str | None, home: Path) -> Report:
    names = {score.subject: score.model if isinstance(score, LoggedScore) else None for score in scores}
    require_known("subject", [baseline], names)
    rows: dict[str, ScoreRow] = {}
    for score in scores:  # The first row that says something of a task stands for it.
        row = rows.setdefault(score.task_id, score)
        if gaps := {
            name: value for name in ("prompt", "expected") if not getattr(row, name) and (value := getattr(score, name))
        }:
            rows[score.task_id] = row.model_copy(update=gaps)
    tasks = {
        id: Task(id=id, category=row.category or "general", prompt=row.prompt or _NO_PROMPT, expected=row.expected)
        for id, row in rows.items()
    }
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
    with claim(home, plan.run_id), open_context(plan, home) as context:
        return context.unless_interrupted(run_pipeline(context, _records(plan, scores, rows)))


def _records(plan: RunPlan, scores: Sequence[ScoreRow], by_task: Mapping[str, ScoreRow]) -> Iterator[Record]:
    run_id, judging_id = plan.run_id, plan.judging_id
    for record in run_records(plan, kind="import", model=None):
        if isinstance(record, TaskRecord):
            record.prompt = by_task[record.task_id].prompt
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
            details=to_json({"prompt_sent": sent}) if sent not in (None, by_task[score.task_id].prompt) else None,
            **score.model_dump(include=_OF_THE_TRIAL),
        )
        cause = "It ended in an error." if getattr(score, "error", None) else "The imported file gives no score."
        error = cause if score.score is None else None
        yield GradingRecord(run_id=run_id, judging_id=judging_id, trial_id=trial_id, score=score.score, error=error)
    yield JudgingRecord(run_id=run_id, judging_id=judging_id, kind="import")
