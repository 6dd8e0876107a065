"""Trials as they are printed, whole or shortened for a screen."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar

from worthit.report.document import Beside, Block, Heading, Paragraph, Picture, Table, Verbatim
from worthit.report.judgings import Judging
from worthit.report.result import Listing, Printable
from worthit.report.trials import pair_words
from worthit.report.trials.agent_details import FINDINGS, PART_COLUMNS, findings, part_rows
from worthit.report.trials.fields import fields_sentence, listed_criteria
from worthit.report.trials.trial import Call, Pair, Side, Trial
from worthit.spec import figures
from worthit.spec.conversation import as_text
from worthit.spec.shortening import shortened

_Text = TypeVar("_Text", bound=Heading | Paragraph | Verbatim)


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
        if isinstance(block, Beside):
            return Beside(self._cut_text(block.left), self._cut_text(block.right))
        return self._cut_text(block) if isinstance(block, Heading | Paragraph | Verbatim) else block

    def _cut_text(self, block: _Text) -> _Text:
        if len(block.text) <= self.characters:
            return block
        size = len(block.text)
        gap = f"\n[… {size - self.characters:,} of {size:,} characters left out. --full shows them.]\n"
        return dataclasses.replace(block, text=shortened(block.text, self.characters + len(gap), gap))


def _task(trial: Trial) -> Iterator[Block]:
    yield from _labelled({"System": trial.system})
    yield from map(Picture, trial.images)
    yield from _messages(trial.history)
    prompt = None if trial.conversation else trial.prompt
    yield from _labelled({"Prompt": prompt, "The user's goal": trial.user_goal, trial.expected_heading: trial.expected})
    yield from _labelled(trial.task_passages)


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
    if not trial.pairs:
        yield from _messages(trial.conversation)
    for pair in trial.pairs:
        yield from _pair(trial, pair)
    output = None if trial.conversation or trial.pairs else trial.output
    yield from _labelled({"Error": trial.error, "Output": output, "Why it has no score": trial.score_error})
    yield from _labelled(trial.own_passages | findings(trial))
    texts = {key: value for key, value in trial.details.items() if isinstance(value, str) and key not in FINDINGS}
    if trial.output or trial.tool_uses or any(call.tool_uses for call in trial.calls):
        texts.pop("events", None)  # Those say the same, more briefly.
    yield from _labelled({_words(key).capitalize(): text for key, text in texts.items()})
    if parts := part_rows(trial):
        yield Table(PART_COLUMNS, parts, prose=tuple(PART_COLUMNS))
    yield from _criteria(trial)
    yield from _timeline(trial)
    for number, use in enumerate(trial.tool_uses, 1):
        yield Verbatim(_tool_use(use["name"], use.get("arguments"), use.get("result")), f"Tool call {number}")


def _pair(trial: Trial, pair: Pair) -> Iterator[Block]:
    yield Beside(_side(trial), _side(pair.rival))
    remark = f"{pair_words.DISAGREE}: {pair_words.WHY_MARKED.lower()}" if pair.orders_disagree else pair.unjudged_reason
    yield Paragraph(" ".join(filter(None, [f"{pair_words.result(trial, pair)}.", remark])), is_key=True)
    for order in pair.orders:
        for vote in (vote for vote in order.votes if vote.judge_model):
            said = f"{pair_words.places(trial, pair, order)}. {pair_words.choice(trial, pair, order, vote)}"
            yield Paragraph("\n  ".join(filter(None, [said, vote.reason])))


def _side(side: Side) -> Verbatim:
    text = as_text(side.conversation) or side.output or "(No output.)"
    return Verbatim(text, side.subject if side.status == "ok" else f"{side.subject} ({side.status})")


def _criteria(trial: Trial) -> Iterator[Block]:
    if sentence := fields_sentence(trial):
        yield Paragraph(sentence)
    for criterion in listed_criteria(trial):
        is_invention = criterion.kind == "fields" and criterion.field is None
        weight = "" if criterion.weight == 1 or is_invention else f" (weight {criterion.weight:g})"
        for vote in criterion.votes:
            mark = "✓ Met" if vote.met else f"◐ Met by {figures.score(vote.value)}" if vote.value else "✗ Not met"
            judge = f" by {vote.judge_model}" if len(criterion.votes) > 1 else ""
            reason = f"\n  {vote.reason}" if vote.reason else ""
            yield Paragraph(f"{'✗ Invented' if is_invention else mark}{judge}: {criterion.text}{weight}{reason}")


def _timeline(trial: Trial) -> Iterator[Block]:
    if trial.calls:
        rows = [_call_row(number, call, trial.calls[0].started_at) for number, call in enumerate(trial.calls, 1)]
        columns = ["call", "start", "role", "model", "in", "out", "cost", "time", "ended"]
        yield Table(columns, rows, prose=("role", "model", "ended"))
    if trial.batch_note:
        yield Paragraph(trial.batch_note)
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
    is_apart = call.kind == "judge" or call.batch_id
    start = "" if is_apart else figures.duration((call.started_at - began).total_seconds() * 1000)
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
        "batched" if call.batch_id else figures.duration(call.duration_ms),
        ending,
    ]


def _labelled(texts: Mapping[str, str | None]) -> Iterator[Block]:
    for label, text in texts.items():
        if text:
            yield Verbatim(text, label)


def _words(key: str) -> str:
    return key.replace("_", " ")
