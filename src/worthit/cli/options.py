"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from worthit.spec.errors import InputError
from worthit.spec.volume import as_volume

Run = Annotated[
    str, Argument(metavar="RUN", help="A run id, a unique prefix of one, a name (for its newest run) or latest.")
]
Home = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where runs are stored. By default, WORTHIT_HOME, or ./.worthit if that is not set."),
]
Remote = Annotated[
    str | None,
    Option(
        metavar="URL",
        help="The team's history: a URL such as s3://bucket/worthit, a directory, or none. By default, WORTHIT_REMOTE,"
        " or `remote` in the benchmark file.",
    ),
]
Format = Annotated[
    Literal["table", "markdown", "json"] | None,
    Option(help="By default, based on the extension of --output, or table."),
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the result to this file instead of stdout.")
]
Judging = Annotated[str | None, Option(metavar="ID", help="Use this judging instead of the run's default.")]
JudgeInstructions = Annotated[str | None, Option(metavar="TEXT", help="Your own guidance for the judge.")]
JudgeModels = Annotated[
    list[str] | None,
    Option("--judge-model", metavar="MODEL", help="The judge model. Repeat the option for a panel of judges."),
]
MaxCost = Annotated[float | None, Option(metavar="USD", help="The cost ceiling in USD, including judging.")]
CommandCeiling = Annotated[float | None, Option(metavar="USD", help="The most that this command may spend, in USD.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The encoding of a text file that isn't UTF-8.")]
Concurrency = Annotated[int | None, Option(min=1, metavar="N", help="The most requests to send to each model at once.")]
Batch = Annotated[
    bool | None,
    Option(
        "--batch/--no-batch", help="Use the providers' batch APIs, which cost half and may take a day for each round."
    ),
]
Wait = Annotated[
    bool | None,
    Option("--wait/--no-wait", help="Wait for the batches, or submit them and exit with code 3, to resume later."),
]
Workers = Annotated[int, Option(min=1, metavar="N", help="Distribute the work across this many processes.")]
Dask = Annotated[
    str | None, Option(metavar="ADDRESS", help="Distribute the work across this Dask scheduler's workers.")
]
AllowUnsandboxed = Annotated[
    bool,
    Option("--allow-unsandboxed", help="If bubblewrap doesn't work, run model-written code with your own permissions."),
]
Prices = Annotated[
    list[str] | None,
    Option("--price", metavar="MODEL=INPUT,OUTPUT", help="A model's price in USD per million tokens. Can be repeated."),
]
Tags = Annotated[list[str] | None, Option("--tag", metavar="TAG", help="A label for the run. Can be repeated.")]
Volume = Annotated[
    int | None,
    Option(parser=as_volume, metavar="TASKS", help="Also state costs for this many tasks, such as 100000 or 1e5."),
]
Full = Annotated[bool, Option("--full", help="Print the full report instead of the summary.")]
Strict = Annotated[bool, Option("--strict", help="Exit with code 4 if a check fails.")]
ModelSettingsFile = Annotated[
    Path | None, Option("--benchmark", metavar="FILE", help="Take the models' settings from this benchmark file.")
]


def priced_models(prices: list[str] | None) -> dict[str, Any]:
    models = {}
    for price in prices or []:
        model, _, rates = price.rpartition("=")
        try:
            input, output = map(float, rates.split(",") if model else ())
        except ValueError:
            raise InputError(f'--price "{price}" should be MODEL=INPUT,OUTPUT, as in openai/mine=0.75,4.5.') from None
        models[model] = {"price": {"input": input, "output": output}}
    return models
