"""What every page is given: the home to read, and a way to answer with a template."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from worthit.runtime.progress import Progress, watched_by
from worthit.spec.command_line import for_any_directory
from worthit.ui.arenas import Arenas
from worthit.ui.rendering import render
from worthit.warehouse.slow_queries import waiting_for_queries


class _Notes(Progress):
    def __init__(self, is_stopping: Callable[[], bool]) -> None:
        self.messages: list[str] = []
        self.has_left = False
        self._is_stopping = is_stopping

    def note(self, message: str) -> None:
        self.messages.append(message)

    def cancelled(self) -> bool:
        return self.has_left or self._is_stopping()


@dataclass(frozen=True)
class _Visit:
    home: Path
    arenas: Arenas
    notes: list[str]
    """What the command line would say on stderr, such as that newer rows wait."""

    def page(self, template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
        return HTMLResponse(render(template, home=self.home, notes=self.notes, **values), status_code)


async def _visit(request: Request) -> AsyncIterator[_Visit]:
    notes = _Notes(request.app.state.is_stopping)
    with watched_by(notes), for_any_directory(), waiting_for_queries(False):
        request.state.notes = notes
        yield _Visit(request.app.state.home, request.app.state.arenas, notes.messages)


Visit = Annotated[_Visit, Depends(_visit)]


async def wait_for_queries(_: Visit) -> AsyncIterator[None]:
    """For a page that can't do without the newest rows."""
    with waiting_for_queries(True):
        yield


async def cancel_on_leaving(request: Request, _: Visit) -> AsyncIterator[None]:
    """For a page whose work is worth nothing once the browser has stopped waiting for it."""

    async def listen() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        request.state.notes.has_left = True

    listening = asyncio.create_task(listen())
    try:
        yield
    finally:
        listening.cancel()


def notes_of(request: Request) -> list[str]:
    """For the page of an error, which one of them may explain."""
    return request.state.notes.messages if hasattr(request.state, "notes") else []
