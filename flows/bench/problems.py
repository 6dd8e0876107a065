"""What would keep an agent benchmark from running, as far as that shows without running any of its commands."""

import os
import posixpath
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence

from worthit.flows.bench.plan import plan_bench
from worthit.processes import sandbox
from worthit.processes.git import is_ignored, paths_among
from worthit.readers.manifest import verifier_problem
from worthit.spec.agents.bench import AgentBench, AgentSubject
from worthit.spec.agents.command_words import is_in_clone, script_of, without_env
from worthit.spec.agents.manifest import MANIFEST_DIR, AgentTask, Command, Suite
from worthit.spec.agents.project import PROJECT_FILE
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few
from worthit.stages.generate.environments.repository import inheritance
from worthit.stages.generate.environments.repository.files import with_scripts
from worthit.stages.generate.environments.repository.workspaces import Workspaces
from worthit.stages.generate.solvers.coding_agent.adapters import command_for


def problems(bench: AgentBench, workspaces: Workspaces) -> list[str]:
    suite, settings = bench.suite, bench.settings
    found = list(_missing_credentials(bench))
    for side in bench.subjects:
        agents = [command_for(suite, task, side) for task in suite.tasks.values()]
        found += program_problems(suite, agents, inheritance.environment(bench, side), workspaces)
        found += _missing_scripts(suite, side)
    found += [*file_problems(suite), *filter(None, (verifier_problem(suite, task_id) for task_id in suite.tasks))]
    if models := plan_bench(bench).models:
        from worthit.models import access  # It imports litellm, which most agent benchmarks are spared.

        found += access.problems(models, settings.models, needs_price=settings.max_cost_usd is not None)
    return list(dict.fromkeys(found))


def program_problems(
    suite: Suite, agents: Iterable[Sequence[str]], variables: Mapping[str, str], workspaces: Workspaces
) -> Iterator[str]:
    tools, search_path = workspaces.tools(variables), variables.get("PATH", os.defpath)
    if tools.confinement and (refusal := sandbox.refusal("Setup, the agent and verify run code that you haven't read")):
        yield refusal
    programs = [without_env(words)[0] for words in agents]
    setups = [task.setup.filled(suite.folder) for task in suite.tasks.values() if task.setup]
    needed_anyway = {*programs, *(without_env(words)[0] for words in setups)}
    for task in suite.tasks.values():
        commands = [task.setup, task.verify, task.suite]
        programs += [without_env(command.filled(suite.folder))[0] for command in commands if command]
    # A relative path is in the clone. Setup may install a test runner into the trial's Python environment.
    has_setup = all(task.setup for task in suite.tasks.values())
    outside = [program for program in dict.fromkeys(programs) if not is_in_clone(program)]
    for program in (program for program in outside if not shutil.which(program, path=search_path)):
        if program.startswith("/"):
            yield f'"{program}" is not an executable file.'
        elif not (tools.python and (program in tools.python.programs or (has_setup and program not in needed_anyway))):
            hint = ' Commands run without a shell, so arguments go in "args".' * (" " in program)
            yield f'The command "{program}" is not on the PATH.{hint}'
    if tools.confinement:
        yield from tools.confinement.hidden_programs(outside)


def file_problems(suite: Suite) -> Iterator[str]:
    for task in suite.tasks.values():
        for role, command in {"verifier": task.verify, "setup": task.setup, "suite": task.suite}.items():
            named = command.named_files(suite.folder)[command.command.startswith(MANIFEST_DIR) :] if command else []
            yield from (f"The {role}'s file {path} doesn't exist." for path in named if not path.exists())
        missing = task.files if isinstance(task.files, list) else []
        for commit in (str(task.solution), suite.commit_for(task)):
            missing = sorted({*missing} - paths_among(suite.repository, commit, missing))
        yield from (f'The hidden file {path} of "{task.id}" is in neither of its two commits.' for path in missing)


def _missing_scripts(suite: Suite, side: AgentSubject) -> Iterator[str]:
    lacking: dict[str, list[str]] = {}
    for task in suite.tasks.values():
        if isinstance(agent := side.agent_for(suite, task), Command):
            words = without_env(agent.filled(suite.folder))
            for path in filter(None, [words[0] if is_in_clone(words[0]) else None, script_of(words)]):
                if "{" not in path and not _will_exist(path, suite, task, side):
                    lacking.setdefault(path, []).append(task.id)
    for path, ids in lacking.items():
        start = f'The agent of "{side.subject}" starts {path}, which'
        if path.startswith("/"):
            yield f"{start} doesn't exist."
        else:
            yield (
                f"{start} is not in the commit of {first_few(ids, 3)}. Check its name. To use a file that is not in"
                f" that commit, keep it beside the manifest and write {MANIFEST_DIR}/{posixpath.basename(path)}."
            )


def _will_exist(given: str, suite: Suite, task: AgentTask, side: AgentSubject) -> bool:
    path = posixpath.normpath(given)
    names = [path, f"{path}.js"]  # Node.js adds the ending.
    if path.startswith("/"):
        return any(map(os.path.exists, names))
    if path == "." or path.startswith("../") or any(name in side.configuration.files for name in names):
        return True
    if paths_among(suite.repository, suite.commit_for(task), names):
        return True
    if not task.setup:
        return False
    # What setup builds or installs is ignored by git, or else setup names it.
    return is_ignored(suite.repository, path) or path.split("/")[0] in with_scripts(task.setup, suite.folder)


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
