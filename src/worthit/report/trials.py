"""Trials in full: what was asked, what came back, each call, and each criterion with its reason."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from pydantic import Field

from worthit.report.document import Block, Heading, Paragraph, Picture, Table, Verbatim
from worthit.report.judgings import Judging, read_judgings
from worthit.report.result import Listing, Printable
from worthit.spec import figures
from worthit.spec.image import Image
from worthit.spec.part import Part
from worthit.spec.task import Task
from worthit.stats.levels import EQUAL_WITHIN, PASS_MARK
from worthit.warehouse.records import to_json
from worthit.warehouse.store import Store
from worthit.warehouse.stored_run import read_tasks
from worthit.warehouse.trials import call_rows, criterion_rows, matching_trials, trial_rows, vote_rows

_FAILS_BELOW = PASS_MARK - EQUAL_WITHIN


class Call(Part):
    kind: str
    role: str
    model: str | None
    request: Any
    response: str | None
    tool_calls: Any
    tool_uses: list[dict[str, Any]]
    """For an agent, each tool that this reply asked for, with its `arguments` and the start of its `result`."""
    error: str | None
    finish_reason: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    is_cost_partial: bool
    started_at: datetime
    duration_ms: float
    is_abandoned: bool
    """It belongs to an attempt that was stopped, so it is money spent but not the subject's cost."""


class Vote(Part):
    judge_model: str | None
    met: bool
    reason: str | None


class CriterionResult(Part):
    criterion: str
    text: str
    weight: float
    met: float | None
    votes: list[Vote]


class Trial(Part):
    trial_id: str
    task_id: str
    category: str
    subject: str
    repetition: int
    prompt: str | None
    system: str | None
    history: list[dict[str, str]] = Field(default_factory=list)
    images: list[Image] = Field(default_factory=list)
    user_goal: str | None = None
    conversation: list[dict[str, str]]
    """In a task of several turns: all messages from the prompt on."""
    expected: str | None
    status: str
    output: str | None
    error: str | None
    limiter: str | None
    score: float | None
    score_error: str | None
    duration_ms: float | None
    cost_usd: float | None
    is_cost_partial: bool
    details: dict[str, Any]
    reused_from: str | None
    criteria: list[CriterionResult]
    calls: list[Call]


class Trials(Listing[Trial]):
    _total = 0
    """How many there were before the limit."""
    _judging: Judging | None = None

    def _document(self) -> list[Block]:
        blocks: list[Block] = [Paragraph(self._judging.sentence)] if self._judging else []
        for before, trial in zip([None, *self], self, strict=False):
            if not before or (before.task_id, before.prompt) != (trial.task_id, trial.prompt):
                blocks.append(Heading(f"Task {trial.task_id} ({trial.category})"))
                blocks += _task(trial)
            blocks += _trial(trial)
        return blocks or [Paragraph("No such trial has been recorded.")]


@dataclasses.dataclass(frozen=True)
class Shortened(Printable):
    """Trials for a screen. A long text keeps its beginning and its end, where the answer usually is."""

    trials: Trials
    characters: int

    def _document(self) -> list[Block]:
        return list(map(self._cut, self.trials._document()))

    def _cut(self, block: Block) -> Block:
        if not isinstance(block, Heading | Paragraph | Verbatim) or len(block.text) <= self.characters:
            return block
        half = self.characters // 2
        gap = f"[… {len(block.text) - 2 * half:,} of {len(block.text):,} characters left out. --full shows them.]"
        return dataclasses.replace(block, text=f"{block.text[:half]}\n{gap}\n{block.text[-half:]}")


def is_failure(score: float | None) -> bool:
    return score is not None and score < _FAILS_BELOW


def read_trials(
    store: Store,
    run_id: str,
    judging_id: str,
    task: str | None,
    subject: str | None,
    limit: int | None = None,
    *,
    failures_first: bool = False,
) -> Trials:
    ids = run_id, judging_id
    matching = matching_trials(store, *ids, task, subject, first_below=_FAILS_BELOW if failures_first else None)
    if (chosen := matching[:limit]).is_empty():
        return Trials()
    trials, attempts = chosen["trial_id"].to_list(), chosen["attempt_id"].to_list()
    rows = {row["trial_id"]: row for row in trial_rows(store, *ids, trials)}
    calls, votes, criteria = defaultdict(list), defaultdict(list), defaultdict(list)
    uses = defaultdict(list)
    for row in rows.values():
        row["details"] = json.loads(row["details"] or "{}")
        for use in row["details"].pop("tool_uses", ()):
            uses[use.pop("call_id", None)].append(use)
    trial_of = dict(zip(attempts, trials, strict=True))
    for row in call_rows(store, *ids, chosen):
        parsed = {key: json.loads(row[key] or "null") for key in ("request", "tool_calls")}
        call = Call(**(row | parsed), tool_uses=uses[row["call_id"]], is_abandoned=row["attempt_id"] not in trial_of)
        calls[trial_of.get(row["attempt_id"], row["trial_id"])].append(call)
    for row in vote_rows(store, *ids, trials):
        votes[row["trial_id"], row["criterion"]].append(Vote(**row))
    for row in criterion_rows(store, *ids, chosen["task_id"].unique().to_list()):
        criteria[row["task_id"]].append(row)
    definitions = {row["task_id"]: json.loads(row["rich_task"]) for row in rows.values() if row["rich_task"]}
    tasks = {task.id: task for task in read_tasks(store, run_id, list(definitions.values()))}
    found = Trials(
        Trial(
            **(row | _as_asked(row, tasks.get(row["task_id"]))),
            criteria=[
                _result(criterion, votes[row["trial_id"], criterion["criterion"]])
                for criterion in criteria[row["task_id"]]
            ],
            calls=calls[row["trial_id"]],
        )
        for row in map(rows.__getitem__, trials)
    )
    found._total, found._judging = matching.height, read_judgings(store, run_id)[judging_id]
    return found


def _as_asked(row: dict[str, Any], task: Task | None) -> dict[str, Any]:
    details = row["details"]
    if said := details.pop("conversation", []):
        said += [{"role": "assistant", "content": row["output"]}] * (row["output"] is not None)
    if not task:
        return {"details": details, "conversation": said}
    task = task.as_asked(row["repetition"])
    return {
        "details": details,
        "conversation": said,
        "prompt": task.prompt,
        "expected": to_json(task.expected) if isinstance(task.expected, list) else task.expected,
        "history": [message.model_dump() for message in task.history],
        "user_goal": task.user and task.user.goal,
        "images": task.images,
    }


def _result(criterion: dict[str, Any], votes: list[Vote]) -> CriterionResult:
    met = sum(vote.met for vote in votes) / len(votes) if votes else None
    return CriterionResult(**criterion, votes=votes, met=met)


def _task(trial: Trial) -> Iterator[Block]:
    yield from _labelled({"System": trial.system})
    yield from map(Picture, trial.images)
    yield from _messages(trial.history)
    prompt = None if trial.conversation else trial.prompt
    yield from _labelled({"Prompt": prompt, "The user's goal": trial.user_goal, "Expected": trial.expected})


def _messages(messages: list[dict[str, str]]) -> Iterator[Block]:
    return (Verbatim(message["content"], message["role"].capitalize()) for message in messages)


def _trial(trial: Trial) -> Iterator[Block]:
    score = "unscored" if trial.score is None else f"score {figures.score(trial.score)}"
    yield Heading(f"{trial.subject} on {trial.task_id}, repetition {trial.repetition}: {score}")
    facts = [
        trial.status,
        trial.limiter,
        f"cost {figures.usd(trial.cost_usd, trial.is_cost_partial)}",
        figures.duration(trial.duration_ms),
    ]
    facts += [f"{_words(key)} {value}" for key, value in trial.details.items() if type(value) in (int, float)]
    yield Paragraph(" · ".join(filter(None, [*facts, trial.reused_from and f"reused from run {trial.reused_from}"])))
    yield from _messages(trial.conversation)
    output = None if trial.conversation else trial.output
    yield from _labelled({"Error": trial.error, "Output": output, "Why it has no score": trial.score_error})
    texts = {_words(key).capitalize(): value for key, value in trial.details.items() if isinstance(value, str)}
    yield from _labelled(texts)
    for criterion in trial.criteria:
        weight = "" if criterion.weight == 1 else f" (weight {criterion.weight:g})"
        for vote in criterion.votes:
            judge = f" by {vote.judge_model}" if len(criterion.votes) > 1 else ""
            reason = f"\n  {vote.reason}" if vote.reason else ""
            yield Paragraph(f"{'✓ Met' if vote.met else '✗ Not met'}{judge}: {criterion.text}{weight}{reason}")
    yield from _timeline(trial)


def _timeline(trial: Trial) -> Iterator[Block]:
    if trial.calls:
        rows = [_call_row(number, call, trial.calls[0].started_at) for number, call in enumerate(trial.calls, 1)]
        columns = ["call", "start", "role", "model", "in", "out", "cost", "time", "ended"]
        yield Table(columns, rows, prose=("role", "model", "ended"))
    shown = [trial.output, *(message["content"] for message in trial.conversation)]
    for number, call in enumerate(trial.calls, 1):
        label = f"Call {number}, {call.role}"
        if call.kind == "tool":
            yield Verbatim(_tool_use(call.role, call.request, call.error or call.response), label)
            continue
        is_shown_above = trial.score is not None if call.kind == "judge" else call.response in shown
        said = [call.error or (None if is_shown_above else call.response)]
        said += [_tool_use(use["name"], use["arguments"], use.get("result")) for use in call.tool_uses]
        yield from _labelled({label: "\n".join(filter(None, said))})


def _tool_use(name: str, arguments: Any, result: str | None) -> str:
    return f"{name}({json.dumps(arguments, ensure_ascii=False)})" + ("" if result is None else f"\n→ {result}")


def _call_row(number: int, call: Call, began: datetime) -> list[str]:
    start = "" if call.kind == "judge" else figures.duration((call.started_at - began).total_seconds() * 1000)
    tokens = (figures.UNKNOWN if count is None else f"{count:,}" for count in (call.input_tokens, call.output_tokens))
    ending = ("error" if call.error else call.finish_reason or "") + ", abandoned" * call.is_abandoned
    model = (call.model or "").rpartition("/")[2]
    return [
        str(number),
        start,
        call.role,
        model,
        *tokens,
        figures.usd(call.cost_usd, call.is_cost_partial),
        figures.duration(call.duration_ms),
        ending,
    ]


def _labelled(texts: Mapping[str, str | None]) -> Iterator[Block]:
    for label, text in texts.items():
        if text:
            yield Verbatim(text, label)


def _words(key: str) -> str:
    return key.replace("_", " ")
