"""What the labelling page shows and stores. Tasks come in a random order that stays the same for a run."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

import polars as pl

from worthit.flows.audit.items import Item, Mark, Question, read_items, read_to_label
from worthit.spec import figures
from worthit.spec.environment import Home, home_folder
from worthit.spec.errors import InputError
from worthit.warehouse.archive import deleted_runs
from worthit.warehouse.lookup import find_judging, find_run
from worthit.warehouse.people_labels import drawn_tasks, item_id, write_labels
from worthit.warehouse.store import open_history

_QUESTIONS_KEPT = 2000
_shown: OrderedDict[tuple[Path, str, str, str], Question] = OrderedDict()
"""By home, run, judging and id. With these a mark needs only its journal, whoever holds the warehouse."""


def next_item(run: str, judging: str | None = None, home: Home = None, *, after: int = 0) -> Item | None:
    """The first task that lacks a mark, or None if there is none. `after` skips the tasks up to that number."""

    def first_open(questions: pl.DataFrame) -> int | None:
        return next(
            iter(drawn_tasks(questions).filter(~pl.col("is_answered"), pl.col("number") > after)["number"]), None
        )

    return _read(home_folder(home), run, judging, first_open)


def read_item(run: str, judging: str | None, number: int, home: Home = None) -> Item:
    """The task with this `Item.number`, and the marks that it has."""
    item = _read(
        home_folder(home), run, judging, lambda it: number if 1 <= number <= it["task_id"].n_unique() else None
    )
    if not item:
        raise InputError(f"This run has no task number {number} to label.")
    return item


def mark(run: str, judging: str | None, question: str, choice: str, home: Home = None) -> Question:
    """Stores one of the question's `choices`, and returns the question with that mark and the judge's votes.

    With the ids of an `Item` as `run` and `judging`, it does not open the warehouse.
    """
    run_id, asked = _find(home_folder(home), run, judging, question)
    if not (chosen := next((it for it in asked.choices if it == choice), None)):
        raise InputError(f'"{choice[:40]}" is no mark for {question}. Give {figures.listed([*asked.choices], "or")}.')
    return _store(home_folder(home), run_id, asked, chosen)


def undo(run: str, judging: str | None, question: str, home: Home = None) -> Question:
    """Takes the question's mark back, and returns the question without it."""
    return _store(home_folder(home), *_find(home_folder(home), run, judging, question), None)


def _store(home: Path, run_id: str, question: Question, choice: Mark | None) -> Question:
    write_labels(home, run_id, question._labels(run_id, choice, "page"))
    return question._with_mark(choice)


def _find(home: Path, run: str, judging: str | None, id: str) -> tuple[str, Question]:
    if (known := _shown.get((home, run, judging or "", id))) and run not in deleted_runs(home):
        return run, known

    def holding_it(questions: pl.DataFrame) -> int | None:
        numbers = dict(drawn_tasks(questions).select("task_id", "number").iter_rows())
        return next((numbers[row["task_id"]] for row in questions.iter_rows(named=True) if item_id(row) == id), None)

    item = _read(home, run, judging, holding_it)
    if not (item and (found := [question for question in item.questions if question.id == id])):
        raise InputError(f'This judging has no question "{id[:40]}". Open the task again.')
    return item.run_id, found[0]


def _read(home: Path, run: str, judging: str | None, choose: Callable[[pl.DataFrame], int | None]) -> Item | None:
    with open_history(home) as store:
        run_id, judging_id = find_judging(store, judging, find_run(store, run))
        stored, questions = read_to_label(store, run_id, judging_id)
        if (number := choose(questions)) is None:
            return None
        [item] = read_items(store, stored, questions, [number])
    _shown.update({(home, run_id, judging_id, question.id): question for question in item.questions})
    while len(_shown) > _QUESTIONS_KEPT:
        _shown.popitem(last=False)
    return item
