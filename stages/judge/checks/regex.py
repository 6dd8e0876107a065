"""A regular expression matches somewhere in the output."""

from worthit.spec.checks import Check
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision, quoted

REGEX_TIMEOUT_S = 2


def matches(check: Check, task: Task, output: str) -> Decision:
    import regex

    pattern = str(check.regex)
    try:
        match = regex.search(pattern, output, timeout=REGEX_TIMEOUT_S, concurrent=True)
    except TimeoutError:
        raise TimeoutError(f"the regular expression {pattern} ran past {REGEX_TIMEOUT_S} s. Simplify it.") from None
    if not match:
        return Decision(False, "Nothing in the output matches.")
    return Decision(True, f"It matches {quoted([match[0]])}.", match[0])
