"""A task as a person labels it: what the judge saw, with nothing of who wrote it. The page and the sheet show these."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from worthit.spec.conversation import as_text
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.task import Task
from worthit.warehouse.audit import read_outputs
from worthit.warehouse.backlog import StoredTrial
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.people_labels import drawn_tasks, item_id, label_of, read_labels, read_questions
from worthit.warehouse.records import LabelRecord
from worthit.warehouse.store import Store
from worthit.warehouse.stored_run import StoredRun, read_stored_run

Mark = Literal["yes", "no", "first", "tie", "second"]
Row = dict[str, Any]
"""Of `read_questions`."""


@dataclass(frozen=True)
class JudgeVote:
    judge_model: str
    mark: Mark
    reason: str | None
    is_reversed: bool = False
    """Whether the judge saw a pair in the other order, which its reason speaks in."""


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    """The criterion, or what makes one output of a pair better."""
    choices: tuple[Mark, ...]
    mark: Mark | None
    votes: list[JudgeVote]
    """Empty until it has a mark."""
    _twins: list[Row] = field(repr=False)
    """The question itself, and then the same one for each identical output."""

    def _labels(self, run_id: str, mark: Mark | None, source: str) -> list[LabelRecord]:
        """A twin with no label of its own follows the first. None takes the mark back."""
        first, *others = self._twins
        value = None if mark is None else values_of(first)[mark]
        rows = [first, *(row for row in others if row["own"] is not None)]
        return [label_of(run_id, row, value, source) for row in rows]

    def _with_mark(self, mark: Mark | None) -> "Question":
        return _question(self.text, self._twins, mark)


@dataclass(frozen=True)
class Output:
    id: str
    text: str
    texts: dict[str, str]
    """Those of the task's texts that differ between its outputs, such as a conversation."""
    questions: list[Question]


@dataclass(frozen=True)
class Pair:
    first: Output
    second: Output
    question: Question


@dataclass(frozen=True)
class Item:
    run_id: str
    judging_id: str
    number: int
    """Its place in the random order, from 1."""
    tasks: int
    """All that have a question for a person."""
    labelled_tasks: int
    task: Task
    texts: dict[str, str]
    """Of `instructions`, `task`, `reference`, `images`, `goal` and the two contexts, those that it has."""
    outputs: list[Output]
    """Empty if the task is judged in pairs."""
    pairs: list[Pair]

    @property
    def questions(self) -> list[Question]:
        """In the order in which they are shown."""
        return [*(it for output in self.outputs for it in output.questions), *(pair.question for pair in self.pairs)]


def values_of(row: Row) -> dict[Mark, float]:
    """What each mark is stored as."""
    if not row["baseline_trial_id"]:
        return {"yes": 1, "no": 0}
    is_first = _is_shown_first(row)
    return {"first": float(is_first), "tie": 0.5, "second": float(not is_first)}


def _is_shown_first(row: Row) -> bool:
    return int(digest("side", row["trial_id"]), 16) % 2 == 0


def require_labellable(run_id: str, kind: str) -> None:
    if kind in AGENT_KINDS:
        raise InputError(f"Run {run_id} is an agent benchmark. Tests decide its scores, so it takes no labels.")


def read_to_label(store: Store, run_id: str, judging_id: str) -> tuple[StoredRun, pl.DataFrame]:
    """The run, and its questions."""
    stored = read_stored_run(store, run_id, judging_id)
    require_labellable(run_id, stored.kind)
    questions = read_questions(store, run_id, judging_id, read_labels(store, run_id))
    if questions.is_empty():
        raise InputError(
            f"Run {run_id} has no output that a judge has voted on, so there is nothing to label. `audit --labels`"
            " still takes scores of your own, as task_id, subject and score."
        )
    return stored, questions


def read_items(store: Store, run: StoredRun, questions: pl.DataFrame, numbers: Sequence[int]) -> list[Item]:
    tasks = drawn_tasks(questions)
    task_ids = [tasks["task_id"][number - 1] for number in numbers]
    own = questions.filter(pl.col("task_id").is_in(task_ids))
    trials = read_outputs(store, run, [*own["trial_id"], *own["baseline_trial_id"].drop_nulls()])
    rows = own.rows_by_key("task_id", named=True, include_key=True)
    labelled, items = int(tasks["is_answered"].sum()), []
    for number, id in zip(numbers, task_ids, strict=True):
        task = run.tasks[id]
        shown = _shown(task, rows[id], trials)
        items.append(Item(run.run_id, run.judging_id, number, tasks.height, labelled, task, *shown))
    return items


def _shown(
    task: Task, rows: list[Row], trials: dict[str, StoredTrial]
) -> tuple[dict[str, str], list[Output], list[Pair]]:
    texts = {
        id: _texts(task.as_asked(row["repetition"]), trials[id], is_pair=bool(row["baseline_trial_id"]))
        for row in rows
        for id in filter(None, [row["trial_id"], row["baseline_trial_id"]])
    }
    first, *others = texts.values()
    shared = {name: text for name, text in first.items() if all(other.get(name) == text for other in others)}

    def output(trial_id: str, questions: list[Question]) -> Output:
        own = {name: text for name, text in texts[trial_id].items() if name not in shared}
        return Output(f"output-{digest('output', trial_id, length=12)}", trials[trial_id].output or "", own, questions)

    outputs: dict[str, Output] = {}
    pairs = []
    for twins in _grouped(rows):
        row = twins[0]
        question = _question(_asked(task, row), twins, None if row["mark"] is None else _nearest(row, row["mark"]))
        if row["baseline_trial_id"]:
            mine, theirs = output(row["trial_id"], []), output(row["baseline_trial_id"], [])
            pairs.append(Pair(mine, theirs, question) if _is_shown_first(row) else Pair(theirs, mine, question))
        else:
            outputs.setdefault(row["looks"], output(row["trial_id"], [])).questions.append(question)
    return shared, sorted(outputs.values(), key=lambda it: it.id), sorted(pairs, key=lambda it: it.question.id)


def _grouped(rows: list[Row]) -> list[list[Row]]:
    twins: dict[str, list[Row]] = {}
    for row in rows:
        twins.setdefault(row["twins"], []).append(row)
    return list(twins.values())


def _asked(task: Task, row: Row) -> str:
    if not row["baseline_trial_id"]:
        return str(row["text"])
    return f"Which is better? {task.pairwise}" if isinstance(task.pairwise, str) else "Which is better?"


def _question(text: str, twins: list[Row], mark: Mark | None) -> Question:
    row = twins[0]
    votes = [_vote(row, vote) for vote in row["votes"]] if mark else []
    return Question(item_id(row), text, tuple(values_of(row)), mark, votes, twins)


def _vote(row: Row, vote: Row) -> JudgeVote:
    is_reversed = bool(row["baseline_trial_id"]) and (vote["criterion"] == "p1") != _is_shown_first(row)
    return JudgeVote(vote["judge_model"], _nearest(row, vote["value"]), vote["reason"], is_reversed)


def _nearest(row: Row, value: float) -> Mark:
    values = values_of(row)
    return min(values, key=lambda mark: abs(values[mark] - value))


def _texts(task: Task, trial: StoredTrial, *, is_pair: bool) -> dict[str, str]:
    said = [
        *(message.model_dump() for message in task.history),
        *(trial.details.conversation or [{"role": "user", "content": task.prompt}]),
    ]
    # As the reference, a logged answer would show which side of a pair is the baseline.
    is_telling = is_pair and task.logged and task.logged.is_reference
    texts = {
        "instructions": task.system,
        "task": as_text(said) if said[1:] else said[0]["content"],
        "reference": None if is_telling else "\nor\n".join(task.alternatives),
        "images": "\n".join(image.path for image in task.images),
        "goal": task.user and task.user.goal,
        "context": "\n\n".join(task.judged_context),
        "context of the answer": "\n\n".join(task.beyond_the_brief(trial.details.context)),
    }
    return {name: text for name, text in texts.items() if text}
