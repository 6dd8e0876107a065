"""Starts an agent benchmark, or goes on with one."""

import contextlib
import dataclasses
import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from worthit.flows.bench.neighbours import undisturbed
from worthit.flows.bench.plan import plan_bench
from worthit.flows.bench.problems import problems
from worthit.flows.bench.smoke_test import require_working_commands
from worthit.flows.bench.winnable import why_no_winner
from worthit.flows.overrides import Overrides
from worthit.flows.pipeline import run_pipeline
from worthit.flows.readiness import require_ready
from worthit.processes import sandbox
from worthit.readers.configurations import Catalogue
from worthit.readers.document import read_document
from worthit.readers.manifest import suite_of
from worthit.report.run.report import Report
from worthit.runtime.context import open_context
from worthit.runtime.definition import judging_records, run_records, suite_hash
from worthit.runtime.output_file import writing
from worthit.runtime.plan import RunPlan
from worthit.runtime.progress import current_progress
from worthit.spec.agents.bench import RUN_OPTIONS, AgentBench, AgentSettings, AgentSetup, AgentSubject
from worthit.spec.agents.manifest import Manifest
from worthit.spec.agents.sections import ablations
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few
from worthit.spec.secrets import is_masked, restored
from worthit.spec.validation import validate
from worthit.stages.generate.environments.repository.leaks import Checkout
from worthit.stages.generate.environments.repository.scratch import clear_leftovers, scratch_base
from worthit.stages.generate.environments.repository.workspaces import Workspaces
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.finished import has_incomplete_trials
from worthit.warehouse.history import read_run, read_run_state
from worthit.warehouse.journal import claim
from worthit.warehouse.records import Record
from worthit.warehouse.store import Store
from worthit.warehouse.stored_run import StoredRun, read_stored_run
from worthit.warehouse.tasks import task_rows

_COMMANDS = ("run", "verify", "setup", "solution")


def start_bench(bench: AgentBench, home: Path) -> Report:
    if refusals := list(why_no_winner(bench)):
        raise InputError("\n".join(refusals))
    plan, suite = plan_bench(bench).with_order(), bench.suite
    models = {side.setup.model for side in bench.subjects}
    origin = {"manifest": suite.manifest(), "manifest_file": suite.file}
    origin |= bench.settings.model_dump(include=set(RUN_OPTIONS))
    columns = {"kind": bench.kind, "model": models.pop() if len(models) == 1 else None, "git_sha": suite.commit}
    with claim(home, plan.run_id):
        return _run(bench, plan, home, itertools.chain(run_records(plan, origin, **columns), judging_records(plan)))


@dataclass(frozen=True)
class StoredBench:
    run: dict[str, Any]
    tasks: list[dict[str, Any]]
    judged: StoredRun
    """As its default judging sees it."""

    @classmethod
    def if_unfinished(cls, store: Store, run_id: str, judging_id: str) -> Self | None:
        """A run can be complete and still lack the trials whose setup failed."""
        run = read_run(store, run_id) | read_run_state(store, run_id)
        if run["kind"] not in AGENT_KINDS or (run["status"] == "complete" and not has_incomplete_trials(store, run_id)):
            return None
        return cls(run, task_rows(store, run_id), read_stored_run(store, run_id, judging_id))


def resume_bench(stored: StoredBench, home: Path, overrides: Overrides) -> Report:
    """Configurations may hold secrets, so they are read again and held against their digests. `auth` may change."""
    if overrides.workers.are_many:
        raise InputError(
            "Coding agents always run on this machine, with the --jobs of the original run. Leave out --workers and"
            " --dask."
        )
    run, origin, judged = stored.run, stored.judged.origin, stored.judged
    manifest = origin["manifest"] | {"tasks": [json.loads(row["definition"]) for row in stored.tasks]}
    file = Path(origin["manifest_file"])
    suite = suite_of(_with_credentials(manifest, file), file)
    with contextlib.closing(Catalogue(suite.repository)) as catalogue:
        subjects = [_unchanged_subject(row, catalogue) for row in judged.subject_rows]
    keys = json.loads(run["settings"]) | {key: origin[key] for key in RUN_OPTIONS if key in origin}
    keys["sandbox"] = sandbox.is_used(allow_unsandboxed=overrides.workers.allow_unsandboxed)
    keys |= {"judge_model": judged.judges, "models": judged.settings.models | catalogue.project.models}
    keys["judge_instructions"] = judged.settings.judge_instructions
    if (ceiling_usd := overrides.keys.get("max_cost_usd")) is not None:
        keys["max_cost_usd"] = ceiling_usd
    settings = validate(AgentSettings, keys, "The settings").with_models(overrides.models)
    bench = AgentBench(suite, subjects, catalogue.project, settings, run["kind"])
    plan = dataclasses.replace(plan_bench(bench), run_id=run["run_id"], judging_id=judged.judging_id, is_stored=True)
    if suite_hash(plan.tasks.values()) != run["suite_hash"]:
        raise InputError(
            f"A verifier in {suite.folder}, or a command with a credential, has changed since this run began. Restore"
            " it, or start a new run."
        )
    tasks = {id: task.model_copy(update={"source": suite.tasks[id]}) for id, task in judged.tasks.items()}
    return _run(bench, dataclasses.replace(plan, tasks=tasks, judges=judged.judges), home, ())


def _with_credentials(stored: dict[str, Any], file: Path) -> dict[str, Any]:
    """Those that were written into a command are never stored, so they come from the manifest."""
    if not is_masked([stored["agent"], [task.get(key) for task in stored["tasks"] for key in _COMMANDS]]):
        return stored
    given = validate(Manifest, read_document(file), str(file)).model_dump(mode="json", by_alias=True)
    by_id = {task["id"]: task for task in given["tasks"]}
    whole: dict[str, Any] = restored(stored, given | {"tasks": [by_id.get(task["id"]) for task in stored["tasks"]]})
    if is_masked(whole["agent"]):
        raise InputError(f"{file}: the agent's command has changed since this run began. Restore it.")
    return whole


def _run(bench: AgentBench, plan: RunPlan, home: Path, definition: Iterable[Record]) -> Report:
    workspaces = Workspaces(bench.suite, bench.project, is_sandboxed=bench.settings.sandbox)
    if found := problems(bench, workspaces):
        raise InputError("\n".join(found))
    require_ready(plan)
    clear_leftovers(scratch_base(bench.suite.repository))
    with undisturbed(bench), contextlib.closing(workspaces):
        checkout = None if bench.settings.sandbox else Checkout(bench.suite.repository, home)
        require_working_commands(bench, plan, workspaces)
        with open_context(plan, home) as context:
            context.share(*filter(None, [workspaces, checkout]))
            report = run_pipeline(context, definition)
    _save(report, home)
    return context.unless_interrupted(report)


def _save(report: Report, home: Path) -> None:
    """An export for other tools. The warehouse is the record, so a failure here loses nothing."""
    try:
        with writing(home / report.kind / f"{report.name.replace('/', '-')}.json") as draft:
            draft.write_text(report.to_json(), "utf-8")
    except InputError as error:
        current_progress().note(f"{error} The run itself is stored.")


def _unchanged_subject(row: dict[str, Any], catalogue: Catalogue) -> AgentSubject:
    options, definition = json.loads(row["options"]), json.loads(row["definition"])
    configuration, before = catalogue.read(options["configuration"]), definition["parts"]
    if "replaces" not in definition:
        configuration = configuration.as_first_read(before)
    if without := options.get("without"):
        others = ablations(configuration, without["file"])
        configuration = others[min(without["number"], len(others)) - 1]
    if configuration.digest != options["digest"]:
        after = configuration.parts
        changed = sorted(part for part in before | after if before.get(part) != after.get(part))
        raise InputError(
            f'The configuration "{configuration.name}" has changed since this run began:'
            f" {first_few(changed)}. Restore it, or start a new run."
        )
    setup = AgentSetup(model=row["model"], effort=options["effort"], budget_usd=options["budget_usd"])
    return AgentSubject(row["subject"], configuration, setup)
