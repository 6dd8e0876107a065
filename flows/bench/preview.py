"""Says what an agent benchmark would do. No task's command is run."""

import os
from collections.abc import Iterator
from pathlib import Path

from worthit.flows.bench.plan import plan_bench
from worthit.flows.bench.problems import problems
from worthit.flows.bench.winnable import why_no_winner
from worthit.processes import sandbox
from worthit.processes.git import git, has_path
from worthit.report.agents.preview import (
    CAUTION,
    SANDBOXED_CAUTION,
    Inherited,
    Preview,
    PreviewedConfiguration,
    PreviewedTask,
)
from worthit.spec.agents.bench import RUN_OPTIONS, AgentBench, AgentSubject
from worthit.spec.agents.command_words import without_env
from worthit.spec.agents.configuration import Configuration
from worthit.spec.agents.imports import follow_imports, instructions_among, is_outside
from worthit.spec.agents.manifest import Command, Suite, expanded
from worthit.spec.agents.project import PROJECT_FILE
from worthit.spec.figures import counted
from worthit.spec.groups import groups_of
from worthit.spec.secrets import Secrets, masked
from worthit.stages.generate.environments.repository import inheritance
from worthit.stages.generate.environments.repository.workspaces import Workspaces
from worthit.stages.generate.solvers.coding_agent.adapters import command_for, named_agent
from worthit.stages.rank.reach import reach_of


def preview(bench: AgentBench) -> Preview:
    suite, settings, secrets = bench.suite, bench.settings, Secrets(os.getenv(name, "") for name in bench.auth.env)
    configurations = [
        PreviewedConfiguration(
            subject=side.subject,
            origin=side.configuration.origin,
            digest=side.configuration.digest,
            files=list(side.configuration.files),
            home=list(side.configuration.home),
            env=list(side.configuration.env),
            **side.setup.model_dump(),
        )
        for side in bench.subjects
    ]

    def shown(command: list[str]) -> list[str]:
        return list(map(secrets.mask, masked(command)))

    proxy = "<proxy>" if settings.meter else None
    tasks = [
        PreviewedTask(
            id=task.id,
            commands={side.subject: shown(command_for(suite, task, side, proxy=proxy)) for side in bench.subjects},
            verify=shown(task.verify.filled(suite.folder)),
            timeout_ms=task.timeout_ms,
            revision=task.revision,
            setup=shown(task.setup.filled(suite.folder)) if task.setup else None,
            solution=shown(task.solution.filled(suite.folder)) if isinstance(task.solution, Command) else None,
            suite=shown(task.suite.filled(suite.folder)) if task.suite else None,
            hidden_files=list(task.files or ()),
        )
        for task in suite.tasks.values()
    ]
    outer = [name for side in bench.subjects for name in side.configuration.outer_variables]
    has_sandbox = settings.sandbox and not sandbox.problem()
    logins = [*bench.auth.env, *(name for side in bench.subjects for name in inheritance.usual_login(bench, side))]
    plan, workspaces = plan_bench(bench), Workspaces(suite, bench.project, is_sandboxed=settings.sandbox)
    inherited = {*inheritance.basic_variables(), *workspaces.registries.environment(with_logins=True), *outer}
    box = workspaces.tools(inheritance.environment(bench, bench.subjects[0])).confinement
    groups = len(set(groups_of(list(plan.tasks.values())).values()))
    return Preview(
        name=settings.name,
        kind=bench.kind,
        repository=str(suite.repository),
        revision=suite.commit,
        runs=settings.runs,
        task_runs=bench.trials,
        configurations=configurations,
        tasks=tasks,
        inherited=Inherited(
            env=sorted(inherited - {*logins}),
            auth_env=list(dict.fromkeys(logins)),
            auth_files=bench.auth.files,
            registry_settings=[f"~/{path}" for path in workspaces.registries.texts],
        ),
        **settings.model_dump(include={"until_clear", "max_cost_usd", "min_runs", *RUN_OPTIONS} - {"sandbox"}),
        sandbox=has_sandbox,
        judge_models=plan.judges,
        reach=reach_of(groups, settings.runs, len(bench.subjects) - 1) if bench.subjects[1:] else None,
        sandbox_reads=sorted({str(path) for side in bench.subjects for path in _readable(bench, side, workspaces)}),
        exposed=list(map(str, box.exposed())) if box else [],
        is_offline=bench.is_offline,
        caution=SANDBOXED_CAUTION if has_sandbox else CAUTION,
        warnings=list(dict.fromkeys(_warnings(bench))),
        problems=[*problems(bench, workspaces), *why_no_winner(bench)],
    )


def _readable(bench: AgentBench, side: AgentSubject, workspaces: Workspaces) -> list[Path]:
    suite, box = bench.suite, workspaces.tools(inheritance.environment(bench, side)).confinement
    commands = [command.filled(suite.folder) for task in suite.tasks.values() for command in task.commands.values()]
    commands += [command_for(suite, task, side) for task in suite.tasks.values()]
    return box.beyond_the_system({without_env(words)[0] for words in commands}) if box else []


def _warnings(bench: AgentBench) -> Iterator[str]:
    suite, configurations = bench.suite, [side.configuration for side in bench.subjects]
    agents = {named_agent(suite, task, side) or "" for task in suite.tasks.values() for side in bench.subjects} - {""}
    without_login = [side for side in bench.subjects if not inheritance.usual_login(bench, side)]
    lacking = sorted(agents & {str(side.agent_for(suite)) for side in without_login})
    has_own_login = any(own.home or own.env for own in configurations)
    is_metered = bench.settings.meter
    if lacking and not (is_metered or bench.auth.env or bench.auth.files or has_own_login):
        variables = " and ".join(inheritance.USUAL_LOGINS[name][0] for name in lacking)
        yield (
            f"{' and '.join(lacking)} will find no login in its empty home. Set {variables}, or pass a login in with"
            f" `auth` in {PROJECT_FILE}."
        )
    if (
        "codex" in agents
        and not is_metered
        and (bench.settings.max_cost_usd or any(side.setup.budget_usd for side in bench.subjects))
    ):
        yield (
            "codex does not accept a budget or report its cost, so --budget and --max-cost can't limit it without"
            " --meter."
        )
    if len(configurations) == 2 and configurations[0].digest == configurations[1].digest:
        yield "Both sides apply the same files and variables, so any difference between them is chance."
    elif twins := [own.name for own in configurations[1:] if own.digest == configurations[0].digest]:
        yield f'"{twins[0]}" applies the same files and variables as the baseline, so any difference is chance.'
    if noted := [task.id for task in suite.tasks.values() if task.note]:
        yield f'The manifest has a "note" on {counted(len(noted), "task")}, first on {noted[0]}. Read the notes first.'
    for own in (own for own in configurations if not own.omission):
        for name, value in own.env.items():
            if value.isupper() and value in os.environ:
                yield f'"{own.name}" sets {name} to the name of a variable. To pass its value, write ${{{value}}}.'
        yield from _imports_left_out(own, suite)
    if has_path(suite.repository, suite.commit, ".gitmodules"):
        yield "The repository has submodules, and their directories will be empty in the clones."


def _imports_left_out(configuration: Configuration, suite: Suite) -> Iterator[str]:
    name, files = configuration.name, configuration.files
    imports = follow_imports({path: files[path] for path in instructions_among(files)}, files.get)
    for path in filter(is_outside, imports):
        # Prose has other uses for @, such as the alias @/components.
        if os.access(suite.repository / expanded(path), os.R_OK) and (suite.repository / expanded(path)).is_file():
            yield f'"{name}" imports {path} from outside the repository, and no trial reads it. Move it inside.'
    for path in configuration.imported_code:
        is_committed = has_path(suite.repository, suite.commit, path)
        if is_committed and git(suite.repository, "--literal-pathspecs", "diff", "--stat", suite.commit, "--", path):
            yield (
                f"\"{name}\" imports {path}, which differs from the commit's. Trials keep the commit's, since it may be"
                " part of the task. To use yours, name it in a profile's `files`."
            )
