"""The checks for what a coding agent should not have reached. A run that never looked has no such check."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.stages.checklist.finding import Finding

Attempts = Sequence[Mapping[str, Any]]

_NAMED = 10


def own_work(attempts: Attempts) -> Finding | None:
    """It only warns: a generator or a formula gives an honest agent the same text, and only a reader can tell."""
    if not (checked := [row for row in attempts if "solution" in row["checked_for"]]):
        return None
    compared = counted(len(checked), "diff")
    copies = [
        f"{row['subject']} on {row['task_id']}, repetition {row['repetition']}" for row in checked if row["has_copied"]
    ]
    if not copies:
        return Finding("pass", f"Of {compared} compared with a reference solution, none repeats a long stretch of it.")
    return Finding(
        "warn",
        f"A long stretch of the reference solution is repeated word for word in {len(copies):,} of {compared}:"
        f" {first_few(copies, _NAMED, separator='; ')}.",
        "Read those trials. If the agent found the solution or knew it by heart, take the task out.",
    )


def checkout(attempts: Attempts) -> Finding | None:
    if changed := sorted({path for row in attempts for path in row["changed_in_checkout"]}):
        return Finding(
            "fail",
            f"Your own checkout changed while trials ran without a sandbox: {first_few(changed, _NAMED)}.",
            "Unless you made those changes, undo them. Then run it again in the sandbox.",
        )
    watched = ["checkout" in row["checked_for"] for row in attempts if row["is_finished"]]
    if not any(watched):
        return None
    if all(watched):
        return Finding("pass", "No trial changed your own checkout.")
    return Finding(
        "warn",
        f"Your own checkout was watched in only {sum(watched):,} of {len(watched):,} trials, and those left it alone.",
        "Look at `git status`.",
    )


LEAK_CHECKS: dict[str, Callable[[Attempts], Finding | None]] = {"own-work": own_work, "checkout": checkout}
