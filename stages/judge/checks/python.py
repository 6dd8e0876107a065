"""A user's function accepts the output."""

import asyncio
import inspect

from worthit.spec.checks import Check
from worthit.spec.task import Task
from worthit.usercode.loading import load_function


def accepted(check: Check, task: Task, output: str) -> tuple[bool, str]:
    named = check.python
    assert named
    function = load_function(named)
    offered = {"task": task, "expected": task.expected}
    further = list(inspect.signature(function).parameters)[1:]
    result = function(output, **{name: offered[name] for name in further if name in offered})
    if inspect.iscoroutine(result):
        result = asyncio.run(result)  # A Python check is decided on a thread of its own.
    met, reason = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    if type(met).__name__ != "bool":  # NumPy's counts too.
        raise TypeError(f"the check {named.name} should return True or False, not {met!r:.60}.")
    return bool(met), str(reason or f"{named.name} returned {met}.")
