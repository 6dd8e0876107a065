"""Chooses the calls of a log that become tasks. The log is read twice, so that only those are ever held in memory."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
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

MOST_UNSAMPLED_CALLS = 100_000
MOST_UNSAMPLED_BYTES = 200_000_000
_KEYS_SHOWN = 30


@dataclass(frozen=True)
class Drawn:
    call: LoggedCall
    group: int
    label: Any
    """Its known answer, or None."""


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
            selection.drawn.append(Drawn(call, chosen.group, known.answer_in(chosen.label)))
    if wanted:
        raise InputError(f"{paths[0].name}: the log changed while it was read. Run worthit on a copy of it.")
    return selection


def _usable(
    paths: Sequence[Path], source: LogSource, selection: Selection, only: set[int] | None = None
) -> Iterator[LoggedCall]:
    is_wanted, keys = _filter(source.where), dict[str, None]()
    for call in read_calls(paths, encoding=source.encoding, only=only):
        selection.calls += 1
        if source.where and (fields := _fields(call)) and not is_wanted(fields, call.place):
            selection.filtered_out += 1
            keys = keys if len(keys) > _KEYS_SHOWN else keys | dict.fromkeys(fields)
        elif isinstance(call, Skipped):
            selection.skip(call.reason, call.place, call.detail)
        elif problem := obstacle(call.messages):
            selection.skip("unsupported", call.place, problem)
        else:
            yield call
    if selection.filtered_out == selection.calls > 0:
        raise InputError(
            f"`where` is true of none of the log's {selection.calls:,} calls. It can read these keys:"
            f" {first_few(list(keys), _KEYS_SHOWN)}. Write text in single quotes, a number in backticks, and a key that"
            """ has a dot in double quotes, as in: "service.name" == 'shop' && retries > `0`."""
        )


def _fields(call: LoggedCall | Skipped) -> dict[str, Any]:
    """What `where` sees: the call as it was logged, and beside that some keys that are the same for every format."""
    if isinstance(call, Skipped):
        return call.source
    parts = parts_of(call.messages)
    common = {"model": call.model, "system": parts.system or "", "prompt": parts.prompt}
    common["answer"] = call.answer.text if call.answer else ""
    return {**call.columns, **common, "has_tools": bool(call.tools or parts.after), **call.source}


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
