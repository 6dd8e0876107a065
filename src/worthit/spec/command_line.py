"""The commands that messages suggest, complete so that they work when they are pasted."""

import contextlib
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from worthit.spec.environment import DEFAULT_HOME, home_folder
from worthit.spec.errors import InputError

_IS_FOR_ANY_DIRECTORY = ContextVar("is_for_any_directory", default=False)


def command_line(*words: str | Path, home: Path | None = None) -> str:
    """Names the home unless it is the default, both with and without WORTHIT_HOME, which may not be set next time."""
    is_default = False
    with contextlib.suppress(InputError):  # WORTHIT_HOME is a URL, which --home overrides.
        is_default = home == home_folder() == home_folder(DEFAULT_HOME) and not _IS_FOR_ANY_DIRECTORY.get()
    return shlex.join([_program(), *map(str, words), *(["--home", str(home)] if home and not is_default else [])])


@contextlib.contextmanager
def for_any_directory() -> Iterator[None]:
    """For a web page, whose reader may open a terminal anywhere."""
    token = _IS_FOR_ANY_DIRECTORY.set(True)
    try:
        yield
    finally:
        _IS_FOR_ANY_DIRECTORY.reset(token)


def _program() -> str:
    """By its path, if it is in a virtual environment that was not activated."""
    folder = Path(sys.executable).parent
    return "worthit" if shutil.which("worthit") else shutil.which("worthit", path=folder) or "worthit"
