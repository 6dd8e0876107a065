"""Finds the runs that a new one is held against, and keeps the accepted reference of each name."""

import contextlib
import functools
import itertools
import json
from dataclasses import dataclass, field
from pathlib import Path

from worthit.flows.sharing import Remote, RemoteUnavailable, fetch_reference
from worthit.runtime.context import RunContext
from worthit.runtime.definition import judging_records, run_records
from worthit.runtime.plan import RunPlan
from worthit.runtime.progress import current_progress
from worthit.spec.benchmark import Benchmark
from worthit.spec.errors import InputError, suggest
from worthit.stages.rank.reference import Follower, Reference, reference_for
from worthit.warehouse.accepted import accepted_references, unfit_as_reference
from worthit.warehouse.connection import Unavailable, in_memory
from worthit.warehouse.facts import Facts
from worthit.warehouse.history import last_full_sweep, read_run
from worthit.warehouse.lines import insert
from worthit.warehouse.lookup import find_judging
from worthit.warehouse.read_facts import read_facts, read_setup
from worthit.warehouse.records import AcceptanceRecord
from worthit.warehouse.setup import Setup
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.transfer import append

NIGHTLY = "nightly"


@dataclass(frozen=True)
class Against:
    run: Setup | None = None
    """None on a first night, and if there is an obstacle."""
    followers: list[Follower] = field(default_factory=list)
    is_accepted: bool = True
    obstacle: str | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def is_first(self) -> bool:
        return not (self.run or self.obstacle)

    def reference_for(self, plan: RunPlan) -> Reference | None:
        names = [subject.name for subject in plan.subjects]
        for old, new in plan.settings.gate.match.items():
            if new not in names:
                raise InputError(
                    f'The gate matches {old}={new}, but no subject is called "{new}". {suggest(new, names)}'
                )
        if not self.run:
            return Reference(obstacle=self.obstacle) if self.obstacle else None
        with contextlib.closing(in_memory()) as connection:
            insert(connection, itertools.chain(run_records(plan), judging_records(plan)))
            planned = read_setup(Store(connection), plan.run_id, plan.judging_id)
        found = reference_for(planned, self.run, self.followers, plan.settings.gate.match, has_outputs=True)
        obstacle = found.obstacle_for(planned.facts)
        if obstacle and not self.is_accepted:
            raise InputError(f"This benchmark can't be compared with run {found.run_id}: {obstacle}.")
        return found.model_copy(update={"is_accepted": self.is_accepted, "warnings": [*self.warnings, *found.warnings]})


def accepted_reference(store: Store, name: str, before: Facts | None = None, *, with_outputs: bool = False) -> Against:
    """With `before`, only the runs that started before that one are pooled."""
    warnings = [f"The reference may be out of date. {note}" for note in store.notes]
    for found in accepted_references(store, name):
        run = read_setup(store, *find_judging(store, None, found.run_id), with_outputs=with_outputs)
        later = [read_setup(store, *find_judging(store, None, id)) for id in found.followers]
        followers = [
            Follower(setup, has_passed)
            for setup, has_passed in zip(later, found.followers.values(), strict=True)
            if not before or setup.facts.run["started_at"] < before.run["started_at"]
        ]
        return Against(run, followers, warnings=warnings)
    for waiting in store.waiting_runs:  # It may be the accepted one.
        store.require_all_of(waiting)
    return Against()


def for_a_new_run(home: Path, benchmark: Benchmark, remote: Remote | None, *, is_partial: bool = False) -> Against:
    """The run goes ahead whatever is wrong here, so that the night is not lost. Its gate then fails."""
    name, unreachable = benchmark.name, None
    read = functools.partial(accepted_reference, name=name, with_outputs=benchmark.has_pairs)
    try:
        if remote:
            fetch_reference(home, remote, name)
    except RemoteUnavailable as error:
        unreachable = str(error)
    try:
        with open_history(home) as store:
            found = read(store)
            last_night = _last_night(store, name) if found.is_first and not unreachable else None
        if last_night:
            accept(home, last_night, name, is_automatic=True)
            with open_history(home) as store:
                found = read(store)
    except Unavailable as error:
        return Against(obstacle=f"the history can't be read. {str(error).removesuffix('.')}")
    if found.is_first and is_partial:
        return Against(obstacle="no run is accepted yet, and this one has only some of the benchmark's tasks")
    if not unreachable:
        return found
    if found.is_first:  # The team may well have a reference, which this run must not take the place of.
        return Against(obstacle=f"the reference can't be fetched. {unreachable.removesuffix('.')}")
    return Against(found.run, found.followers, warnings=[f"The reference may be out of date. {unreachable}"])


def _last_night(store: Store, name: str) -> str | None:
    """Of a release that accepted none."""
    run_id = last_full_sweep(store, name, NIGHTLY)
    return run_id if run_id and not unfit_as_reference(read_facts(store, *find_judging(store, None, run_id))) else None


def accept_first(context: RunContext) -> None:
    """If the run that has just ended began when there was no reference, it becomes that, also after a resume."""
    with context.open_run() as store:
        run = read_run(store, context.run_id)
        if not json.loads(run["origin"]).get("is_first") or accepted_references(store, run["name"]):
            return
        facts = read_facts(store, context.run_id, context.judging_id)
    if problem := unfit_as_reference(facts):
        current_progress().note(f"There is no reference yet. This run can't be it, since {problem}.")
    else:
        context.write(AcceptanceRecord(run_id=context.run_id, is_automatic=True))
        _announce(context.run_id, run["name"])


def accept(home: Path, run_id: str, name: str, *, is_automatic: bool = False) -> None:
    append(home, run_id, [AcceptanceRecord(run_id=run_id, is_automatic=is_automatic)])
    _announce(run_id, name)


def _announce(run_id: str, name: str) -> None:
    current_progress().note(f'Run {run_id} is now the accepted reference for "{name}".')
