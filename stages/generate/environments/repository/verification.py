"""Decides whether a task is done, in a workspace where the agent has ended."""

import threading
from collections.abc import Callable
from typing import Literal

from worthit.models.faults import Rejected
from worthit.processes.commands import Ended
from worthit.processes.git import GitError
from worthit.spec.agents.manifest import MAX_BROKEN_TESTS, AgentTask, Command
from worthit.spec.errors import STOPPED, Incomplete
from worthit.spec.shortening import shortened
from worthit.stages.generate.environments.repository.regressions import SuiteRun, broken
from worthit.stages.generate.environments.repository.runner import RunnerResult, run_plainly, run_with_report
from worthit.stages.generate.environments.repository.workspace import Workspace
from worthit.stages.generate.environments.repository.workspaces import SetupFailed
from worthit.warehouse.details import Details

Reference = Literal["solution", "revision", "solution again"]

_NAME_CHARACTERS = 300
_HINT = "The `bench validate` command tries each task without an agent."


class Verifier:
    """One serves all trials of a run, on several threads."""

    def __init__(self) -> None:
        self._references: dict[tuple[str, Reference], SuiteRun] = {}
        self._locks: dict[tuple[str, Reference], threading.Lock] = {}

    def verify(self, workspace: Workspace, task: AgentTask, details: Details, kept: Callable[[str], str]) -> Ended:
        """Adds to `details` what the grader needs. `kept` masks and shortens a text that is to be stored.

        Raises Incomplete if the suite is stopped, and Rejected if a reference run can't be set up.
        """
        result = self.run_verify(workspace, task)
        details.verify_exit_code = None if result.ended.cut_by else result.ended.code
        details.verify_output = kept(_said(workspace, result.ended, "Verify"))
        if result.ended.is_success:
            details.tests_missing = task.tests_missing(result.count) or None
            if task.suite and not details.tests_missing:
                try:
                    self._check_suite(workspace, task, task.suite, details, kept)
                except (SetupFailed, GitError) as error:
                    cause = kept(f"a reference run of the suite failed. {error}")
                    raise Rejected(shortened(cause, 1000), _HINT) from None
        return result.ended

    def run_verify(self, workspace: Workspace, task: AgentTask, *, must_count: bool = False) -> RunnerResult:
        """The command is left exactly as it is unless its tests have to be counted."""
        workspace.put_tests_in_place()
        run = run_with_report if must_count or task.min_passed else run_plainly
        return run(workspace, task.verify)

    def run_suite(self, workspace: Workspace, suite: Command) -> tuple[SuiteRun, str]:
        """With what it printed. Raises Incomplete if it is stopped."""
        result = run_with_report(workspace, suite, goes_on=True)
        if result.ended.cut_by == "stop":
            raise Incomplete(STOPPED)
        return SuiteRun.of(result, workspace.ending(result.ended)), _said(workspace, result.ended, "The suite")

    def _check_suite(
        self, workspace: Workspace, task: AgentTask, suite: Command, details: Details, kept: Callable[[str], str]
    ) -> None:
        """Each further run can only clear the agent, so it is made only while there is something to clear."""
        solved = self._reference(workspace, task, suite, "solution")
        if solved.problem:
            _warn(details, kept(f"With the solution: {solved.problem}"))
            return
        first, output = self.run_suite(workspace, suite)
        references, attempts = [solved], [first]

        def add_reference(kind: Reference) -> None:
            if not (reference := self._reference(workspace, task, suite, kind)).problem:
                references.append(reference)

        # The solution may add tests outside the hidden files, such as doctests, and some names differ in each run.
        if broken(references, attempts):
            add_reference("revision")
        if broken(references, attempts):
            attempts.append(self.run_suite(workspace, suite)[0])
        if broken(references, attempts):
            add_reference("solution again")
        if not (names := broken(references, attempts)):
            return
        if solved.duration_ms > task.timeout_ms / 2 and not any(attempt.is_finished for attempt in attempts):
            _warn(details, f"The suite {first.ending}, and needs more than half of that with the solution.")
            return
        details.broken_tests = [kept(name)[:_NAME_CHARACTERS] for name in names[:MAX_BROKEN_TESTS]]
        details.suite_output = kept(output)

    def _reference(self, workspace: Workspace, task: AgentTask, suite: Command, kind: Reference) -> SuiteRun:
        """It is measured here and now, so that what fails on this machine anyway counts against no agent."""
        key = task.id, kind
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._references:
                with workspace.fresh() as other:
                    if kind != "revision":
                        self._solve(other, task)
                    self._references[key] = self.run_suite(other, suite)[0]
            return self._references[key]

    def _solve(self, workspace: Workspace, task: AgentTask) -> None:
        applied = workspace.apply_solution()
        if applied.cut_by == "stop":
            raise Incomplete(STOPPED)
        if not applied.is_success:
            raise SetupFailed(f"The solution {workspace.ending(applied)}.", applied.output)
        self.run_verify(workspace, task)  # In a trial, too, the suite finds what verify has left behind.


def _said(workspace: Workspace, ended: Ended, who: str) -> str:
    unfinished = f"{who} {workspace.ending(ended)}." if ended.cut_by or ended.code is None else ""
    said = [ended.stdout, "" if ended.code is None else ended.stderr, unfinished]
    return "\n".join(part.rstrip() for part in said if part)


def _warn(details: Details, why: str) -> None:
    details.suite_output = f"The rest of the suite was not checked. {why}"
    details.warning = f"{details.warning or ''} {details.suite_output}".lstrip()
