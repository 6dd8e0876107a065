"""The final number is the reference, within a tolerance."""

from worthit.answers import Number, final_numbers
from worthit.spec.check_values import one_number
from worthit.spec.checks import Check
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision, quoted, references


def final_number(check: Check, task: Task, output: str) -> Decision:
    wanted = references(check, task)
    for text in wanted:
        one_number(text)  # An earlier version may have stored a reference that is now refused.
    found = final_numbers(output)
    if not found:
        return Decision(None, "The output does not end with a plain number.")
    targets = [number for text in wanted for number in final_numbers(text)]
    met = all(any(number.is_near(target, check.tolerance) for target in targets) for number in found)
    miss = "" if met else f", not {quoted([target.text for target in targets])}"
    answer = " or ".join(map(_in_digits, found))
    return Decision(met, f"The final number is {quoted([number.text for number in found])}{miss}.", answer)


def _in_digits(number: Number) -> str:
    """So that SQL can cast it. One with a scale, such as 15%, has two readings, and stays as it was written."""
    return number.text if number.scale else str(number.value)
