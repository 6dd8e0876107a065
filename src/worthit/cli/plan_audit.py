"""Commands that say what a run's result still needs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import worthit
from worthit.cli import options
from worthit.cli.output import GATE_FAILED, STOPPED, emit, spend_and_emit
from worthit.cli.progress import tell
from worthit.spec.errors import InputError


def plan(
    run: options.Run,
    detect: Annotated[float, Option(metavar="DELTA", help="The score difference to detect, from 0 to 1.")] = 0.05,
    power: Annotated[
        float, Option(metavar="CHANCE", help="The probability of detecting that difference, if it is real.")
    ] = 0.8,
    judging: options.Judging = None,
    format: options.Format = None,
    output: options.Output = None,
    home: options.Home = None,
) -> None:
    """Estimate how many tasks and repetitions a verdict needs, and what they would cost."""
    emit(worthit.plan(run, detect=detect, power=power, judging=judging, home=home), format, output)


def audit(
    run: options.Run,
    sample: Annotated[int, Option(metavar="N", help="How many stored outputs to use.")] = 40,
    max_cost: options.CommandCeiling = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the number of calls and their cost, without calling a model.")
    ] = False,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Write a blind CSV of random tasks for a person to mark.")
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="Store people's labels: a marked sheet, or task_id, subject and score."),
    ] = None,
    random_sample: Annotated[
        bool, Option("--random-sample", help="Let the scores correct the report, as their tasks were drawn at random.")
    ] = False,
    agreement: Annotated[
        bool, Option("--agreement", help="Rank the run's judgings by their agreement with the stored labels.")
    ] = False,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding of the labels, if it isn't UTF-8.")
    ] = None,
    judging: options.Judging = None,
    benchmark: options.ModelSettingsFile = None,
    price: options.Prices = None,
    concurrency: options.Concurrency = None,
    strict: Annotated[bool, Option("--strict", help="Exit with code 4 if the judge fails a probe.")] = False,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Test how far a run's judge can be trusted."""
    if output and output.resolve() in (path.resolve() for path in (sheet, labels) if path):
        raise InputError(f"--output would overwrite the sheet {output}. Name another file.")
    keys: dict[str, Any] = {"judging": judging, "sample": sample, "max_cost_usd": max_cost, "dry_run": dry_run}
    keys |= {"sheet": sheet, "labels": labels, "encoding": encoding, "benchmark": benchmark, "home": home}
    keys |= {"models": options.priced_models(price), "concurrency": concurrency, "remote": remote}
    keys |= {"random_sample": random_sample, "agreement": agreement}
    result = spend_and_emit(lambda: worthit.audit(run, **keys), format, output)
    if result.stop_reason:
        raise Exit(STOPPED)
    if strict and result.status == "fail":
        failed = [row.probe for row in result.probes if row.status == "fail"]
        tell(f"--strict: these probes fail: {', '.join(failed)}.")
        raise Exit(GATE_FAILED)
