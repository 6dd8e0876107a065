"""Commands that move runs into and out of a home."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import worthit
from worthit.cli import options
from worthit.cli.output import emit, require_publishable, spend_and_emit
from worthit.cli.progress import tell


def import_(
    file: Annotated[
        list[Path],
        Argument(
            metavar="FILE", help="Score tables, logs of Inspect, promptfoo or lm-evaluation-harness, or one export."
        ),
    ],
    metric: Annotated[
        str | None, Option(metavar="NAME", help="Which metric is the score, if the logs have several.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The run's name. By default, the file's name.")
    ] = None,
    baseline: Annotated[str | None, Option(metavar="SUBJECT", help="The subject to compare against.")] = None,
    tag: options.Tags = None,
    slices: Annotated[
        list[str] | None,
        Option("--slices", metavar="COLUMNS", help="Extra columns to report each value of, separated by commas."),
    ] = None,
    encoding: options.Encoding = None,
    volume: options.Volume = None,
    full: options.Full = False,
    strict: options.Strict = False,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Import scores from other tools, or an exported run."""
    columns = [column for given in slices or () for column in given.split(",") if column.strip()]
    report = spend_and_emit(
        lambda: worthit.import_run(
            *file,
            metric=metric,
            name=name,
            baseline=baseline,
            tags=tag or (),
            slices=columns,
            encoding=encoding,
            remote=remote,
            home=home,
        ),
        format,
        output,
        volume,
        full,
    )
    require_publishable(report, strict=strict)


def export(
    run: options.Run,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="The file for the whole run.")] = None,
    deploy: Annotated[
        Path | None,
        Option(metavar="DIR", help="The directory for the chosen subject's module, prompts and nightly benchmark."),
    ] = None,
    home: options.Home = None,
) -> None:
    """Write a complete run to one file, for `diff` and `import`, or its chosen subject, ready to deploy."""
    deployment = worthit.export_run(run, output, deploy=deploy, home=home)
    if output:
        tell(f"Wrote {output}.")
    if deployment:
        emit(deployment, None, None)


def snapshot(
    file: Annotated[Path, Argument(metavar="FILE", help="The file to write, such as copy.duckdb.")],
    home: options.Home = None,
) -> None:
    """Write a consistent copy of the warehouse, to keep open in a notebook or a BI tool."""
    worthit.snapshot(file, home=home)
    tell(f"Wrote {file}.")
