"""What the sandbox lets a trial's commands see, and how a broken sandbox is told from a command that fails."""

import dataclasses
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from worthit.processes import sandbox
from worthit.processes.commands import NOT_STARTED, Ended
from worthit.processes.git import places_of
from worthit.spec.agents.command_words import answer_files
from worthit.spec.agents.manifest import Suite, expanded
from worthit.spec.agents.project import PROJECT_FILE, Project
from worthit.spec.environment import home_folder
from worthit.stages.generate.environments.repository import toolchains
from worthit.stages.generate.environments.repository.own_packages import OwnPackages
from worthit.stages.generate.environments.repository.python_environment import ActivePython
from worthit.stages.generate.environments.repository.registries import Registries
from worthit.stages.generate.environments.repository.scratch import scratch_base

ADVICE = f"List what it needs under `sandbox.read` in {PROJECT_FILE}."
VERIFY_ADVICE = (
    "Name each in verify's arguments, as {manifestDir}/FILE. Or list it under `sandbox.read` in"
    f" {PROJECT_FILE}, where the agent can read it too."
)

_SHELL_NAME, _STARTED = "worthit-sandbox", "worthit-sandbox started\n"
_NOT_FOUND = re.compile(r"(?<![\w./+-])([\w.+-]+)\W?: (?:command not found|not found|No such file)")
# Only a socket that is made inside the sandbox can be reached from there. It is sent out through stdin.
_LISTEN = (
    "import socket, sys; server = socket.create_server(('127.0.0.1', int(sys.argv[1])), backlog=1024);"
    " socket.send_fds(socket.socket(fileno=0), [b'.'], [server.fileno()])"
)


class BrokenSandbox(Exception):
    pass


class Confinement:
    def __init__(
        self,
        suite: Suite,
        project: Project,
        variables: Mapping[str, str],
        python: ActivePython | None,
        registries: Registries,
        own: OwnPackages,
    ) -> None:
        self._suite, self._registries, self._own = suite, registries, own
        self._search_path = variables.get("PATH", os.defpath)
        self._checkouts = [
            path.resolve() for path in (*places_of(suite.repository), *(python.checkouts if python else ()))
        ]
        self._private = [*self._checkouts, Path.home().resolve(), scratch_base(suite.repository)]
        self._asked = [Path(os.path.normpath(suite.repository / expanded(path))) for path in project.sandbox.read]
        worthits = [*sandbox.python_files(), *toolchains.installation_of(Path(sys.executable))]
        self._found = self._allowed(
            [*toolchains.installations(variables), *(python.files() if python else ()), *worthits]
        )
        self.copies: set[Path] = set()
        """The installed copies of the project that its views hide."""
        self._views: dict[tuple[object, ...], sandbox.View] = {}

    def view(self, program: str = "", named: Sequence[Path] = (), *, is_setup: bool = False) -> sandbox.View:
        """`named` are the files outside the clone that the command itself names."""
        key = (program.startswith("/") and program, is_setup, *named)
        if key not in self._views:
            own = toolchains.installation_of(Path(program)) if program.startswith("/") else ()
            more = self._allowed([*own, *self._registries.readable(with_logins=is_setup)])
            tools = [*toolchains.system_files(), *self._found, *more]
            places = dict.fromkeys(toolchains.package_folders([*sandbox.SYSTEM, *tools, *self._asked]))
            copies = {path for place in places for path in self._own.copies_in(place)}
            self.copies = self.copies | copies
            hidden = [*self._private, Path.cwd(), self._suite.folder, home_folder(), *copies]
            hidden += [self._suite.file, *answer_files(self._suite), *toolchains.activation_files(tools)]
            given = [path for path in named if not self._holds_private(path.resolve())]
            given += [Path(program)] * program.startswith("/")
            self._views[key] = sandbox.View(
                [*(path for path in tools if path not in copies), *given, *self._asked], hidden
            )
        return self._views[key]

    def is_projects(self, path: Path, besides: Iterable[Path] = ()) -> bool:
        """Whether it is in a checkout. `besides` are folders in there that hold no code of the project."""
        own = [folder for folder in besides if not self._holds_private(folder.resolve())]
        return not any(map(path.is_relative_to, own)) and toolchains.is_checked_out(path, self._checkouts)

    def exposed(self) -> list[Path]:
        """Where `sandbox.read` lets an agent find a solution."""
        places = [*self._checkouts, self._suite.file, *answer_files(self._suite)]
        return [path for path in dict.fromkeys(places) if os.path.exists(path) and self.view().shows(path)]

    def beyond_the_system(self, programs: Iterable[str]) -> list[Path]:
        system = sandbox.View(toolchains.system_files())
        return sorted({path for name in ("", *programs) for path in self.view(name).roots if not system.shows(path)})

    def hidden_programs(self, programs: Iterable[str]) -> Iterator[str]:
        """The sandbox has to show the very same file, or its shell would take another one later on the PATH."""
        for program in dict.fromkeys(programs):
            if (path := shutil.which(program, path=self._search_path)) and not self.view(program).shows(Path(path)):
                yield f'The sandbox hides {Path(path).resolve()}, which is the command "{program}". {ADVICE}'

    def unannounced(self, ended: Ended, program: str) -> Ended:
        """The ending of an `announced` command, as if it had run alone. Raises BrokenSandbox."""
        _, has_started, said = ended.stderr.partition(_STARTED)
        if not has_started and not ended.cut_by:
            raise BrokenSandbox(f"The sandbox could not start: {ended.stderr.strip()[-300:] or 'no reason was given'}.")
        if ended.code in NOT_STARTED:
            if problem := next(self.hidden_programs(_NOT_FOUND.findall(said[-1000:])), None):
                raise BrokenSandbox(problem)
            if said.startswith(f"{_SHELL_NAME}: "):
                return Ended(None, stderr=f"{program}: {said.strip().rpartition(': ')[2]}")
        return dataclasses.replace(ended, stderr=said)

    def _allowed(self, paths: Iterable[Path]) -> list[Path]:
        """A program on the PATH must not bring in the home, or the checkout, which has the solution."""

        def is_allowed(path: Path) -> bool:
            return not (self.is_projects(path) or self._holds_private(path) or path == self._suite.folder)

        return [path for path in dict.fromkeys(paths) if os.path.exists(path) and is_allowed(path.resolve())]

    def _holds_private(self, path: Path) -> bool:
        return any(private.is_relative_to(path) for private in self._private)


def announced(command: Sequence[str], port: int | None = None) -> list[str]:
    """bubblewrap exits with 1 when it fails, as a failing test does. So the command says that it has started.

    With a `port`, stdin has to be a Unix socket, to which a socket that listens on that port is sent.
    """
    start = f'echo {_STARTED.strip()} >&2 && exec "$@" </dev/null'
    if port is None:
        return ["/bin/sh", "-c", start, _SHELL_NAME, *command]
    listen = '"$1" -I -S -c "$2" "$3" && shift 3'
    return ["/bin/sh", "-c", f"{listen} && {start}", _SHELL_NAME, str(sandbox.PYTHON), _LISTEN, str(port), *command]
