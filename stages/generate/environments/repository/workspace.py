"""A trial's clone and home."""

import contextlib
import os
import re
import shutil
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from worthit.processes import commands
from worthit.processes.commands import Ended
from worthit.processes.git import GitError, fetch_arguments, git, init_arguments, is_partial, users_environment
from worthit.readers.manifest import hidden_files
from worthit.spec.agents.configuration import Configuration, Files
from worthit.spec.agents.manifest import AgentTask, Command, Suite
from worthit.spec.agents.project import HOME_VARIABLES, METRICS_VARIABLE, REVISION_VARIABLE
from worthit.stages.generate.environments.repository.confinement import Confinement, announced
from worthit.stages.generate.environments.repository.files import delete, make_way, place
from worthit.stages.generate.environments.repository.protection import copy_protected
from worthit.stages.generate.environments.repository.scratch import end_strays, metrics_file, scratch_folder, unlock

_GIT_LIMIT_S = 1800
_DIFF_LIMIT_S = 60
# An empty home has no name for git to commit under.
_IDENTITY = "[user]\n\tname = agent\n\temail = agent@worthit.invalid\n"


class SetupFailed(Exception):
    def __init__(self, ending: str, log: str) -> None:
        super().__init__(ending)
        self.log = log
        """All that setup printed."""


class Workspace:
    """Trials, `bench validate` and `bench mine` all take a task through these steps."""

    def __init__(
        self,
        folder: Path,
        suite: Suite,
        task: AgentTask,
        env: Mapping[str, str],
        confinement: Confinement | None,
        is_stopped: Callable[[], bool],
    ) -> None:
        self.clone, self.home, self.metrics = folder / "clone", folder / "home", metrics_file(folder)
        self.tmp = folder / "tmp"
        self._folder, self._suite, self._task = folder, suite, task
        self._confinement, self._is_stopped = confinement, is_stopped
        self._commit, self._limit_s = suite.commit_for(task), task.timeout_ms / 1000
        self._writable = [self.clone, self.home, folder / "run", folder / "tmp"]
        own = {name: str(folder / path) for name, path in HOME_VARIABLES.items()}
        self._env = {**env, **own, METRICS_VARIABLE: str(self.metrics), "PWD": str(self.clone)}
        self._env[REVISION_VARIABLE] = self._commit
        self._git_env = own | {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
        # An index of our own tracks the agent's changes, whatever it stages or commits.
        self._index = folder / "tracking" / "index"
        self._tracking = self._git_env | {"GIT_INDEX_FILE": str(self._index), "GIT_DIR": str(self.clone / ".git")}
        self._tree_before = ""

    def prepare(self, configuration: Configuration, credentials: Files) -> None:
        """Raises SetupFailed if the task's own setup does."""
        for path in (*self._writable, self._index.parent):
            path.mkdir(mode=0o700)
        self._git(*init_arguments(self._commit))
        self._fetch(self._commit, with_history=not is_partial(self._suite.repository))
        self._git("checkout", "--quiet", "-B", "main", self._commit)
        with (self.clone / ".git" / "config").open("a") as config:
            config.write(_IDENTITY)
        for name in configuration.replaces:
            delete(self.clone / name)
        committed = {path for path in configuration.imported_code if (self.clone / path).exists()}
        files = {path: file for path, file in configuration.files.items() if path not in committed}
        place(files, self.clone)
        place(configuration.home | credentials, self.home, mode=0o700)
        placed = ((self.clone / path).resolve().relative_to(self.clone) for path in files)
        self._take_as_given({*map(str, placed)})
        if self._task.setup:
            if not (ended := self.run(self._task.setup)).is_success:
                raise SetupFailed(f"Setup {self.ending(ended)}. {last_words(ended)}".strip(), ended.output)
            self._track_changes()
            self._tree_before = self._tracked("write-tree").strip()
        copy_protected(self.clone, self._folder / "protected", self._task.protected)

    def inside(self, path: Path) -> Path:
        """What the trial's commands call a path of the workspace."""
        return path

    @property
    def variables(self) -> Mapping[str, str]:
        return self._env

    @contextlib.contextmanager
    def fresh(self) -> Iterator["Workspace"]:
        """Another workspace of this task, after its setup, with the commit's own agent files."""
        with scratch_folder(self._folder.parent) as folder:
            other = Workspace(folder, self._suite, self._task, self._env, self._confinement, self._is_stopped)
            other.prepare(Configuration("", "", replaces=()), {})
            yield other

    def run(self, command: Command, env: Mapping[str, str] | None = None) -> Ended:
        """`env` is added to the trial's variables."""
        return self.start(command.filled(self._suite.folder), command.named_files(self._suite.folder), env=env)

    def start(
        self,
        words: Sequence[str],
        named: Sequence[Path] = (),
        is_over: Callable[[], bool] = lambda: False,
        limit_s: float | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Ended:
        """Raises BrokenSandbox."""
        box = self._confinement
        command = box.wrapped(announced(words), self.clone, self._writable, named) if box else words
        try:
            ended = commands.run(
                command,
                self.clone,
                {**self._env, **(env or {})},
                limit_s or self._limit_s,
                lambda: self._is_stopped() or is_over(),
            )
        finally:
            end_strays(self._folder)
        return box.unannounced(ended, words[0], self._env.get("PATH", os.defpath)) if box else ended

    def diff(self) -> str:
        """What has changed since `prepare`, new files included."""
        self._track_changes()
        plain = ["--no-color", "--no-ext-diff", "--no-textconv"]
        return self._tracked("-c", "core.quotePath=false", "diff", "--cached", *plain, self._tree_before)

    def apply_solution(self) -> Ended:
        if isinstance(solution := self._task.solution, Command):
            return self.run(solution)
        self._fetch(str(solution), with_history=False)
        self._git("read-tree", "-u", "--reset", str(solution))
        return Ended(0)

    def put_tests_in_place(self) -> None:
        task, hidden = self._task, hidden_files(self._suite, self._task)
        if task.protected or task.files:
            unlock(self.clone)
        copy_protected(self._folder / "protected", self.clone, task.protected)
        for path in task.files if isinstance(task.files, list) else ():
            make_way(self.clone, path)  # The solution may have deleted it.
        place(hidden, self.clone)

    def ending(self, ended: Ended) -> str:
        if ended.code is None:
            return f"could not be started: {ended.stderr}"
        if ended.cut_by:
            return f"ran past the time limit of {self._limit_s:g} s"
        return f"exited with {ended.code}" if ended.code >= 0 else f"got a signal: {signal.strsignal(-ended.code)}"

    def _fetch(self, commit: str, *, with_history: bool) -> None:
        arguments = fetch_arguments(str(self._suite.repository), commit, with_history=with_history)
        self._git(*arguments, env=users_environment())

    def _track_changes(self) -> None:
        with contextlib.suppress(GitError):  # What could be added is still worth a diff.
            self._tracked("add", "--all", "--ignore-errors", limit_s=_DIFF_LIMIT_S)

    def _tracked(self, *arguments: str, limit_s: float = _GIT_LIMIT_S) -> str:
        """In the sandbox, if there is one: the clone's git settings can name programs, and the agent can edit them."""

        def wrap(words: list[str]) -> list[str]:
            box = self._confinement
            return box.wrapped(words, self.clone, [*self._writable, self._index.parent]) if box else words

        return git(self.clone, *arguments, env=self._tracking, limit_s=limit_s, is_stopped=self._is_stopped, wrap=wrap)

    def _take_as_given(self, placed: set[str]) -> None:
        """Hides the configuration from `git status`, so that agent and verifier see a clean tree on each side."""
        shutil.copy2(self.clone / ".git" / "index", self._index)
        self._git("add", "--all", "--force", env=self._tracking)
        self._tree_before = self._git("write-tree", env=self._tracking).strip()
        fields = self._git("diff-tree", "-r", "-z", "--name-status", "HEAD", self._tree_before).split("\0")
        changes = dict(zip(fields[1::2], fields[::2], strict=False))
        if tracked := [path for path, change in changes.items() if change == "D" or (change != "A" and path in placed)]:
            self._git("update-index", "--skip-worktree", "--", *tracked)
        patterns = ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path, change in changes.items() if change == "A"]
        (self.clone / ".git" / "info").mkdir(exist_ok=True)
        (self.clone / ".git" / "info" / "exclude").write_text("".join(f"{pattern}\n" for pattern in patterns), "utf-8")

    def _git(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        return git(self.clone, *arguments, env=env or self._git_env, limit_s=_GIT_LIMIT_S, is_stopped=self._is_stopped)


def last_words(ended: Ended, lines: int = 3) -> str:
    """Of a command that ran."""
    said = [line.strip() for line in ended.output.splitlines() if line.strip()]
    return "" if ended.code is None else "\n".join(said[-lines:])
