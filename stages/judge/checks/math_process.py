"""math-verify in a process of its own. A request and its reply are each a line of JSON."""

import contextlib
import json
import logging
import resource
import signal
import sys
from typing import Any

_MEMORY_BYTES = 2 * 10**9


def serve() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    logging.disable()
    _compare(["x + 1"], "1 + x")  # The imports don't count against the first answer's time.
    with contextlib.suppress(ValueError):  # The limit is lower already, or macOS doesn't have it.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    for line in sys.stdin:
        references, answer, seconds = json.loads(line)
        # The library's own limit uses the clock, and can't interrupt a huge power. This signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        reply = _compare(references, answer)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(reply), file=replies, flush=True)


def _compare(references: list[str], answer: str) -> bool | None:
    """None if the answer can't be parsed, and is not the same text either."""
    from math_verify import verify

    parsed = _parsed(answer)
    if any(verify(_parsed(text), parsed, allow_set_relation_comp=True, timeout_seconds=None) for text in references):
        return True
    return None if all(isinstance(reading, str) for reading in parsed) else False


def _parsed(latex: str) -> list[Any]:
    """The expression, and its text in a normal form. With "first_match", no part of it stands in for the whole."""
    from math_verify import LatexExtractionConfig, parse

    target = LatexExtractionConfig(boxed_match_priority=0)
    return list(parse(rf"\boxed{{{latex}}}", [target], extraction_mode="first_match", parsing_timeout=None))


if __name__ == "__main__":
    serve()
