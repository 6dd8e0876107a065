"""Keeps the texts of waiting requests on the disk, so that memory stays flat however large a round is."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from worthit.warehouse.records import to_json


class Spool:
    """Its file has no name, so it goes with the process. All that has to last is in the journal."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it lasts as long as the run)

    def add(self, value: Any) -> int:
        return self.add_line(to_json(value).encode())

    def add_line(self, line: bytes) -> int:
        """Returns its place."""
        place = self._file.seek(0, os.SEEK_END)
        self._file.write(line + b"\n")
        return place

    def get(self, place: int) -> Any:
        return json.loads(self.get_line(place))

    def get_line(self, place: int) -> bytes:
        self._file.seek(place)
        return self._file.readline().removesuffix(b"\n")

    def close(self) -> None:
        self._file.close()
