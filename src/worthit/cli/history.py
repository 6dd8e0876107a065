"""Commands that read stored runs."""

from typing import Annotated, Literal

from typer import Option

import worthit
from worthit.cli import options
from worthit.cli.output import emit, format_for, require_publishable, write
from worthit.cli.progress import tell
from worthit.spec.errors import InputError

ROWS_SHOWN = 20
CHARACTERS_SHOWN = 2000


def runs(
    name: Annotated[str | None, Option("--name", metavar="NAME", help="List only runs with this name.")] = None,
    tag: Annotated[str | None, Option("--tag", metavar="TAG", help="List only runs with this tag.")] = None,
    kind: Annotated[
        str | None,
        Option("--kind", metavar="KIND", help="List only runs of this kind: sweep, import, bench, arena or study."),
    ] = None,
    format: options.Format = None,
    output: options.Output = None,
    home: options.Home = None,
) -> None:
    """List runs, newest first."""
    emit(worthit.list_runs(name=name, tag=tag, kind=kind, home=home), format, output)


def report(
    run: options.Run = "latest",
    judging: options.Judging = None,
    category: Annotated[
        list[str] | None, Option(metavar="NAME", help="Show only this category. Can be repeated.")
    ] = None,
    subject: Annotated[
        list[str] | None, Option(metavar="NAME", help="Show only this subject. Can be repeated.")
    ] = None,
    baseline: Annotated[str | None, Option(metavar="SUBJECT", help="Compare against this subject.")] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Add scores and verdicts for each value of this column. Can be repeated."),
    ] = None,
    volume: options.Volume = None,
    full: options.Full = False,
    strict: options.Strict = False,
    format: Annotated[
        Literal["table", "markdown", "json", "html"] | None,
        Option(help="By default, based on the extension of --output, or table. html is a single file with examples."),
    ] = None,
    output: options.Output = None,
    home: options.Home = None,
) -> None:
    """Recompute and print a run's report."""
    found = worthit.load_report(
        run,
        judging=judging,
        baseline=baseline,
        categories=category or (),
        subjects=subject or (),
        by=by or (),
        volume=volume,
        home=home,
    )
    if format_for(format, output, "html") == "html":
        from worthit.ui.run_page import report_file

        write(report_file(found, home), output)
    else:
        emit(found, format, output, full=full)
    require_publishable(found, strict=strict)


def show(
    run: options.Run = "latest",
    task: Annotated[str | None, Option(metavar="ID", help="Show only this task, with its failures first.")] = None,
    subject: Annotated[str | None, Option(metavar="NAME", help="Show only this subject.")] = None,
    losses: Annotated[
        str | None, Option(metavar="SUBJECT", help="List the tasks on which this subject lost most to the baseline.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help=f"Show only the first N. The default is {ROWS_SHOWN}, or no limit for JSON and with --output.",
        ),
    ] = None,
    full: Annotated[
        bool,
        Option("--full", help=f"Remove the default limit, and don't cut texts to {CHARACTERS_SHOWN:,} characters."),
    ] = False,
    judging: options.Judging = None,
    format: options.Format = None,
    output: options.Output = None,
    home: options.Home = None,
) -> None:
    """Print outputs, calls, and each criterion with the judge's reason."""
    is_brief = not (full or output or format == "json")
    limit = limit or (ROWS_SHOWN if is_brief else None)
    if losses is None:
        from worthit.report.trials.listing import Shortened

        failures_first = bool(task) and format_for(format, output) != "json"
        trials = worthit.list_trials(
            run, task=task, subject=subject, judging=judging, limit=limit, failures_first=failures_first, home=home
        )
        emit(Shortened(trials, CHARACTERS_SHOWN) if is_brief else trials, format, output)
        _tell_the_rest(len(trials), trials._total, "trials", " --task and --subject narrow them.")
        return
    if task or subject:
        raise InputError("--losses lists tasks, so it can't be combined with --task or --subject.")
    gaps = worthit.task_gaps(run, losses, judging=judging, home=home)
    if gaps and not gaps[0].baseline:
        raise InputError("This run has no baseline, so there are no losses to list.")
    lost = [gap for gap in gaps if (gap.delta or 0) < 0]
    tell(f"{losses} lost to the baseline on {len(lost):,} of {len(gaps):,} tasks.")
    gaps[:] = lost[:limit]
    emit(gaps, format, output)
    _tell_the_rest(len(gaps), len(lost), "tasks")


def _tell_the_rest(shown: int, total: int, what: str, advice: str = "") -> None:
    if shown < total:
        tell(f"Showing {shown:,} of {total:,} {what}. --limit N shows more, and --full alone shows all.{advice}")
