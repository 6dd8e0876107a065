"""Reads back a run's definition, and the work of it that another run may reuse."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worthit.spec.agents.manifest import AgentTask
from worthit.spec.agents.task import RepositoryTask
from worthit.spec.benchmark import JUDGING_KEYS, Settings
from worthit.spec.errors import InputError
from worthit.spec.subject import Subject, stored_subject
from worthit.spec.task import Task
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.history import read_run
from worthit.warehouse.records import AttemptRecord
from worthit.warehouse.setup import models_of
from worthit.warehouse.store import Store

_SETTINGS = """
    select arg_max(settings, recorded_at) filter (where generates) as of_run,
        arg_max(settings, recorded_at) filter (where judging_id = $judging) as of_judging
    from raw.events
    where run_id = $run
"""
_ATTEMPTS = """
    from raw.attempts semi join trials using (run_id, attempt_id) where run_id = $run and status <> 'incomplete'
"""
_IMAGES = (
    "select sha256, from_base64(base64) as data from images where run_id = $run and list_contains($wanted, sha256)"
)
_GRADINGS = """
    select trial_id, task_id, score, votes
    from raw.gradings inner join trials using (run_id, trial_id)
    where run_id = $run and judging_id = $judging and score is not null
"""


@dataclass(frozen=True)
class StoredRun:
    """A run as one of its judgings sees it: with that judging's judges, their settings and its rubrics."""

    run_id: str
    judging_id: str
    kind: str
    origin: dict[str, Any]
    settings: Settings
    judges: list[str]
    tasks: dict[str, Task]
    changed_tasks: list[Task]
    subject_rows: list[dict[str, Any]]

    @property
    def folder(self) -> Path | None:
        return Path(self.origin["folder"]) if self.origin.get("folder") else None

    @property
    def subjects(self) -> list[Subject]:
        return [stored_subject(json.loads(row["definition"])) for row in self.subject_rows]


def read_stored_run(store: Store, run_id: str, judging_id: str, *, to_generate: bool = False) -> StoredRun:
    """`to_generate` takes the ceiling and the subjects' models from the run's settings, not from the judging's."""
    run = read_run(store, run_id)
    judging = store.row("from raw.judgings where judging_id = $id", id=judging_id)
    stored = store.row(_SETTINGS, run=run_id, judging=judging_id)
    settings = Settings.model_validate_json(stored["of_judging"])
    subject_rows = store.rows("from subjects where run_id = $run order by position", run=run_id)
    if to_generate:
        of_run = Settings.model_validate_json(stored["of_run"])
        judges = {model: own for model, own in settings.models.items() if model in judging["judge_models"]}
        solving = {model for row in subject_rows for model in models_of(row)}
        of_subjects = {model: own for model, own in of_run.models.items() if model in solving}
        own = {key: getattr(settings, key) for key in JUDGING_KEYS}
        settings = of_run.model_copy(update=own | {"models": of_run.models | judges | of_subjects})
    # An import may lack its prompts, and then no model can be asked about its tasks.
    query = "from tasks where run_id = $run and (prompt is not null or $is_of_agents) order by position"
    is_of_agents = run["kind"] in AGENT_KINDS
    rows = store.rows(f"select task_id, definition, metadata {query}", run=run_id, is_of_agents=is_of_agents)
    definitions = [*(json.loads(row["definition"]) for row in rows), *json.loads(judging["changed_tasks"])]
    tasks = _repository_tasks(rows, definitions) if is_of_agents else tasks_with_images(store, run_id, definitions)
    return StoredRun(
        run_id=run_id,
        judging_id=judging_id,
        kind=run["kind"],
        origin=json.loads(run["origin"]),
        settings=settings,
        judges=judging["judge_models"],
        tasks={task.id: task for task in tasks},
        changed_tasks=tasks[len(rows) :],
        subject_rows=subject_rows,
    )


def _repository_tasks(rows: list[dict[str, Any]], definitions: list[dict[str, Any]]) -> list[Task]:
    verifiers = {row["task_id"]: json.loads(row["metadata"])["verifier_digest"] for row in rows}
    return [RepositoryTask.of(AgentTask.model_validate(task), verifiers[task["id"]]) for task in definitions]


def tasks_with_images(store: Store, run_id: str, definitions: list[dict[str, Any]]) -> list[Task]:
    """Stored definitions as tasks, with the data of their images."""
    wanted = list({image["sha256"] for task in definitions for image in task.get("images", ())})
    rows = store.rows(_IMAGES, run=run_id, wanted=wanted) if wanted else []
    data = {row["sha256"]: row["data"] for row in rows}
    if len(data) < len(wanted):
        raise InputError(f"Run {run_id} lacks some of its images. Start a new run.")
    return [task_of(definition, data) for definition in definitions]


def task_of(definition: dict[str, Any], image_data: Mapping[str, bytes]) -> Task:
    images = [image | {"data": image_data[image["sha256"]]} for image in definition.get("images", ())]
    return Task.from_stored(definition | {"images": images} if images else definition)


def read_attempts(store: Store, run_id: str) -> list[AttemptRecord]:
    """The one that counts for each finished trial."""
    return [AttemptRecord(**row) for row in store.rows(_ATTEMPTS, run=run_id)]


def read_gradings(store: Store, run_id: str, judging_id: str) -> list[dict[str, Any]]:
    return store.rows(_GRADINGS, run=run_id, judging=judging_id)


def read_fingerprints(store: Store, run_id: str) -> list[dict[str, str | None]]:
    """Of the user's functions, each time that the run was started, resumed or judged."""
    query = "select distinct fingerprints from raw.events where run_id = $run and fingerprints is not null"
    return [json.loads(row["fingerprints"]) for row in store.rows(query, run=run_id)]
