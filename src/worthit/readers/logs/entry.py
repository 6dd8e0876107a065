"""What a format finds in a record."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from worthit.readers.logs.call import LoggedCall, Skipped, SkipReason
from worthit.readers.logs.values import Json


class Skip(Exception):
    """Raised while a call is read, if it can't become a task."""

    def __init__(self, reason: SkipReason, detail: str) -> None:
        self.reason, self.detail = reason, detail


def unsupported(what: str) -> Skip:
    return Skip("unsupported", f"The call {what}, so it can't be sent again.")


@dataclass(frozen=True)
class Lineage:
    """Where a span stands in its trace."""

    trace: str | None
    span: str | None
    parent: str | None
    response: str | None = None
    """The id of the provider's response."""


@dataclass(frozen=True)
class Entry:
    """A model call that is yet to be read."""

    source: Json
    read: Callable[[Json], LoggedCall]
    lineage: Lineage | None = None

    def outcome(self, place: str, record: int) -> LoggedCall | Skipped:
        if self.lineage and self.lineage.span:
            place = f"{place}, span {self.lineage.span}"
        try:
            call = self.read(self.source)
        except Skip as skip:
            return Skipped(place, skip.reason, skip.detail, self.source)
        except SHAPE_ERRORS as error:
            return replace(misshapen(place, error), source=self.source)
        call.place, call.record, call.source = place, record, self.source
        return call


SHAPE_ERRORS = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


def misshapen(place: str, error: Exception) -> Skipped:
    problem = f"it lacks {error}" if isinstance(error, KeyError) else error
    return Skipped(place, "damaged", f"The record does not follow its format: {problem}.")
