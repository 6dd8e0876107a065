"""An agent benchmark as a plan, and what would keep it from running."""

import os
import shutil
from collections.abc import Iterable, Iterator

from worthit.processes.git import paths_among
from worthit.readers.manifest import verifier_problem
from worthit.runtime.plan import RunPlan, judges_for
from worthit.runtime.subjects import coding_agents
from worthit.spec.agents.bench import AgentBench
from worthit.spec.agents.manifest import MANIFEST_DIR, Suite
from worthit.spec.agents.project import PROJECT_FILE
from worthit.spec.agents.task import RepositoryTask
from worthit.spec.errors import InputError
from worthit.stages.generate.environments.repository import inheritance
from worthit.stages.generate.environments.repository.confinement import Confinement, is_in_clone
from worthit.stages.generate.solvers.coding_agent.adapters import command_for


def plan_bench(bench: AgentBench) -> RunPlan:
    suite, settings = bench.suite, bench.settings
    tasks = {id: RepositoryTask.of(task, suite.verifier_digests[id]) for id, task in suite.tasks.items()}
    return RunPlan(
        flow="agent-bench",
        # Parallel agents must not wait for each other's requests, since that would count as their time.
        settings=settings.model_copy(update={"concurrency": settings.concurrency * settings.jobs}),
        tasks=tasks,
        subjects=list(coding_agents(bench)),
        judges=judges_for(tasks.values(), settings.judge_model),
        is_serial=bench.kind != "study" and settings.jobs == 1,
    )


def problems(bench: AgentBench) -> list[str]:
    suite, settings = bench.suite, bench.settings
    confinement = Confinement.of(suite, bench.project) if settings.sandbox else None
    found = list(_missing_credentials(bench))
    for side in bench.subjects:
        agents = [command_for(suite, task, side)[0] for task in suite.tasks.values()]
        found += program_problems(suite, agents, inheritance.environment(bench, side), confinement)
    found += [*file_problems(suite), *filter(None, (verifier_problem(suite, task_id) for task_id in suite.tasks))]
    if models := plan_bench(bench).models:
        from worthit.models import access  # It imports litellm, which most agent benchmarks are spared.

        found += access.problems(models, settings.models, needs_price=settings.max_cost_usd is not None)
    return list(dict.fromkeys(found))


def program_problems(
    suite: Suite, agents: Iterable[str], env: dict[str, str], confinement: Confinement | None
) -> Iterator[str]:
    """A relative path is in the clone, where the configuration, setup or the agent may yet put it."""
    commands = [command for task in suite.tasks.values() for command in (task.setup, task.verify) if command]
    programs = dict.fromkeys([*agents, *(command.filled(suite.folder)[0] for command in commands)])
    outside = [program for program in programs if not is_in_clone(program)]
    search_path = env.get("PATH", os.defpath)
    for program in (program for program in outside if not shutil.which(program, path=search_path)):
        if program.startswith("/"):
            yield f'"{program}" is not an executable file.'
        else:
            hint = ' Commands run without a shell, so arguments go in "args".' * (" " in program)
            yield f'The command "{program}" is not on the PATH.{hint}'
    if confinement:
        unnamed = [program for program in outside if not program.startswith(f"{suite.folder}/")]
        yield from confinement.problems(unnamed, search_path)


def file_problems(suite: Suite) -> Iterator[str]:
    for task in suite.tasks.values():
        for role, command in {"verifier": task.verify, "setup": task.setup}.items():
            named = command.named_files(suite.folder)[command.command.startswith(MANIFEST_DIR) :] if command else []
            yield from (f"The {role}'s file {path} doesn't exist." for path in named if not path.exists())
        missing = task.files if isinstance(task.files, list) else []
        for commit in (str(task.solution), suite.commit_for(task)):
            missing = sorted({*missing} - paths_among(suite.repository, commit, missing))
        yield from (f'The hidden file {path} of "{task.id}" is in neither of its two commits.' for path in missing)


def _missing_credentials(bench: AgentBench) -> Iterator[str]:
    for name in bench.auth.env:
        if not os.environ.get(name):
            yield f"{PROJECT_FILE}, auth.env: {name} is not set. Set it, or remove it from the list."
    for configuration in (side.configuration for side in bench.subjects):
        for name in configuration.outer_variables:
            if name not in os.environ:
                yield f'The env of "{configuration.name}" uses the variable ${{{name}}}, which is not set.'
    try:
        inheritance.credential_files(bench.auth)
    except InputError as error:
        yield str(error)
