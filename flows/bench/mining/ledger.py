"""Which commits have been tried for a manifest. It is kept in the home, and lets the same command continue."""

import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from worthit.report.agents.mining import Checked
from worthit.runtime.output_file import writing
from worthit.spec.agents.mining import MiningOptions
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.warehouse.home import make_home


class Ledger(BaseModel):
    checked: list[Checked] = Field(default_factory=list)
    spent_usd: float = 0

    _file: Path

    @classmethod
    def open(cls, home: Path, manifest: Path, repository: Path, options: MiningOptions) -> Self:
        key = digest(str(manifest.resolve()), str(repository), options.test, options.setup, options.test_globs)
        file = home / "mining" / f"{key}.json"
        try:
            ledger = cls.model_validate_json(file.read_bytes())
        except (OSError, ValidationError):
            ledger = cls()
        has_kept = len(ledger.dropped) < len(ledger.checked)
        if os.path.lexists(manifest) and not file.exists():
            raise InputError(
                f"{manifest} already exists, and was not mined with this --test, --setup and --test-glob. It was left"
                " as it is. Name another manifest with --output."
            )
        if has_kept and not manifest.exists():  # Deleting the manifest is how to start again.
            ledger = cls()
        ledger._file = file
        make_home(home)
        ledger.save()
        return ledger

    @property
    def dropped(self) -> list[Checked]:
        return [checked for checked in self.checked if checked.flaw]

    def add(self, checked: Checked) -> None:
        self.checked.append(checked)
        self.save()

    def save(self) -> None:
        with writing(self._file) as draft:
            draft.write_text(self.model_dump_json(), "utf-8")

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)
