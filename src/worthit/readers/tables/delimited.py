"""CSV and TSV. The separator is the one that makes a header appear."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from worthit.readers.document import MAX_DOCUMENT_BYTES
from worthit.readers.tables.rows import MAX_TITLE_ROWS, IsHeader, Row, filled, find_headers, rows_below
from worthit.spec.errors import InputError

_QUOTING = 'Put quotes around a cell that contains a separator, a line break or a quote, and write each " in it as "".'


def read_delimited(text: str, source: str, is_header: IsHeader) -> list[Row]:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    stream = io.StringIO(text, newline=None)
    separators = "\t,;|" if source.lower().endswith((".tsv", ".tsv.gz")) else ",;\t|"
    tops = {separator: _top(stream, separator) for separator in separators}
    found = find_headers(tops, is_header, source)
    separator = min(found, key=lambda candidate: (found[candidate], -len(tops[candidate][found[candidate]])))
    index = found[separator]
    stream.seek(0)
    *_, names = islice(csv.reader(stream, delimiter=separator), index + 1)
    header = tops[separator][index]
    is_spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    body = csv.reader(stream, delimiter=separator, skipinitialspace=is_spaced, strict=True)
    whole = _whole_rows(body, len(header), index + 1, source, is_finished=text.endswith(("\n", "\r")))
    return rows_below(header, whole, index + 1, source, separator)


def _top(stream: io.StringIO, separator: str) -> list[list[str]]:
    stream.seek(0)
    top: list[list[str]] = []
    with suppress(csv.Error):
        top.extend(islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), MAX_TITLE_ROWS + 1))
    return top


def _whole_rows(
    body: Iterator[list[str]], width: int, number: int, source: str, *, is_finished: bool
) -> Iterator[Sequence[str]]:
    """A row may leave out its last cells, unless it looks cut off or like half of a row."""
    previous = width
    try:
        for cells in body:
            number += 1
            if len(cells) > width and filled(cells[width:]):
                raise InputError(f"{source}, row {number}: {len(cells)} cells, but the header has {width}. {_QUOTING}")
            length = len(cells) if any(map(str.strip, cells)) else width
            if length < width and previous < width and previous + length == width + 1:
                raise InputError(f"{source}, row {number - 1}: the row seems to continue on the next line. {_QUOTING}")
            previous = length
            yield cells
    except csv.Error as error:
        cause = "a quote is never closed" if "end of data" in str(error) else "text follows a closing quote"
        raise InputError(f"{source}, row {number + 1}: {cause}. {_QUOTING}") from None
    if previous < width and not is_finished:
        raise InputError(
            f"{source}, row {number}: the file ends after {previous} of the row's {width} cells. "
            "If it wasn't cut off, end it with a line break."
        )
