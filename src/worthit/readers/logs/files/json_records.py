"""Divides JSON into records, whether it has one on each line or is one large document."""

import json
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any

from worthit.readers.logs.files.record import Record, is_torn, not_json
from worthit.readers.logs.files.text import MAX_RECORD_CHARACTERS, WINDOW, Text, TooLarge
from worthit.readers.logs.values import Json, sendable
from worthit.spec.errors import InputError

LISTS = ("data", "spans", "traces", "observations", "requests", "calls", "logs", "records", "items", "rows")
"""The keys under which an export may have its records."""

_OTLP_LISTS = ("resourceSpans", "scopeSpans", "resource_spans", "scope_spans", "batches")
# Not `[INFO] …` or `[2026-01-02] …`, with which a line of plain text may begin.
_LIST = re.compile(r"\[\s*[\[\]{]")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(parse_constant=lambda name: None)
# An error this near to the buffer's end may be a word such as `-Infinity` that goes on after it.
_LONGEST_WORD = 12

Wrap = Callable[[Any], Any]
"""Puts an item back into what surrounds it in the document."""


def json_records(text: Text, name: str) -> Iterator[Record]:
    while start := text.peek():
        line = text.rest_of_line()
        is_open = line is None or line.rstrip().endswith(("{", "[", ","))
        if (start == "{" and is_open) or (start == "[" and _LIST.match(text.buffer, text.position)):
            yield from _Document(text, name).records()
        elif line is None:
            yield Record(f"{name}, line {text.line}", "", damage="This is not valid JSON.")
            text.skip_to("\n")
        else:
            yield Record(f"{name}, line {text.line}", line)
            text.position += len(line)


class _Document:
    """A value that takes many lines, or is too large to be parsed at once."""

    def __init__(self, text: Text, name: str) -> None:
        self._text, self._name = text, name
        self._items = 0

    def records(self) -> Iterator[Record]:
        text = self._text
        try:
            yield from self._value(_as_it_is, is_item=False)
            if text.peek() == ",":
                text.position += 1
        except (ValueError, RecursionError, TooLarge) as error:
            yield self._recover(error)

    def _recover(self, error: Exception) -> Record:
        """Moves on to the next line that begins a record."""
        text = self._text
        damage = str(error) if isinstance(error, TooLarge) else not_json(error)
        line, is_at_end, is_at_next = text.line, False, False
        if isinstance(error, json.JSONDecodeError):
            is_at_end = text.is_all_read and _is_cut_off(error)
            if not is_torn(error):
                line += text.buffer.count("\n", text.position, error.pos)
            elif is_at_next := error.pos == text.position:
                line -= 1
        place = f"{self._name}, line {line}"
        if not is_at_next and not text.skip_to("\n{") and self._items and not is_at_end:
            raise InputError(f"{place}: {damage} The rest of the document can't be read. Export it again, or as JSONL.")
        return Record(place, "", damage=damage)

    def _value(self, wrap: Wrap, *, is_item: bool) -> Iterator[Record]:
        start = self._text.peek()
        place = f"{self._name}, line {self._text.line}"
        if start == "[":
            yield from self._list(wrap)
            return
        try:
            value, source = self._decode(WINDOW if start == "{" else MAX_RECORD_CHARACTERS)
        except TooLarge:
            if start != "{":
                raise
            value, source = yield from self._large_object(wrap)
        if is_item:
            self._items += 1
            place = f"{place}, item {self._items}"
        if value is not None:
            yield Record(place, source, wrap(value))

    def _list(self, wrap: Wrap) -> Iterator[Record]:
        self._take("[")
        while self._text.peek() != "]":
            yield from self._value(wrap, is_item=True)
            if self._text.peek() != "]":
                self._take(",")
        self._take("]")

    def _large_object(self, wrap: Wrap) -> Generator[Record, None, tuple[Json, str]]:
        """Yields the records in its lists, and returns the rest of it."""
        rest: Json = {}
        sources: list[str] = []
        size = 0
        self._take("{")
        while self._text.peek() != "}":
            if self._text.peek() != '"':
                self._take('"')
            key, source = self._decode(WINDOW)
            size += len(source)
            self._take(":")
            is_list = self._text.peek() == "["
            # A span needs the resource and the scope that it stands in.
            if is_list and (key in _OTLP_LISTS or (key == "spans" and wrap is not _as_it_is)):
                yield from self._list(_inside(wrap, dict(rest), key))
            elif is_list and key in LISTS and wrap is _as_it_is and "id" not in rest:
                yield from self._list(wrap)
            else:
                rest[key], source = self._decode(MAX_RECORD_CHARACTERS)
                sources += [key, source]
                size += len(source)
            if size > MAX_RECORD_CHARACTERS:
                raise TooLarge
            if self._text.peek() != "}":
                self._take(",")
        self._take("}")
        return rest, " ".join(sources)

    def _take(self, sign: str) -> None:
        if self._text.peek() != sign:
            raise json.JSONDecodeError(f"Expecting '{sign}'", self._text.buffer, self._text.position)
        self._text.position += 1

    def _decode(self, limit: int) -> tuple[Any, str]:
        """The next value and its text."""
        text, size = self._text, WINDOW
        while True:
            text.fill(size)
            try:
                value, end = _DECODER.raw_decode(text.buffer, text.position)
                break
            except json.JSONDecodeError as error:
                if text.is_all_read or not _is_cut_off(error):
                    raise
            if size >= limit:
                raise TooLarge
            size = min(size * 4, limit)
        source = text.buffer[text.position : end]
        text.move_to(end)
        return sendable(value) if _SURROGATE.search(source) else value, source


def _as_it_is(value: Any) -> Any:
    return value


def _inside(wrap: Wrap, siblings: Json, key: str) -> Wrap:
    return lambda item: wrap(siblings | {key: [item]})


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or error.pos >= len(error.doc) - _LONGEST_WORD
