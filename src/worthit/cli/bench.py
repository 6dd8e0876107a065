"""Commands that benchmark coding-agent configurations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import worthit
from worthit.cli import gate, mining, options
from worthit.cli.confirmation import confirm
from worthit.cli.mining import MANIFEST, Agent, Manifest, NewManifest, Repo, Sandbox
from worthit.cli.output import emit, exit_by, format_for, require_publishable, spend_and_emit
from worthit.cli.progress import tell
from worthit.runtime.output_file import require_writable
from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError

if TYPE_CHECKING:
    from worthit.api.bench import Prepared

Model = Annotated[str | None, Option("--model", metavar="MODEL", help="The model that the agent is told to use.")]
Effort = Annotated[str | None, Option(metavar="LEVEL", help="The reasoning effort that the agent is told to use.")]
Budget = Annotated[float | None, Option(metavar="USD", help="The most that one trial may cost, in USD.")]
MaxCost = Annotated[
    float | None, Option(metavar="USD", help="The cost ceiling for the whole run, based on reported cost.")
]
MinRuns = Annotated[
    int, Option(min=1, metavar="N", help="The checklist warns if there are fewer repetitions than this.")
]
MaxCv = Annotated[
    float,
    Option(
        min=0,
        metavar="X",
        help="The checklist warns if the coefficient of variation of the repetitions' durations is higher.",
    ),
]
Jobs = Annotated[int, Option(min=1, metavar="N", help="How many trials run at once.")]
Meter = Annotated[bool, Option("--meter", help="Send the agent's model calls through worthit's proxy.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Start without asking for confirmation.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the preview, and run nothing.")]

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Compare coding-agent configurations.")
app.command()(mining.mine)
app.command()(mining.validate)


@app.command()
def scaffold(
    repo: Repo = Path(),
    revision: Annotated[str, Option(metavar="REV", help="The commit that agents start from.")] = "HEAD",
    agent: Agent = "claude",
    output: NewManifest = MANIFEST,
    home: Annotated[Path | None, Option(hidden=True)] = None,
) -> None:
    """Write a manifest of ten starter tasks, and their verifier."""
    manifest, verifier = worthit.bench_scaffold(output, repo=repo, revision=revision, agent=agent)
    tell(f"Wrote {manifest} and {verifier}. To see what would run:\n")
    tell(f"  {command_line('bench', 'run', '--tasks', manifest, '--dry-run')}")


@app.command()
def run(
    config: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="current (the default), bare, git:REF, a profile or a loadout. Repeat it to compare with the first.",
        ),
    ] = None,
    tasks: Manifest = MANIFEST,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The run's name. By default, the configuration's name.")
    ] = None,
    runs: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Repetitions of each task. By default 1, or 3 for a fixed-size comparison."),
    ] = None,
    until_clear: Annotated[
        bool, Option("--until-clear", help="Stop each configuration once its verdict on success is clear.")
    ] = False,
    order_seed: Annotated[
        int | None, Option(min=0, metavar="N", help="With --until-clear, repeat the order of the run with this seed.")
    ] = None,
    jobs: Jobs = 1,
    model: Model = None,
    effort: Effort = None,
    budget: Budget = None,
    max_cost: MaxCost = None,
    sandbox: Sandbox = True,
    meter: Meter = False,
    judge_model: options.JudgeModels = None,
    judge_instructions: options.JudgeInstructions = None,
    price: options.Prices = None,
    min_runs: MinRuns = 3,
    max_cv: MaxCv = 0.25,
    tag: options.Tags = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    volume: options.Volume = None,
    full: options.Full = False,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit with code 4 if a configuration does worse than the first.")
    ] = False,
    max_score_drop: gate.MaxScoreDrop = None,
    max_cost_rise: gate.MaxCostRise = None,
    max_latency_rise: gate.MaxLatencyRise = None,
    strict: options.Strict = False,
    format: gate.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Run one or more configurations on a manifest's tasks."""
    from worthit.api.bench import prepare

    chosen = format_for(format, output, "junit")
    if len(config or ()) < 2:
        gate.refuse_flags(
            fail_on_regression, chosen, "a baseline and a candidate, as in --config git:main --config current"
        )
    prepared = prepare(
        tasks,
        config or ["current"],
        until_clear=until_clear,
        order_seed=order_seed,
        gate=gate.settings(max_score_drop, max_cost_rise, max_latency_rise),
        name=name,
        runs=runs,
        jobs=jobs,
        model=model,
        effort=effort,
        budget_usd=budget,
        max_cost_usd=max_cost,
        sandbox=sandbox,
        meter=meter,
        judge_model=judge_model,
        judge_instructions=judge_instructions,
        models=options.priced_models(price),
        min_runs=min_runs,
        max_cv=max_cv,
        tags=tag,
    )
    if dry_run:
        emit(prepared.preview, None if chosen == "junit" else chosen, output)
        return
    _approve(prepared, output, yes=yes)
    report = spend_and_emit(lambda: prepared.start(home, remote), chosen, output, volume, full)
    exit_by(report, strict=strict)
    if fail_on_regression:
        gate.require_passed(report.gate)


@app.command()
def ablate(
    config: Annotated[str, Option(metavar="NAME", help="current, git:REF, a profile or a loadout.")] = "current",
    file: Annotated[
        str,
        Option(
            metavar="PATH",
            help="The instruction file to split, if more than one file has sections.",
            show_default=False,
        ),
    ] = "",
    tasks: Manifest = MANIFEST,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The run's name. By default, CONFIG-ablation.")
    ] = None,
    runs: Annotated[int | None, Option(min=1, metavar="N", help="Repetitions of each task. By default 3.")] = None,
    jobs: Jobs = 1,
    model: Model = None,
    effort: Effort = None,
    budget: Budget = None,
    max_cost: MaxCost = None,
    sandbox: Sandbox = True,
    meter: Meter = False,
    judge_model: options.JudgeModels = None,
    judge_instructions: options.JudgeInstructions = None,
    price: options.Prices = None,
    min_runs: MinRuns = 3,
    tag: options.Tags = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    volume: options.Volume = None,
    full: options.Full = False,
    strict: options.Strict = False,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Leave out each section of the instructions in turn, to see what it is worth."""
    from worthit.api.bench import prepare

    prepared = prepare(
        tasks,
        [config],
        ablate=file,
        name=name,
        runs=runs,
        jobs=jobs,
        model=model,
        effort=effort,
        budget_usd=budget,
        max_cost_usd=max_cost,
        sandbox=sandbox,
        meter=meter,
        judge_model=judge_model,
        judge_instructions=judge_instructions,
        models=options.priced_models(price),
        min_runs=min_runs,
        tags=tag,
    )
    if dry_run:
        emit(prepared.preview, format, output)
        return
    _approve(prepared, output, yes=yes)
    report = spend_and_emit(lambda: prepared.start(home, remote), format, output, volume, full)
    exit_by(report, strict=strict)


@app.command()
def compare(
    left: Annotated[str, Argument(metavar="BASE", help="A run of `bench run`, by name or id.")],
    right: Annotated[str, Argument(metavar="CANDIDATE", help="A second run, on the same tasks and revision.")],
    min_runs: MinRuns = 3,
    max_cv: MaxCv = 0.25,
    strict: options.Strict = False,
    format: options.Format = None,
    output: options.Output = None,
    home: options.Home = None,
) -> None:
    """Compare two runs side by side, with a checklist."""
    comparison = worthit.bench_compare(left, right, min_runs=min_runs, max_cv=max_cv, home=home)
    emit(comparison, format, output)
    if not comparison.checklist.publishable and (output or format == "json"):
        tell("Do not publish this result: a check fails.")
    require_publishable(comparison, strict=strict)


@app.command()
def arena(
    left: Annotated[str, Option(metavar="NAME", help="One configuration: current, a profile or a loadout.")],
    right: Annotated[str, Option(metavar="NAME", help="The configuration to compare it with.")],
    tasks: Manifest = MANIFEST,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The run's name. By default, LEFT-vs-RIGHT.")
    ] = None,
    runs: Annotated[int, Option(min=1, metavar="N", help="Repetitions of each task, for each side.")] = 3,
    model: Model = None,
    effort: Effort = None,
    budget: Budget = None,
    max_cost: MaxCost = None,
    sandbox: Sandbox = True,
    meter: Meter = False,
    judge_model: options.JudgeModels = None,
    judge_instructions: options.JudgeInstructions = None,
    price: options.Prices = None,
    min_runs: MinRuns = 3,
    max_cv: MaxCv = 0.25,
    tag: options.Tags = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    volume: options.Volume = None,
    strict: options.Strict = False,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Run two configurations in turn, and name the winner."""
    from worthit.api.bench import prepare

    prepared = prepare(
        tasks,
        [left, right],
        is_arena=True,
        name=name,
        runs=runs,
        model=model,
        effort=effort,
        budget_usd=budget,
        max_cost_usd=max_cost,
        sandbox=sandbox,
        meter=meter,
        judge_model=judge_model,
        judge_instructions=judge_instructions,
        models=options.priced_models(price),
        min_runs=min_runs,
        max_cv=max_cv,
        tags=tag,
    )
    if dry_run:
        emit(prepared.preview, format, output)
        return
    _approve(prepared, output, yes=yes)
    report = spend_and_emit(lambda: prepared.start(home, remote), format, output, volume)
    exit_by(report, strict=strict)


def _approve(prepared: "Prepared", output: Path | None, *, yes: bool) -> None:
    """Shows the preview, and raises unless the run can and may start."""
    if output:
        require_writable(output)
    tell(str(prepared.preview))
    if problems := prepared.preview.problems:
        raise InputError("\n".join(problems))
    if reason := prepared.why_not_now():
        raise InputError(reason)
    if not yes:
        confirm("Run it?", "Nothing was run", "the preview was declined")
