"""Tries tasks with no agent, by the same steps as a trial: doing nothing must fail, and the solution must pass."""

import contextlib
from pathlib import Path

from worthit.flows.bench.problems import file_problems, program_problems
from worthit.readers.configurations import load_project
from worthit.report.agents.mining import Checked, Validation
from worthit.runtime.output_file import writing
from worthit.runtime.progress import current_progress
from worthit.runtime.stop import Stop
from worthit.spec.agents.manifest import AgentTask, Suite
from worthit.spec.agents.runner_output import cause_of, without_colour
from worthit.spec.digest import digest
from worthit.spec.errors import Incomplete, InputError
from worthit.spec.secrets import Secrets, in_definition
from worthit.stages.generate.environments.repository import inheritance
from worthit.stages.generate.environments.repository.confinement import BrokenSandbox
from worthit.stages.generate.environments.repository.equipment import Equipment
from worthit.stages.generate.environments.repository.scratch import clear_leftovers, scratch_base
from worthit.stages.generate.environments.repository.verification import Verifier
from worthit.stages.generate.environments.repository.workspace import Workspace
from worthit.stages.generate.environments.repository.workspaces import SetupFailed, Workspaces
from worthit.warehouse.home import make_home


def validate_suite(suite: Suite, home: Path, *, sandbox: bool) -> Validation:
    stop, tasks = Stop(), []
    validator = Validator(suite, stop, home, sandbox=sandbox)
    with stop.on_signals(), contextlib.closing(validator):
        for number, task in enumerate(suite.tasks.values(), 1):
            try:
                tasks.append(checked := validator.check(task))
            except Incomplete:
                raise KeyboardInterrupt from None
            current_progress().note(f"{number} of {len(suite.tasks)}, {task.id}: {checked._sentence()}")
    unsolved = [task.id for task in suite.tasks.values() if not task.solution]
    return Validation(valid=not any(task.flaw for task in tasks), tasks=tasks, without_solution=unsolved)


class Validator:
    def __init__(self, suite: Suite, stop: Stop, home: Path, *, sandbox: bool) -> None:
        project = load_project(suite.repository)
        self._suite, self._stop, self._env = suite, stop, inheritance.inherited(project.auth)
        self._home, self._verifier = home, Verifier()
        self._workspaces, self._commit = Workspaces(suite, project, is_sandboxed=sandbox), ""
        logins = [self._env.get(name, "") for name in project.auth.env]
        self._secrets = Secrets([*logins, *self._workspaces.registries.secrets()])
        if found := [*program_problems(suite, [], self._env, self._workspaces), *file_problems(suite)]:
            raise InputError("\n".join(found))
        clear_leftovers(scratch_base(suite.repository))

    def check(self, task: AgentTask, times: int = 1) -> Checked:
        """Each try has a fresh clone. The suite runs once, at the very end. Raises Incomplete when it is stopped."""
        if self._commit != self._suite.commit_for(task):  # No later task is likely to need an earlier one's setup.
            self.close()
        self._commit = self._suite.commit_for(task)
        counts: list[int] = []
        for time in range(times):
            for is_solved in (False, True) if task.solution else (False,):
                tried = self._try(task, is_solved=is_solved, with_suite=is_solved and time == times - 1)
                if tried.flaw not in (None, "no-suite"):
                    return tried.model_copy(update={"flaw": "flaky"}) if time else tried
                if is_solved:
                    counts.append(tried.tests_passed or 0)
        return tried.model_copy(update={"tests_passed": min(counts, default=0) or None})

    def close(self) -> None:
        self._workspaces.close()

    def _try(self, task: AgentTask, *, is_solved: bool, with_suite: bool) -> Checked:
        try:
            with self._workspaces.open(task, Equipment(self._env), lambda: bool(self._stop.reason)) as workspace:
                if is_solved:
                    return self._try_solution(workspace, task, with_suite=with_suite)
                result = self._verifier.run_verify(workspace, task, must_count=True)
                passes = result.ended.is_success and not task.tests_missing(result.count)
                return Checked(id=task.id, flaw="passes-before" if passes else None)
        except SetupFailed as error:
            return self._failed_setup(task, error)
        except (BrokenSandbox, InputError, OSError) as error:
            raise InputError(f"{task.id} could not be tried: {str(error).rstrip('.')}.") from None
        finally:
            if self._stop.reason:
                raise Incomplete(self._stop.message)

    def _try_solution(self, workspace: Workspace, task: AgentTask, *, with_suite: bool) -> Checked:
        ended, count = workspace.apply_solution(), 0
        if ended.is_success:
            result = self._verifier.run_verify(workspace, task, must_count=True)
            ended, count = result.ended, result.count
        # Only now is this a flaw: the solution, or an agent, may be meant to write the program that verify starts.
        if ended.code is None:
            return Checked(id=task.id, flaw="no-verify", output=self._masked(task, ended.stderr))
        if ended.cut_by:
            return Checked(id=task.id, flaw="fails-after", output=f"They {workspace.ending(ended)}.")
        if not ended.is_success:
            return Checked(id=task.id, flaw="fails-after", output=cause_of(self._masked(task, ended.output)))
        if task.tests_missing(count):
            return Checked(id=task.id, flaw="too-few", output=f"It reports {count:,}, and not {task.min_passed:,}.")
        if not (with_suite and task.suite):
            return Checked(id=task.id, tests_passed=count)
        run, output = self._verifier.run_suite(workspace, task.suite)
        if run.problem:
            cause = cause_of(self._masked(task, output)) if run.is_finished else ""
            return Checked(id=task.id, flaw="no-suite", output=f"{run.problem} {cause}".strip(), tests_passed=count)
        return Checked(id=task.id, tests_passed=count, suite_passed=run.count or None)

    def _failed_setup(self, task: AgentTask, error: SetupFailed) -> Checked:
        ending, log = self._masked(task, str(error)).partition(". ")[0].rstrip("."), self._masked(task, error.log)
        if (cause := cause_of(log)) in ending:  # It never started, or said nothing.
            return Checked(id=task.id, flaw="setup", output=f"{ending}.")
        file = self._home.absolute() / "logs" / f"setup-{digest(str(self._suite.file), task.id, length=10)}.log"
        make_home(self._home)
        with writing(file) as draft:
            draft.write_text(without_colour(log), "utf-8")
        return Checked(id=task.id, flaw="setup", output=f"{ending}. {cause}", log=str(file))

    def _masked(self, task: AgentTask, text: str) -> str:
        self._secrets.add(in_definition([command.model_dump() for command in task.commands.values()]))
        return self._secrets.mask_error(text)
