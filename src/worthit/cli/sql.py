"""The `sql` command."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import worthit
from worthit.cli import options
from worthit.cli.output import emit, format_for, write
from worthit.cli.progress import tell
from worthit.runtime.output_file import writing
from worthit.spec.errors import InputError, suggest


def sql(
    query: Annotated[
        str | None, Argument(metavar="[QUERY]", help="An SQL query, an SQL file, or a saved query's name.")
    ] = None,
    list_saved: Annotated[bool, Option("--list", help="List the saved queries.")] = False,
    format: Annotated[
        Literal["table", "markdown", "json", "csv", "parquet"] | None,
        Option(help="By default, based on the extension of --output, or table."),
    ] = None,
    output: options.Output = None,
    home: options.Home = None,
) -> None:
    """Query the warehouse. A query can't change it or access other files."""
    from worthit.report.rows import Rows, saved_query_rows

    chosen = format_for(format, output, "csv", "parquet")
    if chosen == "parquet" and not output:
        raise InputError("Parquet is binary, so it needs --output FILE.")
    rows = saved_query_rows(worthit.saved_queries()) if list_saved else Rows(worthit.query(_text(query), home=home))
    if chosen == "parquet" and output:
        with writing(output) as draft:
            rows.frame.write_parquet(draft)
        tell(f"Wrote {output}.")
    elif chosen == "csv":
        write(rows.to_csv(is_for_terminal=not output and sys.stdout.isatty()), output)
    else:
        emit(rows, chosen, output)


def _text(query: str | None) -> str:
    from worthit.readers.document import read_text

    if not query or not query.strip():
        raise InputError("Give a query, a file, or the name of a saved query. --list shows the saved queries.")
    saved, is_one_word = worthit.saved_queries(), not any(map(str.isspace, query))
    if query.replace("_", "-") in saved:
        return query
    is_file = is_one_word and query.endswith(".sql")
    with contextlib.suppress(OSError):  # A long query is no legal file name.
        is_file = is_file or Path(query).is_file()
    if is_file:
        return read_text(Path(query))
    if is_one_word and query.replace("-", "_").isidentifier():
        raise InputError(f'There is no saved query "{query}". {suggest(query, saved)}')
    return query
