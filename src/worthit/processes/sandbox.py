"""Isolates a command with bubblewrap. It sees the system's programs and libraries, and only the paths given."""

import functools
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path

from worthit.processes import commands

PYTHON = Path(sys.executable).resolve()

# Not all of /usr and /etc: containers keep their applications in /usr/src, and /etc holds credentials.
_SYSTEM = (
    *(f"{root}/{name}" for root in ("", "/usr", "/usr/local") for name in ("bin", "lib", "lib64")),
    "/usr/share",
    "/etc/alternatives",
    "/etc/ld.so.cache",
)
_PROBE_S = 60


def isolated(
    command: Sequence[str],
    folder: Path,
    *,
    readable: Iterable[Path] = (),
    writable: Iterable[Path] = (),
    hidden: Iterable[Path] = (),
    network: bool = False,
) -> list[str]:
    """The command line that runs `command` in `folder`. A `hidden` folder is empty, though it lies in a shown one."""
    shown = dict.fromkeys((*map(Path, _SYSTEM), *readable), "--ro-bind-try") | dict.fromkeys(writable, "--bind")
    covered = [path for path in hidden if path.is_dir() and not shown.keys().isdisjoint(path.parents)]
    mounts = {path: ["--tmpfs"] for path in (Path("/tmp"), *covered)}
    mounts |= {path: [option, str(path)] for path, option in shown.items()}
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", *["--share-net"] * network),
        *("--proc", "/proc", "--dev", "/dev"),
        # Sorted, a folder is mounted before those inside it.
        *(word for path in sorted(mounts) for word in (*mounts[path], str(path))),
        *("--chdir", str(folder), "--", *command),
    ]


def shows(path: Path, readable: Iterable[Path], hidden: Sequence[Path]) -> bool:
    """Whether `isolated` would show it. The nearest folder that is named decides."""
    shown = {*map(Path, _SYSTEM), *readable}
    return next((place in shown for place in (path, *path.parents) if place in shown or place in hidden), False)


def python_files() -> list[Path]:
    """What `PYTHON` needs. Not its whole prefix, which may be the user's home or project."""
    bases = {Path(sys.base_prefix), Path(sys.base_prefix).resolve()}
    libraries = [base / name for base in bases for name in ("lib", "lib64")]
    return [PYTHON, Path(sys.prefix, "pyvenv.cfg"), *libraries, *packages()]


def packages() -> list[Path]:
    return [Path(folder) for folder in dict.fromkeys(map(sysconfig.get_path, ("purelib", "platlib")))]


def problem() -> str | None:
    """Why there is no sandbox on this machine. Many containers have bubblewrap, and forbid what it does."""
    program = shutil.which("bwrap")
    return _probe(program) if program else "bubblewrap is not installed"


@functools.cache
def _probe(program: str) -> str | None:
    command = isolated([str(PYTHON), "-S", "-c", ""], Path("/"), readable=python_files())
    ended = commands.run(command, Path("/"), {}, _PROBE_S, lambda: False)
    cause = ended.stderr.strip().rpartition("\n")[2][:200] or f"exit code {ended.code}"
    return None if ended.is_success else f"{program} does not work here ({cause})"
