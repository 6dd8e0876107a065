"""Scores a run's stored outputs again, into a new judging."""

import dataclasses
from pathlib import Path
from typing import Any

from worthit.flows.overrides import Overrides
from worthit.flows.pipeline import run_pipeline
from worthit.flows.readiness import require_ready
from worthit.flows.stored_report import read_report
from worthit.flows.workers import open_workers
from worthit.report.run.rejudged import Rejudged, with_changes
from worthit.report.run.report import Report
from worthit.runtime.context import RunContext, open_context
from worthit.runtime.definition import judging_records
from worthit.runtime.plan import ID_LENGTH, RunPlan, judges_for, plan_of
from worthit.runtime.progress import current_progress
from worthit.spec.benchmark import JUDGING_KEYS, Benchmark, Settings
from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few
from worthit.spec.suite import may_shuffle, require_gradable
from worthit.spec.task import GRADING_FIELDS, NO_PROMPT, Task
from worthit.spec.validation import validate
from worthit.usercode.checks import require_callable
from worthit.usercode.fingerprint import Fingerprints
from worthit.usercode.loading import import_from
from worthit.warehouse.backlog import decided_python_checks
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.finished import count_finished, has_hidden_tools
from worthit.warehouse.history import read_run_state
from worthit.warehouse.journal import claim
from worthit.warehouse.judgings import waiting_rejudgings
from worthit.warehouse.lookup import find_judging, find_whole_run
from worthit.warehouse.records import PromotionRecord, new_id
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.stored_run import StoredRun, read_fingerprints, read_stored_run

_NOTHING_USD = 1e-12


class Rejudging:
    """Everything is checked when it is made, and nothing spent until it runs."""

    def __init__(self, home: Path, run: str, overrides: Overrides, pairwise: bool | str | None = None) -> None:
        self._home, self._workers = home, overrides.workers
        self.report: Rejudged | None = None
        self.spent_usd = self.ceiling_usd = 0.0
        with open_history(home) as store:
            run_id, default_id = find_judging(store, None, find_whole_run(store, run))
            _require_rejudgeable(store, run_id)
            stored = read_stored_run(store, run_id, default_id)
            self.trials = count_finished(store, run_id)["trials"]
            hides_tools = has_hidden_tools(store, run_id)
            self._old_report = read_report(store, run_id, default_id)
            decided, fingerprints = decided_python_checks(store, run_id), read_fingerprints(store, run_id)
        regraded = _regraded(stored, overrides.benchmark) if overrides.benchmark else {}
        if pairwise is not None:
            regraded |= _in_pairs(stored, regraded, pairwise)
        self._changed_tasks = list(({task.id: task for task in stored.changed_tasks} | regraded).values())
        tasks = stored.tasks | regraded
        if any(task.is_pairwise for task in tasks.values()):
            _require_a_rival(stored)
        if stored.kind in AGENT_KINDS and not any(task.needs_judge for task in tasks.values()):
            raise InputError(
                f"Run {run_id} is an agent benchmark without a rubric. Its verify command needs each trial's clone,"
                " and the clones are deleted. Run it again with the new verifier, or pass a manifest with rubrics as"
                " --benchmark FILE."
            )
        try:
            require_gradable(tasks.values())
        except InputError as error:
            ways = "--benchmark FILE supplies these, for tasks of the same id and prompt. --pairwise needs no file."
            raise InputError(f"{error} {ways}") from None
        if stored.folder:
            import_from(stored.folder)
        if overrides.benchmark:
            import_from(overrides.benchmark.folder)
        for task in tasks.values():
            undecided = {id(it.check): it.check for it in task.criteria if it.check and it.text not in decided}
            require_callable(undecided.values(), task)
        inherited = (overrides.benchmark and overrides.benchmark.judge_model) or stored.judges
        source = overrides.benchmark if overrides.benchmark and stored.kind not in AGENT_KINDS else stored.settings
        judging = {key: getattr(source, key) for key in JUDGING_KEYS}
        if hides_tools and (
            judging["judge_sees"] == "transcript"
            or any(check.tool_called for task in tasks.values() for check in task.checks)
        ):
            raise InputError(
                f"Run {run_id} has trials whose tool calls were not stored, so their tool use can't be graded."
            )
        # How long the run could wait says nothing about this command.
        timing = {key: getattr(overrides.benchmark or Settings(), key) for key in ("batch", "wait")}
        settings = overrides.applied_to(
            stored.settings.model_copy(update={"judge_model": inherited, "max_cost_usd": None, **judging, **timing})
        )
        judges = judges_for(tasks.values(), settings.judge_model)
        if not judges and any(task.needs_judge for task in tasks.values()):
            raise InputError(f"Run {run_id} had no judge. Name one with --judge-model.")
        self.plan = dataclasses.replace(
            plan_of(stored),
            judging_id=new_id(ID_LENGTH),
            settings=settings,
            tasks=tasks,
            judges=judges,
            allow_unsandboxed=overrides.workers.allow_unsandboxed,
        )
        if overrides.benchmark:
            self.plan = dataclasses.replace(self.plan, rechecked_tasks=_rechecked(stored, self.plan, fingerprints))
        require_ready(self.plan)
        with open_history(home) as store:
            for judging_id in waiting_rejudgings(store, run_id, judges):
                resume = command_line("resume", run_id, "--judging", judging_id, home=home)
                raise InputError(
                    f"Run {run_id} is already being re-judged by that judge, in batches. Collect them with `{resume}`,"
                    " or add --cancel to that."
                )

    def run(self, *, promote: bool, others_usd: float = 0, leaves_batches: bool = False) -> Rejudged:
        """`others_usd` of the ceiling has gone to other runs. If it has run before, it goes on."""
        plan = dataclasses.replace(self.plan, leaves_batches=leaves_batches)
        if ceiling_usd := plan.settings.max_cost_usd:
            self.ceiling_usd = max(ceiling_usd - others_usd, _NOTHING_USD)
            left = {"max_cost_usd": self.ceiling_usd}
            plan = dataclasses.replace(plan, settings=plan.settings.model_copy(update=left))
        definition = () if self.report else judging_records(plan, self._changed_tasks, promote=promote)
        with (
            claim(self._home, plan.judging_id),
            open_context(plan, self._home) as context,
            open_workers(context, self._workers) as pool,
        ):
            report = run_pipeline(context, definition, pool)
            if promote:
                report = promoted_if_complete(context, report)
            with context.open_run() as store:
                self.report = with_changes(store, self._old_report, report)
            self.spent_usd = context.tally.spent_usd
            return context.unless_interrupted(self.report)


def promoted_if_complete(context: RunContext, report: Report) -> Report:
    judging_id = context.judging_id
    if report.judging_status == "complete":
        context.write(PromotionRecord(run_id=context.run_id, judging_id=judging_id))
        with context.open_run() as store:  # What it advises depends on which judging is the default.
            return read_report(store, context.run_id, judging_id)
    if context.plan.has_rounds:
        context.progress.note(f"Judging {judging_id} will be promoted once it is finished.")
    else:
        context.progress.note(f"Judging {judging_id} stopped early, so it was not promoted.")
    return report


def _require_rejudgeable(store: Store, run_id: str) -> None:
    run = read_run_state(store, run_id)
    if run["status"] == "running":
        raise InputError(f"Run {run_id} is still running. Wait for it, or stop it.")
    counts = count_finished(store, run_id)
    if not counts["trials"]:
        raise InputError(f"Run {run_id} has no finished trial to judge.")
    if counts["bare"] and run["kind"] not in AGENT_KINDS:
        raise InputError(
            f"Run {run_id} was imported without the `prompt` and `output` of some trials, so it can't be judged."
        )


def _rechecked(stored: StoredRun, plan: RunPlan, earlier: list[Fingerprints]) -> frozenset[str]:
    """The tasks whose expected answer, or the code of whose Python checks, may have changed since they were judged."""
    edited = {
        name for name, now in plan.fingerprints.items() if not now or any(old.get(name, now) != now for old in earlier)
    }
    return frozenset(
        id
        for id, task in plan.tasks.items()
        if task.expected != stored.tasks[id].expected or any(check.reference in edited for check in task.own_checks)
    )


def _regraded(stored: StoredRun, benchmark: Benchmark) -> dict[str, Task]:
    """The run's tasks that the benchmark grades differently, with its grading."""
    regraded, reworded = {}, []
    for new in benchmark.briefed_tasks():
        if old := stored.tasks.get(new.id):
            grading = {name: getattr(new, name) for name in GRADING_FIELDS}
            if old.logged:
                is_reference = bool(new.logged and new.logged.is_reference)
                grading["logged"] = old.logged.model_copy(update={"is_reference": is_reference})
            if _question(new) != _question(old):
                reworded.append(new.id)
            elif old.shuffle_choices and new.grading() != old.grading() and not may_shuffle(new):
                raise InputError(
                    f"{new.place}: the run shuffled this task's options, so a criterion can't name one by its letter."
                    ' Put the letter in "expected".'
                )
            elif (task := old.model_copy(update=grading)) != old:
                regraded[new.id] = task
    if reworded:
        note = "The benchmark's prompt differs for these tasks, so they keep their stored rubric"
        current_progress().note(f"{note}: {first_few(reworded, 10)}.")
    return regraded


def _in_pairs(stored: StoredRun, regraded: dict[str, Task], pairwise: bool | str) -> dict[str, Task]:
    """The tasks that it changes. With True, a task keeps what it says "better" means."""
    wanted = validate(Task, {"prompt": NO_PROMPT, "pairwise": pairwise}, "The options").pairwise or None
    return {
        id: task.model_copy(update={"pairwise": wanted})
        for id, task in (stored.tasks | regraded).items()
        if task.pairwise != wanted and not (wanted is True and task.is_pairwise)
    }


def _require_a_rival(stored: StoredRun) -> None:
    run = f"Run {stored.run_id}"
    if stored.kind in AGENT_KINDS:
        raise InputError(
            f"{run} is an agent benchmark. Its score is the verify command's, so it isn't judged in pairs."
        )
    if not plan_of(stored).baseline:
        how = "Import it again with --baseline" if stored.kind == "import" else "Name a `baseline`, and run it again"
        raise InputError(f"{run} has no baseline, so its outputs have nothing to be compared with in pairs. {how}.")


def _question(task: Task) -> tuple[Any, ...]:
    return task.prompt, task.choices, task.history, task.turns, task.user and task.user.goal
