"""Divides CSV into records, as Langfuse's app exports it."""

import csv
from collections.abc import Iterator

from worthit.readers.logs.files.record import Record
from worthit.readers.logs.files.text import MAX_RECORD_CHARACTERS, Text, TooLarge
from worthit.spec.errors import InputError

_HEADERS = ({"input", "output"}, {"request", "response"}, {"id", "type", "traceid"}, {"name", "context.span_id"})
_HEAD_CHARACTERS, _HEAD_LINES = 20_000, 10


def find_header(text: Text) -> str | None:
    """Moves to the header and returns its separator, if the text is a table of calls."""
    if text.peek() in ("{", "["):
        return None
    position = text.position
    for line in text.buffer[position : position + _HEAD_CHARACTERS].split("\n")[:_HEAD_LINES]:
        for separator in ",;\t|":
            names = {name.strip('" ').lower() for name in line.split(separator)}
            if any(header <= names for header in _HEADERS):
                text.move_to(position)
                return separator
        position += len(line) + 1
    return None


def csv_records(text: Text, name: str, separator: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    size = 0

    def lines() -> Iterator[str]:
        nonlocal size
        while line := text.take_line():
            if (size := size + len(line)) > MAX_RECORD_CHARACTERS:
                raise TooLarge
            yield line

    rows = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    header: list[str] = []
    while True:
        place, size = f"{name}, line {text.line}", 0
        try:
            cells = next(rows)
        except StopIteration:
            return
        except TooLarge as error:
            raise InputError(f"{place}: {error} Look for a quote that is never closed, or export JSONL.") from None
        except csv.Error as error:
            yield Record(place, "", damage=f"This is not valid CSV: {error}.")
            continue
        if not header:
            header = [cell.strip() for cell in cells]
        elif len(cells) < len(header) or any(cells[len(header) :]):
            if any(map(str.strip, cells)):
                yield Record(place, "", damage=f"The row has {len(cells)} cells, but the header has {len(header)}.")
        elif any(cells):
            row = {column: cell or None for column, cell in zip(header, cells, strict=False)}
            yield Record(place, "".join([*row, *cells]), row)
