"""The command that searches for a cheaper set-up."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import worthit
from worthit.cli import options
from worthit.cli.output import exit_by, prints_to_stderr, spend_and_emit


def optimize(
    file: Annotated[Path, Argument(metavar="FILE", help="A benchmark file. Its baseline is what you run today.")],
    max_cost: options.MaxCost = None,
    volume: options.Volume = None,
    margin: Annotated[
        float | None,
        Option(min=0, max=1, metavar="SCORE", help="How far below the baseline a set-up may be. By default 0.05."),
    ] = None,
    max_latency: Annotated[
        float | None, Option(metavar="S", help="Rule out set-ups whose 95th percentile is over this many seconds.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the candidates and bound the cost, without calling a model.")
    ] = False,
    judge_model: options.JudgeModels = None,
    price: options.Prices = None,
    concurrency: options.Concurrency = None,
    batch: options.Batch = None,
    wait: options.Wait = None,
    workers: options.Workers = 1,
    dask: options.Dask = None,
    allow_unsandboxed: options.AllowUnsandboxed = False,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="The run's name.")] = None,
    tag: options.Tags = None,
    full: options.Full = False,
    strict: options.Strict = False,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Find the cheapest set-up that is as good as today's, and confirm it on fresh tasks."""
    with prints_to_stderr():
        benchmark = worthit.load_benchmark(file)
    keys: dict[str, Any] = {
        "max_cost_usd": max_cost,
        "margin": margin,
        "max_latency_s": max_latency,
        "judge_model": judge_model,
        "models": options.priced_models(price),
        "concurrency": concurrency,
        "batch": batch,
        "wait": wait,
        "allow_unsandboxed": allow_unsandboxed,
        "name": name,
        "tags": tag and benchmark.tags + tag,
        "remote": remote,
    }
    if dry_run:
        spend_and_emit(lambda: worthit.optimize(benchmark, dry_run=True, **keys), format, output)
        return
    keys |= {"home": home, "workers": workers, "dask": dask}
    exit_by(spend_and_emit(lambda: worthit.optimize(benchmark, **keys), format, output, volume, full), strict=strict)
