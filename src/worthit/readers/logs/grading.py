"""Decides what each logged call is graded by: its known answer or else the logged one, with a check that fits."""

import contextlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from worthit.answers import final_numbers, stated_answers
from worthit.readers.logs.call import Answer
from worthit.readers.logs.free_text import field_names, free_fields
from worthit.readers.logs.selection import Drawn
from worthit.spec.checks import Check, FieldSetting
from worthit.spec.json_in_text import json_in
from worthit.spec.label_names import label_key, labels_among
from worthit.spec.labels import read_labels, stated_label
from worthit.spec.log_source import LogSource
from worthit.spec.logged import calls_as_output, text_of
from worthit.spec.validation import as_list

LABELLED_SHARE = 0.8
"""Answers are taken for labels if this many of them are short, and at least half of those occur more than once."""
_ON_BEHAVIOUR = ("tool_called", "max_cost_usd", "max_duration_s")
_IS_FILLED = Check(kind="regex", regex=r"\S")


class Grading:
    def __init__(self, source: LogSource, drawn: Sequence[Drawn], known_answers: Sequence[Any]) -> None:
        self._source = source
        answers = [each.call.answer for each in drawn if each.call.answer]
        texts = [answer.text for answer in answers if not answer.tool_calls]
        self._has_texts, self._has_tool_calls = bool(texts), len(texts) < len(answers)
        known = [str(label) for each in known_answers if not isinstance(each, dict) for label in as_list(each)]
        self._has_known_labels = bool(known)
        of_labels = next((check for check in source.checks if check.kind == "label"), None)
        self._labels = (of_labels and of_labels.label) or _labels_in(known, texts, is_certain=bool(of_labels))
        records = [(_record_of(each.call.answer), each.call.messages) for each in drawn if each.call.answer]
        self._free = free_fields((record, "\n".join(map(text_of, said))) for record, said in records if record)
        self.uncompared: set[str] = set()
        """The free fields that some task's check leaves out."""

    def of(self, drawn: Drawn) -> dict[str, Any] | None:
        """A task's `expected`, `checks` and `rubric`. None if the checks need an answer, and there is none to read."""
        answer, rubric = drawn.call.answer, self._source.rubric
        tools = [tool["function"]["name"] for tool in drawn.call.tools]
        if drawn.label in tools and answer and answer.tool_calls:
            return {"expected": drawn.label, "checks": [Check(kind="tool_called", tool_called=drawn.label)]}
        if answer and answer.tool_calls and isinstance(drawn.label, dict | None):
            expected, checks, rubric = _expected_call(answer, drawn.label, tools), self._of_a_tool_call(), []
        else:
            expected, checks = drawn.label, self._of_a_text(drawn)
        comparing = [check.kind for check in checks if check.uses_expected]
        if expected is None and answer and (comparing or not (checks or rubric)):
            expected = self._reference(answer, comparing)
        if (
            drawn.label is None
            and answer
            and (comparing or expected)
            and answer.is_cut_off
            and "label" not in comparing
        ):
            return None  # A label is often all that the limit on tokens leaves room for.
        if expected is None and (comparing or (self._source.labels and not (checks or rubric))):
            return None
        if drawn.label is None and isinstance(expected, dict):
            checks = [self._without_free_fields(check, expected) for check in checks]
        return {"expected": expected, "checks": checks, "rubric": rubric}

    def _without_free_fields(self, check: Check, expected: dict[str, Any]) -> Check:
        """Where nothing else is left, as in a search with one query, they at least have to be there."""
        names = field_names(expected)
        own = check.fields or {}
        free = [name for name in self._free if name in names and not any(map(name.startswith, own))]
        if check.kind != "fields" or not free:
            return check
        self.uncompared.update(free)
        setting = FieldSetting(weight=0) if set(names) - set(free) else FieldSetting(check=_IS_FILLED)
        return check.model_copy(update={"fields": dict.fromkeys(free, setting) | own})

    def _of_a_tool_call(self) -> list[Check]:
        """Where other answers are texts, the user's checks on the output are meant for those."""
        kinds = ("fields", *_ON_BEHAVIOUR)
        own = [check for check in self._source.checks if check.kind in kinds or not self._has_texts]
        return own if any(check.kind == "fields" for check in own) else [Check(kind="fields"), *own]

    def _of_a_text(self, drawn: Drawn) -> list[Check]:
        text = drawn.call.answer.text if drawn.call.answer else ""
        record = _record_in(text) if drawn.label is None else drawn.label if isinstance(drawn.label, dict) else None
        own = [
            check for check in self._source.checks if record or not (check.kind == "fields" and self._has_tool_calls)
        ]
        if not (own or self._source.rubric):
            is_one_field = not record or len(record) == 1 or self._has_known_labels
            is_label = not isinstance(drawn.label, dict) if drawn.label is not None else self._labels_of(text)
            own = [Check(kind="label")] if self._labels and is_one_field and is_label else []
            is_comparable = record and (drawn.label is not None or set(field_names(record)) - set(self._free))
            own = own or ([Check(kind="fields")] if is_comparable else [])
        listed = {"label": self._labels or None}
        return [check.model_copy(update=listed) if check.kind == "label" else check for check in own]

    def _labels_of(self, text: str) -> list[str] | None:
        return read_labels(text, self._labels) if self._labels else None

    def _reference(self, answer: Answer, kinds: Sequence[str]) -> Any:
        """What these checks would read from the logged answer."""
        if "label" in kinds:
            found = self._labels_of(answer.text)
            return found[0] if found and len(found) == 1 else found
        if "fields" in kinds:
            return _object_in(answer.text)
        if "number" in kinds:
            numbers = final_numbers(answer.text)
            return numbers[0].text if len(numbers) == 1 else None
        return next(stated_answers(answer.text), answer.text) if kinds else answer.text


def _expected_call(answer: Answer, label: dict[str, Any] | None, tools: list[str]) -> dict[str, Any] | None:
    """A label may be just the arguments, as where a tool is only the means to get JSON."""
    if label is None:
        return _record_of(answer)
    names = {call.name for call in answer.tool_calls}
    return {names.pop(): label} if len(names) == 1 and label.keys().isdisjoint([*tools, *names]) else label


def _record_of(answer: Answer) -> dict[str, Any] | None:
    calls = [(call.name, call.arguments) for call in answer.tool_calls]
    return dict(json.loads(calls_as_output(calls))) if calls else _record_in(answer.text)


def _labels_in(known: list[str], texts: list[str], *, is_certain: bool) -> list[str]:
    """Empty unless the answers look like labels. Each has its known spelling, or else its commonest."""
    short = [text for text in texts if len(_record_in(text) or ()) <= 1]
    stated = list(filter(None, map(stated_label, short)))
    counts = Counter(label_key(label) for label in known if stated_label(label.replace(",", "")))
    counts.update(map(label_key, stated))
    are_short = counts.total() >= LABELLED_SHARE * (len(known) + len(short))
    are_repeated = 2 * sum(count == 1 for count in counts.values()) <= counts.total()
    if not (is_certain or (are_short and are_repeated)):
        return []
    spellings: dict[str, str] = {}
    # Beside known labels, an answer that occurs once is more likely a slip than another label.
    logged = [label for label, _ in Counter(stated).most_common() if not known or counts[label_key(label)] > 1]
    for label in [*labels_among(known), *logged]:
        spellings.setdefault(label_key(label), label)
    return sorted(spellings.values())


def _record_in(text: str) -> dict[str, Any] | None:
    """The JSON object that is the whole text, with or without a code fence."""
    bare = text.strip().removeprefix("```json").removeprefix("```").removesuffix("```").strip()
    return _object_in(bare) if bare.startswith("{") and bare.endswith("}") and "```" not in bare else None


def _object_in(text: str) -> dict[str, Any] | None:
    with contextlib.suppress(ValueError, RecursionError):
        return found if isinstance(found := json_in(text), dict) and found else None
    return None
