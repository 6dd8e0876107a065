"""What each page of the web app shows. A function reads all of it in one turn at the warehouse."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from worthit.api.history import reading
from worthit.flows.stored_report import open_concluded, read_report
from worthit.report.gate.diff import Diff, diff
from worthit.report.history.runs import Runs, read_runs
from worthit.report.history.trend import Points, Trend, read_trend
from worthit.report.judgings import Judging, read_judgings
from worthit.report.run.overview import Overview, RunProgress, read_overview, read_progress
from worthit.report.run.report import Report
from worthit.report.trials.examples import Examples, read_examples
from worthit.report.trials.gaps import Gap, read_gaps
from worthit.report.trials.listing import Trials
from worthit.report.trials.read import read_trials
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError, suggest
from worthit.spec.task import OVERALL
from worthit.stages.rank.answers import tasks_in_cell
from worthit.warehouse.answers import tasks_wrong_in
from worthit.warehouse.history import default_judgings, read_run, run_filters, run_names
from worthit.warehouse.lookup import find_judging, find_run, require_known
from worthit.warehouse.read_facts import read_facts, read_setup
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.subjects import primary_baseline, subject_names
from worthit.warehouse.trials import trial_index


@dataclass(frozen=True)
class RunList:
    runs: Runs
    choices: dict[str, list[str]]
    """All the names, tags and kinds that runs can be filtered by."""
    progress: dict[str, list[RunProgress]]


@dataclass(frozen=True)
class Place:
    run_id: str
    name: str
    kind: str
    baseline: str | None
    judging: Judging


@dataclass(frozen=True)
class Narrowed:
    """To one cell of a confusion matrix, to the tasks in which one field differs, or to some of the pairs."""

    expected: str | None = None
    answer: str | None = None
    field: str | None = None
    logged: bool | None = None
    """Whether it is among the tasks that are graded by agreement."""
    pairs: Literal["wins", "ties", "losses", "orders_disagreed"] | None = None
    """The tasks that have at least one of these."""


@dataclass(frozen=True)
class RunName:
    run_id: str
    name: str
    started_at: datetime
    judging_id: str
    """Its default."""


def run_list(name: str | None, tag: str | None, kind: str | None, home: Home) -> RunList:
    with reading(home) as store:
        runs = read_runs(store, name, tag, kind)
        busy = [run.run_id for run in runs if run.status == "running" or run.is_being_rejudged]
        progress = {run_id: read_progress(store, run_id) for run_id in busy}
        return RunList(runs, run_filters(store), progress)


def run_progress(run: str, home: Home) -> list[RunProgress]:
    with reading(home) as store:
        return read_progress(store, find_run(store, run))


def run_overview(
    run: str, judging: str | None, home: Home, volume: int | None = None, by: Sequence[str] = ()
) -> Overview:
    with open_concluded(home_folder(home)) as store:
        return read_overview(store, read_report(store, *_ids(store, run, judging), by=by).at_volume(volume))


def overview_with_examples(report: Report, home: Home) -> tuple[Overview, Examples]:
    with open_history(home_folder(home)) as store:
        return read_overview(store, report), read_examples(store, report)


def cell_tasks(
    run: str, judging: str | None, subject: str, bucket: str, home: Home, narrowed: Narrowed
) -> tuple[Place, list[Gap]]:
    """Sorted by the size of the difference from the baseline, largest first, and then by the lowest scores."""
    with reading(home) as store:
        run_id, judging_id = _ids(store, run, judging)
        facts = read_facts(store, run_id, judging_id)
        require_known("subject", [subject], facts.kinds)
        require_known("category", [bucket], [*facts.categories, OVERALL])
        gaps = [gap for gap in read_gaps(store, facts, subject) if bucket in (gap.category, OVERALL)]
        if narrowed.field:
            kept = tasks_wrong_in(
                store, run_id, judging_id, subject, narrowed.field, is_agreement=bool(narrowed.logged)
            )
        elif narrowed.expected or narrowed.answer:
            cell = narrowed.expected or None, narrowed.answer or None
            kept = tasks_in_cell(facts, subject, cell, is_agreement=bool(narrowed.logged))
        elif narrowed.pairs:
            kept = {gap.task_id for gap in gaps if gap.pairs and getattr(gap.pairs, narrowed.pairs)}
        else:
            kept = set(facts.task_ids)
        gaps = [gap for gap in gaps if gap.task_id in kept]
        return _place(store, run_id, judging_id), sorted(gaps, key=lambda gap: -abs(gap.delta or 0))


def all_trials(
    run: str, judging: str | None, subject: str | None, bucket: str, home: Home
) -> tuple[Place, list[dict[str, Any]]]:
    """Also those that no cell of a scorecard stands for."""
    with reading(home) as store:
        ids = _ids(store, run, judging)
        require_known("subject", [subject], subject_names(store, ids[0]))
        return _place(store, *ids), trial_index(store, *ids, subject, None if bucket == OVERALL else bucket)


def task_trials(run: str, judging: str | None, task: str, subject: str | None, home: Home) -> tuple[Place, Trials]:
    with reading(home) as store:
        run_id, judging_id = _ids(store, run, judging)
        trials = read_trials(store, run_id, judging_id, task, subject)
        if not trials:
            raise InputError(f'This run has no trial of "{task}"{f" by {subject}" if subject else ""}.')
        return _place(store, run_id, judging_id), trials


def history(name: str | None, bucket: str, home: Home) -> tuple[Trend | None, list[RunName]]:
    """The trend of the runs with this name (by default, the newest run's name), and all runs, newest first."""
    with reading(home) as store:
        runs = [RunName(**row) for row in default_judgings(store)]
        names = [row["name"] for row in run_names(store)]
        if name and name not in names:
            raise InputError(f'No run is called "{name}". {suggest(name, set(names))}')
        if not names:
            return None, runs
        return read_trend(store, _points(home_folder(home)), name or names[0], bucket), runs


def stored_diff(a: tuple[str | None, str | None], b: tuple[str | None, str | None], home: Home) -> Diff:
    """Each is a run, a judging or both. Unlike `diff_runs`, it never treats a name as a file path."""
    if not (any(a) and any(b)):
        raise InputError("A diff needs two runs. Choose them on the History page.")
    with reading(home) as store:
        sides = (_ids(store, run, judging) if run else find_judging(store, judging) for run, judging in (a, b))
        earlier, later = (read_setup(store, *side) for side in sides)
    return diff(earlier, later)


@functools.cache
def _points(home: Path) -> Points:
    return Points()


def _ids(store: Store, run: str, judging: str | None) -> tuple[str, str]:
    return find_judging(store, judging, find_run(store, run))


def _place(store: Store, run_id: str, judging_id: str) -> Place:
    run, baseline = read_run(store, run_id), primary_baseline(store, run_id)
    return Place(run_id, run["name"], run["kind"], baseline, read_judgings(store, run_id)[judging_id])
