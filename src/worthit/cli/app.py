"""The list of commands, and how each way of ending becomes an exit code."""

import traceback
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from worthit.cli import (
    bench,
    describe,
    explain,
    gate,
    history,
    import_export,
    init,
    optimize,
    plan_audit,
    rerunning,
    sharing,
    sql,
    sweeps,
    ui,
    upkeep,
)
from worthit.cli.output import BAD_INPUT, STOPPED, UNEXPECTED
from worthit.cli.progress import tell, watching
from worthit.spec.errors import InputError

COMMANDS: dict[str, Callable[..., None]] = {
    "demo": sweeps.demo,
    "init": init.init,
    "run": sweeps.run,
    "optimize": optimize.optimize,
    "tasks": describe.tasks,
    "patterns": describe.patterns,
    "resume": rerunning.resume,
    "rejudge": rerunning.rejudge,
    "promote": rerunning.promote,
    "runs": history.runs,
    "report": history.report,
    "show": history.show,
    "explain": explain.explain,
    "diff": gate.diff,
    "accept": gate.accept,
    "sql": sql.sql,
    "import": import_export.import_,
    "export": import_export.export,
    "snapshot": import_export.snapshot,
    "push": sharing.push,
    "pull": sharing.pull,
    "delete": upkeep.delete,
    "repair": upkeep.repair,
    "rerank": upkeep.rerank,
    "plan": plan_audit.plan,
    "audit": plan_audit.audit,
    "schedule": sweeps.schedule,
    "ui": ui.ui,
}

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for _name, _command in COMMANDS.items():
    app.command(_name)(_command)
app.add_typer(bench.app, name="bench")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        import importlib.metadata

        print(f"worthit {importlib.metadata.version('worthit')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def worthit(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Did the extra machinery earn its cost? Start with `worthit demo` or `worthit init`."""


def run_command(arguments: Sequence[str]) -> int:
    try:
        with watching():
            app(list(arguments), prog_name="worthit")
    except SystemExit as ending:
        return STOPPED if ending.code == 130 else int(ending.code or 0)  # typer's own code for Ctrl-C
    except InputError as error:
        tell(f"Error: {error}")
        return BAD_INPUT
    except Exception:
        from worthit.spec.secrets import Secrets

        tell(Secrets().mask_error(traceback.format_exc()))
        tell("This is a bug in worthit. Everything that was recorded before the error is safe.")
    return UNEXPECTED
