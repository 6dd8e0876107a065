"""Reads what a test runner or an installer printed for people: how many tests passed, and why it failed."""

import re

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_PASSED = re.compile(
    r"^[= ]*(?:\d+ \w+, )*(\d{1,9}) passed\b.* in \d"  # pytest
    r"|^ *Tests:? +(?:\d+ \w+(?:, | \| ))*(\d{1,9}) passed"  # Jest and Vitest
    r"|^ *(\d{1,9}) passing\b"  # Mocha
    r"|^\S pass +(\d{1,9})$"  # node --test
    r"|^test result: \w+\. (\d{1,9}) passed",  # Cargo, once for each target
    re.MULTILINE,
)
_UNITTEST = re.compile(r"^(?:([.sxuEF]+)\n-{70}\n)?Ran (\d{1,9}) tests? in \S+\s+(?:OK|FAILED)(.*)", re.MULTILINE)
_NOT_PASSED_IN_UNITTEST = re.compile(r"(?:\(|, )(?:failures|errors|skipped)=(\d{1,9})")
_PASSED_IN_GO = re.compile(r"^--- PASS: ", re.MULTILINE)

_LINE_CHARACTERS, _LAST_LINES = 500, 3
_EXCEPTION = r"(?:\w+\.)*\w*(?:Error|Exception|NotFound|Unavailable)(?: \[\w+\])?"
_FIRST, _LAST = 0, -1
# The most telling kind of line comes first. A traceback ends with its cause, and a compiler begins with it.
_CAUSES = [
    (re.compile(pattern), which)
    for pattern, which in (
        (rf"E +({_EXCEPTION}(?:: .+)?|[\w.]+Warning: .+|assert .+|Failed: .+|fixture .+ not found)", _LAST),  # pytest
        (rf"(?:# )?({_EXCEPTION}: .+)", _LAST),  # In TAP, it is a comment.
        (r"(error\[E\d+\]: .+|\S+\.go:\d+:\d+: .+|panic: .+|\S+: (?:fatal )?error:? .+)", _FIRST),
        (r"(thread .+ panicked at .+|\S+_test\.go:\d+: .+|Cannot find module .+)", _FIRST),
        (r"(?:npm (?:error|ERR!)|\[ERROR\]) (.+)|((?:ERROR|error|fatal): .+)", _FIRST),
        (r"((?:FAILED|ERROR|FAIL:?|not ok) .+)", _FIRST),
    )
]
# These only say that something else has failed.
_NOISE = re.compile(
    r"error: (?:subprocess-exited-with-error|metadata-generation-failed|failed-wheel-build|test failed, to rerun)"
    r"|note: This (?:error originates|is an issue)|hint: See above|\[notice\] |\[end of output\]"
    r"|subprocess\.CalledProcessError|ImportError: Failed to import test module|\[ERROR\] COMPILATION ERROR"
    r"|npm (?:error|ERR!)(?:$| (?:code|errno|syscall|path|command|A complete log)\b)"
)
_PANIC = re.compile(r"( panicked at \S+:)\n")  # Rust gives the message on the next line.
_NOT_INSTALLED = re.compile(r"\b(?:ModuleNotFoundError|ImportError|PackageNotFoundError|DistributionNotFound)\b")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def count_passed(output: str) -> int:
    """0 if it holds no summary of a known runner."""
    text = without_colour(output)
    counted = sum(int("".join(groups)) for groups in _PASSED.findall(text))
    counted += sum(_passed_in_unittest(*summary) for summary in _UNITTEST.findall(text))
    return counted + len(_PASSED_IN_GO.findall(text))


def _passed_in_unittest(progress: str, ran: str, verdict: str) -> int:
    """A class that skips itself counts as skipped but not as run, so the dots can be more than the difference."""
    others = sum(map(int, _NOT_PASSED_IN_UNITTEST.findall(verdict)))
    return max(int(ran) - others, min(int(ran), progress.count(".")))


def cause_of(output: str) -> str:
    """The line that says why a command failed, such as its exception. Failing that, its last few lines."""
    text = _PANIC.sub(r"\1 ", without_colour(output))
    stripped = (line.strip()[:_LINE_CHARACTERS] for line in text.splitlines())
    lines = [line for line in stripped if line and not _NOISE.match(line)]
    for pattern, which in _CAUSES:
        if found := [match for match in map(pattern.fullmatch, lines) if match]:
            return "".join(found[which].groups(""))
    return "\n".join(lines[-_LAST_LINES:])


def is_import_error(cause: str) -> bool:
    """Whether Python missed a module, or a package's metadata."""
    return bool(_NOT_INSTALLED.search(cause))
