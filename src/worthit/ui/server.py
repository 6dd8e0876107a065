"""Serves the app on loopback until it is stopped."""

import contextlib
import os
import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn

from worthit.api import browsing
from worthit.spec.errors import InputError
from worthit.spec.task import OVERALL
from worthit.ui import charts
from worthit.ui.app import create_app
from worthit.ui.arenas import Arenas
from worthit.ui.guard import Guard

USUAL_PORT = 8642


class Server:
    """It listens from the moment it is made, so its address may be used at once."""

    def __init__(self, home: Path, port: int | None) -> None:
        self._socket = _listen(port)
        port = self._socket.getsockname()[1]
        self.origin = f"http://127.0.0.1:{port}"
        self._guard = Guard(port)
        self.address = f"{self.origin}/?token={self._guard.token}"
        self.launch_address = f"{self.origin}/?token={self._guard.launch_token}"
        self.arenas = Arenas(home)
        app = create_app(home, self._guard, self.arenas, lambda: self._server.should_exit)
        config = uvicorn.Config(app, log_level="error", proxy_headers=False, ws="none", lifespan="off")
        self._server = uvicorn.Server(config)
        charts.warm_up()
        with contextlib.suppress(InputError):  # A page will say it.
            browsing.history(None, OVERALL, home)  # Only its first reading is slow.

    def open_browser(self) -> None:
        threading.Thread(target=webbrowser.open, args=[self.launch_address], daemon=True).start()

    def run(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} can't be used: {reason}. Name another --port, or 0 for a free one.") from None
