"""Commands that work further on a stored run."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import worthit
from worthit.cli import gate, options
from worthit.cli.output import emit, exit_by, spend_and_emit
from worthit.cli.progress import tell
from worthit.spec.errors import InputError


def resume(
    run: options.Run,
    judging: Annotated[str | None, Option(metavar="ID", help="Finish only this judging.")] = None,
    cancel: Annotated[
        bool, Option("--cancel", help="Cancel the run's open batches, keep what they finished, and send nothing new.")
    ] = False,
    max_cost: Annotated[
        float | None,
        Option(metavar="USD", help="A new cost ceiling. What the run has already spent counts against it."),
    ] = None,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="For a run that had --against, exit with code 4 on a regression.")
    ] = False,
    benchmark: options.ModelSettingsFile = None,
    price: options.Prices = None,
    concurrency: options.Concurrency = None,
    batch: options.Batch = None,
    wait: options.Wait = None,
    workers: options.Workers = 1,
    dask: options.Dask = None,
    volume: options.Volume = None,
    full: options.Full = False,
    allow_unsandboxed: options.AllowUnsandboxed = False,
    strict: options.Strict = False,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Finish a run by running its unfinished trials and filling in missing scores."""
    from worthit.api.rerunning import has_a_gate

    if fail_on_regression and not has_a_gate(run, home):
        raise InputError("--fail-on-regression needs a run that was started with --against.")
    keys: dict[str, Any] = {"benchmark": benchmark, "models": options.priced_models(price), "concurrency": concurrency}
    keys |= {"batch": batch, "wait": wait}
    keys |= {"workers": workers, "dask": dask, "allow_unsandboxed": allow_unsandboxed}
    report = spend_and_emit(
        lambda: worthit.resume(
            run, judging=judging, cancel=cancel, max_cost_usd=max_cost, remote=remote, home=home, **keys
        ),
        format,
        output,
        volume,
        full,
    )
    exit_by(report, strict=strict)
    if fail_on_regression:
        gate.require_passed(report.gate)


def rejudge(
    run: Annotated[
        str | None, Argument(metavar="[RUN]", help="The run to re-judge. Leave it out if you use --name or --since.")
    ] = None,
    judge_model: options.JudgeModels = None,
    judge_instructions: options.JudgeInstructions = None,
    pairwise: Annotated[
        bool | None,
        Option("--pairwise/--no-pairwise", help="Compare each output with the baseline's, or grade each by itself."),
    ] = None,
    benchmark: Annotated[
        Path | None, Option(metavar="FILE", help="Take model settings, rubrics and checks from this file.")
    ] = None,
    max_cost: options.CommandCeiling = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Re-judge every run with this name.")] = None,
    since: Annotated[
        datetime | None, Option(metavar="DATE", help="Re-judge only runs since this date, such as 2026-11-30.")
    ] = None,
    promote: Annotated[bool, Option("--promote", help="Make the new judging the default, if it finishes.")] = False,
    price: options.Prices = None,
    concurrency: options.Concurrency = None,
    batch: options.Batch = None,
    wait: options.Wait = None,
    workers: options.Workers = 1,
    dask: options.Dask = None,
    volume: options.Volume = None,
    full: options.Full = False,
    allow_unsandboxed: options.AllowUnsandboxed = False,
    strict: options.Strict = False,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Score a run's stored outputs again, as a new judging."""
    if bool(run) == bool(name or since):
        raise InputError("Give either one RUN, or --name and --since for many.")
    if volume and not run:
        raise InputError("--volume is for the report of one RUN. Leave it out with --name and --since.")
    keys: dict[str, Any] = {"judge_model": judge_model, "benchmark": benchmark, "max_cost_usd": max_cost, "home": home}
    keys |= {"promote": promote, "pairwise": pairwise, "judge_instructions": judge_instructions}
    keys |= {"models": options.priced_models(price), "concurrency": concurrency}
    keys |= {"batch": batch, "wait": wait}
    keys |= {"workers": workers, "dask": dask, "allow_unsandboxed": allow_unsandboxed, "remote": remote}
    if run:
        exit_by(spend_and_emit(lambda: worthit.rejudge(run, **keys), format, output, volume, full), strict=strict)
    else:
        reports = spend_and_emit(
            lambda: worthit.rejudge_runs(name=name, since=since, **keys), format, output, full=full
        )
        exit_by(*reports, strict=strict)


def promote(
    judging: Annotated[str, Argument(metavar="JUDGING", help="The judging's id, or a unique prefix of it.")],
    volume: options.Volume = None,
    full: options.Full = False,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Make a judging the default for its run."""
    report = worthit.promote(judging, remote=remote, home=home)
    tell(f"Judging {report.judging_id} is now the default of run {report.run_id}.")
    emit(report, format, output, volume, full)
