"""A virtual environment for one trial, on top of the active one. It imports the clone's code first."""

import contextlib
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from worthit.processes import commands
from worthit.spec.errors import InputError
from worthit.stages.generate.environments.repository.files import delete, text_of
from worthit.stages.generate.environments.repository.own_packages import OwnPackages
from worthit.stages.generate.environments.repository.toolchains import installation_of, is_checked_out

_LIMIT_S = 120
# An environment of uv has no pip, so the copy that comes with Python stands in.
_DESCRIBE = """
import sys
del sys.path[0]
import glob, importlib.util, json, os, site, sysconfig, venv
bundled = os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
wheels = glob.glob(os.path.join(sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled, "pip-*.whl"))
scripts = [os.path.dirname(sys.executable), sysconfig.get_path("scripts")]
print(json.dumps([
    sys.executable,
    [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)],
    scripts + [os.path.join(site.getuserbase(), "bin")] * bool(site.ENABLE_USER_SITE),
    [] if importlib.util.find_spec("pip") else wheels[:1],
]))
"""
_SHEBANG = re.compile(r"""#! ?(?:/bin/sh\n'''exec' ["']?([^"'\n]+?)["']? "\$0"|(\S+))""")
_IMPORTED = re.compile(r"^import (\w+)", re.MULTILINE)
_QUOTED_PATH = re.compile(r"""["'](/[^"'\n]+)["']""")


@dataclass(frozen=True)
class ActivePython:
    """The `python` that the user gets in their repository."""

    executable: Path
    sites: list[Path]
    script_folders: list[Path]
    pip_wheels: list[Path]
    repository: Path
    own: OwnPackages

    @classmethod
    def find(cls, search_path: str, repository: Path, own: OwnPackages) -> Self | None:
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        env["PATH"] = search_path
        for program in filter(None, (shutil.which(name, path=search_path) for name in ("python", "python3"))):
            # In the repository, where pyenv and its like read which version to use.
            ended = commands.run([program, "-c", _DESCRIBE], repository, env, _LIMIT_S, lambda: False)
            with contextlib.suppress(ValueError, IndexError):
                executable, *folders = json.loads(ended.stdout.splitlines()[-1])
                sites, scripts, wheels = (list(map(Path, dict.fromkeys(names))) for names in folders)
                return cls(Path(executable), sites, scripts, wheels, repository, own)
        return None

    def files(self) -> Iterator[Path]:
        """What it needs. Of a package that is installed in place, that is the code, and not the project around it."""
        yield from (*installation_of(self.executable), *self.sites, *self._scripts.values())
        for path in (path for paths in self._additions.values() for path in paths if not self._is_projects(path)):
            if os.path.isfile(path / "__init__.py") or os.path.isfile(path):
                yield path
            else:
                yield from (*path.glob("*.py"), *(file.parent for file in path.glob("*/__init__.py")))

    def create(self, folder: Path, clone: Path) -> None:
        command = [str(self.executable), "-I", "-m", "venv", "--without-pip", str(folder)]
        if not (ended := commands.run(command, folder.parent, {}, _LIMIT_S, lambda: False)).is_success:
            raise InputError(f"{self.executable} could not make a virtual environment: {ended.output.strip()[-300:]}")
        [site] = folder.glob("lib/*/site-packages")
        # The modules of a package, such as src/redis.py, must not take the place of libraries.
        roots = [root for root in self._roots_in(clone) if not (root / "__init__.py").exists()]
        # Python reads these files in the order of their names. What setup installs in place comes between the two.
        (site / "0-clone.pth").write_text("".join(f"{root}\n" for root in roots), "utf-8")
        (site / "~active.pth").write_text("".join(f"{line}\n" for line in self._path_lines()), "utf-8")
        # Or one that an agent puts in the clone would run in every Python program, the verifier included.
        own = [file.read_bytes() for place in self.sites if (file := place / "sitecustomize.py").is_file()]
        (site / "sitecustomize.py").write_bytes(own[0] if own else b"")
        starts = {name: [str(script)] for name, script in self._scripts.items()}
        for name, arguments in (starts | {name: ["-m", "pip"] for name in ("pip", "pip3")}).items():
            if not os.path.lexists(program := folder / "bin" / name):
                program.write_text(f'#!/bin/sh\nexec {shlex.join([str(folder / "bin" / "python"), *arguments])} "$@"\n')
                program.chmod(0o755)

    @property
    def programs(self) -> set[str]:
        """Those that the trial's environment has, whatever is on the PATH."""
        return {"python", "python3", "pip", "pip3", *self._scripts}

    def uninstall_copies(self, folder: Path, clone: Path) -> None:
        """One that setup installed would be imported before the clone's code. One with compiled code is needed."""
        for site in (site for site in folder.glob("lib/*/site-packages") if site.resolve().is_relative_to(folder)):
            for copy in self.own.copies_in(site):
                root = self.own.root_of(copy, site)
                if (root or copy.suffix == ".pyc") and not any(copy.rglob("*.so")):
                    delete(copy)
                    with (site / "0-clone.pth").open("a", encoding="utf-8") as file:
                        file.write(f"{clone / (root or '')}\n")

    @cached_property
    def checkouts(self) -> list[Path]:
        """The repository, and any other clone from which the project is installed."""
        return [self.repository, *(path for site in self.sites for path in self.own.other_checkouts(site))]

    def owns(self, program: str) -> bool:
        """Whether a full path names its interpreter or one of its scripts, which the trial's environment has too."""
        return self._is_interpreter(Path(program)) or Path(program) in self._scripts.values()

    def _roots_in(self, clone: Path) -> Iterator[Path]:
        """The usual two, and the places from which the active environment imports the project."""
        yield clone / "src"
        for path in filter(self._is_projects, (path for paths in self._additions.values() for path in paths)):
            root = path.parent if os.path.isfile(path / "__init__.py") or path.suffix == ".py" else path
            yield from (
                clone / root.resolve().relative_to(it) for it in self.checkouts if root.resolve().is_relative_to(it)
            )
        roots = (self.own.root_of(copy, site) for site in self.sites for copy in self.own.copies_in(site))
        yield from (clone / root for root in roots if root)
        yield clone

    def _path_lines(self) -> Iterator[str]:
        yield from map(str, (*self.sites, *self.pip_wheels))
        for file, paths in self._additions.items():
            if not any(map(self._is_projects, paths)):
                yield f"import site; site.addpackage({str(file.parent)!a}, {file.name!a}, None)"

    def _is_projects(self, path: Path) -> bool:
        return is_checked_out(path, self.checkouts)

    @cached_property
    def _additions(self) -> dict[Path, list[Path]]:
        """Its .pth files, each with the paths that it adds, directly or through an import hook."""
        found = {}
        for file in (file for site in self.sites for file in sorted(site.glob("[!.]*.pth"))):
            text = text_of(file)
            hooks = [text_of(file.with_name(f"{name}.py")) for name in _IMPORTED.findall(text) if "editable" in name]
            lines = [line for line in text.splitlines() if line.strip() and not line.startswith(("#", "import"))]
            paths = [file.parent / name.rstrip() for name in (*lines, *_QUOTED_PATH.findall("\n".join([text, *hooks])))]
            found[file] = [path for name in paths for path in (name, Path(f"{name}.py")) if os.path.exists(path)]
        return found

    @cached_property
    def _scripts(self) -> dict[str, Path]:
        """Such as `pytest`. They name the active interpreter, so they would miss the trial's packages."""
        found: dict[str, Path] = {}
        for script in (script for folder in self.script_folders for script in folder.glob("*")):
            named = _SHEBANG.match(text_of(script, 1000)) if os.path.isfile(script) else None
            if named and self._is_interpreter(Path(named[1] or named[2])):
                found.setdefault(script.name, script)
        return found

    def _is_interpreter(self, path: Path) -> bool:
        is_beside = path.is_absolute() and path.parent.resolve() == self.executable.parent.resolve()
        return is_beside and path.resolve() == self.executable.resolve()


def activated(variables: Mapping[str, str], folder: Path) -> dict[str, str]:
    search_path = os.pathsep.join([str(folder / "bin"), variables.get("PATH", os.defpath)])
    return {**variables, "PATH": search_path, "VIRTUAL_ENV": str(folder)}
