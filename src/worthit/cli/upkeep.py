"""Commands that repair a home, bring its verdicts up to date, and delete runs from it."""

from typing import Annotated

from typer import Argument, Option

import worthit
from worthit.cli import options
from worthit.cli.confirmation import confirm
from worthit.cli.progress import tell
from worthit.spec.figures import counted


def repair(home: options.Home = None) -> None:
    """Set the warehouse file aside, and rebuild it from the archive."""
    old_file = worthit.repair(home=home)
    tell(f"Rebuilt the warehouse from the archive. It contains {counted(len(worthit.list_runs(home=home)), 'run')}.")
    if old_file:
        tell(f"The old file is kept as {old_file}.")


def rerank(home: options.Home = None) -> None:
    """Store today's verdicts and decisions for the runs of earlier releases, so that SQL agrees with their reports."""
    runs = worthit.rerank(home=home)
    tell(f"Brought the verdicts of {counted(len(runs), 'run')} up to date." if runs else "All verdicts are up to date.")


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
    from worthit.api.upkeep import runs_to_delete
    from worthit.spec.figures import counted

    chosen = runs_to_delete(runs or (), older_than, home)
    if not chosen:
        tell("There is no run to delete.")
        return
    tell(str(chosen))
    if not yes:
        confirm(f"Delete {counted(len(chosen), 'run')} permanently?", "Nothing was deleted", "you did not confirm")
    worthit.delete_runs(*(run.run_id for run in chosen), home=home)
    tell(f"Deleted {counted(len(chosen), 'run')}.")
