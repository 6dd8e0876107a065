"""Tries tasks with no agent, by the same steps as a trial: doing nothing must fail, and the solution must pass."""

from worthit.flows.bench.problems import file_problems, program_problems
from worthit.processes.commands import Ended
from worthit.readers.configurations import load_project
from worthit.report.agents.mining import Checked, Flaw, Validation
from worthit.runtime.progress import current_progress
from worthit.runtime.stop import Stop
from worthit.spec.agents.manifest import AgentTask, Suite
from worthit.spec.agents.runner_output import count_passed
from worthit.spec.errors import Incomplete, InputError
from worthit.spec.secrets import Secrets
from worthit.stages.generate.environments.repository import inheritance
from worthit.stages.generate.environments.repository.confinement import BrokenSandbox
from worthit.stages.generate.environments.repository.equipment import Equipment
from worthit.stages.generate.environments.repository.scratch import clear_leftovers, scratch_base
from worthit.stages.generate.environments.repository.workspace import last_words
from worthit.stages.generate.environments.repository.workspaces import SetupFailed, Workspaces


def validate_suite(suite: Suite, *, sandbox: bool) -> Validation:
    stop, tasks = Stop(), []
    validator = Validator(suite, stop, sandbox=sandbox)
    with stop.on_signals():
        for number, task in enumerate(suite.tasks.values(), 1):
            try:
                tasks.append(checked := validator.check(task))
            except Incomplete:
                raise KeyboardInterrupt from None
            current_progress().note(f"{number} of {len(suite.tasks)}, {task.id}: {checked._sentence()}")
    unsolved = [task.id for task in suite.tasks.values() if not task.solution]
    return Validation(valid=not any(task.flaw for task in tasks), tasks=tasks, without_solution=unsolved)


class Validator:
    def __init__(self, suite: Suite, stop: Stop, *, sandbox: bool) -> None:
        project = load_project(suite.repository)
        self._suite, self._stop, self._env = suite, stop, inheritance.inherited(project.auth)
        self._secrets = Secrets(self._env.get(name, "") for name in project.auth.env)
        self._workspaces = Workspaces(suite, project, is_sandboxed=sandbox)
        if found := [*program_problems(suite, [], self._env, self._workspaces), *file_problems(suite)]:
            raise InputError("\n".join(found))
        clear_leftovers(scratch_base(suite.repository))

    def check(self, task: AgentTask, times: int = 1) -> Checked:
        """Each try has a fresh clone. Raises Incomplete when it is stopped."""
        counts = []
        for time in range(times):
            for is_solved in (False, True) if task.solution else (False,):
                flaw, output = self._try(task, is_solved=is_solved)
                if flaw:
                    output = self._secrets.mask_log(output)[-1000:]
                    return Checked(id=task.id, flaw="flaky" if time else flaw, output=output)
                counts += [count_passed(output)] * is_solved
        return Checked(id=task.id, tests_passed=min(counts, default=0) or None)

    def _try(self, task: AgentTask, *, is_solved: bool) -> tuple[Flaw | None, str]:
        """With what shows the flaw, or else all that verify said."""
        try:
            ended = self._verified(task, is_solved=is_solved)
        except SetupFailed as error:
            return "setup", str(error)
        except (BrokenSandbox, InputError, OSError) as error:
            raise InputError(f"{task.id} could not be tried: {str(error).rstrip('.')}.") from None
        finally:
            if self._stop.reason:
                raise Incomplete(self._stop.message)
        # The solution, or an agent, may be meant to write the program that verify starts.
        if ended.code is None and is_solved:
            return "no-verify", ended.stderr
        if (ended.is_success and not task.tests_missing(ended.output)) == is_solved:
            return None, ended.output
        if is_solved:
            return "too-few" if ended.is_success else "fails-after", last_words(ended)
        return "passes-before", ""

    def _verified(self, task: AgentTask, *, is_solved: bool) -> Ended:
        with self._workspaces.open(task, Equipment(self._env), lambda: bool(self._stop.reason)) as workspace:
            if is_solved and not (applied := workspace.apply_solution()).is_success:
                return applied
            workspace.put_tests_in_place()
            return workspace.run(task.verify)
