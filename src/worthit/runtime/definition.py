"""A plan as records, so that reading, resuming or re-judging its run needs no outside file."""

import dataclasses
import importlib.metadata
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from worthit.processes.git import head_of
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PlannedSubject
from worthit.spec.digest import digest
from worthit.spec.expected import expected_text
from worthit.spec.groups import groups_of
from worthit.spec.pairs import REFERENCE, REFERENCE_PAIR
from worthit.spec.task import Task
from worthit.warehouse.records import (
    CriterionRecord,
    ImageRecord,
    JudgingRecord,
    Record,
    RunRecord,
    SubjectRecord,
    TaskRecord,
    to_json,
)


def run_records(plan: RunPlan, origin: Mapping[str, Any] | None = None, **columns: Any) -> Iterator[Record]:
    """`origin` and `columns` add to the run's row, or replace parts of it."""
    settings, folder = plan.settings, plan.folder
    versions = {name: importlib.metadata.version(name) for name in ("worthit", "litellm", "duckdb", "prefect")}
    versions["python"] = platform.python_version()
    is_unused = "model" in settings.factors and all(subject.model != settings.model for subject in plan.subjects)
    model = None if is_unused else settings.model
    usual: dict[str, Any] = {"kind": "sweep", "model": model, "git_sha": folder and head_of(folder)}
    yield RunRecord(
        run_id=plan.run_id,
        name=settings.name,
        suite_hash=suite_hash(plan.tasks.values()),
        tags=settings.tags,
        repetitions=settings.runs,
        min_runs=settings.min_runs,
        margin=settings.margin,
        settings=to_json(settings.stored()),
        origin=to_json({"folder": folder, "versions": versions, **(origin or {})}),
        **(usual | columns),
    )
    groups = groups_of(list(plan.tasks.values()))
    for position, task in enumerate(plan.tasks.values()):
        stored = task.stored()
        yield TaskRecord(
            run_id=plan.run_id,
            task_id=task.id,
            position=position,
            category=task.category,
            prompt=stored.get("prompt"),
            system=task.system,
            expected=expected_text(task.expected),
            metadata=to_json(task.metadata),
            brief_hash=task.brief_hash(),
            definition=to_json(stored),
            group_name=groups[task.id],
        )
    for sha256, image in plan.images.items():
        yield ImageRecord(run_id=plan.run_id, sha256=sha256, media_type=str(image.media_type), base64=image._base64())
    yield from subject_records(plan.run_id, plan.subjects, primary=plan.baseline)


def suite_hash(tasks: Iterable[Task]) -> str:
    return digest(sorted(task.content_hash() for task in tasks))


def subject_records(
    run_id: str, subjects: Sequence[PlannedSubject], start: int = 0, primary: str | None = None
) -> Iterator[Record]:
    for position, subject in enumerate(subjects, start):
        yield SubjectRecord(
            run_id=run_id,
            subject=subject.name,
            position=position,
            kind=subject.kind,
            model=subject.model,
            options=to_json(subject.options),
            is_baseline=subject.is_baseline,
            is_primary_baseline=subject.name == primary,
            definition=to_json(subject.definition),
        )


def judging_records(plan: RunPlan, changed_tasks: Sequence[Task] = (), *, promote: bool = False) -> Iterator[Record]:
    """The judging's own record comes last: with it, the definition counts as whole."""
    ids: dict[str, Any] = {"run_id": plan.run_id, "judging_id": plan.judging_id}
    for task in plan.tasks.values():
        for criterion in task.criteria:
            yield CriterionRecord(
                **ids,
                task_id=task.id,
                criterion=criterion.key,
                kind=criterion.kind,
                text=criterion.text,
                weight=criterion.weight,
                is_agreement=task.is_agreement(criterion),
                field=criterion.field,
                expected_labels=task.expected_labels if criterion.kind == "label" else None,
            )
        if task.is_pairwise and plan.has_reference_outputs:
            for key, text in REFERENCE.criteria(task.pairwise).items():
                yield CriterionRecord(**ids, task_id=task.id, criterion=key, kind=REFERENCE_PAIR, text=text, weight=0)
    yield dataclasses.replace(judging_record(plan, changed_tasks), is_to_be_promoted=promote and plan.wants_batches)


def judging_record(plan: RunPlan, changed_tasks: Sequence[Task] = ()) -> JudgingRecord:
    graders = (criterion.grader for task in plan.tasks.values() for criterion in task.criteria)
    return JudgingRecord(
        run_id=plan.run_id,
        judging_id=plan.judging_id,
        kind="model" if plan.judges else "verify" if "verify" in graders else "checks",
        judge_models=plan.judges,
        judge_instructions=plan.settings.judge_instructions if plan.judges else None,
        is_pairwise=plan.is_pairwise,
        changed_tasks=to_json([task.stored() for task in changed_tasks]),
    )
