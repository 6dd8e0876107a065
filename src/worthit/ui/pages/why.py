"""From a cell of the scorecard to its tasks, to one task's outputs, to one trial's calls."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from worthit.api import browsing
from worthit.report.trials.examples import opening_repetition
from worthit.spec.errors import InputError
from worthit.spec.task import OVERALL
from worthit.ui.rendering import Slice
from worthit.ui.visit import Visit

router = APIRouter(prefix="/runs/{run}")


@router.get("/tasks")
def tasks(
    visit: Visit,
    run: str,
    subject: str,
    narrowed: Annotated[browsing.Narrowed, Depends()],
    category: str = OVERALL,
    judging: str | None = None,
    page: int = 1,
) -> Response:
    place, gaps = browsing.cell_tasks(run, judging, subject, category, visit.home, narrowed)
    chosen = {"subject": subject, "category": category, "judging": place.judging.judging_id}
    return visit.page("tasks", place=place, gaps=gaps, shown=Slice.of(gaps, page), narrowed=vars(narrowed), **chosen)


@router.get("/trials")
def trials(
    visit: Visit, run: str, subject: str = "", category: str = OVERALL, judging: str | None = None, page: int = 1
) -> Response:
    place, found = browsing.all_trials(run, judging, subject or None, category, visit.home)
    chosen = {"subject": subject, "category": category, "judging": place.judging.judging_id}
    return visit.page("trials", place=place, shown=Slice.of(found, page), **chosen)


@router.get("/task")
def one_task(
    visit: Visit, run: str, task: str, subject: str | None = None, repetition: int = 0, judging: str | None = None
) -> Response:
    place, trials = browsing.task_trials(run, judging, task, None, visit.home)
    repetitions = sorted({trial.repetition for trial in trials})
    if repetition not in repetitions:
        repetition = opening_repetition(trials, subject, place.baseline)
    trials.sort(key=lambda trial: (trial.subject != subject, trial.subject != place.baseline))
    return visit.page(
        "task",
        place=place,
        task=next((trial for trial in trials if trial.repetition == repetition), trials[0]),
        trials={(trial.subject, trial.repetition): trial for trial in trials},
        subjects=list(dict.fromkeys(trial.subject for trial in trials)),
        repetitions=repetitions,
        repetition=repetition,
        subject=subject,
        judging=place.judging.judging_id,
    )


@router.get("/trial")
def one_trial(visit: Visit, run: str, task: str, subject: str, repetition: int, judging: str | None = None) -> Response:
    place, trials = browsing.task_trials(run, judging, task, subject, visit.home)
    trial = next((trial for trial in trials if trial.repetition == repetition), None)
    if not trial:
        raise InputError(f'{subject} has no repetition {repetition} of "{task}".')
    return visit.page("trial", place=place, trial=trial, judging=place.judging.judging_id)
