"""Tells a program that never started from one that ran and failed."""

import re

from worthit.processes.commands import Ended

# Each is all that was printed, so nothing else had run.
_NEVER_STARTED = re.compile(
    r"[^\n]*: (?:can't open file|cannot open|Can't open|No module named|error while loading shared librar)[^\n]*"
    r"|Error: Unable to access jarfile [^\n]*|[^\n]*\(LoadError\)"
    r"|Traceback \(most recent call last\):\n(?: [^\n]*\n)+(?P<python>(?:ModuleNotFound|Import|Syntax)Error: [^\n]*)"
    r"| +File [^\n]*\n(?: [^\n]*\n)+(?P<syntax>(?:Syntax|Indentation)Error: [^\n]*)"
    r"|node:internal/[\s\S]{0,500}?(?P<node>Cannot find (?:module|package) [^\n]*)[\s\S]*"
)


def failure_to_start(ended: Ended) -> str | None:
    """The cause, if the command ended because its program, script or a library is missing or can't be read."""
    if ended.code is None:
        return ended.stderr
    if ended.is_success or ended.cut_by or ended.stdout.strip():
        return None
    said = ended.stderr.strip()
    if ended.code in (126, 127) and said:  # A shell's codes for a command that it could not start.
        return said.rpartition("\n")[2]
    found = _NEVER_STARTED.fullmatch(said)
    return found[found.lastgroup or 0] if found else None
