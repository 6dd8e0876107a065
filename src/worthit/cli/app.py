"""The list of commands, and how each way of ending becomes an exit code."""

import traceback
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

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

COMMANDS: dict[str, dict[str, Callable[..., None] | typer.Typer]] = {
    "Get started": {
        "demo": sweeps.demo,
        "init": init.init,
        "tasks": describe.tasks,
        "patterns": describe.patterns,
        "plan": plan_audit.plan,
    },
    "Run a benchmark": {
        "run": sweeps.run,
        "optimize": optimize.optimize,
        "bench": bench.app,
        "resume": rerunning.resume,
    },
    "Read the results": {
        "ui": ui.ui,
        "runs": history.runs,
        "report": history.report,
        "show": history.show,
        "explain": explain.explain,
        "sql": sql.sql,
    },
    "Check the judge": {"audit": plan_audit.audit, "rejudge": rerunning.rejudge, "promote": rerunning.promote},
    "Catch regressions": {"diff": gate.diff, "accept": gate.accept, "schedule": sweeps.schedule},
    "Move and share runs": {
        "import": import_export.import_,
        "export": import_export.export,
        "snapshot": import_export.snapshot,
        "push": sharing.push,
        "pull": sharing.pull,
    },
    "Maintain the history": {"delete": upkeep.delete, "repair": upkeep.repair, "rerank": upkeep.rerank},
}
"""By job, in the order of the help and of the command reference."""


class _ByJob(TyperGroup):
    """typer's own panels need its rich help, which is slower, and draws boxes into logs."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, names in COMMANDS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(width), (self.commands[name].help or "").partition("\n")[0]) for name in names]
                )


app = typer.Typer(
    cls=_ByJob, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
for _commands in COMMANDS.values():
    for _name, _command in _commands.items():
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, name=_name)
        else:
            app.command(_name)(_command)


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
