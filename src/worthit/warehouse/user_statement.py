"""A user's statement as a subquery, which can only read: even without file access, COPY could overwrite the file."""

import re
from dataclasses import dataclass

import duckdb

from worthit.spec.errors import InputError

_QUERIES = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # A PIVOT counts as MULTI.
_PRAGMAS = {
    "collations": "from pragma_collations",
    "database_size": "from pragma_database_size",
    "metadata_info": "from pragma_metadata_info",
    "platform": "from pragma_platform",
    "show": "from pragma_show",
    "storage_info": "from pragma_storage_info",
    "table_info": "from pragma_table_info",
    "user_agent": "from pragma_user_agent",
    "version": "from pragma_version",
}
"""Those that have a table function, which takes the same arguments."""
_LISTING_PRAGMAS = {
    "database_list": "from pragma_database_list",
    "functions": "from duckdb_functions()",
    "show_databases": "show databases",
    "show_tables": "show tables",
    "show_tables_expanded": "show all tables",
}
_WORD = re.compile(rb"\w+|.", re.DOTALL)
_QUOTED_LINE = re.compile(r"\n\nLINE (?P<number>\d+): (?P<text>.*)\n(?P<marks> *\^+)\s*\Z")


@dataclass(frozen=True)
class Statement:
    typed: str
    subquery: str
    """In parentheses. Its second line is the user's first."""
    explain: str | None
    """The words that ask for its plan."""

    def with_own_line(self, error: str) -> str:
        """DuckDB counts and quotes the lines of what it ran, which has more than the user typed."""
        if not (quoted := _QUOTED_LINE.search(error)):
            return error
        message, number = error[: quoted.start()], int(quoted["number"]) - 1
        line = dict(enumerate(self.typed.split("\n"), 1)).get(number)
        if line is None or quoted["text"].strip(". ") not in line:
            return message
        shift = len(quoted["number"]) - len(str(number))
        return f"{message}\n\nLINE {number}: {quoted['text']}\n{quoted['marks'][shift:]}"


def read_statement(connection: duckdb.DuckDBPyConnection, typed: str) -> Statement:
    if (count := len(connection.extract_statements(typed))) != 1:
        raise InputError(f"Give one query, not {count}.")
    explain, query = _without_explain(_without_semicolons(typed))
    query = _as_select(query)
    if [statement.type in _QUERIES for statement in connection.extract_statements(query)] != [True]:
        raise InputError(
            "Only read-only queries can run here. To get a copy that you can change, use the `snapshot` command."
        )
    return Statement(typed, f"(\n{query}\n)", explain)


def _without_semicolons(query: str) -> str:
    text = bytearray(query.encode())
    for word, end in _words(query):
        if word == ";":
            text[end - 1] = ord(" ")
    return text.decode()


def _without_explain(query: str) -> tuple[str | None, str]:
    match [word for word, _ in _words(query)]:
        case ["explain", "analyze" | "analyse", *_]:
            return "explain analyze", _with_start(query, 2, "")
        case ["explain", "(", "analyze" | "analyse" | "format", *_] as words:
            count = words.index(")") + 1
            options = " ".join(word for word in words[2 : count - 1] if word.isalpha() or word == ",")
            return f"explain ({options})", _with_start(query, count, "")
        case ["explain", *_]:
            return "explain", _with_start(query, 1, "")
    return None, query


def _as_select(query: str) -> str:
    """PRAGMA and CALL can't stand in a subquery."""
    match [word for word, _ in _words(query)]:
        case ["pragma", name] | ["pragma", name, "(", ")"] as words if name in _LISTING_PRAGMAS:
            return _with_start(query, len(words), _LISTING_PRAGMAS[name])
        case ["pragma", name] if name in _PRAGMAS:
            return _with_start(query, 2, f"{_PRAGMAS[name]}()")
        case ["pragma", name, "(", *_] if name in _PRAGMAS:
            return _with_start(query, 2, _PRAGMAS[name])
        case ["call", *_]:
            return _with_start(query, 1, "from")
    return query


def _with_start(query: str, count: int, start: str) -> str:
    """With `start` in the place of its first `count` words. Every other word stays on its line."""
    text, end = query.encode(), _words(query)[count - 1][1]
    return "\n" * text[:end].count(b"\n") + start + text[end:].decode()


def _words(query: str) -> list[tuple[str, int]]:
    """The first word or sign of each token but the comments, and the byte at which that ends."""
    text = query.encode()
    found = (_WORD.match(text, start) for start, kind in duckdb.tokenize(query) if kind != duckdb.token_type.comment)
    return [(word[0].decode(errors="replace").lower(), word.end()) for word in found if word]
