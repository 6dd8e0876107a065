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
    from_remote: Annotated[
        bool, Option("--from-remote", help="Also remove the runs from the team's remote, for everyone.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Don't ask for confirmation.")] = False,
    remote: options.Remote = None,
    home: options.Home = None,
) -> None:
    """Permanently remove runs from the warehouse and the archive."""
    from worthit.api.deleting import plan_deletion

    deletion = plan_deletion(runs or (), older_than, from_remote, remote, home)
    if not deletion.run_ids:
        tell("There is no run to delete.")
        return
    if deletion.runs:
        tell(str(deletion.runs))
    if deletion.only_remote:
        tell(f"Only on the remote: {', '.join(deletion.only_remote)}")
    what, where = counted(len(deletion.run_ids), "run"), f", also from {deletion.remote}" if deletion.remote else ""
    if not yes:
        confirm(f"Delete {what} permanently{where}?", "Nothing was deleted", "you did not confirm")
    deletion.carry_out()
    tell(f"Deleted {what}{where}.")
