"""Turns a row of a task file into the fields of a task."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from worthit.readers.document import parse_yaml
from worthit.readers.picks import Pick, find_picks, json_or_text, list_or_text, part_of
from worthit.readers.tables import Row
from worthit.readers.template import Template, doubts
from worthit.spec.checks import KINDS, Check
from worthit.spec.choices import listing, read_options
from worthit.spec.column_names import column_key, find_columns
from worthit.spec.errors import InputError
from worthit.spec.groups import GROUP, slice_value
from worthit.spec.logged import Logged
from worthit.spec.passages import CONTEXT, not_within, passages_of
from worthit.spec.plain_values import typed
from worthit.spec.task_source import USUAL_NAMES
from worthit.spec.validation import as_list

_OTHER_OPENINGS = ("turns", "user")
_ALSO_METADATA = (GROUP, CONTEXT)
"""The columns of these fields stay in the metadata, where checks, SQL and slices can read them."""
_IMAGE_FILE = re.compile(r"\.(png|jpe?g|gif|webp|bmp|tiff?|svg|heic|avif)\b|^data:image/", re.IGNORECASE)


class _Plan(NamedTuple):
    picks: dict[str, Pick]
    """By field."""
    inserted: dict[str, Pick]
    """By name in the template."""
    others: list[str]
    """The columns that go into the metadata."""


class TaskColumns:
    """Which column holds each field: the one in `chosen`, none if that is None, else one of the usual names."""

    def __init__(self, chosen: Mapping[str, str | None], template: str | None = None) -> None:
        self.template = Template(template) if template else None
        self._chosen = {**chosen, "prompt": None} if template else chosen
        self._plans: dict[tuple[str, ...], _Plan] = {}

    def is_header(self, names: Sequence[str]) -> bool:
        if self.template:
            return self.template.is_header(names)
        prompt = self._chosen.get("prompt")
        if prompt:
            return bool(find_picks(prompt, names))
        others = [self._chosen.get(field) or field for field in _OTHER_OPENINGS]
        return bool(find_columns(names, *USUAL_NAMES["prompt"]) or any(find_picks(name, names) for name in others))

    def has_opening(self, row: Row) -> bool:
        """Whether it has a prompt column, or something else that begins a conversation."""
        return bool(self.template or "prompt" in self._plan_of(row).picks or self.fields(row).keys() & _OTHER_OPENINGS)

    def fields(self, row: Row) -> dict[str, Any]:
        picks, inserted, others = self._plan_of(row)
        fields: dict[str, Any] = {"prompt": ""}
        for field, (column, steps) in picks.items():
            value = part_of(row.cells[column], steps)
            if isinstance(value, str):
                value = _from_text(field, value, f"{row.place}, {column}") if value.strip() else None
            if field == GROUP:
                value = slice_value(value)
            if value is not None:
                fields[field] = value
        if self.template:
            listed = {name: _listed(fields) for name, pick in inserted.items() if pick == picks.get("choices")}
            fields["prompt"] = self.template.prompt(row, inserted, listed)
        for field in [field for field in fields if field not in self._chosen and not _is_meant(field, fields)]:
            del fields[field]
            others = [name for name in row.cells if name in others or name == picks[field][0]]
        extra = {name.strip(): row.cells[name] for name in others if row.cells[name] is not None}
        own = fields.get("metadata", {})
        own = own if isinstance(own, dict) else {"metadata": own}
        for field in _ALSO_METADATA:
            if find_columns(own, field):  # As `worthit tasks` prints the field beside the column that it came from.
                extra.pop(field, None)
        if clash := [name for name in extra if name in own and own[name] != extra[name]]:
            raise InputError(f'{row.place}: "{clash[0]}" is both a column and a key of its metadata. Rename one.')
        return fields | {"metadata": own | extra}

    def missing(self, rows: Sequence[Row]) -> list[str]:
        """The chosen columns that no row has."""
        wanted = [name for name in self._chosen.values() if name]
        return [
            name
            for name in wanted
            if not any(
                not steps or part_of(row.cells[column], steps) is not None
                for row in rows
                for column, steps in find_picks(name, list(row.cells))
            )
        ]

    def warnings(self, rows: Sequence[Row]) -> list[str]:
        """Of rows whose fields have been read."""
        found: list[str] = []
        for picks, inserted, others in self._plans.values():
            # A context that nobody said is for the judge may be one that the subjects need.
            meant = [pick for field, pick in picks.items() if field != CONTEXT or field in self._chosen]
            used = {column for column, _ in (*meant, *inserted.values())}
            unused = [name for name in others if name not in used]
            found += doubts(list(inserted.values()), picks.get("expected"), unused, rows)
        return list(dict.fromkeys(found))

    def _plan_of(self, row: Row) -> _Plan:
        if (names := tuple(row.cells)) not in self._plans:
            self._plans[names] = self._plan(row)
        return self._plans[names]

    def _plan(self, row: Row) -> _Plan:
        names, place = list(row.cells), row.place
        found = {field: find_picks(name, names) for field, name in self._chosen.items() if name}
        taken = {column for field, picks in found.items() if field not in _ALSO_METADATA for column, _ in picks}
        free = [name for name in names if name not in taken]
        for field, usual in USUAL_NAMES.items():
            if field not in self._chosen:
                own_name = [] if field == "prompt" else find_columns(free, field)
                found[field] = [(column, []) for column in own_name or find_columns(free, *usual)]
        for field in _ALSO_METADATA:
            if field not in self._chosen:
                found[field] = found[field][-1:]  # A file with both `Group` and `group` still loads.
        for field, picks in found.items():
            if len(picks) > 1:
                first, second = picks[0][0], picks[1][0]
                raise InputError(
                    f'{place}: the columns "{first}" and "{second}" could each be "{field}". '
                    f'Rename one, or choose with tasks: {{path: ..., columns: {{{field}: "{first}"}}}}.'
                )
        plan = {field: picks[0] for field, picks in found.items() if picks}
        used_whole = {column for field, (column, steps) in plan.items() if not steps and field not in _ALSO_METADATA}
        inserted = self.template.picks(row) if self.template else {}
        if CONTEXT not in self._chosen and plan.get(CONTEXT) in inserted.values():
            del plan[CONTEXT]  # The judge gets it with the prompt.
        return _Plan(plan, inserted, [name for name in names if name not in used_whole])


def with_structured_expected(fields: dict[str, Any]) -> dict[str, Any]:
    """A cell holds the object of a `fields` check, or the list of a `label` check, as text."""
    text = fields.get("expected")
    if not isinstance(text, str) or not text.lstrip().startswith(("{", "[")):
        return fields
    kinds = set()
    for check in as_list(fields.get("checks") or []):
        with suppress(ValueError):  # The task's own validation reports it, with its place.
            kinds.add(Check.model_validate(check).kind)
    value = list_or_text(text) if kinds & {"fields", "label"} else text
    return fields | {"expected": value} if isinstance(value, dict if "fields" in kinds else list) else fields


def _is_meant(field: str, fields: Mapping[str, Any]) -> bool:
    """These fields have common names. A column such as `user`, with an account's id in it, stays metadata."""
    value, prompt = fields[field], fields["prompt"]
    match field:
        case "user":
            return isinstance(value, dict) and "goal" in value
        case "logged":
            return isinstance(value, dict) and bool(value) and value.keys() <= Logged.model_fields.keys()
        case "history":
            return _are_messages(value)
        case "turns":
            are_texts = isinstance(value, list) and bool(value) and all(isinstance(turn, str) for turn in value)
            return are_texts and (not prompt or str(prompt).startswith(value[0].rstrip()))
        case "context":
            are_texts = all(isinstance(passage, str) for passage in as_list(typed(value)))
            return are_texts and bool(not_within(passages_of(value), [str(prompt)]))
        case "images":
            return any(isinstance(image, dict) or _IMAGE_FILE.search(str(image)) for image in as_list(value))
    return True


def _listed(fields: dict[str, Any]) -> str:
    """The options as a prompt lists them. What is wrong with them is reported when the task is made."""
    with suppress(ValueError):
        return listing(read_options(fields.get("choices")).texts)
    return ""


def _from_text(field: str, text: str, place: str) -> Any:
    """A cell holds only text, so the fields that have a structure have a way to write it there."""
    if field in ("rubric", "documents", "records", "metadata"):
        return json_or_text(text)
    if field in ("choices", "history", "turns", "user"):
        return list_or_text(text)
    if field == CONTEXT:
        is_list = isinstance(passages := list_or_text(text), list) and all(isinstance(it, str) for it in passages)
        return passages if is_list else text
    if field == "images":
        return [line.strip() for line in text.strip().split("\n")] if (paths := list_or_text(text)) is text else paths
    if field == "prompt" and '"role"' in text and _are_messages(messages := json_or_text(text)):
        return messages
    if field not in ("checks", "tools"):
        return text
    if text.lstrip().startswith(("[", "- ")):
        return parse_yaml(text, place)
    return [item for line in text.split("\n") for item in _items(line.strip(), place)]


def _are_messages(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(message, dict) and {"role", "content"} <= message.keys() for message in value
    )


def _has_a_structure(kind: str, value: str) -> bool:
    return kind in ("label", "fields") and value.lstrip().startswith(("[", "{"))


def _items(line: str, place: str) -> list[Any]:
    kind, _, value = line.partition(":")
    if line.startswith("{") or column_key(kind) == "json_schema" or _has_a_structure(column_key(kind), value):
        return [parse_yaml(line, place)]
    if column_key(kind) in KINDS:
        return [{column_key(kind): value.strip() or None}]
    return [name.strip() for name in line.split(",") if name.strip()]
