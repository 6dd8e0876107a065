"""The errors that users meet."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from worthit.spec.listing import first_few

NAMES_SHOWN = 30
STOPPED = "The run was stopped."


class InputError(Exception):
    """Bad input or set-up. The message says what is wrong, where, and what to do."""


class Incomplete(Exception):
    """A trial could not finish through no fault of its subject, so it gets no score and the run stops."""


class Ungraded(Exception):
    """A grader has no vote on a trial, so the trial gets no score. The run continues."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or else all of them."""
    names = sorted(known)
    nearest = difflib.get_close_matches(wrong, names, n=1)
    if nearest:
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {first_few(names, NAMES_SHOWN)}." if names else "There is none to choose from."


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM, raised again once the run is stored. `result` is what there is to show."""

    def __init__(self, result: object) -> None:
        super().__init__("The run was interrupted. What it finished is stored.")
        self.result = result


def unwritable(home: Path, error: OSError) -> str:
    return f"The home {home} can't be written: {error.strerror}."
