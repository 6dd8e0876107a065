"""One record of a log: a line, an item of a JSON document, or a row."""

import json
from dataclasses import dataclass
from typing import Any

from worthit.readers.logs.values import parsed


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
            value = parsed(self.text) if self.value is None else self.value
        except (ValueError, RecursionError) as error:
            raise Damaged(not_json(error)) from None
        if not self.text.isascii():
            try:
                self.text.encode()
            except UnicodeEncodeError:
                raise WrongEncoding from None
        return value


def not_json(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "The JSON is nested too deeply."
    if not isinstance(error, json.JSONDecodeError):
        return "The JSON has a number with too many digits."
    if error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip()):
        return "The JSON is cut off."
    return f"This is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."
