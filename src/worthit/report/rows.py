"""The result of a query, as a table, JSON or CSV."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import polars as pl

from worthit.report.document import Block, Paragraph, Table, Verbatim, printable
from worthit.report.result import Printable
from worthit.spec.figures import counted
from worthit.warehouse.user_sql import PLAN

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True, eq=False)
class Rows(Printable):
    frame: pl.DataFrame

    def to_csv(self, *, is_for_terminal: bool = False) -> str:
        text = spreadsheet_csv([self.frame.columns, *self.frame.iter_rows()])
        return printable(text) if is_for_terminal else text

    def _data(self) -> Any:
        return _plain(self.frame.to_dicts())

    def _document(self) -> list[Block]:
        if self.frame.columns == [PLAN]:
            return [Verbatim("\n".join(map(str, self.frame[PLAN])), "The plan")]
        prose = tuple(name for name, kind in self.frame.schema.items() if not kind.is_numeric() and kind != pl.Datetime)
        rows = [[_cell(value) for value in row] for row in self.frame.iter_rows()]
        return [
            Table(self.frame.columns, rows, prose),
            Paragraph(counted(len(rows), "row") if rows else "The query returned no rows."),
        ]


def saved_query_rows(queries: Mapping[str, str]) -> Rows:
    about = [text.partition("\n")[0].removeprefix("--").strip() for text in queries.values()]
    return Rows(pl.DataFrame({"name": list(queries), "shows": about}))


def spreadsheet_csv(rows: Iterable[Iterable[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front. Numbers stay numbers."""
    out = io.StringIO()
    csv.writer(out).writerows([_spreadsheet_cell(value) for value in row] for row in rows)
    return out.getvalue()


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS) else value
    plain = _plain(value)
    return json.dumps(plain, ensure_ascii=False) if isinstance(plain, list | dict | bool) else plain


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if isinstance(value, str | int | None) else str(value)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S %Z}".rstrip()
    plain = _plain(value)
    return "NULL" if plain is None else plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
