"""math-verify in a process of its own."""

import cmath
import contextlib
import logging
import re
import resource
import signal
from typing import Any

from worthit.processes.messages import Parent

_MEMORY_BYTES = 2 * 10**9
_SMALL = 0.001
# The library reads the e of 1.5e-3 as Euler's number. In 2e-1 that may be meant.
_SCIENTIFIC = re.compile(r"(?<![\w.])(\d+\.\d+|1|\d+(?=[eE]\d))[eE]([-+]?\d{1,3})(?![\w.])")


def serve() -> None:
    parent = Parent()
    logging.disable()
    _compare(["x + 1"], "1 + x")  # The imports don't count against the first answer's time.
    with contextlib.suppress(ValueError):  # The limit is lower already, or macOS doesn't have it.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    for references, answer, seconds in parent.requests():
        # The library's own limit uses the clock, and can't interrupt a huge power. This signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        reply = _compare(references, answer)
        signal.setitimer(signal.ITIMER_PROF, 0)
        parent.reply(reply)


def _compare(references: list[str], answer: str) -> bool | None:
    """None if the answer can't be parsed, and is not the same text either."""
    from math_verify import verify

    parsed = _parsed(answer)
    for right in map(_parsed, references):
        if verify(right, parsed, allow_set_relation_comp=True, timeout_seconds=None) and not _are_small_and_unlike(
            right, parsed
        ):
            return True
    return None if all(isinstance(reading, str) for reading in parsed) else False


def _are_small_and_unlike(*readings: list[Any]) -> bool:
    """The library rounds to six places, which makes all very small numbers the same."""
    try:
        right, given = (complex(reading[0].doit().evalf()) for reading in readings)
    except Exception:  # It is no number, and sympy has many ways to say so.
        return False
    return max(abs(right), abs(given)) < _SMALL and not cmath.isclose(right, given, rel_tol=_SMALL)


def _parsed(latex: str) -> list[Any]:
    """The expression, and its text in a normal form. With "first_match", no part of it stands in for the whole."""
    from math_verify import LatexExtractionConfig, parse

    latex = _SCIENTIFIC.sub(r"\1 \\times 10^{\2}", latex)
    target = LatexExtractionConfig(boxed_match_priority=0)
    return list(parse(rf"\boxed{{{latex}}}", [target], extraction_mode="first_match", parsing_timeout=None))


if __name__ == "__main__":
    serve()
