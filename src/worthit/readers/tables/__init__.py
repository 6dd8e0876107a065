"""Reads rows from JSONL, JSON, YAML, CSV, TSV, xlsx and Parquet, with their text as it was typed."""

from pathlib import Path

from worthit.readers.document import read_text, require_readable
from worthit.readers.tables.delimited import read_delimited
from worthit.readers.tables.parquet import read_parquet
from worthit.readers.tables.records import read_json, read_jsonl, read_yaml
from worthit.readers.tables.rows import IsHeader, NoHeader, Number, Row, has_columns
from worthit.readers.tables.xlsx import read_xlsx
from worthit.spec.errors import InputError

__all__ = ["NoHeader", "Number", "Row", "has_columns", "plain_name", "read_rows"]

_TEXT_READERS = {
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".json": read_json,
    ".yaml": read_yaml,
    ".yml": read_yaml,
    ".csv": read_delimited,
    ".tsv": read_delimited,
}
_BINARY_READERS = {".xlsx": read_xlsx, ".parquet": read_parquet}


def plain_name(path: Path) -> Path:
    """Without an ending of `.gz`."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_rows(path: Path, *, is_header: IsHeader, encoding: str | None, hint: str) -> list[Row]:
    """The rows that aren't empty. Raises `NoHeader` if `is_header` accepts no row's names.

    `hint` says how to name another encoding.
    """
    suffix = path.suffix.lower()
    if suffix in _BINARY_READERS:
        require_readable(path)
        return _BINARY_READERS[suffix](path, is_header)
    if (suffix := plain_name(path).suffix.lower()) not in _TEXT_READERS:
        endings = ", ".join([*_TEXT_READERS, *_BINARY_READERS])
        raise InputError(
            f"{path}: the file format is not recognised. Its name should end in one of {endings}. A text format may be"
            " gzipped, as in .jsonl.gz."
        )
    text = read_text(path, encoding or "utf-8", hint=hint)
    return _TEXT_READERS[suffix](text, path.name, is_header)
