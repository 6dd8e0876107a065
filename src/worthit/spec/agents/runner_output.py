"""Reads from a test runner's output how many tests passed. A runner also exits with 0 if they were all skipped."""

import re

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_PASSED = re.compile(
    r"^[= ]*(?:\d+ \w+, )*(\d{1,9}) passed\b.* in \d"  # pytest
    r"|^ *Tests:? +(?:\d+ \w+(?:, | \| ))*(\d{1,9}) passed"  # Jest and Vitest
    r"|^ *(\d{1,9}) passing\b"  # Mocha
    r"|^\S pass +(\d{1,9})$"  # node --test
    r"|^test result: \w+\. (\d{1,9}) passed"  # Cargo, once for each target
    r"|^Ran (\d{1,9}) tests? in \S+\s+OK",  # unittest, which counts the skipped ones too
    re.MULTILINE,
)
_SKIPPED_IN_UNITTEST = re.compile(r"^OK \(skipped=(\d{1,9})", re.MULTILINE)
_PASSED_IN_GO = re.compile(r"^--- PASS: ", re.MULTILINE)


def count_passed(output: str) -> int:
    """0 if it holds no summary of a known runner."""
    text = _COLOUR.sub("", output)
    counted = sum(int("".join(groups)) for groups in _PASSED.findall(text))
    return counted - sum(map(int, _SKIPPED_IN_UNITTEST.findall(text))) + len(_PASSED_IN_GO.findall(text))
