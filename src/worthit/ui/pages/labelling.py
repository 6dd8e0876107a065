"""The labelling page: a person marks one task at a time."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from worthit.api import labelling
from worthit.api.history import load_report
from worthit.ui.rendering import url
from worthit.ui.visit import Visit, wait_for_queries

UNDO = "undo"

router = APIRouter(prefix="/runs/{run}/label", dependencies=[Depends(wait_for_queries)])


class MarkForm(BaseModel):
    judging: str
    number: int
    question: str
    choice: str
    """One of the question's choices, or UNDO."""
    is_scripted: bool = False
    """The page's script wants only the question back, which needs no turn at the warehouse."""


@router.get("")
def one_task(visit: Visit, run: str, judging: str | None = None, number: int | None = None, after: int = 0) -> Response:
    """The task with this number, or else the next that lacks a mark. Those that were skipped come last."""
    if number is not None:
        return visit.page("label", item=labelling.read_item(run, judging, number, visit.home))
    item = labelling.next_item(run, judging, visit.home, after=after)
    if not item and after:
        item = labelling.next_item(run, judging, visit.home)
    return visit.page("label", item=item) if item else visit.page("labelled", run=run, judging=judging)


@router.get("/needed")
def labels_needed(visit: Visit, run: str, judging: str | None = None) -> Response:
    """Apart from the page, which should not wait for the run to be ranked."""
    return visit.page("labels_needed", people=load_report(run, judging=judging, home=visit.home).people)


@router.post("")
def mark(visit: Visit, run: str, form: Annotated[MarkForm, Form()]) -> Response:
    if form.choice == UNDO:
        question = labelling.undo(run, form.judging, form.question, visit.home)
    else:
        question = labelling.mark(run, form.judging, form.question, form.choice, visit.home)
    if form.is_scripted:
        return visit.page("label_answer", question=question)
    back = url("runs", run, "label", judging=form.judging, number=form.number)
    return RedirectResponse(f"{back}#{question.id}", 303)
