"""Commands that make a manifest's tasks from a repository's history, and check them."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import worthit
from worthit.cli import options
from worthit.cli.output import GATE_FAILED, STOPPED, spend_and_emit
from worthit.cli.progress import tell
from worthit.spec.command_line import command_line
from worthit.spec.environment import home_folder
from worthit.spec.errors import InputError

MANIFEST = Path("bench", "tasks.json")

Manifest = Annotated[Path, Option("--tasks", "--task", metavar="FILE", help="The manifest.")]
NewManifest = Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write the manifest.")]
Repo = Annotated[Path, Option(metavar="DIR", help="Any directory in the repository.")]
Agent = Annotated[str, Option("--agent", metavar="AGENT", help="claude, codex, or a command with a {prompt} argument.")]
Sandbox = Annotated[
    bool,
    Option(
        "--sandbox/--allow-unsandboxed",
        help="Where bubblewrap doesn't work: refuse (the default), or run the commands with your own permissions.",
        show_default=False,
    ),
]


def mine(
    test: Annotated[
        str,
        Option(
            metavar="COMMAND", help="The command that runs the tests. {tests} is replaced by a commit's test files."
        ),
    ],
    setup: Annotated[
        str | None, Option(metavar="COMMAND", help="The command that prepares each clone, such as npm ci.")
    ] = None,
    suite: Annotated[
        str | None,
        Option(
            metavar="COMMAND",
            help="The command for the other tests that have to keep passing. By default, --test without {tests}.",
        ),
    ] = None,
    no_suite: Annotated[bool, Option("--no-suite", help="Verify a task by its commit's tests alone.")] = False,
    test_glob: Annotated[
        list[str] | None, Option(metavar="GLOB", help="A pattern for more files to treat as tests. Can be repeated.")
    ] = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="Stop when the manifest has this many tasks.")] = 30,
    since: Annotated[str | None, Option(metavar="WHEN", help="Use only commits after this date or revision.")] = None,
    writer: Annotated[str | None, Option(metavar="MODEL", help="Have this model write the prompts.")] = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="The most that the --writer model may cost, in USD.")
    ] = None,
    price: options.Prices = None,
    sandbox: Sandbox = True,
    repo: Repo = Path(),
    agent: Agent = "claude",
    output: NewManifest = MANIFEST,
    format: options.Format = None,
    home: options.Home = None,
) -> None:
    """Make tasks from the commits that changed both code and tests."""
    if suite is not None and no_suite:
        raise InputError("--suite and --no-suite contradict each other. Give one of them.")
    models = options.priced_models(price)
    mined = spend_and_emit(
        lambda: worthit.bench_mine(
            output,
            test=test,
            setup=setup,
            suite=not no_suite if suite is None else suite,
            test_globs=test_glob or (),
            limit=limit,
            since=since,
            writer=writer,
            max_cost_usd=max_cost,
            models=models,
            sandbox=sandbox,
            repo=repo,
            agent=agent,
            home=home,
        ),
        format,
        None,
    )
    if mined.stop_message:
        raise Exit(STOPPED)
    if not mined.tasks:
        raise InputError("No commit could be turned into a task, so no manifest was written.")
    preview = command_line("bench", "run", "--tasks", output, "--dry-run", home=home_folder(home))
    tell(f"To see what would run: {preview}")


def validate(
    tasks: Manifest = MANIFEST,
    sandbox: Sandbox = True,
    format: options.Format = None,
    output: options.Output = None,
    home: options.Home = None,
) -> None:
    """Check that each task fails if nothing is done, and passes with its solution."""
    if not spend_and_emit(lambda: worthit.bench_validate(tasks, sandbox=sandbox, home=home), format, output).valid:
        raise Exit(GATE_FAILED)
