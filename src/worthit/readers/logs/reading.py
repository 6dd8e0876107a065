"""One pass over the files of a log."""

import itertools
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from worthit.readers.logs.call import LoggedCall, Skipped
from worthit.readers.logs.entry import SHAPE_ERRORS, Entry, misshapen
from worthit.readers.logs.files import ENCODING_HINT, read_records
from worthit.readers.logs.files.json_records import LISTS
from worthit.readers.logs.files.record import Damaged, Record, WrongEncoding
from worthit.readers.logs.formats import FORMATS
from worthit.readers.logs.formats.batch import MARK, Batches, Half, temporary_batches
from worthit.readers.logs.nesting import Nesting
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few

_KEYS_SHOWN = 15
_MOST_DAMAGE_AT_THE_START = 1000


def read_calls(
    paths: Sequence[Path], *, encoding: str | None = None, only: Container[int] | None = None
) -> Iterator[LoggedCall | Skipped]:
    """The calls of these files, in order. Those of batches come last, when each request's result is known.

    A call's `record` is the same in every reading of the same files. With `only`, the other records are passed over.
    Those that are read may then yield a call that a whole reading drops as a repeat of another span.
    """
    with temporary_batches() as batches:
        reading = _Reading(encoding or "utf-8", only, batches)
        names = Counter(path.name for path in paths)
        surveys = []
        for path in paths:
            surveys.append(survey := _Survey(path))
            yield from reading.file(path, path.name if names[path.name] == 1 else str(path), survey)
            # A rotated file may be empty, or have only spans of other kinds.
            if only is None and survey.records and not survey.is_of_a_format:
                raise survey.refusal()
        if only is None and surveys and not any(survey.has_calls for survey in surveys):
            raise surveys[0].refusal()
        yield from reading.nesting.rest()
        yield from batches.joined(lambda number: only is None or number in only)


@dataclass
class _Survey:
    """What a file turned out to hold."""

    path: Path
    records: int = 0
    damaged: int = 0
    first_damage: str = ""
    is_of_a_format: bool = False
    has_calls: bool = False
    keys: dict[str, None] = field(default_factory=dict)

    def refusal(self) -> InputError:
        if self.is_of_a_format:
            found = "Its records are of other kinds, such as tools, chains, embeddings or traces without observations."
        elif self.keys:
            found = f"Its records have the keys {first_few(list(self.keys), _KEYS_SHOWN)}."
        elif self.records:
            found = self.first_damage or "Its records are not JSON objects."
        else:
            found = "The file has no records."
        return InputError(f"{self.path}: no model call was found. {found} These are read: {'; '.join(FORMATS)}.")


class _Reading:
    def __init__(self, encoding: str, only: Container[int] | None, batches: Batches) -> None:
        self._encoding, self._only, self._batches = encoding, only, batches
        self._numbers = itertools.count()
        self.nesting = Nesting()

    def file(self, path: Path, name: str, survey: _Survey) -> Iterator[LoggedCall | Skipped]:
        for record, number in zip(read_records(path, name, self._encoding), self._numbers, strict=False):
            is_wanted = self._only is None or number in self._only
            if not is_wanted and MARK not in record.text:
                continue
            survey.records += 1
            for outcome in self._outcomes(record, number, survey):
                if is_wanted:
                    yield outcome
            if self._only is not None:  # What a whole reading has forgotten by now must not drop a call.
                yield from self.nesting.rest()
                self.nesting = Nesting()

    def _outcomes(self, record: Record, number: int, survey: _Survey) -> Iterator[LoggedCall | Skipped]:
        try:
            found = list(_entries(record.read(), record.place, survey))
        except WrongEncoding:
            raise InputError(f"{record.place}: these bytes are not {self._encoding} text. {ENCODING_HINT}") from None
        except Damaged as damage:
            if "\0" in record.text and not survey.is_of_a_format:
                survey.first_damage = f"It is not {self._encoding} text. {ENCODING_HINT}"
            survey.first_damage = survey.first_damage or f"{record.place}: {damage}"
            survey.damaged += 1
            if survey.damaged == survey.records == _MOST_DAMAGE_AT_THE_START:
                raise survey.refusal() from None
            yield Skipped(record.place, "damaged", str(damage))
            return
        for place, entry in found:
            if isinstance(entry, Skipped):
                yield entry
                continue
            survey.has_calls = True
            if isinstance(entry, Half):
                self._batches.add(entry, place, number)
                continue
            outcome = entry.outcome(place, number)
            yield from self.nesting.sift(entry.lineage, outcome) if entry.lineage else [outcome]


def _entries(value: Any, place: str, survey: _Survey) -> Iterator[tuple[str, Entry | Half | Skipped]]:
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            if isinstance(item, dict):
                yield from _entries(item, f"{place}, item {number}", survey)
    if not isinstance(value, dict):
        return
    for find in FORMATS.values():
        try:
            found = find(value)
        except SHAPE_ERRORS as error:
            survey.is_of_a_format = survey.has_calls = True
            yield place, misshapen(place, error)
            return
        if found is not None:
            survey.is_of_a_format = True
            yield from ((place, entry) for entry in found)
            return
    if len(survey.keys) <= _KEYS_SHOWN:
        survey.keys |= dict.fromkeys(value)
    for name in LISTS:
        if isinstance(value.get(name), list):
            yield from _entries(value[name], place, survey)
