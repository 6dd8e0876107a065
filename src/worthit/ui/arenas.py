"""Arenas and studies that this app has previewed. One that is confirmed runs in a thread, so it outlives the tab."""

import logging
import secrets
import threading
from pathlib import Path
from typing import Any, Literal

from worthit.api.bench import DEFAULT_MANIFEST, Prepared
from worthit.runtime.progress import Progress, watched_by
from worthit.spec.errors import InputError

PREVIEWS_KEPT = 20


class Arena(Progress):
    def __init__(self, prepared: Prepared, form: dict[str, Any]) -> None:
        self.id = secrets.token_hex(8)
        self.prepared = prepared
        self.form = form
        self.state: Literal["previewed", "running", "ended"] = "previewed"
        self.run_id: str | None = None
        self.error: str | None = None
        self.is_cancelled = False
        self.done = self.spent_usd = 0.0

    def started(self, run_id: str) -> None:
        self.run_id = run_id

    def update(self, done: float, total: int, spent_usd: float) -> None:
        self.done, self.spent_usd = done, spent_usd

    def cancelled(self) -> bool:
        return self.is_cancelled

    def play(self, home: Path) -> None:
        try:
            with watched_by(self):
                self.prepared.start(home)
        except InputError as error:
            self.error = str(error)
        except Exception:
            logging.getLogger(__name__).exception("The arena %s failed", self.prepared.preview.name)
            self.error = "This is a bug in worthit. The terminal that runs `worthit ui` has the details."
        finally:
            self.state = "ended"


class Arenas:
    def __init__(self, home: Path) -> None:
        self.last_manifest = str(DEFAULT_MANIFEST)
        self._home = home
        self._known: dict[str, Arena] = {}
        self._thread: threading.Thread | None = None
        self._turn = threading.Lock()

    @property
    def running(self) -> Arena | None:
        return next((arena for arena in list(self._known.values()) if arena.state == "running"), None)

    def add(self, arena: Arena) -> None:
        with self._turn:
            self._known[arena.id] = arena
            for id in [arena.id for arena in self._known.values() if arena.state == "previewed"][:-PREVIEWS_KEPT]:
                del self._known[id]

    def find(self, id: str) -> Arena:
        if arena := self._known.get(id):
            return arena
        raise InputError(
            "This preview is no longer available. Open the Benchmarks page to see past arenas or to preview a new one."
        )

    def start(self, arena: Arena) -> None:
        """Once only, and only while no other runs: they would spoil each other's times."""
        with self._turn:
            prepared = arena.prepared
            if arena.state != "previewed" or prepared.preview.problems or self.running or prepared.why_not_now():
                return
            arena.state = "running"
            self._thread = threading.Thread(target=arena.play, args=[self._home], name="worthit-arena", daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Waits until the agent is stopped, its clone deleted and the run stored."""
        if arena := self.running:
            arena.is_cancelled = True
        if self._thread:
            self._thread.join()
