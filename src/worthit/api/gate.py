"""Comparing two runs, and choosing the run that later ones are compared with."""

from pathlib import Path
from typing import Any

from worthit.api.history import reading, setup_of
from worthit.flows import against
from worthit.flows.sharing import Remote, fetch_reference, fetch_run, push_after, remote_of_home
from worthit.report.document import printable
from worthit.report.gate.diff import Diff, diff
from worthit.report.run.report import Report
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.spec.gate import ACCEPTED
from worthit.stages.rank.diff import limits_of
from worthit.warehouse.accepted import unfit_as_reference
from worthit.warehouse.lookup import find_judging, find_whole_run
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.setup import Setup

RunOrFile = str | Path | Report


def diff_runs(a: RunOrFile, b: RunOrFile, *, remote: str | None = None, home: Home = None, **gate: Any) -> Diff:
    """Compares run B with run A. Either may be a report or an exported file, and A may be "accepted".

    `max_score_drop`, `max_cost_rise`, `max_latency_rise` and `match` replace those of B's `gate`.
    """
    home = home or (b.home if isinstance(b, Report) else None)
    shared = remote_of_home(home_folder(home), remote)
    later = _setup(b, home, shared)
    limits, name = limits_of(later.facts).changed(**gate), later.facts.run["name"]
    if a != ACCEPTED:
        return diff(_setup(a, home, shared), later, limits=limits)
    if shared:
        fetch_reference(home_folder(home), shared, name)
    with reading(home) as store:
        found = against.accepted_reference(store, name, before=later.facts)
    if not found.run:
        raise InputError(f'No run of "{name}" is accepted yet. Choose one with `worthit accept RUN`.')
    return diff(found.run, later, found.followers, limits)


def assert_no_regression(report: RunOrFile, reference: RunOrFile = ACCEPTED, *, home: Home = None, **gate: Any) -> Diff:
    """For pytest: raises `AssertionError` with the diff unless the gate passes. It takes the options of `diff_runs`."""
    __tracebackhide__ = True  # pytest then shows the caller's line.
    found = diff_runs(reference, report, home=home, **gate)
    if found.outcome != "passed":
        raise AssertionError(f"{printable(found.headline)}\n\n{found}")
    return found


def accept(run: str = "latest", *, remote: str | None = None, home: Home = None) -> str:
    """Makes a run the reference for later runs of its name, and returns its id."""
    folder, shared = home_folder(home), remote_of_home(home_folder(home), remote)
    if shared:
        fetch_run(folder, shared, run)
    with reading(home) as store:
        facts = read_facts(store, *find_judging(store, None, find_whole_run(store, run)))
    run_id = str(facts.run["run_id"])
    if problem := unfit_as_reference(facts):
        raise InputError(f"Run {run_id} can't be the reference, since {problem}.")
    against.accept(folder, run_id, facts.run["name"])
    push_after(folder, shared)
    return run_id


def _setup(run: RunOrFile, home: Home, remote: Remote | None) -> Setup:
    if isinstance(run, Report):
        return setup_of(run.run_id, run.home or home, judging=run.judging_id)
    return setup_of(run, home, remote)
