"""The commands and options of the regression gate."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

import worthit
from worthit.cli import options
from worthit.cli.output import GATE_FAILED, emit, format_for
from worthit.cli.progress import tell
from worthit.spec.errors import InputError

if TYPE_CHECKING:
    from worthit.report.gate.data import Gate

Format = Annotated[
    Literal["table", "markdown", "json", "junit"] | None,
    Option(help="By default, based on the extension of --output, or table. junit (.xml) is the gate's result for CI."),
]
MaxScoreDrop = Annotated[
    float | None, Option(min=0, max=1, metavar="X", help="The drop in score that the gate tolerates. By default 0.")
]
MaxCostRise = Annotated[
    str | None, Option(metavar="PERCENT", help="The rise in cost that the gate tolerates, or none. By default 25%.")
]
MaxLatencyRise = Annotated[
    str | None, Option(metavar="PERCENT", help="The rise in latency that the gate tolerates. By default, any.")
]
Match = Annotated[
    list[str] | None, Option(metavar="OLD=NEW", help="Compare a renamed subject with its old self. Can be repeated.")
]


def diff(
    a: Annotated[str, Argument(metavar="A", help="The earlier run, an exported file, or accepted.")],
    b: Annotated[str, Argument(metavar="B", help="The later run, or an exported file.")],
    fail_on_regression: Annotated[
        bool,
        Option("--fail-on-regression", help="Exit with code 4 on a regression, or 2 if the runs can't be compared."),
    ] = False,
    max_score_drop: MaxScoreDrop = None,
    max_cost_rise: MaxCostRise = None,
    max_latency_rise: MaxLatencyRise = None,
    match: Match = None,
    format: Format = None,
    output: options.Output = None,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Compare two runs, subject by subject, on the tasks that they share."""
    given = settings(max_score_drop, max_cost_rise, max_latency_rise, match)
    found = worthit.diff_runs(a, b, remote=remote, home=home, **given)
    emit(found, format_for(format, output, "junit"), output)
    if fail_on_regression:
        require_passed(found)


def accept(run: options.Run = "latest", remote: options.Remote = None, home: options.Home = None) -> None:
    """Make a run the reference that later runs of its name are compared with."""
    worthit.accept(run, remote=remote, home=home)


def settings(
    max_score_drop: float | None,
    max_cost_rise: str | None,
    max_latency_rise: str | None,
    match: list[str] | None = None,
) -> dict[str, Any]:
    """The keys of `gate` that these flags change."""
    rises = {"max_cost_rise": max_cost_rise, "max_latency_rise": max_latency_rise}
    given = {"max_score_drop": max_score_drop, **rises, "match": dict(map(_names, match)) if match else None}
    return {key: value for key, value in given.items() if value is not None}


def refuse_flags(fail_on_regression: bool, format: str, need: str) -> None:
    """For a command that has no gate, before it spends anything."""
    for flag, is_given in (("--fail-on-regression", fail_on_regression), ("--format junit", format == "junit")):
        if is_given:
            raise InputError(f"{flag} needs {need}.")


def require_passed(gate: "Gate | None") -> None:
    """There is no gate on a first night."""
    if gate and gate.regression:
        tell(gate.headline)
        raise Exit(GATE_FAILED)
    if gate and not gate.comparable:
        raise InputError(gate.headline)


def _names(match: str) -> tuple[str, str]:
    """A name may have equals signs of its own, as long as both names have equally many."""
    parts = match.split("=")
    if len(parts) % 2 or not all(parts):
        raise InputError(f'--match "{match}" should be OLD=NEW, with the name in the reference first.')
    return "=".join(parts[: len(parts) // 2]), "=".join(parts[len(parts) // 2 :])
