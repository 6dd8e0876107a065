"""Starting a sweep."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worthit.flows.prefect import server
from worthit.readers.benchmark_file import define_benchmark, load_benchmark
from worthit.readers.task_file import task_loader
from worthit.spec.benchmark import Benchmark
from worthit.spec.environment import Home, home_folder
from worthit.spec.gate import ACCEPTED
from worthit.spec.registry import Registry
from worthit.spec.validation import validate
from worthit.spec.workers import Workers

if TYPE_CHECKING:
    from worthit.report.run.dry_run import DryRun
    from worthit.report.run.report import Report


def run_benchmark(
    benchmark: Benchmark | str | Path | None = None,
    *,
    home: Home = None,
    reuse: str | None = None,
    against: str | Path | None = None,
    remote: str | None = None,
    workers: int = 1,
    dask: str | None = None,
    allow_unsandboxed: bool = False,
    **keys: Any,
) -> "Report":
    """Runs a benchmark, a benchmark file, or just the `keys` of one. If you give both, the keys override the file.

    Given only `subjects`, it runs just those: it adds no baseline but a log's own answers. `against` is "accepted", a
    run or an exported file. Each subject is then compared with its own scores there, and the report has a `gate`.
    """
    whole = load_benchmark(benchmark) if isinstance(benchmark, str | Path) else benchmark
    defined = defined_benchmark(whole, keys | {"until_clear": stops_when_clear(against, keys.get("until_clear"))})
    where = validate(Workers, {"workers": workers, "dask": dask, "allow_unsandboxed": allow_unsandboxed}, "The options")
    server.start_early()
    from worthit.api.history import setup_of
    from worthit.flows.against import Against, for_a_new_run
    from worthit.flows.sharing import remote_for
    from worthit.flows.sweep import run_sweep

    folder, shared, earlier = home_folder(home), remote_for(remote, defined), None
    if against == ACCEPTED:
        earlier = for_a_new_run(
            folder, defined, shared, is_partial=bool(whole and len(defined.tasks) < len(whole.tasks))
        )
    elif against is not None:
        earlier = Against(setup_of(against, home, shared, with_outputs=defined.has_pairs), is_accepted=False)
    return run_sweep(defined, folder, where, reuse, earlier, shared)


def stops_when_clear(against: str | Path | None, until_clear: bool | None) -> bool | None:
    """None leaves it to the benchmark, as in a nightly run."""
    return True if until_clear is None and against not in (None, ACCEPTED) else until_clear


def compare_patterns(registry: Registry, patterns: Sequence[Any], *, home: Home = None, **keys: Any) -> "Report":
    """Runs these patterns of the registry, and the baseline unless `baseline=False`. See `run_benchmark`."""
    return run_benchmark(registry=registry, patterns=patterns, home=home, **keys)


def dry_run(
    benchmark: Benchmark | str | Path | None = None,
    *,
    remote: str | None = None,
    allow_unsandboxed: bool = False,
    **keys: Any,
) -> "DryRun":
    """Returns what `run_benchmark` would do, with bounds on its calls and cost. It does not call any model."""
    defined = defined_benchmark(benchmark, keys)
    from worthit.flows.dry_run import estimate
    from worthit.flows.sharing import remote_for
    from worthit.flows.sweep import plan_sweep

    shared = remote_for(remote, defined) if any(task.logged for task in defined.tasks) else None
    return estimate(plan_sweep(defined, allow_unsandboxed=allow_unsandboxed), str(shared) if shared else None)


def serve_schedule(
    file: Path, cron: str, timezone: str, max_cost_usd: float | None, home: Home, allow_unsandboxed: bool
) -> None:
    """For front ends: nightly sweeps on this machine."""
    from worthit.flows.schedule import serve_nightly

    serve_nightly(file.absolute(), cron, timezone, max_cost_usd, home_folder(home), allow_unsandboxed)


def defined_benchmark(benchmark: Benchmark | str | Path | None, keys: dict[str, Any]) -> Benchmark:
    if benchmark is not None:
        given = benchmark if isinstance(benchmark, Benchmark) else load_benchmark(benchmark)
        models = keys.pop("models", None) or {}
        changed = given.changed("The options", task_loader(Path()), **keys).with_models(models)
        return changed.without_batches() if keys.get("batch") is False else changed
    defined = define_benchmark(**keys)
    if not defined.subjects or keys.keys() & {"patterns", "grid"}:
        return defined
    models = [
        subject.model
        for subject in sorted(defined.subjects, key=lambda subject: not subject.is_baseline)
        if subject.model
    ]
    has_own_models = all(subject.model or subject.is_agent for subject in defined.subjects)
    model = keys.get("model") or (models[0] if models and has_own_models else None)
    return defined.changed("The benchmark", baseline=keys.get("baseline", defined.has_logged_answers), model=model)
