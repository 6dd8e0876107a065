"""Finds the installations behind the programs on a PATH, so that a sandbox can show them and little else."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

_SYSTEM = ("/usr/include", "/usr/libexec", "/usr/lib32", "/usr/sbin", "/sbin", "/usr/local", "/opt", "/nix/store")
# By name, since /etc also holds credentials.
_IN_ETC = (
    *("resolv.conf", "hosts", "host.conf", "gai.conf", "nsswitch.conf", "services", "protocols", "passwd", "group"),
    *("localtime", "timezone", "os-release", "*_version", "mime.types", "magic", "ld.so.conf*", "fonts", "terminfo"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"),
    *("pki/ca-trust", "pki/java", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf"),
    *("java*", ".java", "jvm*", "maven", "groovy", "python3*", "perl", "php", "R", "mono", "dotnet"),
)
_ROOT_VARIABLES = ("JAVA_HOME", "GOROOT", "DOTNET_ROOT", "RUSTUP_HOME", "PYENV_ROOT", "ASDF_DATA_DIR", "MISE_DATA_DIR")
_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
# A folder with one of these holds nothing but a toolchain: a JDK, Go, Maven, Homebrew, Volta or a version manager.
_WHOLE = ("lib/modules", "lib/tools.jar", "pkg/tool", "bin/m2.conf", "Cellar", "tools/image", "shims")
_WITH_DATA = ("pyvenv.cfg", "conda-meta", "include/node", "lib/rustlib", "lib/python3*/os.py", "lib/ruby")
_DATA = ("share", "ssl", "etc/fonts", "etc/jupyter", "*-conda-*")
_PACKAGE_FOLDERS = tuple(
    f"{prefix}{packages}"
    for prefix in ("", "lib/", "*/lib/", "versions/*/lib/", "versions/*/envs/*/lib/", "installs/*/*/lib/")
    for packages in ("python*/*-packages", "node_modules")
)
_ACTIVATION = tuple(
    f"{prefix}{file}"
    for prefix in ("", "*/", "*/envs/*/", "versions/*/", "versions/*/envs/*/")
    for file in ("bin/activate", "bin/activate.*", "bin/postactivate", "etc/conda/activate.d", "conda-meta/state")
)
_INTERPRETER = re.compile(rb"#! ?(/\S+)")


def system_files() -> list[Path]:
    """Beyond the system's programs and libraries: what compilers, package managers and network clients need."""
    return [*map(Path, _SYSTEM), *(path for name in _IN_ETC for path in Path("/etc").glob(name))]


def installations(variables: Mapping[str, str]) -> Iterator[Path]:
    """Of every program on the PATH, and of the toolchains that variables name."""
    yield from (Path(variables[name]) for name in _ROOT_VARIABLES if variables.get(name, "").startswith("/"))
    yield from _folders(variables.get("LD_LIBRARY_PATH", ""))
    for folder in _folders(variables.get("PATH", os.defpath)):
        yield from (folder, *_installation_around(folder))
        is_system = folder.resolve().parent in (Path("/"), Path("/usr"))
        with contextlib.suppress(OSError):
            targets = [found for entry in folder.iterdir() for found in _targets(entry, reads_scripts=not is_system)]
            yield from dict.fromkeys(targets)
            for place in dict.fromkeys(target.resolve().parent for target in targets):
                yield from _installation_around(place)


def installation_of(program: Path) -> Iterator[Path]:
    for path in (program, *_targets(program, reads_scripts=True)):
        yield from (path, *_installation_around(path.parent), *_installation_around(path.resolve().parent))


def is_checked_out(path: Path, checkouts: Iterable[Path]) -> bool:
    """Whether it is in one of these, and not in an environment that was installed there, such as .venv."""
    real = path.resolve()
    return any(real.is_relative_to(root) and not _is_installed(real, root) for root in checkouts)


def _is_installed(path: Path, checkout: Path) -> bool:
    places = [place for place in (path, *path.parents) if checkout in place.parents]
    return any(place.name == "node_modules" or _has(place, ("pyvenv.cfg", "conda-meta")) for place in places)


def activation_files(shown: Iterable[Path]) -> Iterator[Path]:
    """People keep an environment's keys in them, and a trial activates none but its own."""
    for folder in dict.fromkeys(path.parent if path.name == "bin" else path for path in shown if os.path.isdir(path)):
        if folder.name not in ("lib", "lib64", "share", "include") and folder not in (Path("/"), Path("/usr")):
            with contextlib.suppress(OSError):
                yield from (path for pattern in _ACTIVATION for path in folder.glob(pattern))


def package_folders(shown: Iterable[Path]) -> Iterator[Path]:
    """Each site-packages and node_modules among these."""
    for folder in filter(os.path.isdir, dict.fromkeys(shown)):
        if folder.name.endswith("-packages") or folder.name == "node_modules":
            yield folder
        else:
            with contextlib.suppress(OSError):
                yield from (place for pattern in _PACKAGE_FOLDERS for place in folder.glob(pattern))


def _folders(search_path: str) -> list[Path]:
    return [Path(name) for name in search_path.split(os.pathsep) if name.startswith("/") and os.path.isdir(name)]


def _targets(program: Path, *, reads_scripts: bool) -> Iterator[Path]:
    """The program if it is a link, and the interpreter that it names if it is a script."""
    if not os.path.isfile(program):
        return
    if program.is_symlink():
        yield program
    if reads_scripts:
        with contextlib.suppress(OSError), program.open("rb") as file:
            if (named := _INTERPRETER.match(file.readline(1000))) and os.path.isfile(named[1]):
                yield Path(os.fsdecode(named[1]))


def _installation_around(folder: Path) -> Iterator[Path]:
    """Seldom all of it: the folder above a `bin` may be a home, a project, or hold a login as ~/.cargo does."""
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    prefix = folder.parent
    if folder.name not in ("bin", "sbin", "shims", "condabin") or prefix in (Path("/"), Path("/usr")):
        return
    if _has(prefix, _WHOLE) and prefix not in (Path.home(), Path.home() / ".local"):
        yield prefix
        return
    yield from (prefix / part for part in _PARTS)
    if _has(prefix, _WITH_DATA) and prefix not in (Path.home(), Path.home() / ".local"):
        yield from (path for part in _DATA for path in prefix.glob(part))
    if os.path.isfile(prefix / "pyvenv.cfg") and (base := (prefix / "bin" / "python").resolve().parent) != folder:
        yield from (prefix / "bin" / "python", *_installation_around(base))


def _has(folder: Path, patterns: Iterable[str]) -> bool:
    with contextlib.suppress(OSError):
        return any(any(folder.glob(pattern)) for pattern in patterns)
    return False
