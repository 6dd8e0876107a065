"""Keeps the texts of waiting requests on the disk, so that memory stays flat however large a round is."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from worthit.warehouse.records import to_json

_LENGTH_BYTES = 8


class Spool:
    """Its file has no name, so it goes with the process. All that has to last is in the journal.

    It has no buffer, so a full disk fails only the write that meets it.
    """

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115 (it lasts as long as the run)

    def add(self, value: Any) -> int:
        return self.add_bytes(to_json(value).encode())

    def add_bytes(self, data: bytes) -> int:
        """Returns its place."""
        place, unwritten = self._file.tell(), len(data).to_bytes(_LENGTH_BYTES) + data
        while unwritten:
            unwritten = unwritten[self._file.write(unwritten) :]
        return place

    def get(self, place: int) -> Any:
        return json.loads(self.get_bytes(place))

    def get_bytes(self, place: int) -> bytes:
        length = int.from_bytes(os.pread(self._file.fileno(), _LENGTH_BYTES, place))
        return os.pread(self._file.fileno(), length, place + _LENGTH_BYTES)

    def close(self) -> None:
        self._file.close()
