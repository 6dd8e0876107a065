"""Parquet, with its values as JSON would give them."""

import math
from decimal import Decimal
from pathlib import Path
from typing import Any

from worthit.readers.tables.rows import (
    MAX_EXPANDED_BYTES,
    IsHeader,
    NoHeader,
    Row,
    require_few_rows,
    require_small_expansion,
)
from worthit.spec.errors import InputError
from worthit.spec.plain_values import Plain


def read_parquet(path: Path, is_header: IsHeader) -> list[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows: list[Row] = []
    source, size, number = path.name, 0, 0
    try:
        with path.open("rb") as file, pq.ParquetFile(file) as table:
            names, facts = [name.strip() for name in table.schema_arrow.names], table.metadata
            if not is_header(names):
                raise NoHeader(source, names)
            require_few_rows(facts.num_rows, source)
            declared = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
            values = sum(
                facts.row_group(n).column(column).num_values
                for n in range(facts.num_row_groups)
                for column in range(facts.num_columns)
            )
            require_small_expansion(declared, values, source)
            # A long text that is stored once may stand in every row, so the declared size bounds only one row's.
            for batch in table.iter_batches(min(max(MAX_EXPANDED_BYTES // (declared + 1), 8), 1024)):
                columns = [
                    column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
                    for column in batch.columns
                ]
                size += sum(column.nbytes for column in columns)
                require_small_expansion(size, 0, source)
                # By way of text, a 32-bit 0.1 stays 0.1.
                columns = [
                    column.cast("string").cast("double") if column.type == pa.float32() else column
                    for column in columns
                ]
                for record in zip(*(column.to_pylist() for column in columns), strict=True):
                    number += 1
                    cells = dict(zip(names, map(_cell, record), strict=True))
                    if any(cell not in (None, "") for cell in cells.values()):
                        rows.append(Row(f"{source}, row {number}", cells))
    except UnicodeDecodeError:
        raise InputError(f"{source}, row {number + 1}: contains bytes that are not text. Drop that column.") from None
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{source}: not a readable Parquet file: {str(error).strip().rstrip('.')}.") from None
    return rows


def _cell(value: Any) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, float):  # pandas writes a missing value as NaN, and the whole numbers beside it as floats.
        return None if math.isnan(value) else Plain(repr(value).removesuffix(".0"))
    if isinstance(value, int | Decimal):
        return Plain(value)
    if isinstance(value, dict):
        return {key: _cell(item) for key, item in value.items()}
    if isinstance(value, list):
        is_map = bool(value) and isinstance(value[0], tuple)
        return {str(key): _cell(item) for key, item in value} if is_map else [_cell(item) for item in value]
    return value.decode() if isinstance(value, bytes) else str(value)
