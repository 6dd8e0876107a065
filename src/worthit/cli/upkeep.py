"""Commands that repair a home, and delete runs from it."""

from typing import Annotated

from typer import Argument, Option

import worthit
from worthit.cli import options
from worthit.cli.confirmation import confirm
from worthit.cli.progress import tell


def repair(home: options.Home = None) -> None:
    """Set the warehouse file aside, and rebuild it from the archive."""
    from worthit.analysis.checklist import counted

    old_file = worthit.repair(home=home)
    tell(f"Rebuilt the warehouse from the archive. It contains {counted(len(worthit.list_runs(home=home)), 'run')}.")
    if old_file:
        tell(f"The old file is kept as {old_file}.")


def delete(
    runs: Annotated[
        list[str] | None,
        Argument(
            metavar="[RUN]",
            help="A run id, a unique prefix of one, a name (for its newest run) or latest. Can be repeated.",
        ),
    ] = None,
    older_than: Annotated[
        int | None, Option(min=1, metavar="DAYS", help="Delete every run that started more than this many days ago.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Don't ask for confirmation.")] = False,
    home: options.Home = None,
) -> None:
    """Permanently remove runs from the warehouse and the archive."""
    from worthit.analysis.checklist import counted
    from worthit.api.upkeep import runs_to_delete

    chosen = runs_to_delete(runs or (), older_than, home)
    if not chosen:
        tell("There is no run to delete.")
        return
    tell(str(chosen))
    if not yes:
        confirm(f"Delete {counted(len(chosen), 'run')} permanently?", "Nothing was deleted", "you did not confirm")
    worthit.delete_runs(*(run.run_id for run in chosen), home=home)
    tell(f"Deleted {counted(len(chosen), 'run')}.")
