"""The list of runs, and one run."""

from fastapi import APIRouter, HTTPException, Response

from worthit.api import browsing
from worthit.api.history import load_report
from worthit.spec.errors import InputError
from worthit.spec.volume import as_volume
from worthit.ui.rendering import Slice, url
from worthit.ui.run_page import report_file, run_values
from worthit.ui.visit import Visit

router = APIRouter()


@router.get("/")
def runs(visit: Visit, name: str = "", tag: str = "", kind: str = "", page: int = 1) -> Response:
    found = browsing.run_list(name or None, tag or None, kind or None, visit.home)
    filters = {"name": name, "tag": tag, "kind": kind}
    return visit.page("runs", found=found, shown=Slice.of(found.runs, page), filters=filters)


@router.get("/runs/{run}")
def one_run(visit: Visit, run: str, judging: str | None = None, volume: str = "", by: str = "") -> Response:
    overview = browsing.run_overview(run, judging, visit.home, _tasks(volume), [by] if by else [])
    return visit.page("run", **run_values(overview), by=by, arena=visit.arenas.running)


@router.get("/runs/{run}/progress")
def progress(visit: Visit, run: str) -> Response:
    """An empty answer tells the page that the run and all of its judgings have ended."""
    progress = browsing.run_progress(run, visit.home)
    return visit.page("progress", progress=progress) if progress else Response(status_code=204)


@router.get("/runs/{run}/report.html")
def download(visit: Visit, run: str, judging: str | None = None, volume: str = "", by: str = "") -> Response:
    report = load_report(run, judging=judging, by=[by] if by else [], volume=_tasks(volume), home=visit.home)
    name = url(f"worthit-{report.run_id}-judging-{report.judging_id}.html")[1:]
    saved_as = f'attachment; filename="{name}"'
    return Response(report_file(report, visit.home), headers={"Content-Disposition": saved_as}, media_type="text/html")


def _tasks(volume: str) -> int | None:
    """A form sends an empty field as an empty string."""
    try:
        return as_volume(volume) if volume else None
    except InputError as error:
        raise HTTPException(400, str(error)) from None
