"""Files held in memory, so that every trial gets what the preview showed."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from worthit.spec.agents.configuration import AGENT_FILES, Configuration, File, Files
from worthit.spec.agents.imports import follow_imports, instructions_among, is_outside
from worthit.spec.errors import InputError

MAX_BYTES = 50_000_000
MAX_FILES = 10_000


def read_files(sources: dict[str, Path], where: str, within: Path | None = None, max_bytes: int = MAX_BYTES) -> Files:
    """By destination. A source is a file or a folder, and links are followed, though never out of `within`."""
    files: Files = {}
    size = 0
    try:
        for top, source in sources.items():
            if not source.exists():
                raise InputError(f"{where}: {source} doesn't exist.")
            if top == "." and not source.is_dir():
                raise InputError(f'{where}: the destination "." needs a directory, and {source} is a file.')
            for destination, path in _walk(PurePosixPath(top), source, ()):
                if within and not path.resolve().is_relative_to(within.resolve()):
                    raise InputError(f"{where}: {destination} comes from outside the source's own directory.")
                size += path.stat().st_size
                if size > max_bytes or len(files) >= MAX_FILES:
                    limit = f"{max_bytes // 10**6} MB or {MAX_FILES:,} files"
                    raise InputError(f"{where}: {path} brings the total over the limit of {limit}.")
                files[destination] = File(path.read_bytes(), os.access(path, os.X_OK))
    except OSError as error:
        raise InputError(f"{where}: {error.filename} can't be read: {error.strerror}.") from None
    return files


def read_imports(configuration: Configuration, repository: Path, within: Path | None = None) -> Files:
    """The further files of the working tree that its instructions import."""
    own = {path: file for path, file in configuration.files.items() if path not in configuration.borrowed}

    def find(path: str) -> File | None:
        if path in configuration.files:
            return own.get(path)
        # An agent file that a profile left out stays out.
        is_barred = is_outside(path) or path.split("/")[0] in AGENT_FILES or ".git" in path.lower().split("/")
        if is_barred or not os.path.isfile(repository / path):  # noqa: PTH113 (Path.is_file raises on a long name)
            return None
        return read_files({path: repository / path}, f'An import of "{configuration.name}"', within)[path]

    found = follow_imports({path: own[path] for path in instructions_among(own)}, find)
    return {path: file for path, file in found.items() if file and path not in own}


def _walk(destination: PurePosixPath, path: Path, above: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    if path.is_file():
        yield str(destination), path
    # Claude Code keeps whole checkouts in .claude/worktrees, and they are no settings.
    elif path.is_dir() and path.resolve() not in above and destination.parts[-2:] != (".claude", "worktrees"):
        for child in sorted(path.iterdir()):
            if child.name.lower() != ".git":
                yield from _walk(destination / child.name, child, (*above, path.resolve()))
