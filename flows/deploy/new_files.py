"""Files that are written all together or not at all, and never over one that is there."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from worthit.runtime.output_file import require_writable
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few


@dataclass(frozen=True)
class NewFile:
    name: str
    content: bytes
    purpose: str
    listed_as: str | None = None
    """One entry for many files of a kind."""


@dataclass(frozen=True)
class Written:
    """Some of the files, and what their user should know."""

    files: list[NewFile]
    notes: list[str] = field(default_factory=list)


@contextlib.contextmanager
def creating(files: Mapping[Path, bytes]) -> Iterator[None]:
    if taken := [str(path) for path in files if os.path.lexists(path)]:
        raise InputError(f"Nothing was written, since these exist already: {first_few(taken)}. Name another directory.")
    for path in files:
        require_writable(path)
    with contextlib.ExitStack() as undo:
        try:
            for path, content in files.items():
                for folder in reversed([folder for folder in path.parents if not folder.exists()]):
                    folder.mkdir(exist_ok=True)
                    undo.callback(_remove_if_empty, folder)
                with path.open("xb") as file:
                    undo.callback(path.unlink)
                    file.write(content)
        except OSError as error:
            raise InputError(f"{path} can't be written: {error.strerror or error}.") from None
        yield
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
