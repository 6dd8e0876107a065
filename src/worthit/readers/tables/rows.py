"""What every format has in common: rows, column names, and the search for a header."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, TypeVar

from worthit.spec.column_names import find_columns
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few

MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
MAX_EXPANDED_BYTES = 500_000_000
MAX_TITLE_ROWS = 100
COLUMNS_SHOWN = 30

IsHeader = Callable[[Sequence[str]], bool]
K = TypeVar("K")


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    """Such as `scores.csv, row 7`."""
    cells: dict[str, Any]
    """By column name. An empty cell is None, a number is its text; JSON, YAML and Parquet may nest."""
    separator: str | None = None
    """Of a CSV or TSV file."""


class Number(str):
    """The text of a cell that its file stores as a number, so that a point in it is a decimal point."""

    __slots__ = ()


class NoHeader(InputError):
    """The file names none of the wanted columns. Catch it to say which those are."""

    def __init__(self, source: str, columns: Iterable[str]) -> None:
        names = [f'"{name.strip()[:40]}"' for name in columns if name.strip()]
        self.source = source
        self.found = first_few(names, COLUMNS_SHOWN) or "none"
        super().__init__(f"{source}: a needed column is missing. Columns found: {self.found}.")


def has_columns(*wanted: str) -> IsHeader:
    return lambda names: all(find_columns(names, name) for name in wanted)


def require_few_rows(count: int, source: str) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{source}: over the limit of {MAX_ROWS:,} rows. Split the file.")


def require_small_expansion(size: int, cells: int, source: str) -> None:
    if size > MAX_EXPANDED_BYTES:
        raise InputError(f"{source}: expands past the limit of {MAX_EXPANDED_BYTES // 10**6} MB. Split the file.")
    if cells > MAX_CELLS:
        raise InputError(f"{source}: over the limit of {MAX_CELLS:,} cells. Split the file.")


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_headers(tops: Mapping[K, list[list[str]]], is_header: IsHeader, source: str) -> dict[K, int]:
    """Given the top rows under each separator or of each sheet, the index of the header in those that have one."""
    found = {key: n for key, top in tops.items() if (n := _header_index(top, is_header)) is not None}
    if not found:
        raise NoHeader(source, max((cells for top in tops.values() for cells in top[:5]), key=filled, default=[]))
    return found


def _header_index(top: Sequence[Sequence[str]], is_header: IsHeader) -> int | None:
    return next((n for n, cells in enumerate(top) if is_header([cell.strip() for cell in cells])), None)


def rows_below(
    header: Sequence[str], grid: Iterator[Sequence[str]], header_number: int, source: str, separator: str | None = None
) -> list[Row]:
    """The rest of a grid, numbered as a spreadsheet shows it."""
    names = [name.strip() or f"column {n}" for n, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'{source}, row {header_number}: two columns are named "{repeated[0]}". Rename one.')
    rows: list[Row] = []
    for number, cells in enumerate(grid, header_number + 1):
        if not any(map(str.strip, cells)) or cells == header:
            continue
        values = {name: cell or None for name, cell in zip_longest(names, cells[: len(names)])}
        values.update((f"column {n}", cell) for n, cell in enumerate(cells[len(names) :], len(names) + 1) if cell)
        rows.append(Row(f"{source}, row {number}", values, separator))
        require_few_rows(len(rows), source)
        require_small_expansion(0, len(rows) * len(names), source)
    return rows
