"""What `bench mine` and `bench validate` found."""

import re
from collections import Counter
from typing import Literal

from worthit.report.document import STATUS_LABELS, Block, Heading, Paragraph, Table, Verbatim
from worthit.report.result import Result
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.part import Part

Flaw = Literal[
    "huge",
    "no-tests",
    "no-message",
    "revert",
    "setup",
    "no-verify",
    "passes-before",
    "fails-after",
    "too-few",
    "flaky",
    "no-suite",
]

FLAWS: dict[Flaw, str] = {
    "huge": "The change is too large.",
    "no-tests": "It changes only the tests' helpers or data, or deletes tests.",
    "no-message": "Its message says nothing that a prompt could use.",
    "revert": "Its code is already in the history, where an agent could find it.",
    "setup": "Setup fails.",
    "no-verify": "The tests can't be started.",
    "passes-before": "The tests pass when nothing is done.",
    "fails-after": "The tests fail with the solution.",
    "too-few": 'With the solution, verify reports fewer passed tests than "minPassed".',
    "flaky": "The tests gave a different result the second time.",
    "no-suite": 'With the solution, "suite" gives nothing to compare an agent\'s work with.',
}
_RULES = re.compile(r"([=_!-])\1{4,}")
CHECK_THE_COMMAND = (
    "Check that --test works in a fresh clone. For Python, activate the environment that has the tests' dependencies,"
    ' and write "python -m pytest {tests}". --setup can install or build what else they need, as in --setup "npm ci".'
)
NAME_A_SUITE = "Name a command for the other tests with --suite, or do without them with --no-suite."


class Checked(Part):
    id: str
    flaw: Flaw | None = None
    output: str = ""
    """The cause, in the failing command's words."""
    log: str | None = None
    """The file with all that a failed setup printed."""
    tests_passed: int | None = None
    """With the solution, if the runner says."""
    suite_passed: int | None = None
    """The same for the task's suite."""

    @property
    def _may_be_the_commands_fault(self) -> bool:
        return self.flaw in ("no-verify", "passes-before", "fails-after")

    def _sentence(self) -> str:
        said = figures.excerpt(_RULES.sub(" ", self.output), 300)
        if not self.flaw:
            return "The task is valid."
        return " ".join(filter(None, [FLAWS[self.flaw], said, self._where_the_log_is]))

    @property
    def _where_the_log_is(self) -> str:
        return f"(Setup's whole log: {self.log})" if self.log else ""


class Validation(Result):
    valid: bool
    tasks: list[Checked]
    without_solution: list[str]

    def _document(self) -> list[Block]:
        def why(task: Checked) -> str:
            solved = "It has no solution to try." if task.id in self.without_solution else "The solution passes."
            return FLAWS[task.flaw] if task.flaw else f"Doing nothing fails. {solved}"

        rows = [[task.id, STATUS_LABELS["fail" if task.flaw else "pass"], why(task)] for task in self.tasks]
        sound = sum(not task.flaw for task in self.tasks)
        return [
            Table(["task", "status", "why"], rows, prose=("status", "why")),
            *(
                Verbatim(f"{task.output}\n{task._where_the_log_is}".strip(), task.id)
                for task in self.tasks
                if task.output
            ),
            Paragraph(f"Valid: {sound:,} of {counted(len(self.tasks), 'task')}.", is_key=True),
        ]


class Mined(Result):
    file: str
    commits: int
    """How many were read."""
    tasks: list[str]
    flagged: list[str]
    """The tasks with a note on their prompt."""
    without_suite: list[str]
    """The tasks in which an agent could break other tests unnoticed, though that was not asked for."""
    dropped: list[Checked]
    writer_cost_usd: float | None
    duration_ms: float
    stop_message: str | None

    def _document(self) -> list[Block]:
        counts = Counter(FLAWS[commit.flaw] for commit in self.dropped if commit.flaw)
        cost = "" if self.writer_cost_usd is None else f" The writer cost {figures.usd(self.writer_cost_usd)}."
        blocks: list[Block] = [
            Heading(f"{counted(len(self.tasks), 'task')} in {self.file}" if self.tasks else "No tasks"),
            Paragraph(
                f"{counted(self.commits, 'commit')} read, {counted(len(self.tasks) + len(self.dropped), 'candidate')}"
                f" tried, in {figures.duration(self.duration_ms)}.{cost}"
            ),
        ]
        if counts:
            blocks.append(
                Table(["dropped", "candidates"], [[why, f"{count:,}"] for why, count in counts.most_common()])
            )
        if not self.tasks and any(commit._may_be_the_commands_fault for commit in self.dropped):
            blocks.append(Paragraph(CHECK_THE_COMMAND))
        if self.without_suite:
            tasks = counted(len(self.without_suite), "task")
            blocks.append(
                Paragraph(
                    f'There is no "suite" in {tasks}, so an agent could break other tests unnoticed. {NAME_A_SUITE}'
                    " Tasks that are already in the manifest stay as they are."
                )
            )
        if self.flagged:
            blocks.append(
                Paragraph(
                    f'The prompts of {counted(len(self.flagged), "task")} have a "note" in the manifest. Rewrite them'
                    " or remove the tasks."
                    + " With --writer, a model writes more complete prompts."
                    * (self.writer_cost_usd is None)
                )
            )
        if self.stop_message:
            blocks.append(Paragraph(f"{self.stop_message} The same command continues from here.", is_key=True))
        return blocks
