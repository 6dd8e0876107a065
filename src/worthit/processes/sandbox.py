"""Isolates a command with bubblewrap. It sees the system's programs and libraries, and only the paths given."""

import functools
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from worthit.processes import commands

PYTHON = Path(sys.executable).resolve()

# Not all of /usr and /etc: containers keep their applications in /usr/src, and /etc holds credentials.
SYSTEM = (
    *(Path(f"{root}/{name}") for root in ("", "/usr", "/usr/local") for name in ("bin", "lib", "lib64")),
    *map(Path, ("/usr/share", "/etc/alternatives", "/etc/ld.so.cache")),
)
_PROBE_S = 60


class View:
    """The files that a sandbox shows. For each path, the nearest folder that is named decides.

    Only real paths are mounted, and the links to them are made anew. So nothing hidden shows under a second name.
    """

    def __init__(self, readable: Iterable[Path] = (), hidden: Iterable[Path] = ()) -> None:
        shown = [path for path in dict.fromkeys((*SYSTEM, *readable)) if os.path.exists(path)]
        self._links = {link: link.readlink() for path in shown for link in _links_to(path)}
        self._is_shown = {path.resolve(): False for path in hidden if os.path.exists(path)}
        self._is_shown |= {path.resolve(): True for path in shown}

    def shows(self, path: Path) -> bool:
        """Whether a command finds the same file there."""
        has_way = all(link in self._links or self._has(link) for link in _links_to(path))
        return has_way and self._has(path.resolve())

    @property
    def roots(self) -> list[Path]:
        """The outermost paths that it shows."""
        return [path for path, is_shown in sorted(self._is_shown.items()) if is_shown and not self._has(path.parent)]

    @functools.cached_property
    def arguments(self) -> list[str]:
        words: list[str | Path] = []
        for path, is_shown in sorted(self._is_shown.items()):  # A folder is mounted before those inside it.
            if is_shown == (path != path.parent and self._has(path.parent)):
                continue
            if is_shown:
                words += ["--ro-bind-try", path, path]
            else:
                words += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", os.devnull, path]
        for link, target in self._links.items():
            if not self._has(link):
                words += ["--symlink", target, link]
        return list(map(str, words))

    def _has(self, path: Path) -> bool:
        return next((self._is_shown[place] for place in (path, *path.parents) if place in self._is_shown), False)


def _links_to(path: Path) -> Iterator[Path]:
    """Every symbolic link that is followed on the way to a path that exists."""
    place = Path("/")
    for part in path.absolute().parts[1:]:
        place = place.parent if part == ".." else place / part
        if place.is_symlink():
            yield place
            yield from _links_to(place.parent / place.readlink())
            place = place.resolve()


def isolated(
    command: Sequence[str], folder: Path, view: View, *, writable: Mapping[Path, Path], network: bool = False
) -> list[str]:
    """The command line that runs `command` in `folder`. `writable` maps paths in the sandbox to folders outside."""
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", *["--share-net"] * network),
        *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"),
        *view.arguments,
        *(str(word) for inside, outside in writable.items() for word in ("--bind", outside, inside)),
        *("--chdir", str(folder), "--", *command),
    ]


def python_files() -> list[Path]:
    """What `PYTHON` needs. Not its whole prefix, which may be the user's home or project."""
    libraries = [Path(sys.base_prefix, name) for name in ("lib", "lib64")]
    return [PYTHON, Path(sys.prefix, "pyvenv.cfg"), *libraries, *packages()]


def packages() -> list[Path]:
    return [Path(folder) for folder in dict.fromkeys(map(sysconfig.get_path, ("purelib", "platlib")))]


def is_used(*, allow_unsandboxed: bool) -> bool:
    """Wherever it works. Where it doesn't, work that still needs it is refused."""
    return not (allow_unsandboxed and problem())


def problem() -> str | None:
    """Why there is no sandbox on this machine. Many containers have bubblewrap, and forbid what it does."""
    program = shutil.which("bwrap")
    return _probe(program) if program else "bubblewrap is not installed"


def refusal(what_runs: str) -> str | None:
    """The message for a machine that has no sandbox."""
    if not (cause := problem()):
        return None
    return (
        f"{what_runs}, and there is no sandbox for them: {cause}. Install bubblewrap (Linux only), for example with"
        " `sudo apt install bubblewrap`, and allow user namespaces. Or pass --allow-unsandboxed (in Python,"
        " allow_unsandboxed=True) to run them with your own permissions."
    )


@functools.cache
def _probe(program: str) -> str | None:
    command = isolated([str(PYTHON), "-S", "-c", ""], Path("/"), View(python_files()), writable={})
    ended = commands.run(command, Path("/"), {}, _PROBE_S, lambda: False)
    cause = ended.stderr.strip().rpartition("\n")[2][:200] or f"exit code {ended.code}"
    return None if ended.is_success else f"{program} does not work here ({cause})"
