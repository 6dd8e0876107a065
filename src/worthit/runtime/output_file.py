"""A file that the user asked for. It is written whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from worthit.spec.errors import InputError


def require_writable(path: Path) -> None:
    """To be called before anything is spent on the file's content."""
    if path.is_dir():
        raise InputError(f"{path} is a directory. Name a file.")
    if path.resolve().with_name("warehouse.lock").exists() and path.resolve().name.startswith("warehouse."):
        raise InputError(f"{path} is the warehouse itself. Name another file.")
    nearest = next(place for place in [path, *path.absolute().parents] if place.exists())
    if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
        raise InputError(f"{path} can't be written, since {nearest} is not writable or is not a directory.")


@contextlib.contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yields a draft, which takes the file's place at the end."""
    require_writable(path)
    try:
        if path.exists() and not path.is_file():  # Such as /dev/stdout.
            yield path
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".worthit-") as folder:
            yield Path(folder, target.name)
            Path(folder, target.name).replace(target)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror or error}.") from None
