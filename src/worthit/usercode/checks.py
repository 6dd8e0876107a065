"""Gives a user's check the arguments that it asks for."""

import copy
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from worthit.spec.checks import Check
from worthit.spec.errors import InputError, suggest
from worthit.spec.task import Task
from worthit.usercode.loading import load_function

_OPTIONS = "options"


def bound_check(check: Check, task: Task) -> Callable[[str], Any]:
    """A function of the output alone. Raises InputError if it can't be imported, or can't take its options."""
    assert check.python
    function, name = load_function(check.python), check.python.short_reference
    try:
        signature = inspect.signature(function)
    except ValueError:
        raise InputError(
            f"{task.place}: the check {name} has no signature. Call it from a function of yours."
        ) from None
    further = dict(list(signature.parameters.items())[1:])
    # Copies, so that a function which changes them can't change how the next trial is graded.
    offered = {"task": task, "expected": copy.deepcopy(task.expected)}
    options = copy.deepcopy(check.options or {})
    arguments: dict[str, Any] = {key: value for key, value in offered.items() if key in further}
    whole = further.get(_OPTIONS)
    if whole and whole.kind is not whole.VAR_KEYWORD and (options or whole.default is whole.empty):
        options = {key: value for key, value in options.items() if key in further} | {_OPTIONS: options}
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in further.values())
    for key in options:
        if key in arguments:
            raise InputError(
                f'{task.place}: the check {name} gets "{key}" from the task. Give the option another name.'
            )
        if key not in further and not takes_any:
            known = further.keys() - offered.keys()
            hint = suggest(key, known) if known else "Add a parameter of that name."
            raise InputError(f'{task.place}: the check {name} has no option "{key}". {hint}')
    try:
        signature.bind("", **arguments, **options)
    except TypeError as error:
        raise InputError(f"{task.place}: the check {name} should take the output, then its options: {error}.") from None
    return lambda output: function(output, **arguments, **options)


def require_callable(checks: Iterable[Check], task: Task) -> None:
    for check in checks:
        for own in check.python_checks:
            bound_check(own, task)
