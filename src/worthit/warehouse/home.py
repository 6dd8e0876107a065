"""Makes the home, which holds every prompt and output, and keeps it from git and from other users."""

import contextlib
import os
import stat
from pathlib import Path

from worthit.spec.environment import DEFAULT_HOME
from worthit.spec.errors import InputError, unwritable

_IGNORE_ALL = "# worthit made this file. This directory holds every prompt and output, so git should leave it out.\n*\n"
_SHARED_BY = "shared-by"


def make_home(home: Path) -> None:
    """To be called before anything is written there."""
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{unwritable(home, error)} Name another --home.") from None
    protect_home(home)


def protect_home(home: Path) -> None:
    """If it is new or has the default name. Any other directory may be shared, or hold files of the user's own."""
    with contextlib.suppress(OSError):  # It is missing, read-only or someone else's.
        if home.name == DEFAULT_HOME or not (any(home.iterdir()) or home.samefile(Path.cwd())):
            if (mode := stat.S_IMODE(home.stat().st_mode)) & ~stat.S_IRWXU:
                home.chmod(mode & stat.S_IRWXU)
            with (home / ".gitignore").open("x", encoding="utf-8") as file:
                file.write(_IGNORE_ALL)


def remember_benchmark(home: Path, file: Path | None) -> None:
    """The file that names the home's remote. The remote itself is never stored, since it may have a credential."""
    if file and file != remembered_benchmark(home):
        with contextlib.suppress(OSError):
            (home / _SHARED_BY).write_bytes(os.fsencode(file))


def remembered_benchmark(home: Path) -> Path | None:
    """None too if the file is gone."""
    with contextlib.suppress(OSError):
        if (file := Path(os.fsdecode((home / _SHARED_BY).read_bytes()))).is_file():
            return file
    return None
