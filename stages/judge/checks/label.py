"""The output gives the expected labels, and no other."""

from worthit.spec.checks import Check
from worthit.spec.label_names import as_answer
from worthit.spec.labels import read_labels
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision, quoted


def right_label(check: Check, task: Task, output: str) -> Decision:
    wanted = task.expected_labels
    found = read_labels(output, check.label or wanted)
    if not found:
        return Decision(None, "The output does not settle on a known label.")
    given = quoted([", ".join(found)])
    if len(found) > 1 and not check.multiple and len(wanted) == 1:
        return Decision(None, f"The output gives several labels, {given}, and each task has one.")
    miss = "" if found == wanted else f", not {quoted([', '.join(wanted)])}"
    return Decision(not miss, f"The {'label is' if len(found) == 1 else 'labels are'} {given}{miss}.", as_answer(found))
