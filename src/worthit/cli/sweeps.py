"""Commands that start a sweep."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import worthit
import worthit.data
from worthit.cli import gate, options
from worthit.cli.output import exit_by, format_for, prints_to_stderr, spend_and_emit
from worthit.cli.progress import tell
from worthit.spec.command_line import command_line
from worthit.spec.environment import home_folder
from worthit.spec.errors import InputError, suggest

if TYPE_CHECKING:
    from worthit.spec.benchmark import Benchmark

BENCHMARKS = Path(worthit.data.__file__).with_name("benchmarks")

_AFTER_THE_DEMO = """
Models this small show how worthit works, and prove nothing about patterns.
To look at the run in a browser: {ui}
To write a benchmark for your own models and tasks: {init}"""


def run(
    file: Annotated[Path, Argument(metavar="FILE", help="A benchmark file: YAML, JSON or Python.")],
    model: Annotated[str | None, Option("--model", metavar="MODEL", help="The model that subjects run on.")] = None,
    judge_model: options.JudgeModels = None,
    baseline_model: Annotated[
        list[str] | None, Option(metavar="MODEL", help="An additional baseline model. Can be repeated.")
    ] = None,
    no_baseline: Annotated[bool, Option("--no-baseline", help="Leave out the plain call on the run's model.")] = False,
    patterns: Annotated[
        list[str] | None, Option(metavar="A,B", help="Run these patterns instead of those in the file.")
    ] = None,
    category: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only the tasks in this category. Can be repeated.")
    ] = None,
    runs: Annotated[int | None, Option(min=1, metavar="N", help="Repetitions of each task.")] = None,
    until_clear: Annotated[
        bool | None,
        Option("--until-clear/--fixed-size", help="Stop each subject once its verdict is clear, or run all tasks."),
    ] = None,
    against: Annotated[
        str | None,
        Option(
            metavar="RUN",
            help="Compare each subject with its own scores in a run, an export, or the accepted reference (accepted).",
        ),
    ] = None,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="With --against, exit with code 4 on a regression.")
    ] = False,
    max_score_drop: gate.MaxScoreDrop = None,
    max_cost_rise: gate.MaxCostRise = None,
    max_latency_rise: gate.MaxLatencyRise = None,
    match: gate.Match = None,
    min_runs: Annotated[
        int | None, Option(min=1, metavar="N", help="The checklist warns below this many repetitions. By default 3.")
    ] = None,
    concurrency: options.Concurrency = None,
    batch: options.Batch = None,
    wait: options.Wait = None,
    workers: options.Workers = 1,
    dask: options.Dask = None,
    allow_unsandboxed: options.AllowUnsandboxed = False,
    max_cost: options.MaxCost = None,
    price: options.Prices = None,
    equal_cost: Annotated[
        Literal["best-of-n", "self-consistency"] | None,
        Option(help="Give each pattern a control of about the same cost."),
    ] = None,
    reuse: Annotated[str | None, Option(metavar="RUN", help="Reuse the unchanged trials of this earlier run.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="The run's name.")] = None,
    tag: options.Tags = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the planned work and its cost range, without calling a model.")
    ] = False,
    volume: options.Volume = None,
    full: options.Full = False,
    strict: options.Strict = False,
    format: gate.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Run a sweep and print its report."""
    from worthit.api.sweeps import stops_when_clear

    chosen = format_for(format, output, "junit")
    if against is None:
        gate.refuse_flags(
            fail_on_regression, chosen, "a run to compare with. Give --against accepted, or --against RUN"
        )
    limits = gate.settings(max_score_drop, max_cost_rise, max_latency_rise, match)
    with prints_to_stderr():
        benchmark = worthit.load_benchmark(file)
    keys: dict[str, Any] = {
        "model": model,
        "judge_model": judge_model,
        "baseline_models": baseline_model,
        "baseline": False if no_baseline else None,
        "patterns": patterns and _patterns(benchmark, patterns),
        "tasks": category and _tasks(benchmark, category),
        "runs": runs,
        "until_clear": stops_when_clear(against, until_clear),
        "gate": benchmark.gate.changed(**limits),
        "min_runs": min_runs,
        "concurrency": concurrency,
        "batch": batch,
        "wait": wait,
        "max_cost_usd": max_cost,
        "models": options.priced_models(price),
        "equal_cost": equal_cost,
        "name": name,
        "tags": tag and benchmark.tags + tag,
        "allow_unsandboxed": allow_unsandboxed,
    }
    if dry_run:
        spend_and_emit(
            lambda: worthit.dry_run(benchmark, remote=remote, **keys), None if chosen == "junit" else chosen, output
        )
        if volume:
            tell("--volume is based on measured costs, so a dry run does not use it.")
        if reuse:
            tell("The estimate is for the whole run. Reused trials will lower the cost.")
    else:
        report = spend_and_emit(
            lambda: worthit.run_benchmark(
                benchmark, home=home, reuse=reuse, against=against, remote=remote, workers=workers, dask=dask, **keys
            ),
            chosen,
            output,
            volume,
            full,
        )
        exit_by(report, strict=strict)
        if fail_on_regression:
            gate.require_passed(report.gate)


def demo(
    full: options.Full = False, format: options.Format = None, output: options.Output = None, home: options.Home = None
) -> None:
    """Run a real sweep on small local models, without an API key."""
    benchmark = worthit.load_benchmark(BENCHMARKS / "demo.yaml")
    report = spend_and_emit(lambda: worthit.run_benchmark(benchmark, home=home), format, output, full=full)
    exit_by(report)
    tell(_AFTER_THE_DEMO.format(ui=command_line("ui", home=home_folder(home)), init=command_line("init")))


def schedule(
    file: Annotated[Path, Argument(metavar="FILE", help="A benchmark file. It is read again for each run.")],
    cron: Annotated[str, Option(metavar="EXPR", help="When to run, such as '0 3 * * *'.")],
    timezone: Annotated[
        str, Option(metavar="ZONE", help="The time zone of the cron expression, such as Europe/Paris.")
    ] = "UTC",
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="The cost ceiling for each run. By default, the one in the file.")
    ] = None,
    allow_unsandboxed: options.AllowUnsandboxed = False,
    home: options.Home = None,
) -> None:
    """Run a sweep on a schedule, until this command is stopped."""
    from worthit.api.sweeps import serve_schedule

    serve_schedule(file, cron, timezone, max_cost, home, allow_unsandboxed)


def _patterns(benchmark: "Benchmark", given: list[str]) -> list[Any]:
    """A name that the file has keeps its options there."""
    own = {subject.label: subject for subject in benchmark.patterns}
    return [own.get(name, name) for name in (part.strip() for names in given for part in names.split(",")) if name]


def _tasks(benchmark: "Benchmark", given: list[str]) -> list[Any]:
    known = {task.category for task in benchmark.tasks}
    chosen = [name.strip() for names in given for name in ([names] if names in known else names.split(","))]
    for name in chosen:
        if name not in known:
            raise InputError(f'--category: no task is in "{name}". {suggest(name, known)}')
    return [task for task in benchmark.tasks if task.category in chosen]
