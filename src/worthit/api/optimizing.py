"""Searching for a cheaper set-up."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from worthit.api.sweeps import defined_benchmark
from worthit.flows.prefect import server
from worthit.spec.benchmark import Benchmark
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.spec.validation import validate
from worthit.spec.workers import Workers

if TYPE_CHECKING:
    from worthit.report.run.dry_run import DryRun
    from worthit.report.run.report import Report

Source = Benchmark | str | Path | None


@overload
def optimize(benchmark: Source = None, *, dry_run: Literal[False] = False, **keys: Any) -> "Report": ...
@overload
def optimize(benchmark: Source = None, *, dry_run: Literal[True], **keys: Any) -> "DryRun": ...
def optimize(
    benchmark: Source = None,
    *,
    max_latency_s: float | None = None,
    volume: int | None = None,
    dry_run: bool = False,
    home: Home = None,
    remote: str | None = None,
    workers: int = 1,
    dask: str | None = None,
    allow_unsandboxed: bool = False,
    **keys: Any,
) -> "Report | DryRun":
    """Finds the cheapest set-up that is as good as the baseline, and confirms it on tasks that the search never used.

    It takes a benchmark and its `keys` as `run_benchmark` does. With `dry_run`, it only lists the candidates and bounds
    the cost.
    """
    defined = defined_benchmark(benchmark, keys)
    where = validate(Workers, {"workers": workers, "dask": dask, "allow_unsandboxed": allow_unsandboxed}, "The options")
    if max_latency_s is not None and not (isinstance(max_latency_s, int | float) and 0 < max_latency_s < math.inf):
        raise InputError(f"The limit on latency is {max_latency_s!r}, but must be a number of seconds above 0.")
    if not dry_run:
        server.start_early()
    from worthit.flows.optimize.dry_run import estimate_search
    from worthit.flows.optimize.plan import plan_search
    from worthit.flows.optimize.run import run_search
    from worthit.flows.sharing import remote_for
    from worthit.spec.volume import as_volume

    if volume is not None:
        volume = as_volume(volume)
    planned, shared = (
        plan_search(defined, max_latency_s, allow_unsandboxed=allow_unsandboxed),
        remote_for(remote, defined),
    )
    if dry_run:
        return estimate_search(planned, str(shared) if shared else None)
    return run_search(planned, home_folder(home), where, shared).at_volume(volume)
