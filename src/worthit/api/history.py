"""Reading stored runs. Each function holds the warehouse only while it reads."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from worthit.flows.sharing import Remote, fetch_run
from worthit.flows.stored_report import open_concluded, read_report
from worthit.report.build import sliced
from worthit.report.history.runs import Runs, read_runs
from worthit.report.run.report import Report
from worthit.report.trials.gaps import Gaps, read_gaps
from worthit.report.trials.listing import Trials
from worthit.report.trials.read import read_trials
from worthit.runtime.progress import current_progress
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.spec.validation import as_list
from worthit.warehouse.lookup import find_judging, find_run, require_known
from worthit.warehouse.read_facts import read_facts, read_setup
from worthit.warehouse.setup import Setup
from worthit.warehouse.store import Store
from worthit.warehouse.subjects import subject_names
from worthit.warehouse.tasks import task_ids
from worthit.warehouse.transfer import open_export


def list_runs(*, name: str | None = None, tag: str | None = None, kind: str | None = None, home: Home = None) -> Runs:
    """Lists the stored runs, newest first."""
    with reading(home) as store:
        return read_runs(store, name, tag, kind)


def load_report(
    run: str = "latest",
    *,
    judging: str | None = None,
    baseline: str | None = None,
    categories: Sequence[str] = (),
    subjects: Sequence[str] = (),
    by: str | Sequence[str] = (),
    volume: int | None = None,
    home: Home = None,
) -> Report:
    """Recomputes a run's report. `run` is an id, a unique prefix, a name or "latest".

    `baseline` compares against another subject. `categories` and `subjects` only filter what is shown.
    `by` names columns of the tasks, and adds scores and verdicts for each of their values.
    `volume` also states costs for that many tasks.
    """
    with open_concluded(home_folder(home)) as store:
        ids = find_judging(store, judging, find_run(store, run))
        report = read_report(store, *ids, baseline, as_list(by)).at_volume(volume)
    return sliced(report, as_list(categories), as_list(subjects)) if categories or subjects else report


def list_trials(
    run: str = "latest",
    *,
    task: str | None = None,
    subject: str | None = None,
    judging: str | None = None,
    limit: int | None = None,
    failures_first: bool = False,
    home: Home = None,
) -> Trials:
    """Lists trials with their outputs, calls, criteria and the judge's reasons. `limit` caps the number of trials.

    `failures_first` starts each task with the repetition in which most trials failed.
    """
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise InputError(f"`limit` has to be a whole number of at least 1, and is {limit!r}.")
    with reading(home) as store:
        run_id, judging_id = find_judging(store, judging, find_run(store, run))
        require_known("task", [task], task_ids(store, run_id))
        require_known("subject", [subject], subject_names(store, run_id))
        return read_trials(store, run_id, judging_id, task, subject, limit, failures_first=failures_first)


def task_gaps(run: str, subject: str, *, judging: str | None = None, home: Home = None) -> Gaps:
    """Returns the subject's mean score on each task next to the baseline's, biggest loss first."""
    with reading(home) as store:
        facts = read_facts(store, *find_judging(store, judging, find_run(store, run)))
        require_known("subject", [subject], facts.kinds)
        return read_gaps(store, facts, subject)


@contextlib.contextmanager
def reading(home: Home) -> Iterator[Store]:
    """For results that have no warnings of their own to say that newer rows wait."""
    with open_concluded(home_folder(home)) as store:
        for note in store.notes:
            current_progress().note(note)
        yield store


def setup_of(
    run: str | Path, home: Home, remote: Remote | None = None, judging: str | None = None, *, with_outputs: bool = False
) -> Setup:
    is_file = isinstance(run, Path) or Path(run).is_file()
    if remote and not is_file:
        fetch_run(home_folder(home), remote, str(run))
    with open_export(Path(run)) if is_file else reading(home) as store:
        try:
            run_id = find_run(store, "latest" if is_file else str(run))
        except InputError as error:
            raise InputError(f"{error} There is also no file named {run}.") if Path(run).suffix else error from None
        return read_setup(store, *find_judging(store, judging, run_id), with_outputs=with_outputs)
