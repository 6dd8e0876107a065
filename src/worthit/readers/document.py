"""Reads YAML and JSON so that text stays as it was typed, and YAML values know their line."""

import gzip
import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from worthit.spec.errors import InputError
from worthit.spec.plain_values import MAX_DEPTH, Plain

MAX_DOCUMENT_BYTES = 200_000_000
MAX_ALIASED_VALUES = 2_000_000

_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = {"", "~", "null", "Null", "NULL"}
_CHARACTERS_PER_VALUE = 200
_CHARACTERS_SHOWN = 20


class LocatedDict(dict[str, Any]):
    def __init__(self) -> None:
        self.lines: dict[str | int, int] = {}


class LocatedList(list[Any]):
    def __init__(self) -> None:
        self.lines: dict[str | int, int] = {}


def require_readable(path: Path) -> None:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}.") from None
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path}: the file is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. Split it.")


def read_text(path: Path, encoding: str = "utf-8", *, hint: str = "Save it as UTF-8.") -> str:
    require_readable(path)
    try:
        data = _unpacked(path) if path.suffix.lower() == ".gz" else path.read_bytes()
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: these bytes are not {encoding} text. {hint}") from None


def _unpacked(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path}: not a readable gzip file: {error}. If it is plain text, remove .gz from its name."
        ) from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path}: unpacked, it is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. Split it.")
    return data


def read_document(path: Path) -> Any:
    parse = parse_json if path.suffix.lower() == ".json" else parse_yaml
    return parse(read_text(path), str(path))


def parse_json(text: str, source: str, first_line: int = 1) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        found = text[error.pos : error.pos + _CHARACTERS_SHOWN].partition("\n")[0].strip()
        cause += f" at {found!r}" if found else " at the end"
        if error.msg == "Extra data" and error.lineno > 1:
            cause += ". If each line is an object of its own, name the file .jsonl"
        raise InputError(f"{source}, line {first_line + error.lineno - 1}: not valid JSON: {cause}.") from None
    except KeyError as error:
        raise InputError(f"{source}: the key {error} appears twice in the JSON from line {first_line}.") from None
    except RecursionError:
        raise InputError(f"{source}, line {first_line}: the JSON is nested too deeply.") from None


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return mapping


_JSON = json.JSONDecoder(parse_int=Plain, parse_float=Plain, parse_constant=Plain, object_pairs_hook=_unique_keys)


def parse_yaml(text: str, source: str) -> Any:
    try:
        return _YamlBuilder(yaml.parse(text, Loader=_Parser), source).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{source}, line {line}: not valid YAML: {error.problem}.{_hint(text, error)}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not valid YAML: {str(error).splitlines()[0]}.") from None


def _hint(text: str, error: yaml.MarkedYAMLError) -> str:
    lines = text.split("\n")
    number = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    line = lines[number]
    if line.startswith("```"):
        return " Remove the Markdown fence."
    if any(":\xa0" in line or line.startswith("\xa0") for line in lines[max(number - 1, 0) : number + 1]):
        return " A no-break space, as copied from a web page, is on or above this line. Replace it with a normal space."
    if line.lstrip(" ").startswith("\t"):
        return " Indent with spaces, not tabs."
    needs_quotes = line.count(": ") > 1 or re.search(r"[:-] +[\[{@`%]", line)
    return " Put text in quotes if it contains a colon or starts with a symbol." if needs_quotes else ""


class _YamlBuilder:
    """Builds data from parser events, since PyYAML's loaders have no limits and let a repeated key win."""

    def __init__(self, events: Iterator[Any], source: str) -> None:
        self._events = events
        self._source = source
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._aliased = 0

    def document(self) -> Any:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        data = self._value(next(self._events), 0) if next(starts, None) else None
        for start in starts:
            if self._value(next(self._events), 0) is not None:
                raise self._error(start, "a second YAML document starts here. Use only one document.")
        return data

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH} levels.")
        values_before = self._values
        self._values += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self._values += len(event.value) // _CHARACTERS_PER_VALUE
            is_quoted = bool(event.style or event.tag)
            value = event.value if is_quoted else None if event.value in _NULLS else Plain(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._list(depth)
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - values_before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event, f'"*{event.anchor}" does not refer to an earlier anchor. If it is text, put it in quotes.'
            )
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(event, f"aliases expand to more than the limit of {MAX_ALIASED_VALUES:,} values.")
        return value

    def _list(self, depth: int) -> LocatedList:
        items = LocatedList()
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self._value(event, depth + 1))
        return items

    def _mapping(self, depth: int) -> LocatedDict:
        mapping, merged = LocatedDict(), []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key must be text. Put text that starts with { or [ in quotes.")
            value = self._value(next(self._events), depth + 1)
            if event.value == "<<" and not event.style:
                merged = value if isinstance(value, list) else [value]
                if not all(isinstance(other, dict) for other in merged):
                    raise self._error(event, '"<<" merges only mappings.')
            elif event.value in mapping:
                raise self._error(event, f'"{event.value}" is already set on line {mapping.lines[event.value]}.')
            else:
                mapping[event.value] = value
                mapping.lines[event.value] = event.start_mark.line + 1  # type: ignore[union-attr]
        for other in merged:
            mapping.update({key: value for key, value in other.items() if key not in mapping})
        return mapping

    def _error(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self._source}, line {event.start_mark.line + 1}: {problem}")
