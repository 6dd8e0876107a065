"""Opens workspaces. Setup runs once for each revision, and each workspace is a private copy of what it made."""

import contextlib
import dataclasses
import functools
import os
import threading
from collections.abc import Callable, Iterator, Mapping

from worthit.spec.agents.manifest import AgentTask, Suite
from worthit.spec.agents.project import Project
from worthit.spec.agents.runner_output import cause_of
from worthit.spec.digest import digest
from worthit.stages.generate.environments.repository.confinement import Confinement
from worthit.stages.generate.environments.repository.equipment import Equipment
from worthit.stages.generate.environments.repository.files import place
from worthit.stages.generate.environments.repository.own_packages import OwnPackages
from worthit.stages.generate.environments.repository.python_environment import ActivePython
from worthit.stages.generate.environments.repository.registries import Registries
from worthit.stages.generate.environments.repository.scratch import METRICS, remove_tree, scratch_base
from worthit.stages.generate.environments.repository.snapshots import Snapshot, Snapshots
from worthit.stages.generate.environments.repository.workspace import Tools, Workspace

# They hold what setup has already installed, and would only make each copy slower.
_DOWNLOAD_CACHES = (".cache/pip", ".npm/_cacache", ".npm/_logs")


class SetupFailed(Exception):
    def __init__(self, ending: str, log: str) -> None:
        super().__init__(ending)
        self.log = log
        """All that setup printed."""


class Workspaces:
    def __init__(self, suite: Suite, project: Project, *, is_sandboxed: bool) -> None:
        self.registries = Registries.read()
        self._suite, self._project, self._is_sandboxed = suite, project, is_sandboxed
        self._snapshots = Snapshots(scratch_base(suite.repository), is_sandboxed=is_sandboxed)
        self._own = OwnPackages(suite.repository)
        self._tools: dict[str, Tools] = {}
        self._lock = threading.Lock()

    def tools(self, variables: Mapping[str, str]) -> Tools:
        """A profile may have a PATH of its own."""
        search_path = variables.get("PATH") or os.defpath
        with self._lock:
            if search_path not in self._tools:
                python, box = ActivePython.find(search_path, self._suite.repository, self._own), None
                if self._is_sandboxed:
                    box = Confinement(self._suite, self._project, variables, python, self.registries, self._own)
                self._tools[search_path] = Tools(python, box)
            return self._tools[search_path]

    @contextlib.contextmanager
    def open(self, task: AgentTask, equipment: Equipment, is_stopped: Callable[[], bool]) -> Iterator[Workspace]:
        """Raises SetupFailed if the task's own setup does."""
        suite, early = self._suite, equipment.for_setup(task.setup, self._suite.folder)
        workspace_in = functools.partial(
            Workspace,
            suite=suite,
            task=task,
            tools=self.tools(equipment.variables),
            is_stopped=is_stopped,
            fresh=lambda: self.open(task, equipment, is_stopped),
        )

        def build(snapshot: Snapshot) -> None:
            self._set_up(workspace_in(snapshot.work, snapshot, equipment=self._with_settings(early, with_logins=True)))

        key = digest(suite.commit_for(task), str(task.setup), early.digest)
        with self._snapshots.copy(key, build) as (snapshot, folder):
            workspace = workspace_in(folder, snapshot, equipment=self._with_settings(equipment, with_logins=False))
            workspace.equip(equipment.without(early))
            yield workspace

    def close(self) -> None:
        """Deletes the snapshots. The next workspace runs its setup again."""
        self._snapshots.clear()

    def _set_up(self, workspace: Workspace) -> None:
        equipment, snapshot = workspace.equipment, workspace.snapshot
        workspace.check_out()
        place(self.registries.home(with_logins=True), workspace.home, mode=0o700)
        workspace.equip(equipment)
        if setup := workspace.task.setup:
            if not (ended := workspace.run(setup)).is_success:
                cause = "" if ended.code is None else cause_of(ended.output)
                raise SetupFailed(f"Setup {workspace.ending(ended)}. {cause}".strip(), ended.output)
            workspace.tracker.restart()
            if python := workspace.tools.python:
                python.uninstall_copies(workspace.folder / "python", workspace.clone)
            snapshot.log = ended.output.strip()
        given = self.registries.home(with_logins=True)
        public = self.registries.home(with_logins=False).items()
        changed = {path: file for path, file in public if file != given[path] and path not in equipment.home}
        place(changed, workspace.home, mode=0o700)
        for path in (workspace.folder / METRICS, *(workspace.home / name for name in _DOWNLOAD_CACHES)):
            if path.parent.resolve().is_relative_to(workspace.folder):
                remove_tree(path)
        snapshot.tree = workspace.tracker.start

    def _with_settings(self, equipment: Equipment, *, with_logins: bool) -> Equipment:
        variables = self.registries.environment(with_logins=with_logins) | equipment.variables
        return dataclasses.replace(equipment, variables=variables)
