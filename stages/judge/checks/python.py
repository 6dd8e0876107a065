"""A user's function accepts the output, or gives it a number from 0 to 1."""

import asyncio
import inspect
from decimal import Decimal
from numbers import Real

from worthit.spec.checks import Check
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision
from worthit.usercode.checks import bound_check


def accepted(check: Check, task: Task, output: str) -> Decision:
    assert check.python
    name = check.python.name
    result = bound_check(check, task)(output)
    if inspect.iscoroutine(result):
        result = asyncio.run(result)  # A Python check is decided on a thread of its own.
    value, reason = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    if type(value).__name__ == "bool":  # NumPy's counts too.
        return Decision(bool(value), str(reason or f"{name} returned {value}."))
    if not isinstance(value, Real | Decimal):
        raise TypeError(f"the check {name} should return True, False or a number from 0 to 1, not {value!r:.60}.")
    if not 0 <= float(value) <= 1:
        raise ValueError(f"the check {name} returned {value!s:.60}, which is not a number from 0 to 1. Scale it.")
    return Decision(float(value), str(reason or f"{name} returned {float(value):g}."))
