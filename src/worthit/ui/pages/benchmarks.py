"""An arena or a study: a form, its preview, and then its progress. Only `start` runs anything."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import APIRouter, Form, Response
from fastapi.responses import RedirectResponse

from worthit.api import bench, browsing
from worthit.spec.agents.bench import DEFAULT_MAX_CV
from worthit.spec.agents.manifest import expanded
from worthit.spec.benchmark import DEFAULT_MIN_RUNS
from worthit.spec.errors import InputError
from worthit.ui.arena_form import LABELS, ArenaForm, in_its_words
from worthit.ui.arenas import Arena
from worthit.ui.rendering import Slice, url
from worthit.ui.visit import Visit

router = APIRouter(prefix="/benchmarks")

N = TypeVar("N", int, float)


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
        jobs = _number(form, "jobs", int)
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
            runs=_number(form, "runs", int),
            model=form.model or None,
            effort=form.effort or None,
            budget_usd=_number(form, "budget", float),
            max_cost_usd=_number(form, "max_cost", float),
            min_runs=_number(form, "min_runs", int),
            max_cv=_number(form, "max_cv", float),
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
    others = {"other": visit.arenas.running, "why_not_now": arena.prepared.why_not_now()}
    return visit.page("arena", arena=arena, preview=arena.prepared.preview, in_form_words=in_its_words, **others)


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
    defaults = {"runs": bench.ARENA_RUNS, "min_runs": DEFAULT_MIN_RUNS, "max_cv": DEFAULT_MAX_CV}
    hints = {"folder": str(Path.cwd()), "defaults": defaults, "labels": LABELS}
    return visit.page("benchmarks", form=form, names=names, problem=in_its_words(problem or ""), **hints, **listed)


def _manifest(form: ArenaForm) -> Path:
    if not form.manifest or "\0" in form.manifest:
        raise InputError("Name a manifest. To write one, use the `bench mine` or `bench scaffold` command.")
    return Path(expanded(form.manifest))


def _number(form: ArenaForm, field: str, kind: Callable[[str], N]) -> N | None:
    text = getattr(form, field)
    try:
        return kind(text) if text else None
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f'The field "{LABELS[field]}" should be {wanted}, not "{text}".') from None


def _see(*segments: str) -> Response:
    """After a POST, so that a reload asks for nothing again."""
    return RedirectResponse(url(*segments), 303)
