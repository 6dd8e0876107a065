"""Asking for a yes, before something that can't be undone."""

import sys

from worthit.spec.errors import InputError


def confirm(question: str, outcome: str, declined: str) -> None:
    """Without a yes, the error says the `outcome`, and why."""
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(f"{outcome}: there is no terminal to ask for confirmation. Add --yes to confirm.")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    try:
        answer = sys.stdin.readline()
    except KeyboardInterrupt:
        answer = ""
    if answer.strip().lower() not in ("y", "yes"):
        raise InputError(f"{outcome}: {declined}.")
