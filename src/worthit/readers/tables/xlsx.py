"""Excel workbooks, with each cell as text."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from worthit.readers.tables.rows import (
    MAX_TITLE_ROWS,
    IsHeader,
    Number,
    Row,
    find_headers,
    require_small_expansion,
    rows_below,
)
from worthit.spec.errors import InputError

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_DIGITS = re.compile(r"(0+)(?:\.(0+))?(%?)")


def read_xlsx(path: Path, is_header: IsHeader) -> list[Row]:
    from openpyxl.reader.excel import ExcelReader, load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            require_small_expansion(sum(part.file_size for part in archive.infolist()), 0, path.name)
        reader = ExcelReader(path, read_only=True, data_only=True)
        # The warnings are of styles and extensions that openpyxl would not write back.
        with warnings.catch_warnings(action="ignore"), reader.archive:
            reader.read()
            book = reader.wb
            sheet, source, index = _table_sheet(book, path.name, is_header)
            # A read-only sheet tells nothing of formulas or merged cells, so they are looked up in its XML.
            # A full load would, but it builds every cell of every sheet before any limit can be checked.
            parts = {entry.name: link.target for entry, link in reader.parser.find_sheets()}
            xml = reader.archive.read(parts[sheet.title])
            with closing(load_workbook(path, read_only=True) if _FORMULA.search(xml) else book) as as_written:
                formulas = None if as_written is book else as_written[sheet.title]
                grid = _fill_merged(_grid(sheet, formulas, source), xml, index + 1)
                return rows_below(next(islice(grid, index, None)), grid, index + 1, source)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise InputError(
            f"{path.name}: not a readable workbook ({error}). Save it as .xlsx, with no password."
        ) from None


def _table_sheet(book: Any, name: str, is_header: IsHeader) -> tuple[Any, str, int]:
    """The one visible sheet that has a header, its name for messages, and the index of its header."""
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tops = {sheet: list(islice(_grid(sheet, None, name), MAX_TITLE_ROWS + 1)) for sheet in sheets}
    found = list(find_headers(tops, is_header, name).items())
    sheet, index = found[0]
    if len(found) > 1:
        raise InputError(
            f'{name}: the sheets "{sheet.title}" and "{found[1][0].title}" could each be the table. Hide all but one.'
        )
    return sheet, f'{name}, sheet "{sheet.title}"' if len(sheets) > 1 else name, index


def _grid(sheet: Any, formulas: Any, source: str) -> Iterator[list[str]]:
    for view in filter(None, (sheet, formulas)):
        view.reset_dimensions()  # Some programs state a wrong size, which would drop rows.
    count = 0
    written_rows = formulas.iter_rows() if formulas else repeat(())
    for number, (cells, written) in enumerate(zip(sheet.iter_rows(), written_rows, strict=False), 1):
        count += len(cells) or 1
        require_small_expansion(0, count, source)
        for cell, formula in zip(cells, written, strict=False):
            if formula.data_type == "f" and (problem := _formula_problem(cell)):
                raise InputError(f"{source}, row {number}: the formula in {formula.coordinate} {problem}")
        yield ["" if cell.value is None else _text(cell) for cell in cells]


def _formula_problem(cell: Any) -> str | None:
    if cell.data_type == "e":
        return f"gives {cell.value}. Fix it, or format the cell as text."
    if cell.value is None and cell.data_type != "str":
        return "has no saved value. Open the file in a spreadsheet program and save it, or format the cell as text."
    return None


def _fill_merged(grid: Iterator[list[str]], xml: bytes, header_number: int) -> Iterator[list[str]]:
    """A cell that is merged down over several rows, such as a category, belongs to each of them."""
    from openpyxl.utils import column_index_from_string

    starts = defaultdict(list)
    for letters, first, last in _MERGED.findall(xml):
        if int(first) > header_number:
            starts[int(first)].append((column_index_from_string(letters.decode()) - 1, int(last)))
    spans: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(grid, 1):
        spans = {column: span for column, span in spans.items() if span[0] >= number}
        spans.update((column, (last, cells[column])) for column, last in starts.get(number, ()) if column < len(cells))
        for column, (_, text) in spans.items() if any(cells) else ():
            cells.extend([""] * (column + 1 - len(cells)))
            cells[column] = text
        yield cells


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "\r").replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return Number(_number(value, cell.number_format or ""))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def _number(value: float, number_format: str) -> str:
    """With the zeros and the percent sign that its format adds, as in 007, 1.10 and 15%, but never rounded to fit."""
    shape = _DIGITS.fullmatch(number_format)
    before, after, percent = shape.groups("") if shape else ("", "", "")
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel keeps 15 digits.
    whole, _, fraction = f"{exact.copy_abs().scaleb(2 if percent else 0):f}".partition(".")
    fraction = fraction.ljust(len(after), "0")
    return f"{'-' * (value < 0)}{whole.zfill(len(before))}{'.' * bool(fraction)}{fraction}{percent}"
