"""Undoes what an agent did to the tests and to their runner's settings, so that it can't pass by skipping them."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from worthit.spec.agents.layouts import matches
from worthit.stages.generate.environments.repository.files import delete, make_way

# Installed packages and build output have tests and settings of their own, and are large.
_NOT_SEARCHED = (".git", "node_modules", "site-packages", "/target")


def copy_protected(source: Path, target: Path, globs: Sequence[str]) -> None:
    """Afterwards the target's protected paths are the source's, and no others."""
    target.mkdir(exist_ok=True)
    for path in list(_protected(target, globs)):
        delete(target / path)
    # The copies get a new time, or a build tool would keep what it made from the agent's versions.
    for path in _protected(source, globs):
        if (source / path).is_dir() and not (source / path).is_symlink():
            shutil.copytree(source / path, make_way(target, path), symlinks=True, copy_function=shutil.copy)
        else:
            shutil.copy(source / path, make_way(target, path), follow_symlinks=False)


def _protected(root: Path, globs: Sequence[str]) -> Iterator[str]:
    """A folder stands for all that is in it."""
    for parent, folders, files in os.walk(root) if globs else ():
        paths = {name: Path(parent, name).relative_to(root).as_posix() for name in (*folders, *files)}
        found = [path for path in paths.values() if path != ".git" and matches(path, globs)]
        yield from found
        folders[:] = [name for name in folders if paths[name] not in found and not matches(paths[name], _NOT_SEARCHED)]
