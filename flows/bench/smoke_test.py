"""Tries a benchmark's commands once before anything is spent: a task's solution, and the start of each agent."""

import dataclasses
import re
from collections.abc import Iterator

from worthit.models.faults import TASKS_OF_AN_OUTAGE
from worthit.processes.commands import Ended
from worthit.processes.git import GitError
from worthit.runtime.plan import RunPlan
from worthit.runtime.progress import current_progress
from worthit.runtime.stop import Stop
from worthit.spec.agents.bench import AgentBench, AgentSubject
from worthit.spec.agents.command_words import paths_in_folder
from worthit.spec.agents.manifest import AgentTask
from worthit.spec.agents.project import PROJECT_FILE
from worthit.spec.agents.runner_output import cause_of
from worthit.spec.command_line import command_line
from worthit.spec.errors import InputError
from worthit.spec.secrets import Secrets
from worthit.stages.generate.environments.repository import inheritance
from worthit.stages.generate.environments.repository.confinement import VERIFY_ADVICE, BrokenSandbox
from worthit.stages.generate.environments.repository.startup import hidden_needs, hides, why_not_started
from worthit.stages.generate.environments.repository.verification import Verifier
from worthit.stages.generate.environments.repository.workspace import Workspace
from worthit.stages.generate.environments.repository.workspaces import SetupFailed, Workspaces
from worthit.stages.generate.solvers.coding_agent.adapters import command_for, named_agent

_START_S, _VERSION_S = 3, 60
_NO_PROGRAM = re.compile(r"(?<![\w./+-])([\w.+-]+)\W?: (?:command not found|not found|No such file or directory)$")
_NO_NETWORK = re.compile(
    r"resolve host|name resolution|Network is unreachable|\bENOTFOUND|EAI_AGAIN|dial tcp|UnknownHost|Unknown host",
    re.IGNORECASE,
)
_OPEN_THE_NETWORK = (
    "With --meter, only setup has the network. Download what the tests need in setup, or set `sandbox.network: open`"
    f" in {PROJECT_FILE}."
)


def require_working_commands(bench: AgentBench, plan: RunPlan, workspaces: Workspaces) -> None:
    """Raises one error with all that is wrong."""
    stop = Stop()
    with stop.on_signals():
        test = _SmokeTest(bench, plan, workspaces, stop)
        try:
            found = test.problems()
        except (OSError, InputError) as error:
            found = [f"A trial's clone and home could not be set up: {str(error).rstrip('.')}."]
    if stop.signal:
        raise KeyboardInterrupt
    if test.is_stopped():
        raise InputError("The run was cancelled before its first trial.")
    if found:
        raise InputError(test.secrets.mask_error("\n".join(["Nothing was run or spent.", *dict.fromkeys(found)])))


class _SmokeTest:
    def __init__(self, bench: AgentBench, plan: RunPlan, workspaces: Workspaces, stop: Stop) -> None:
        self._bench, self._workspaces, self._stop, self._progress = bench, workspaces, stop, current_progress()
        self._equipment = {side.subject: inheritance.equipment_of(bench, side, plan) for side in bench.subjects}
        self.secrets = Secrets(workspaces.registries.secrets())

    def is_stopped(self) -> bool:
        return bool(self._stop.reason) or self._progress.cancelled()

    def problems(self) -> list[str]:
        """A failed setup alone is left to the run, which leaves that task out and keeps the log."""
        bench, failures = self._bench, []
        tasks = sorted(bench.suite.tasks.values(), key=lambda task: not task.solution)[:TASKS_OF_AN_OUTAGE]
        for task in tasks:
            self.secrets.add(
                value for side in bench.subjects for value in inheritance.secret_values(bench, side, task, None)
            )
            if task.setup or task.solution:  # These can take minutes.
                self._progress.note(f"Trying the task {task.id} before anything is spent.")
            try:
                return [*self._of_verify(task), *self._of_agents(task)]
            except SetupFailed as error:
                failures.append(f"{task.id}: {error}")
        named = self._of_agents(tasks[0].model_copy(update={"setup": None}), are_own_tried=False)
        return [*failures, *named] if named else []

    def _of_verify(self, task: AgentTask) -> list[str]:
        if not (task.solution or self._bench.settings.sandbox):
            return []
        equipment = self._equipment[self._bench.subjects[0].subject]
        with self._workspaces.open(task, equipment, self.is_stopped) as workspace:
            try:
                return list(self._of_solution(workspace) if task.solution else self._of_start_of_verify(workspace))
            except BrokenSandbox as error:
                return [str(error)]

    def _of_solution(self, workspace: Workspace) -> Iterator[str]:
        task = workspace.task
        if not (ended := workspace.apply_solution()).is_success:
            yield f"The solution of {task.id} {workspace.ending(ended)}. {cause_of(ended.output)}".strip()
        elif not (ended := (result := Verifier().run_verify(workspace, task)).ended).is_success:
            ending = f"With the solution of {task.id}, verify {workspace.ending(ended)}, so no agent could pass."
            yield ending if ended.code is None else f"{ending} {cause_of(ended.output)}".strip()
        elif task.tests_missing(result.count):
            yield f"With the solution of {task.id}, verify reports {result.count:,} passed tests, fewer than minPassed."
        else:
            return
        validate = command_line("bench", "validate", "--tasks", self._bench.suite.file)
        yield from self._causes(workspace, ended) or [f"To try every task without an agent: {validate}"]

    def _of_start_of_verify(self, workspace: Workspace) -> Iterator[str]:
        """It is meant to fail, since nothing was done. But it must not fail for want of something."""
        workspace.put_tests_in_place()
        ended = workspace.run(workspace.task.verify, limit_s=_START_S)
        if ended.is_success or ended.cut_by:
            return
        causes = self._causes(workspace, ended)
        absent = _NO_PROGRAM.search(ended.stderr.strip()) if ended.code in (None, 127) else None
        asked = str(workspace.task.prompt or workspace.task.run)
        if absent and absent[1] not in asked:  # The task may be to install it.
            causes.append(f'The command "{absent[1]}" is not on the PATH.')
        yield from (f"The verify command of {workspace.task.id} can't work. {cause}" for cause in causes)

    def _of_agents(self, task: AgentTask, *, are_own_tried: bool = True) -> list[str]:
        suite, found = self._bench.suite, []
        tried: set[object] = set()
        for side in self._bench.subjects:
            if agent := named_agent(suite, task, side):
                words, key = [agent, "--version"], f"{agent} {self._equipment[side.subject].variables.get('PATH')}"
            elif are_own_tried and self._bench.settings.sandbox:  # Only the sandbox keeps it from spending.
                words, key = command_for(suite, task, side), side.configuration.name
            else:
                continue
            if key not in tried:
                tried.add(key)
                found += self._of_agent(task, side, words)
        return found

    def _of_agent(self, task: AgentTask, side: AgentSubject, words: list[str]) -> list[str]:
        suite, equipment = self._bench.suite, dataclasses.replace(self._equipment[side.subject], is_offline=True)
        with self._workspaces.open(task, equipment, self.is_stopped) as workspace:
            workspace.variables["WORTHIT_SMOKE_TEST"] = "1"
            limit_s = min(_VERSION_S if named_agent(suite, task, side) else _START_S, task.timeout_ms / 1000)
            try:
                ended = workspace.start(words, side.files_named(suite, task), limit_s=limit_s)
            except BrokenSandbox as error:
                return [str(error)]
            if ended.is_success or ended.cut_by or _NO_NETWORK.search(ended.output) or _has_worked(workspace):
                return []
            cause = why_not_started(workspace, ended, side.files_named(suite, task))
            return [f'The agent of "{side.subject}" can\'t start: {cause}'] if cause else []

    def _causes(self, workspace: Workspace, ended: Ended) -> list[str]:
        """What the sandbox has kept from a task's command that failed."""
        hidden = hidden_needs(workspace, ended, paths_in_folder(workspace.task.verify, self._bench.suite.folder))
        causes = [hides(hidden, VERIFY_ADVICE)] if hidden else []
        return [*causes, _OPEN_THE_NETWORK] if self._bench.is_offline and _NO_NETWORK.search(ended.output) else causes


def _has_worked(workspace: Workspace) -> bool:
    try:
        return bool(workspace.diff())
    except GitError:
        return True
