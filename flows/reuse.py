"""Reuses an earlier run's finished trials, and their scores, where nothing that made them has changed."""

import dataclasses
import importlib.metadata
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from worthit.runtime.batches.selection import is_timed
from worthit.runtime.plan import RunPlan, plan_of
from worthit.runtime.progress import current_progress
from worthit.runtime.subjects import PythonSubject
from worthit.spec.benchmark import JUDGING_KEYS, Settings
from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError
from worthit.spec.function import Function
from worthit.spec.model_settings import ModelSettings
from worthit.spec.pairs import REFERENCE
from worthit.spec.subject import SINGLE_GENERATOR
from worthit.usercode.fingerprint import Fingerprints
from worthit.warehouse.deletion import runs_with_open_batches
from worthit.warehouse.judgings import judging_ids
from worthit.warehouse.lookup import find_judging, find_whole_run
from worthit.warehouse.records import AttemptRecord, GradingRecord, Record, Vote, now, trial_id_of
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.stored_run import StoredRun, read_attempts, read_fingerprints, read_gradings, read_stored_run

_LABELS = ("name", "is_baseline", "levels")
"""All else in a subject's definition may change what it says."""


def with_reuse(plan: RunPlan, home: Path, run: str) -> tuple[RunPlan, list[Record]]:
    """Returns a plan whose controls reuse trials too, and the records that its own subjects reuse."""
    with open_history(home) as store:
        reusable = _Reusable(store, run, plan)
    reused = list(reusable.take(plan.python_subjects))
    if reusable.edited:
        names = ", ".join(sorted(function.short_reference for function in reusable.edited))
        current_progress().note(
            f"This code may have changed since that run, so the work that depends on it is done again: {names}."
        )
    if not reused:
        current_progress().note(
            f'Nothing from "{run}" can be reused: no trial has the same task, subject and settings.'
        )
    elif reusable.order_seed is not None:  # In another order, it would begin with tasks that that run never reached.
        plan = plan.with_order(reusable.order_seed)
    return dataclasses.replace(plan, reuse=reusable.take), reused


class _Reusable:
    """What an earlier run has to offer, read before anything is spent."""

    def __init__(self, store: Store, run: str, plan: RunPlan) -> None:
        run_id, default_id = find_judging(store, None, find_whole_run(store, run))
        old = read_stored_run(store, run_id, default_id, to_generate=True)
        if old.kind != "sweep":
            raise InputError(f"Run {run_id} is not a sweep, and --reuse can only reuse the trials of a sweep.")
        if run_id in runs_with_open_batches(store.connection):
            resume = command_line("resume", run_id, home=store.home)
            raise InputError(
                f"Run {run_id} has open batches, whose trials would be paid for again. First run `{resume}`."
            )
        self._plan = plan
        self.order_seed = (old.settings.order_seed or 0) if old.settings.until_clear else None
        self._on_offer = _identities_on_offer(old, plan.settings)
        self.edited = _edited(store, run_id, plan.fingerprints)
        self._attempts = list(_same_attempts(store, old, plan, self.edited))
        self._gradings = _same_gradings(store, run_id, plan, self.edited)
        self._renamed: dict[str, str] = {}
        self._baseline = plan_of(old).baseline
        self._blocks_of_baseline = {
            (it.task_id, it.repetition) for it in self._attempts if it.subject == self._baseline
        }

    def take(self, subjects: Sequence[PythonSubject]) -> Iterator[Record]:
        plan, new_names = self._plan, self._claim(subjects)
        self._renamed |= new_names
        for attempt in self._attempts:
            if subject := new_names.get(attempt.subject):
                trial_id = trial_id_of(plan.run_id, subject, attempt.task_id, attempt.repetition)
                ids: dict[str, Any] = {"run_id": plan.run_id, "trial_id": trial_id}
                origin = attempt.reused_from or attempt.run_id
                yield dataclasses.replace(attempt, **ids, subject=subject, reused_from=origin, recorded_at=now())
                if (grading := self._gradings.get(attempt.trial_id)) and self._has_same_rivals(attempt):
                    votes = [Vote(**vote) for vote in grading["votes"] if vote["criterion"] not in REFERENCE.orders]
                    score = grading["score"]
                    yield GradingRecord(**ids, judging_id=plan.judging_id, score=score, votes=votes, is_reused=True)

    def _has_same_rivals(self, attempt: AttemptRecord) -> bool:
        """A score from a pair holds only against the same output, and lacks the pair that a gate needs."""
        plan = self._plan
        if not plan.tasks[attempt.task_id].is_pairwise:
            return True
        is_baseline_reused = self._renamed.get(self._baseline or "") == plan.baseline
        is_block_reused = (attempt.task_id, attempt.repetition) in self._blocks_of_baseline
        return is_baseline_reused and is_block_reused and not plan.has_reference_outputs

    def _claim(self, subjects: Sequence[PythonSubject]) -> dict[str, str]:
        """The new name by the old. Each old subject serves once, or two like subjects would share their luck."""
        same: dict[str, str] = {}
        for subject in sorted(subjects, key=lambda subject: subject.name not in self._on_offer):
            own = _identity(subject.definition, self._plan.settings)
            matches = [name for name, theirs in self._on_offer.items() if theirs == own]
            if matches and subject.is_built_in and self.edited.isdisjoint(subject.spec.tools or ()):
                old_name = subject.name if subject.name in matches else matches[0]
                same[old_name] = subject.name
                del self._on_offer[old_name]
        return same


def _identities_on_offer(old: StoredRun, settings: Settings) -> dict[str, dict[str, Any]]:
    if old.origin["versions"]["worthit"] != importlib.metadata.version("worthit"):
        return {}  # The built-in patterns may have changed.
    if settings.max_calls < old.settings.max_calls or settings.trial_timeout_s < old.settings.trial_timeout_s:
        return {}
    return {row["subject"]: _identity(json.loads(row["definition"]), old.settings) for row in old.subject_rows}


def _identity(definition: dict[str, Any], settings: Settings) -> dict[str, Any]:
    models = [definition.get("model", ""), *(role.get("model", "") for role in definition.get("roles", {}).values())]
    behaviour = {"model": [_behaviour(model, settings) for model in models]}
    return {"pattern": SINGLE_GENERATOR} | definition | dict.fromkeys(_LABELS) | behaviour


def _behaviour(model: str, settings: Settings) -> list[Any]:
    """The settings that can change what a model says. Its price, retries and rate can't."""
    own = settings.models.get(model, ModelSettings()).masked()
    return [model, own.api_base, own.params]


def _edited(store: Store, run_id: str, today: Fingerprints) -> set[Function]:
    """The tools and checks whose code isn't known to have been today's all through the run, resumes included."""
    return {
        Function(reference)
        for earlier in read_fingerprints(store, run_id)
        for reference in earlier.keys() & today.keys()
        if today[reference] is None or earlier[reference] != today[reference]
    }


def _same_attempts(store: Store, old: StoredRun, plan: RunPlan, edited: set[Function]) -> Iterator[AttemptRecord]:
    briefs = {id: task.brief_hash() for id, task in plan.tasks.items() if edited.isdisjoint(task.own_tools)}
    tasks = {id for id, task in old.tasks.items() if briefs.get(id) == task.brief_hash()}
    new = plan.settings
    limits_rose = new.max_calls > old.settings.max_calls or new.trial_timeout_s > old.settings.trial_timeout_s
    for attempt in read_attempts(store, old.run_id):
        may_finish_now = limits_rose and attempt.status == "failed" and attempt.limiter
        if attempt.task_id not in tasks or attempt.repetition > new.runs or may_finish_now:
            continue
        if attempt.duration_ms is not None or not is_timed(plan.tasks[attempt.task_id]):  # A batched trial has no time.
            yield attempt


def _same_gradings(store: Store, run_id: str, plan: RunPlan, edited: set[Function]) -> dict[str, dict[str, Any]]:
    """By old trial id, from any judging with the same judges and the same rubric. The default's win."""
    graded_by = {id: task.grading() for id, task in plan.tasks.items() if edited.isdisjoint(task.own_checks)}
    judges = [_behaviour(judge, plan.settings) for judge in sorted(plan.judges)]
    found: dict[str, dict[str, Any]] = {}
    for judging_id in judging_ids(store, run_id):
        old = read_stored_run(store, run_id, judging_id)
        is_asked_alike = all(getattr(old.settings, key) == getattr(plan.settings, key) for key in JUDGING_KEYS)
        has_same_judges = is_asked_alike and judges == [_behaviour(judge, old.settings) for judge in sorted(old.judges)]
        tasks = {
            id
            for id, task in old.tasks.items()
            if graded_by.get(id) == task.grading() and (has_same_judges or not task.needs_judge)
        }
        found |= {row["trial_id"]: row for row in read_gradings(store, run_id, judging_id) if row["task_id"] in tasks}
    return found
