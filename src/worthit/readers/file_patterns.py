"""Finds the files that a path with a `*` in it names."""

import glob
from pathlib import Path

from worthit.spec.errors import InputError


def matching_files(path: str, folder: Path) -> list[Path]:
    """In the order of their names. A path without a `*` is given back, whether or not the file exists."""
    given = Path(path).expanduser()
    if "*" not in path:
        return [folder / given]
    pattern = str(given).replace("[", "[[]")
    found = sorted(folder / name for name in glob.glob(pattern, root_dir=folder))  # noqa: PTH207 (it may be absolute)
    found = [file for file in found if not file.name.startswith("~$")]  # Excel's lock on an open workbook.
    if not found:
        raise InputError(f"{folder / given}: no file matches.")
    return found
