"""An arena or a study: a form, its preview, and then its progress. Only `start` runs anything."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import APIRouter, Form, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from worthit.api import bench, browsing
from worthit.spec.agents.bench import DEFAULT_MAX_CV
from worthit.spec.agents.manifest import expanded
from worthit.spec.benchmark import DEFAULT_MIN_RUNS
from worthit.spec.errors import InputError
from worthit.ui.arenas import Arena
from worthit.ui.rendering import Slice, url
from worthit.ui.visit import Visit

router = APIRouter(prefix="/benchmarks")

N = TypeVar("N", int, float)


class ArenaForm(BaseModel, str_strip_whitespace=True):
    """As typed, so that a mistake can be shown again with all the rest."""

    manifest: str = ""
    left: str = ""
    right: str = ""
    more: list[str] = []
    jobs: str = ""
    judge_model: str = ""
    allow_unsandboxed: bool = False
    meter: bool = False
    until_clear: bool = False
    runs: str = str(bench.ARENA_RUNS)
    model: str = ""
    effort: str = ""
    budget: str = ""
    max_cost: str = ""
    name: str = ""
    min_runs: str = ""
    max_cv: str = ""
    tags: str = ""


@router.get("")
def benchmarks(visit: Visit, like: str = "", page: int = 1) -> Response:
    """The manifest never comes from the address, since reading one can fetch its sources."""
    form = ArenaForm(**visit.arenas.find(like).form) if like else ArenaForm(manifest=visit.arenas.last_manifest)
    return _form_page(visit, form, page=page, is_asked=_manifest(form).exists())


@router.post("")
def load_configurations(visit: Visit, form: Annotated[ArenaForm, Form()]) -> Response:
    return _form_page(visit, form)


@router.post("/preview")
def preview(visit: Visit, form: Annotated[ArenaForm, Form()]) -> Response:
    if not (form.left and form.right):
        return _form_page(visit, form)
    try:
        more = [name for name in form.more if name not in (form.left, form.right)]
        jobs = _number(form.jobs, int, "The number of trials at once should be a whole number")
        prepared = bench.prepare(
            _manifest(form),
            [form.left, form.right, *more],
            is_arena=not more and jobs in (None, 1) and not form.until_clear,
            until_clear=form.until_clear,
            jobs=jobs,
            allow_unsandboxed=form.allow_unsandboxed,
            meter=form.meter,
            judge_model=form.judge_model or None,
            name=form.name or None,
            runs=_number(form.runs, int, "The number of repetitions should be a whole number"),
            model=form.model or None,
            effort=form.effort or None,
            budget_usd=_number(form.budget, float, "The budget should be a number of dollars"),
            max_cost_usd=_number(form.max_cost, float, "The ceiling should be a number of dollars"),
            min_runs=_number(form.min_runs, int, "The minimum number of repetitions should be a whole number"),
            max_cv=_number(form.max_cv, float, "The maximum spread should be a number"),
            tags=[tag for tag in form.tags.split(",") if tag.strip()],
        )
    except InputError as error:
        return _form_page(visit, form, str(error))
    visit.arenas.add(arena := Arena(prepared, form.model_dump()))
    return _see("benchmarks", arena.id)


@router.get("/{id}")
def one_arena(visit: Visit, id: str) -> Response:
    arena = visit.arenas.find(id)
    if arena.state == "ended" and arena.run_id and not arena.error:
        return _see("runs", arena.run_id)
    return visit.page("arena", arena=arena, preview=arena.prepared.preview, other=visit.arenas.running)


@router.post("/{id}/start")
def start(visit: Visit, id: str) -> Response:
    visit.arenas.start(visit.arenas.find(id))
    return _see("benchmarks", id)


@router.post("/{id}/cancel")
def cancel(visit: Visit, id: str) -> Response:
    arena = visit.arenas.find(id)
    arena.is_cancelled = arena.state != "previewed"
    return _see("benchmarks", id)


@router.get("/{id}/progress")
def progress(visit: Visit, id: str) -> Response:
    arena = visit.arenas.find(id)
    return visit.page("arena_progress", arena=arena) if arena.state == "running" else Response(status_code=204)


def _form_page(
    visit: Visit, form: ArenaForm, problem: str | None = None, *, page: int = 1, is_asked: bool = True
) -> Response:
    names: list[str] = []
    try:
        if is_asked:
            names = bench.configuration_names(_manifest(form))
            visit.arenas.last_manifest = form.manifest
    except InputError as error:
        problem = str(error)
    found = browsing.run_list(None, None, None, visit.home)
    past = [run for run in found.runs if run.kind in ("arena", "study")]
    listed = {"found": found, "shown": Slice.of(past, page), "running": visit.arenas.running}
    hints = {"folder": str(Path.cwd()), "defaults": {"min_runs": DEFAULT_MIN_RUNS, "max_cv": DEFAULT_MAX_CV}}
    return visit.page("benchmarks", form=form, names=names, problem=problem, **hints, **listed)


def _manifest(form: ArenaForm) -> Path:
    if not form.manifest or "\0" in form.manifest:
        raise InputError("Name a manifest. To write one, use the `bench mine` or `bench scaffold` command.")
    return Path(expanded(form.manifest))


def _number(text: str, kind: Callable[[str], N], hint: str) -> N | None:
    try:
        return kind(text) if text else None
    except ValueError:
        raise InputError(f'{hint}, not "{text}".') from None


def _see(*segments: str) -> Response:
    """After a POST, so that a reload asks for nothing again."""
    return RedirectResponse(url(*segments), 303)
