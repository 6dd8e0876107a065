"""A record as one versioned line of JSON, lines as rows of the tables, and rows as lines."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import duckdb
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from worthit.spec.errors import InputError
from worthit.warehouse.records import RECORDS, BatchRequestRecord, CallRecord, ImageRecord, Record

LINE_VERSION = 1

_BATCH_ROWS = 500


class UnreadableLine(Exception):
    pass


class UnknownValue(UnreadableLine):
    """A kind or a status that this version does not have."""


def encode(table: str, row: Mapping[str, Any]) -> str:
    return _ENCODER.encode({"v": LINE_VERSION, "table": table, "row": row}) + "\n"


def _plain(value: Any) -> Any:
    return value.astimezone(UTC).isoformat() if isinstance(value, datetime) else vars(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain)


def decode(line: bytes) -> Record:
    try:
        envelope = from_json(line, cache_strings="keys")
        if envelope["v"] > LINE_VERSION:
            raise InputError("It was written by a newer version of worthit. Upgrade to read it.")
        return _adapter(envelope["table"]).validate_python(envelope["row"])
    except ValidationError as error:
        problem = error.errors()[0]
        kind = UnknownValue if problem["type"] == "literal_error" else UnreadableLine
        raise kind(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    except ValueError as error:
        raise UnreadableLine(f"not valid JSON: {error}") from None
    except (KeyError, TypeError):
        raise UnreadableLine("not a worthit record") from None


@functools.cache
def _adapter(table: str) -> TypeAdapter[Record]:
    return TypeAdapter(RECORDS[table])


def insert(connection: duckdb.DuckDBPyConnection, records: Iterable[Record]) -> None:
    """As JSON text. Going by way of Arrow would import pyarrow and pandas, for 60 MB and half a second."""
    by_table = defaultdict(list)
    for record in records:
        by_table[record.TABLE].append(_adapter(record.TABLE).dump_json(record))
    for table, rows in by_table.items():
        empty = connection.sql(f"from {table} limit 0")
        types = {
            name: str(kind).replace("JSON", "VARCHAR") for name, kind in zip(empty.columns, empty.types, strict=True)
        }
        connection.execute(
            f"insert into {table} by name select unnest(row) from (select unnest(from_json_strict(?, ?)) as row)",
            [f"[{b','.join(rows).decode()}]", json.dumps([types])],
        )


def run_lines(connection: duckdb.DuckDBPyConnection, run_id: str, *, with_transcripts: bool = True) -> Iterator[str]:
    for table in RECORDS:  # The run's own record comes first.
        if table in (ImageRecord.TABLE, BatchRequestRecord.TABLE) and not with_transcripts:
            continue
        skipped = "" if with_transcripts or table != CallRecord.TABLE else "exclude (request, response, replay)"
        relation = connection.sql(f"select * {skipped} from {table} where run_id = ?", params=[run_id])
        for batch in relation.to_arrow_reader(1 if table == ImageRecord.TABLE else _BATCH_ROWS):
            yield from (encode(table, row) for row in batch.to_pylist())
