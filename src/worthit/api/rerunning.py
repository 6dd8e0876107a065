"""Further work on stored runs."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from worthit.flows.overrides import Overrides
from worthit.flows.prefect import server
from worthit.flows.sharing import pushing
from worthit.flows.stored_report import read_report
from worthit.readers.benchmark_file import load_benchmark
from worthit.readers.manifest import rubrics_in
from worthit.report.history.runs import read_runs
from worthit.report.run.rejudged import Rejudged, RejudgedRuns
from worthit.report.run.report import Report
from worthit.spec.benchmark import Benchmark
from worthit.spec.command_line import command_line
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.spec.validation import validate
from worthit.spec.workers import Workers
from worthit.warehouse.finished import runs_with_finished_trials
from worthit.warehouse.history import read_run
from worthit.warehouse.lookup import find_judging, find_whole_run
from worthit.warehouse.records import PromotionRecord
from worthit.warehouse.store import open_history
from worthit.warehouse.transfer import append


def resume(
    run: str = "latest",
    *,
    judging: str | None = None,
    cancel: bool = False,
    max_cost_usd: float | None = None,
    benchmark: Benchmark | str | Path | None = None,
    models: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    batch: bool | None = None,
    wait: bool | None = None,
    workers: int = 1,
    dask: str | None = None,
    allow_unsandboxed: bool = False,
    remote: str | Path | None = None,
    home: Home = None,
) -> Report:
    """Starts a run's unfinished trials again, and fills its missing scores. Earlier spend counts against the ceiling.

    `judging` limits the work to one judging. `benchmark` and `models` supply the models' settings, if those need
    fixing or contained credentials. `batch` and `wait` are as the run had them, unless given. `cancel` cancels its open
    batches, stores what they had finished, and sends nothing new.
    """
    keys = {"max_cost_usd": max_cost_usd, "concurrency": concurrency, "batch": batch, "wait": wait}
    overrides = dataclasses.replace(
        _overrides(benchmark, models, workers, dask, allow_unsandboxed, **keys), cancel=cancel
    )
    from worthit.flows.resume import resume_run

    with pushing(home_folder(home), remote, overrides.benchmark):
        return resume_run(home_folder(home), run, overrides, judging)


def has_a_gate(run: str, home: Home) -> bool:
    """For front ends: whether it was started against a reference, or to become the first."""
    with open_history(home_folder(home)) as store:
        origin = json.loads(read_run(store, find_whole_run(store, run))["origin"])
    return bool(origin.get("against") or origin.get("is_first"))


def rejudge(
    run: str = "latest",
    *,
    judge_model: str | Sequence[str] | None = None,
    judge_instructions: str | None = None,
    pairwise: bool | str | None = None,
    max_cost_usd: float | None = None,
    benchmark: Benchmark | str | Path | None = None,
    models: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    batch: bool | None = None,
    wait: bool | None = None,
    workers: int = 1,
    dask: str | None = None,
    allow_unsandboxed: bool = False,
    promote: bool = False,
    remote: str | Path | None = None,
    home: Home = None,
) -> Rejudged:
    """Scores a run's stored outputs again, as a new judging. `benchmark` can supply changed rubrics and checks.

    `pairwise` compares each output with the baseline's. It is True, or what "better" means.
    """
    keys: dict[str, Any] = {"judge_model": judge_model, "max_cost_usd": max_cost_usd, "concurrency": concurrency}
    keys |= {"judge_instructions": judge_instructions, "batch": batch, "wait": wait}
    overrides = _overrides(benchmark, models, workers, dask, allow_unsandboxed, **keys)
    from worthit.flows.rejudge import Rejudging

    with pushing(home_folder(home), remote, overrides.benchmark):
        return Rejudging(home_folder(home), run, overrides, pairwise).run(promote=promote)


def rejudge_runs(
    *,
    name: str | None = None,
    since: date | None = None,
    judge_model: str | Sequence[str] | None = None,
    judge_instructions: str | None = None,
    pairwise: bool | str | None = None,
    max_cost_usd: float | None = None,
    benchmark: Benchmark | str | Path | None = None,
    models: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    batch: bool | None = None,
    wait: bool | None = None,
    workers: int = 1,
    dask: str | None = None,
    allow_unsandboxed: bool = False,
    promote: bool = False,
    remote: str | Path | None = None,
    home: Home = None,
) -> RejudgedRuns:
    """Re-judges the sweeps of this name, or since this day, newest first and under one ceiling for all."""
    keys: dict[str, Any] = {"judge_model": judge_model, "max_cost_usd": max_cost_usd, "concurrency": concurrency}
    keys |= {"judge_instructions": judge_instructions, "batch": batch, "wait": wait}
    overrides = _overrides(benchmark, models, workers, dask, allow_unsandboxed, **keys)
    from worthit.flows.rejudge import Rejudging
    from worthit.flows.rejudge_runs import rejudge_all

    start = since and (since if isinstance(since, datetime) else datetime.combine(since, time())).astimezone()
    with open_history(home_folder(home)) as store:
        judged = runs_with_finished_trials(store)
        runs = [run for run in read_runs(store, name, kind=None if name else "sweep") if run.run_id in judged]
    chosen = [run.run_id for run in runs if run.status != "running" and (not start or run.started_at >= start)]
    if not chosen:
        listing = command_line("runs", home=home_folder(home))
        raise InputError(f"No finished run has that name and date. `{listing}` lists the runs.")
    with pushing(home_folder(home), remote, overrides.benchmark):
        return rejudge_all([Rejudging(home_folder(home), run, overrides, pairwise) for run in chosen], promote)


def promote(judging: str, *, remote: str | Path | None = None, home: Home = None) -> Report:
    """Makes a judging the default for its run. It does not change any score."""
    folder = home_folder(home)
    with pushing(folder, remote):
        with open_history(folder) as store:
            run_id, judging_id = find_judging(store, judging)
        append(folder, run_id, [PromotionRecord(run_id=run_id, judging_id=judging_id)])
    with open_history(folder) as store:
        return read_report(store, run_id, judging_id)


def _overrides(
    benchmark: Benchmark | str | Path | None,
    models: Mapping[str, Any] | None,
    workers: int,
    dask: str | None,
    allow_unsandboxed: bool,
    **keys: Any,
) -> Overrides:
    loaded = (
        rubrics_in(Path(benchmark)) or load_benchmark(benchmark) if isinstance(benchmark, str | Path) else benchmark
    )
    where = validate(Workers, {"workers": workers, "dask": dask, "allow_unsandboxed": allow_unsandboxed}, "The options")
    server.start_early()
    return Overrides(loaded, models or {}, keys, where)
