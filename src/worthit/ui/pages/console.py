"""The SQL console."""

import functools
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Response

from worthit.api import sql as api
from worthit.report.rows import Rows, saved_query_rows
from worthit.spec.errors import InputError, suggest
from worthit.ui.visit import Visit, cancel_on_leaving

ROW_LIMITS = (100, 1000, 5000)
SECOND_LIMITS = (1, 10, 60)
CSV_ROWS = 100_000

router = APIRouter(dependencies=[Depends(cancel_on_leaving)])
_schema = functools.cache(api.schema)


@router.get("/sql")
def console(visit: Visit, saved: str = "") -> Response:
    """Only a saved query runs on GET, so a link can't make the browser run another."""
    queries = api.saved_queries()
    if saved and saved not in queries:
        raise InputError(f'There is no saved query "{saved}". {suggest(saved, queries)}')
    return run_query(visit, queries.get(saved, ""))


@router.post("/sql")
def run_query(
    visit: Visit,
    query: Annotated[str, Form()] = "",
    rows: Annotated[int, Form(ge=1, le=max(ROW_LIMITS))] = ROW_LIMITS[0],
    seconds: Annotated[int, Form(ge=1, le=max(SECOND_LIMITS))] = SECOND_LIMITS[1],
    format: Annotated[str, Form()] = "table",
) -> Response:
    query = query.replace("\r\n", "\n")  # A browser sends each line break of a form as CRLF.
    outcome: dict[str, Any] = {"table": None, "is_cut": False, "error": None, "is_held_back": False}
    try:
        if query.strip() and format in ("csv", "csv-anyway"):
            download = _download(visit, query, seconds)
            # A file has no place for a notice, so the page shows it first.
            if format == "csv-anyway" or not visit.notes:
                return download
            outcome["is_held_back"] = True
        elif query.strip():
            frame = api.query(query, max_rows=rows + 1, max_seconds=seconds, home=visit.home)
            outcome |= {"table": Rows(frame.head(rows))._document()[0], "is_cut": frame.height > rows}
    except InputError as error:
        outcome["error"] = str(error)
    return visit.page(
        "sql",
        400 if outcome["error"] else 200,
        query=query,
        limits={"rows": (rows, ROW_LIMITS), "seconds": (seconds, SECOND_LIMITS)},
        saved=saved_query_rows(api.saved_queries()).frame.rows(),
        schema=_schema(),
        **outcome,
    )


def _download(visit: Visit, query: str, seconds: int) -> Response:
    frame = api.query(query, max_rows=CSV_ROWS + 1, max_seconds=seconds, home=visit.home)
    if frame.height > CSV_ROWS:
        raise InputError(
            f"The result has more than {CSV_ROWS:,} rows. To save them all, use the `sql` command with --output"
            " FILE.csv."
        )
    saved_as = 'attachment; filename="worthit-query.csv"'
    return Response(Rows(frame).to_csv(), headers={"Content-Disposition": saved_as}, media_type="text/csv")
