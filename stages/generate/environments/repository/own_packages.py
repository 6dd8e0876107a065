"""Finds the project's own packages where they are installed. Such a copy may have the solution."""

import contextlib
import importlib.metadata
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlparse

from worthit.processes.git import git
from worthit.spec.agents.layouts import is_test
from worthit.stages.generate.environments.repository.files import text_of
from worthit.stages.generate.environments.repository.toolchains import is_checked_out

_PYTHON_NAME = re.compile(r"""(?:^|setup\()\s*name\s*=\s*["']?([\w.-]+)["']?,?(?:\s*$|(?<=["'],))""", re.I | re.M)
_PROJECT_TABLES = re.compile(r"^\[(?:project|tool\.poetry|metadata)\]\s*$(.*?)(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_NPM_NAME = re.compile(r"(@[\w.-]+/)?\w[\w.-]*")
_DESCRIPTIONS = ("pyproject.toml", "setup.cfg", "setup.py", "package.json")
_DEEPEST = 3
"""As packages/name/pyproject.toml is."""


class OwnPackages:
    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self._files = git(repository, "ls-files", "-z", "--", "*.py", *(f"*{name}" for name in _DESCRIPTIONS)).split(
            "\0"
        )
        described = [
            repository / path
            for path in self._files
            if PurePosixPath(path).name in _DESCRIPTIONS
            and path.count("/") < _DEEPEST
            and not is_test(path, ["example*"])
        ]
        self._python_names = {name for file in described if file.suffix != ".json" for name in _python_names(file)}
        self._npm_names = {name for file in described if file.suffix == ".json" for name in _npm_names(file)}

    def copies_in(self, folder: Path) -> list[Path]:
        """`folder` is a site-packages or a node_modules. A package's directory stands for all that is in it."""
        if folder.name == "node_modules":
            paths = [folder / name for name in self._npm_names]
            return [path for path in paths if path.exists() and not path.is_symlink()]
        modules = [path for own in self._distributions(folder) for path in _modules_of(own)]
        compiled = [found for path in modules for found in (folder / path).parent.glob(f"__pycache__/{path.stem}.*")]
        return [path for path in (*(folder / module for module in modules), *compiled) if path.exists()]

    def root_of(self, copy: Path, folder: Path) -> Path | None:
        """The directory of the repository from which the same module is imported, such as `src`."""
        name = (copy / "__init__.py" if copy.is_dir() else copy).relative_to(folder).as_posix()
        roots = [path.removesuffix(name) for path in self._files if f"/{path}".endswith(f"/{name}")]
        return Path(min(roots, key=len)) if roots else None

    def other_checkouts(self, folder: Path) -> Iterator[Path]:
        """Further clones of the project, from which it was installed."""
        sources = filter(None, map(_source_of, self._distributions(folder)))
        return (path for path in sources if not path.is_relative_to(self._repository))

    def _distributions(self, folder: Path) -> Iterable[importlib.metadata.Distribution]:
        found = [
            own
            for name in self._python_names
            for own in importlib.metadata.distributions(name=name, path=[str(folder)])
        ]
        for file in folder.glob("*.dist-info/direct_url.json"):
            source = _source_of(distribution := importlib.metadata.Distribution.at(file.parent))
            if source and is_checked_out(source, [self._repository]):
                found.append(distribution)
        return found


def _modules_of(distribution: importlib.metadata.Distribution) -> set[PurePosixPath]:
    """Its outermost packages, and its modules that are in none. A namespace's directory is shared with others."""
    if not (record := distribution.read_text("RECORD")):  # As in Debian's packages.
        names = (distribution.read_text("top_level.txt") or "").split()
        return {PurePosixPath(name + ending) for name in names for ending in ("", ".py")}
    paths = [PurePosixPath(line.partition(",")[0]) for line in record.splitlines()]
    files = [path for path in paths if path.suffix == ".py" and ".." not in path.parts and "editable" not in path.name]
    packages = {path.parent for path in files if path.name == "__init__.py" and path.parent.name}
    return {next((folder for folder in reversed(path.parents) if folder in packages), path) for path in files}


def _source_of(distribution: importlib.metadata.Distribution) -> Path | None:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        return Path(unquote(urlparse(origin["url"]).path)).resolve() if "dir_info" in origin else None
    return None


def _python_names(file: Path) -> list[str]:
    text = text_of(file)
    return _PYTHON_NAME.findall(text if file.suffix == ".py" else "\n".join(_PROJECT_TABLES.findall(text)))[:1]


def _npm_names(file: Path) -> list[str]:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        name = json.loads(file.read_bytes())["name"]
        return [name] if _NPM_NAME.fullmatch(name) else []
    return []
