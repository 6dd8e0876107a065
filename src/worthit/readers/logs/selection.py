"""Chooses the calls of a log that become tasks. The log is read twice, so that only those are ever held in memory."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from worthit.readers.logs.call import LoggedCall, Skipped
from worthit.readers.logs.index import CallIndex
from worthit.readers.logs.known_answers import KnownAnswers
from worthit.readers.logs.messages import obstacle, parts_of
from worthit.readers.logs.reading import read_calls
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few
from worthit.spec.log_source import LogSource
from worthit.spec.logged import text_of, with_prefill

MOST_UNSAMPLED_CALLS = 100_000
MOST_UNSAMPLED_BYTES = 200_000_000
_KEYS_SHOWN = 30
_LONGEST_SHOWN = 40


@dataclass(frozen=True)
class Drawn:
    call: LoggedCall
    group: int
    label: Any
    """Its known answer, or None."""
    place: str
    """Of that answer, or else of the call."""


@dataclass
class Selection:
    drawn: list[Drawn] = field(default_factory=list)
    calls: int = 0
    filtered_out: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    """For each reason to skip a call, the first such call's place and cause."""

    def skip(self, reason: str, place: str, detail: str = "") -> None:
        self.skipped[reason] += 1
        if detail:
            self.examples.setdefault(reason, f"{place}: {detail}")


def select(paths: Sequence[Path], source: LogSource, known: KnownAnswers) -> Selection:
    selection, index = Selection(), CallIndex(source.seed)
    for call in _usable(paths, source, selection):
        label = known.row_for(call)
        # An empty answer is no reference. Against a label it is simply wrong.
        has_answer = bool(call.answer and (call.answer.text.strip() or call.answer.tool_calls or label is not None))
        if call.answer and not has_answer:
            selection.skip("no answer", call.place)
            continue
        index.add(call, label, has_answer=has_answer)
        if not source.sample and (len(index) > MOST_UNSAMPLED_CALLS or index.request_bytes > MOST_UNSAMPLED_BYTES):
            raise InputError(
                f"{call.place}: the log is over the limit of {MOST_UNSAMPLED_CALLS:,} calls or"
                f" {MOST_UNSAMPLED_BYTES // 10**6} MB that can be taken whole. Set `sample`, as in sample: 500."
            )
    if not index:
        return selection
    draw = index.draw(source.sample, is_grouped=source.grouped)
    selection.skipped += Counter({"no answer": draw.unanswered, "repeat": draw.repeats})
    wanted = draw.chosen
    for call in _usable(paths, source, Selection(), only={record for record, *_ in wanted}):
        if chosen := wanted.pop(index.key_of(call), None):
            place, label = (call.place, None) if chosen.label is None else known.rows[chosen.label]
            selection.drawn.append(Drawn(_with_whole_answer(call), chosen.group, label, place))
    if wanted:
        raise InputError(f"{paths[0].name}: the log changed while it was read. Run worthit on a copy of it.")
    return selection


def _with_whole_answer(call: LoggedCall) -> LoggedCall:
    if call.answer and call.answer.text:
        call.answer = replace(call.answer, text=with_prefill(parts_of(call.messages).after, call.answer.text))
    return call


def _usable(
    paths: Sequence[Path], source: LogSource, selection: Selection, only: set[int] | None = None
) -> Iterator[LoggedCall]:
    is_wanted, example = _filter(source.where), dict[str, Any]()
    for call in read_calls(paths, encoding=source.encoding, only=only):
        selection.calls += 1
        if source.where and (fields := _fields(call)) and not is_wanted(fields, call.place):
            selection.filtered_out += 1
            example = example or fields
        elif isinstance(call, Skipped):
            selection.skip(call.reason, call.place, call.detail)
        elif problem := obstacle(call.messages):
            selection.skip("unsupported", call.place, problem)
        else:
            yield call
    if selection.filtered_out == selection.calls > 0:
        keys = [f"{key} ({value!r})" if _is_short(value) else key for key, value in example.items()]
        raise InputError(
            f"`where` is true of none of the log's {selection.calls:,} calls. The first has these keys:"
            f" {first_few(keys, _KEYS_SHOWN)}. Write text in single quotes, a number in backticks, and a key that"
            """ has a dot in double quotes, as in: "service.name" == 'shop' && retries > `0`."""
        )


def _is_short(value: Any) -> bool:
    return isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_SHOWN


def _fields(call: LoggedCall | Skipped) -> dict[str, Any]:
    """What `where` sees: the call as it was logged, and beside that some keys that are the same for every format."""
    if isinstance(call, Skipped):
        return call.source
    parts = parts_of(call.messages)
    # Logs name a model without its provider, and their own key `model` has the last word.
    model = call.model and call.model.split("/", 1)[-1]
    common = {"model": model, "system": parts.system or "", "prompt": text_of(parts.asking)}
    common["answer"] = call.answer.text if call.answer else ""
    return {**call.columns, **common, "has_tools": bool(call.tools), **call.source}


def _filter(where: str | None) -> Callable[[dict[str, Any], str], bool]:
    import jmespath
    from jmespath.exceptions import JMESPathError, JMESPathTypeError

    expression = jmespath.compile(where or "@")

    def is_wanted(fields: dict[str, Any], place: str) -> bool:
        try:
            found = expression.search(fields)
        except (JMESPathError, TypeError) as error:
            if isinstance(error, JMESPathTypeError) and error.current_value is None:
                return False  # Such as `contains(tags, 'a')` on a call that has no tags.
            raise InputError(f"{place}: `where` fails: {json.dumps(str(error)[:200])[1:-1]}.") from None
        return found is not False and found not in (None, "", [], {})

    return is_wanted
