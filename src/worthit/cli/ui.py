"""The `ui` command."""

import contextlib
import signal
from typing import Annotated

from typer import Option

from worthit.cli import options
from worthit.cli.progress import tell
from worthit.spec.command_line import command_line
from worthit.spec.environment import home_folder


def ui(
    port: Annotated[
        int | None,
        Option(
            min=0,
            max=65535,
            metavar="N",
            help="The port, or 0 for any free port. By default 8642, or a free port if that is in use.",
        ),
    ] = None,
    no_open: Annotated[bool, Option("--no-open", help="Print the address without opening a browser.")] = False,
    home: options.Home = None,
) -> None:
    """Open the local web app."""
    from worthit.ui.server import Server

    folder = home_folder(home)
    server = Server(folder, port)
    tell(f"Showing {folder}. Anyone who has this address can run commands as you. Ctrl-C stops it.")
    print(server.address, flush=True)
    if not no_open:
        server.open_browser()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
    if arena := server.arenas.running:
        resume = command_line("resume", arena.run_id or "latest", home=folder)
        tell(f"Stopping {arena.prepared.preview.name}. To continue it, run `{resume}`.")
    server.arenas.close()
