"""The subject that a stored run decided on, with all that is needed to run it again."""

import json
from dataclasses import dataclass
from pathlib import Path

from worthit.flows.stored_report import read_report
from worthit.models.price_list import provider_of
from worthit.report.run.report import Report
from worthit.spec.benchmark import Settings
from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError
from worthit.spec.logged import as_named
from worthit.spec.subject import Subject, stored_subject
from worthit.spec.suite import ranked_tasks
from worthit.spec.task import Task
from worthit.warehouse.costs import costs_beside_trials, trial_costs
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.lookup import find_judging
from worthit.warehouse.store import Store
from worthit.warehouse.stored_run import StoredRun, read_stored_run


@dataclass(frozen=True)
class Chosen:
    run_id: str
    subject: Subject
    settings: Settings
    judges: list[str]
    tasks: list[Task]
    """Those that the decision rests on."""
    folder: Path | None
    """Where the run's benchmark was."""
    costs: dict[str, float | None]
    """Of one trial: for the `subject`, and for the `judge` and the simulated `user` if it needs them."""
    notes: list[str]

    @property
    def is_from_logs(self) -> bool:
        return any(task.logged for task in self.tasks)


def read_chosen(store: Store, run_id: str) -> Chosen:
    _, judging_id = find_judging(store, None, run_id)
    name = _decided(report := read_report(store, run_id, judging_id))
    run = read_stored_run(store, run_id, judging_id, to_generate=True)
    subject = stored_subject(json.loads(next(row["definition"] for row in run.subject_rows if row["subject"] == name)))
    subject, notes = _as_plain_call(subject, run) if subject.is_logged else (subject, [])
    if report.status != "complete":
        resume = command_line("resume", run_id, home=store.home)
        notes.insert(0, f"The run stopped early, so its choice may change if you finish it with `{resume}`.")
    known = trial_costs(store, run_id, [name])["cost"].drop_nulls()
    mean_usd = known.sum() / len(known) if len(known) else None
    return Chosen(
        run_id=run_id,
        subject=subject.model_copy(update={"is_baseline": True}),  # It is what runs from now on.
        settings=run.settings,
        judges=run.judges,
        tasks=ranked_tasks(list(run.tasks.values())),
        folder=run.folder,
        costs={"subject": None if mean_usd is None else float(mean_usd)}
        | costs_beside_trials(store, run_id, judging_id),
        notes=notes,
    )


def _decided(report: Report) -> str:
    if not (name := report.decision.subject):
        raise InputError(f"Run {report.run_id} has no subject to deploy, since it decided on none. {report.headline}")
    if report.kind in AGENT_KINDS:
        raise InputError(
            f'"{name}" is a configuration of a coding agent. A run does not store its files, so there is nothing to'
            " write. To guard it, use `worthit bench run` with --fail-on-regression."
        )
    if report.kind != "sweep":
        raise InputError(
            f'Run {report.run_id} was imported from another tool, so the settings and prompts of "{name}" are unknown,'
            " and there is nothing to write."
        )
    return name


def _as_plain_call(logged: Subject, run: StoredRun) -> tuple[Subject, list[str]]:
    if not logged.model:
        raise InputError("The decision is to keep what production runs, but the log does not name its model.")
    name, model = logged.model.rpartition("/")[2], as_named(logged.model, run.settings.models)
    if not provider_of(model):
        raise InputError(
            f'The decision is to keep "{model}", but litellm knows no provider for that name. Run the benchmark with'
            f" the model under `models`, as in openai/{name}."
        )
    notes = [f"The logged answers are kept, so the subject is a plain call on {model}, which the run did not call."]
    if len({task.logged.model for task in run.tasks.values() if task.logged}) > 1:
        notes.append("The log has calls to several models, and that is the most common one.")
    return Subject(name=name, model=model), notes
