"""A trial's clone, home and Python environment, and the commands that run there."""

import contextlib
import os
import shutil
import signal
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from worthit.processes import commands, sandbox
from worthit.processes.commands import Ended
from worthit.processes.git import fetch_arguments, git, init_arguments, is_partial, users_environment
from worthit.readers.manifest import hidden_files
from worthit.spec.agents.command_words import paths_in_folder, script_of, without_env
from worthit.spec.agents.manifest import AgentTask, Command, Suite
from worthit.spec.agents.project import HOME_VARIABLES, METRICS_VARIABLE, REVISION_VARIABLE
from worthit.stages.generate.environments.repository.confinement import Confinement, announced
from worthit.stages.generate.environments.repository.equipment import Equipment
from worthit.stages.generate.environments.repository.files import delete, make_way, place
from worthit.stages.generate.environments.repository.protection import copy_protected
from worthit.stages.generate.environments.repository.python_environment import ActivePython, activated
from worthit.stages.generate.environments.repository.scratch import METRICS, end_strays, remove_tree, unlock
from worthit.stages.generate.environments.repository.snapshots import Snapshot, copy_tree
from worthit.stages.generate.environments.repository.tracking import Tracker

_GIT_LIMIT_S = 1800
_WRITABLE = ("clone", "home", "run", "tmp", "python")
_INDEX = Path("tracking", "index")
# An empty home has no name for git to commit under.
_IDENTITY = "[user]\n\tname = agent\n\temail = agent@worthit.invalid\n"


@dataclass(frozen=True)
class Tools:
    """What this machine gives the workspaces of one PATH."""

    python: ActivePython | None
    confinement: Confinement | None


class Entrance(NamedTuple):
    """The way from a sandbox without a network to one port outside."""

    port: int
    channel: socket.socket
    """The sandbox sends the socket that listens on that port to the other end."""


@dataclass(eq=False)
class Workspace:
    """Trials, `bench validate` and `bench mine` all take a task through these steps. `Workspaces` makes them."""

    folder: Path
    snapshot: Snapshot
    suite: Suite
    task: AgentTask
    equipment: Equipment
    tools: Tools
    is_stopped: Callable[[], bool]
    fresh: Callable[[], contextlib.AbstractContextManager["Workspace"]]
    """Opens another of this task, in the state in which this one began."""
    entrance: Entrance | None = None

    def __post_init__(self) -> None:
        self.clone, self.home, self.tmp = (self.folder / name for name in ("clone", "home", "tmp"))
        self.metrics = self.folder / METRICS
        self.tracker = Tracker(self.clone, self._git_inside, self.snapshot.tree or "HEAD")
        self._commit, self._limit_s = self.suite.commit_for(self.task), self.task.timeout_ms / 1000
        seen = self.snapshot.work
        self._homes = {name: str(seen / path) for name, path in HOME_VARIABLES.items()}
        own = {METRICS_VARIABLE: str(seen / METRICS), "PWD": str(seen / "clone"), REVISION_VARIABLE: self._commit}
        self.variables = self.equipment.variables | self._homes | own
        self.variables |= _java_homes(seen / "home", self.variables.get("MAVEN_OPTS", ""))
        if self.tools.python:
            self.variables = activated(self.variables, seen / "python")
        self._python_state = _state_of(self.folder / "python") if self.task.protected else None

    def inside(self, path: Path) -> Path:
        """What the trial's commands call a path of the workspace."""
        return self.snapshot.work / path.relative_to(self.folder)

    def check_out(self) -> None:
        for name in ("", *_WRITABLE, _INDEX.parent):
            (self.folder / name).mkdir(mode=0o700)
        self._git(*init_arguments(self._commit))
        self._fetch(self._commit, with_history=not is_partial(self.suite.repository))
        self._git("checkout", "--quiet", "-B", "main", self._commit)
        with (self.clone / ".git" / "config").open("a") as config:
            config.write(_IDENTITY)
        shutil.copy2(self.clone / ".git" / "index", self.folder / _INDEX)
        if self.tools.python:
            self.tools.python.create(self.folder / "python", self.clone)

    def equip(self, equipment: Equipment) -> None:
        removed = [name for name in equipment.replaces if os.path.lexists(self.clone / name)]
        for name in removed:
            delete(self.clone / name)
        files = {path: file for path, file in equipment.additions.items() if not (self.clone / path).exists()}
        files |= equipment.files
        place(files, self.clone)
        place(equipment.home, self.home, mode=0o700)
        if removed or files:
            self.tracker.take_as_given({str((self.clone / path).resolve().relative_to(self.clone)) for path in files})

    def run(self, command: Command, env: Mapping[str, str] | None = None, limit_s: float | None = None) -> Ended:
        """One of the task's own commands. `env` is added to the trial's variables."""
        folder, named = self.suite.folder, paths_in_folder(command, self.suite.folder)
        solutions = [task.solution for task in self.suite.tasks.values() if isinstance(task.solution, Command)]
        has_solutions = any(paths_in_folder(solution, folder) for solution in solutions)
        # A script in the repository's `bench` directory may need what is beside it.
        if named and self.suite.repository in folder.parents and (command in solutions or not has_solutions):
            named.append(folder)
        return self._start(command.filled(folder), named, limit_s=limit_s, env=env)

    def start(
        self,
        words: Sequence[str],
        named: Sequence[Path] = (),
        is_over: Callable[[], bool] = lambda: False,
        limit_s: float | None = None,
    ) -> Ended:
        """An agent's command. It is never shown the manifest, which names the solution. Raises BrokenSandbox."""
        allowed = [path for path in named if not self.suite.file.is_relative_to(path.resolve())]
        return self._start(words, allowed, is_over=is_over, limit_s=limit_s)

    def diff(self) -> str:
        """What has changed since the workspace was opened, new files included."""
        return self.tracker.diff()

    def apply_solution(self) -> Ended:
        if isinstance(solution := self.task.solution, Command):
            return self.run(solution)
        # Fetched into a repository of its own, since setup may have changed the settings of the clone's.
        source = self.tmp / "solution.git"
        delete(source)
        self._git(*init_arguments(self._commit), "--bare", str(source), folder=self.folder)
        self._fetch(str(solution), with_history=False, folder=source)
        self._git_inside(*fetch_arguments(str(self.inside(source)), str(solution), with_history=False))
        self._git_inside("read-tree", "-u", "--reset", str(solution))
        return Ended(0)

    def put_tests_in_place(self) -> None:
        task, hidden, python = self.task, hidden_files(self.suite, self.task), self.folder / "python"
        if task.protected or task.files:
            unlock(self.clone)
        copy_protected(self.snapshot.saved / "clone", self.clone, task.protected)
        if task.protected and _state_of(python) != self._python_state:  # The test runner may be installed there.
            remove_tree(python)
            copy_tree(self.snapshot.saved / "python", python)
            self._python_state = _state_of(python)
        for path in task.files if isinstance(task.files, list) else ():
            make_way(self.clone, path)  # The solution may have deleted it.
        place(hidden, self.clone)

    def ending(self, ended: Ended) -> str:
        if ended.code is None:
            return f"could not be started: {ended.stderr}"
        if ended.cut_by:
            return f"ran past the time limit of {self._limit_s:g} s"
        return f"exited with {ended.code}" if ended.code >= 0 else f"got a signal: {signal.strsignal(-ended.code)}"

    def _start(
        self,
        words: Sequence[str],
        named: Sequence[Path],
        *,
        is_over: Callable[[], bool] = lambda: False,
        limit_s: float | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Ended:
        box, script, entrance = self.tools.confinement, script_of(words), self.entrance
        command = words = self._with_own_python(words, script)
        if box:
            named = [*named, Path(script)] if script and script.startswith("/") else named
            program = without_env(words)[0]
            is_own = Path(program).is_relative_to(self.snapshot.work)
            view = box.view("" if is_own else program, named, is_setup=not self.snapshot.tree)
            started = announced(words, entrance.port if entrance else None)
            command = self._isolated(started, view, _WRITABLE, network=not self.equipment.is_offline)
        try:
            ended = commands.run(
                command,
                self.clone,
                self.variables | dict(env or {}),
                limit_s or self._limit_s,
                lambda: self.is_stopped() or is_over(),
                entrance.channel if entrance else b"",
            )
        finally:
            if not box:
                end_strays(self.snapshot.folder)
        return box.unannounced(ended, words[0]) if box else ended

    def _with_own_python(self, words: Sequence[str], script: str | None) -> Sequence[str]:
        """In the place of the active one's full path. A verifier's script that {python} runs stays out of reach."""
        python = self.tools.python
        if not (python and python.owns(words[0])) or (words[0] == sys.executable and (script or "").startswith("/")):
            return words
        return [str(self.snapshot.work / "python" / "bin" / Path(words[0]).name), *words[1:]]

    def _isolated(self, words: Sequence[str], view: sandbox.View, parts: Sequence[str], *, network: bool) -> list[str]:
        writable = {self.snapshot.work / name: self.folder / name for name in parts}
        return sandbox.isolated(words, self.inside(self.clone), view, writable=writable, network=network)

    def _git_inside(self, *arguments: str, is_tracking: bool = False, limit_s: float = _GIT_LIMIT_S) -> str:
        """In the sandbox, if there is one: the clone's git settings can name programs, and an agent can edit them."""

        def wrap(words: list[str]) -> list[str]:
            box = self.tools.confinement
            return self._isolated(words, box.view(), [*_WRITABLE, _INDEX.parts[0]], network=False) if box else words

        env = self._git_variables | {"GIT_DIR": str(self.inside(self.clone / ".git"))}
        if is_tracking:
            env["GIT_INDEX_FILE"] = str(self.snapshot.work / _INDEX)
        return git(self.clone, *arguments, env=env, limit_s=limit_s, is_stopped=self.is_stopped, wrap=wrap)

    def _fetch(self, commit: str, *, with_history: bool, folder: Path | None = None) -> None:
        arguments = fetch_arguments(str(self.suite.repository), commit, with_history=with_history)
        self._git(*arguments, env=users_environment(), folder=folder)

    def _git(self, *arguments: str, env: Mapping[str, str] | None = None, folder: Path | None = None) -> str:
        """Only where no command of the task has been."""
        env = env or self._git_variables
        return git(folder or self.clone, *arguments, env=env, limit_s=_GIT_LIMIT_S, is_stopped=self.is_stopped)

    @property
    def _git_variables(self) -> dict[str, str]:
        own = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        return self._homes | own | {"PATH": os.environ.get("PATH", os.defpath)}


def _java_homes(home: Path, maven_options: str) -> dict[str, str]:
    """Java ignores HOME, and would use the user's real one. Maven splits its options at every space."""
    maven = {} if " " in str(home) else {"MAVEN_OPTS": f"-Duser.home={home} {maven_options}".strip()}
    return maven | {"GRADLE_USER_HOME": str(home / ".gradle")}


def _state_of(folder: Path) -> set[tuple[str, int]]:
    """It differs after any write, since a program can't set the time of a file's last change."""
    paths = (f"{parent}/{name}" for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    return {(path, os.lstat(path).st_ctime_ns) for path in paths}
