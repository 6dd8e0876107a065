"""The pages put together, behind the guard."""

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from worthit.spec.errors import InputError
from worthit.ui.arenas import Arenas
from worthit.ui.guard import Guard
from worthit.ui.pages import benchmarks, console, history, labelling, runs, why
from worthit.ui.rendering import STATIC, render
from worthit.ui.visit import notes_of
from worthit.warehouse.connection import Unavailable


def create_app(home: Path, guard: Guard, arenas: Arenas, is_stopping: Callable[[], bool]) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.home, app.state.arenas, app.state.is_stopping = home, arenas, is_stopping
    for pages in (runs, why, labelling, history, console, benchmarks):
        app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=STATIC, follow_symlink=True))
    for kind in (InputError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error_page)
    app.middleware("http")(_catch_faults)
    app.middleware("http")(guard)
    return app


async def _catch_faults(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
    """Inside the guard, so that this answer gets its headers too."""
    try:
        return await serve(request)
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", request.url.path)
        return _error_page(request, error)


def _error_page(request: Request, error: Exception) -> Response:
    match error:
        case Unavailable():
            status, title, message = 503, "The warehouse is busy", str(error)
        case InputError():
            status, title, message = 404, "There is nothing to show", str(error)
        case RequestValidationError():
            problems = " ".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
            status, title, message = 400, "That request is not complete", problems
        case HTTPException(status_code=400):
            status, title, message = 400, "That request has a mistake", error.detail
        case HTTPException():
            status, title, message = error.status_code, "There is no such page", f"{error.detail}."
        case _:
            status, title = 500, "This is a bug in worthit"
            message = "What was recorded is safe. The terminal that runs `worthit ui` has the details."
    notes = [note for note in notes_of(request) if note not in message]
    return HTMLResponse(render("error", home=request.app.state.home, notes=notes, title=title, message=message), status)
