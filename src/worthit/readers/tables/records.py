"""JSONL, JSON and YAML: each row is a mapping, and names its own columns."""

import io
from collections.abc import Iterable
from typing import Any

from worthit.readers.document import parse_json, parse_yaml
from worthit.readers.tables.rows import IsHeader, NoHeader, Row, require_few_rows
from worthit.spec.errors import InputError


def read_jsonl(text: str, source: str, is_header: IsHeader) -> list[Row]:
    if text.lstrip().startswith("["):
        raise InputError(
            f"{source}: starts with a list, not an object on each line. If the file is a single list, give it the"
            " extension .json."
        )
    require_few_rows(max(text.count("\n"), text.count("\r")), source)
    lines = enumerate(io.StringIO(text, newline=None), 1)  # splitlines() would also break at U+2028 in a string.
    records = ((f"line {n}", parse_json(line.rstrip("\n"), source, n)) for n, line in lines if line.strip())
    return _rows(records, source, is_header)


def read_json(text: str, source: str, is_header: IsHeader) -> list[Row]:
    return _document_rows(parse_json(text, source) if text.strip() else None, source, is_header)


def read_yaml(text: str, source: str, is_header: IsHeader) -> list[Row]:
    return _document_rows(parse_yaml(text, source), source, is_header)


def _document_rows(document: Any, source: str, is_header: IsHeader) -> list[Row]:
    records = _unwrapped(document, source, is_header) if isinstance(document, dict) else document or []
    if not isinstance(records, list):
        raise InputError(f"{source}: should contain a list of rows, each a mapping of column names to values.")
    require_few_rows(len(records), source)
    lines = getattr(records, "lines", None)
    places = (f"line {lines[n]}" if lines else f"row {n + 1}" for n in range(len(records)))
    return _rows(zip(places, records, strict=True), source, is_header)


def _unwrapped(wrapper: dict[str, Any], source: str, is_header: IsHeader) -> list[Any]:
    lists = {key: value for key, value in wrapper.items() if isinstance(value, list)}
    tables = {key: value for key, value in lists.items() if any(isinstance(item, dict) for item in value)}
    fitting = [key for key, table in tables.items() if any(_has_header(item, is_header) for item in table)]
    if len(fitting) > 1:
        raise InputError(f'{source}: both "{fitting[0]}" and "{fitting[1]}" could be the list of rows. Keep one.')
    if fitting:
        return tables[fitting[0]]
    if _has_header(wrapper, is_header):
        return [wrapper]
    return max(tables.values(), key=len, default=[wrapper])


def _has_header(record: Any, is_header: IsHeader) -> bool:
    return isinstance(record, dict) and is_header([name.strip() for name in record])


def _rows(records: Iterable[tuple[str, Any]], source: str, is_header: IsHeader) -> list[Row]:
    rows = []
    for place, record in records:
        if not isinstance(record, dict | None):
            raise InputError(f"{source}, {place}: should be a mapping of column names to values.")
        if record and any(value not in (None, "") for value in record.values()):
            rows.append(Row(f"{source}, {place}", record))
    if rows and not any(_has_header(row.cells, is_header) for row in rows):
        raise NoHeader(rows[0].place, rows[0].cells)
    return rows
