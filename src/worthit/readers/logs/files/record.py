"""One record of a log: a line, an item of a JSON document, or a row."""

import json
import re
from dataclasses import dataclass
from typing import Any

from worthit.readers.logs.values import parsed, sendable

_NOT_SPACE = re.compile(r"\S")


class Damaged(Exception):
    """A record can't be read. The message says why."""


class WrongEncoding(Exception):
    """A record is whole, but some of its bytes are not text in the encoding that was given."""


@dataclass(slots=True)
class Record:
    place: str
    text: str
    value: Any = None
    """If it had to be parsed to find its end."""
    damage: str = ""

    def read(self) -> Any:
        if self.damage:
            raise Damaged(self.damage)
        try:
            value = _values(self.text) if self.value is None else self.value
        except (ValueError, RecursionError) as error:
            raise Damaged(not_json(error)) from None
        if not self.text.isascii():
            try:
                self.text.encode()
            except UnicodeEncodeError:
                raise WrongEncoding from None
        return value


def _values(text: str) -> Any:
    """The line's value, or a list if it has several with nothing between them, as Amazon's Firehose writes them."""
    try:
        return parsed(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or not text.startswith("{"):
            raise
    values, position = [], 0
    while found := _NOT_SPACE.search(text, position):
        value, position = json.JSONDecoder().raw_decode(text, found.start())
        values.append(value)
    return sendable(values)


def not_json(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "The JSON is nested too deeply."
    if not isinstance(error, json.JSONDecodeError):
        return "The JSON has a number with too many digits."
    if error.msg.startswith("Unterminated") or not _NOT_SPACE.search(error.doc, error.pos) or is_torn(error):
        return "The JSON is cut off."
    return f"This is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."


def is_torn(error: json.JSONDecodeError) -> bool:
    """Whether a line ends in the middle of a value, and the next one begins a record."""
    return "\n{" in error.doc[max(error.pos - 1, 0) : error.pos + 2]
