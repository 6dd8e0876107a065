"""Commands that copy runs between the home and a team's remote."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import worthit
from worthit.cli import options
from worthit.cli.progress import tell
from worthit.spec.figures import counted

File = Annotated[
    Path | None,
    Argument(
        metavar="[FILE]",
        help="A benchmark file with `remote`. By default, the one that this home last shared by, or benchmark.yaml.",
    ),
]


def push(file: File = None, remote: options.Remote = None, home: options.Home = None) -> None:
    """Send the team's remote the runs, judgings, labels and acceptances that it lacks."""
    runs = worthit.push(file, remote=remote, home=home)
    tell(f"Pushed {counted(len(runs), 'run')}." if runs else "There is nothing to push.")


def pull(file: File = None, remote: options.Remote = None, home: options.Home = None) -> None:
    """Add to the home what the team's remote has and the home lacks."""
    runs = worthit.pull(file, remote=remote, home=home)
    tell(f"Pulled {counted(len(runs), 'run')}." if runs else "There is nothing to pull.")
