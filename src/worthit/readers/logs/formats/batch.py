"""Batch files of OpenAI and Anthropic, whose requests and results are separate records with one `custom_id`."""

import marshal
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from worthit.readers.logs.call import LoggedCall, Skipped
from worthit.readers.logs.formats.pairs import find_pairs
from worthit.readers.logs.values import Json, as_id, as_object, first, ids_of
from worthit.spec.errors import InputError

MARK = "custom_id"
"""Each record of a batch has this text."""

_NAME_THE_INPUT = "A batch's output has no prompts, so name its input file too."


@dataclass(frozen=True)
class Half:
    """A request or a result, under the names that a pair has for them."""

    custom_id: str
    is_request: bool
    record: Json


def find_halves(record: Json) -> list[Half] | None:
    if (custom_id := as_id(record.get(MARK))) is None:
        return None
    if name := next((name for name in ("body", "params") if record.get(name)), None):
        request = {key: value for key, value in record.items() if key != name} | {"request": record[name]}
        return [Half(custom_id, True, request)]
    if result := as_object(record.get("result")):
        error = None if result.get("type") == "succeeded" else first(result, "error", "type")
        return [Half(custom_id, False, {"response": result.get("message"), "error": error})]
    if "response" in record or "error" in record:
        return [Half(custom_id, False, record)]
    return None


class Batches:
    """Joins the halves. They wait in a temporary database, since either may come first and there may be millions."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._database.execute("create table halves (custom_id, is_request, is_failure, place, number, record)")

    def add(self, half: Half, place: str, number: int) -> None:
        status = as_object(half.record.get("response")).get("status_code")
        is_failure = bool(half.record.get("error")) or status not in (None, 200)
        row = (half.custom_id, half.is_request, is_failure, place.encode(errors="replace"), number)
        self._database.execute("insert into halves values (?, ?, ?, ?, ?, ?)", (*row, marshal.dumps(half.record)))

    def joined(self, is_wanted: Callable[[int], bool]) -> Iterator[LoggedCall | Skipped]:
        """In the order of the requests. A call has the number of its request's record."""
        self._database.execute("create index by_id on halves (custom_id, is_request, is_failure)")
        requests = "select custom_id, place, number, record from halves where is_request order by rowid"
        has_requests = False
        for custom_id, place, number, stored in self._database.execute(requests):
            has_requests = True
            if is_wanted(number):
                request = marshal.loads(stored)
                pair = request | self._result(custom_id, request, place.decode())
                for entry in find_pairs(pair) or ():
                    yield _named(entry.outcome(place.decode(), number), custom_id)
        alone = """
            select place from halves as result where not is_request
            and not exists (select 1 from halves where custom_id = result.custom_id and is_request) order by rowid
        """
        for (place,) in self._database.execute(alone):
            if not has_requests:
                raise InputError(f"{place.decode()}: this is a result of a batch. {_NAME_THE_INPUT}")
            yield Skipped(place.decode(), "no content", f"No request has this result's custom_id. {_NAME_THE_INPUT}")

    def _result(self, custom_id: str, request: Json, place: str) -> Json:
        """Of a request that was sent again after it failed, the result that succeeded."""
        query = """
            select place, record from halves where custom_id = ? and is_request = ? order by is_failure, rowid limit 1
        """
        if not (result := self._database.execute(query, (custom_id, False)).fetchone()):
            return {}
        other, stored = self._database.execute(query, (custom_id, True)).fetchone()
        if marshal.loads(stored)["request"] != request["request"]:
            raise InputError(
                f'{place}: another request has the custom_id "{custom_id}" too ({other.decode()}), so their'
                " results can't be told apart. Name the files of one batch, or give each request its own id."
            )
        return dict(marshal.loads(result[1]))


@contextmanager
def temporary_batches() -> Iterator[Batches]:
    # With no name, SQLite makes a file only when its cache is full, and unlinks it at once.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        try:
            yield Batches(database)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"A batch's requests and results can't be joined: {error}. Set TMPDIR to a folder with room for a copy"
                " of them."
            ) from None


def _named(outcome: LoggedCall | Skipped, custom_id: str) -> LoggedCall | Skipped:
    if isinstance(outcome, LoggedCall):
        outcome.ids = ids_of(custom_id, *outcome.ids)
    return outcome
