"""What `--sandbox` lets a trial's commands see, and how a broken sandbox is told from a command that fails."""

import dataclasses
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from worthit.processes import sandbox
from worthit.processes.commands import Ended
from worthit.spec.agents.manifest import Suite, expanded
from worthit.spec.agents.project import PROJECT_FILE, Project

# Beyond the system's programs and libraries: what compilers, package managers and network clients need.
_TOOLS = (
    *("/usr/include", "/usr/libexec", "/usr/sbin", "/sbin", "/usr/local", "/opt", "/nix/store"),
    *(f"/etc/{name}" for name in ("resolv.conf", "hosts", "nsswitch.conf", "passwd", "group", "localtime")),
    *(f"/etc/{name}" for name in ("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs")),
)
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_SHELL_NAME, _STARTED = "worthit-sandbox", "worthit-sandbox started\n"
_NOT_STARTED = (126, 127)
_NOT_FOUND = re.compile(r"(?<![\w./+-])([\w.+-]+)\W?: (?:command not found|not found|No such file)")
_ADVICE = f"List what it needs under `sandbox.read` in {PROJECT_FILE}."


class BrokenSandbox(Exception):
    pass


@dataclass(frozen=True)
class Confinement:
    readable: list[Path]
    hidden: list[Path]

    @classmethod
    def of(cls, suite: Suite, project: Project) -> Self:
        own = [Path(os.path.normpath(suite.repository / expanded(path))) for path in project.sandbox.read]
        certificates = [Path(path).absolute() for path in map(os.getenv, _CERTIFICATES) if path]
        python = sandbox.python_files() + [Path(sys.executable).parent] * (sys.prefix != sys.base_prefix)
        hidden = [Path.home(), Path.home().resolve(), Path.cwd(), suite.repository, suite.folder]
        readable = [*map(Path, _TOOLS), *certificates, *python, *own]
        # A virtual environment's python may reach the real one by way of further links, as with pyenv.
        links = [link for link in _links_from(Path(sys.executable)) if not sandbox.shows(link, readable, hidden)]
        return cls([*readable, *links], hidden)

    def problems(self, programs: Iterable[str], search_path: str) -> list[str]:
        if cause := sandbox.problem():
            return [
                f"--sandbox is not available: {cause}. Install bubblewrap (Linux only), for example with `sudo apt"
                " install bubblewrap`, and allow user namespaces."
            ]
        return list(self._hidden(programs, search_path))

    def wrapped(
        self, command: Sequence[str], clone: Path, writable: list[Path], named: Iterable[Path] = ()
    ) -> list[str]:
        """`named` are the files of the manifest's folder that the command itself names."""
        readable = [*self.readable, *named]
        return sandbox.isolated(command, clone, readable=readable, writable=writable, hidden=self.hidden, network=True)

    def unannounced(self, ended: Ended, program: str, search_path: str) -> Ended:
        """The ending of an `announced` command, as if it had run alone. Raises BrokenSandbox."""
        _, has_started, said = ended.stderr.partition(_STARTED)
        if not has_started and ended.cut_by != "stop":
            raise BrokenSandbox(f"The sandbox could not start: {ended.stderr.strip()[-300:] or 'no reason was given'}.")
        if ended.code in _NOT_STARTED:
            if said.startswith(f"{_SHELL_NAME}: ") and not is_in_clone(program):
                raise BrokenSandbox(f'"{program}" can\'t start in the sandbox: {said.strip()[-300:]}. {_ADVICE}')
            if problem := next(self._hidden(_NOT_FOUND.findall(said[-1000:]), search_path), None):
                raise BrokenSandbox(problem)
        return dataclasses.replace(ended, stderr=said)

    def _hidden(self, programs: Iterable[str], search_path: str) -> Iterator[str]:
        """The sandbox has to show the very same file, or its shell would take another one later on the PATH."""
        for program in dict.fromkeys(programs):
            if path := shutil.which(program, path=search_path):
                places = (Path(path), Path(path).resolve())
                if hidden := [place for place in places if not sandbox.shows(place, self.readable, self.hidden)]:
                    yield f'The sandbox hides {hidden[0]}, which is the command "{program}". {_ADVICE}'


def _links_from(path: Path) -> Iterator[Path]:
    while path.is_symlink():
        yield (path := Path(os.path.normpath(path.parent / path.readlink())))


def announced(command: Sequence[str]) -> list[str]:
    """bubblewrap exits with 1 when it fails, as a failing test does. So the command says that it has started."""
    return ["/bin/sh", "-c", f'echo {_STARTED.strip()} >&2; exec "$@"', _SHELL_NAME, *command]


def is_in_clone(program: str) -> bool:
    return "/" in program and not program.startswith("/")
