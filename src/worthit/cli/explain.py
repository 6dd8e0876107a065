"""The `explain` command."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

import worthit
from worthit.cli import options
from worthit.cli.output import STOPPED, spend_and_emit


def explain(
    run: options.Run,
    subject: Annotated[str, Argument(metavar="SUBJECT", help="The subject whose wins and losses to explain.")],
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="The model that writes the explanation. By default, the run's judge."),
    ] = None,
    baseline: Annotated[str | None, Option(metavar="SUBJECT", help="Compare against this subject.")] = None,
    max_cost: options.CommandCeiling = None,
    judging: options.Judging = None,
    benchmark: options.ModelSettingsFile = None,
    price: options.Prices = None,
    format: options.Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Ask a model to explain why a subject won or lost against the baseline."""
    keys: dict[str, Any] = {"model": model, "baseline": baseline, "judging": judging, "max_cost_usd": max_cost}
    keys |= {"benchmark": benchmark, "models": options.priced_models(price), "remote": remote, "home": home}
    explanation = spend_and_emit(lambda: worthit.explain(run, subject, **keys), format, output)
    if explanation.stop_reason or not explanation.causes:
        raise Exit(STOPPED)
