"""Puts files into a folder whose content can't be trusted, and reads files that may not be there."""

import contextlib
import shutil
from pathlib import Path, PurePosixPath

from worthit.spec.agents.configuration import Files
from worthit.spec.agents.manifest import Command


def place(files: Files, root: Path, mode: int = 0o755) -> None:
    for destination, file in files.items():
        path = make_way(root, destination)
        path.write_bytes(file.content)
        path.chmod(mode if file.is_executable else mode & 0o666)


def make_way(root: Path, destination: str) -> Path:
    """Whatever is in the way gives way, and so does a link that leads out of `root`."""
    folder = root
    for part in PurePosixPath(destination).parent.parts:
        folder /= part
        if not (folder.is_dir() and _is_within(folder, root)):
            delete(folder)
            folder.mkdir()
    delete(root / destination)
    return root / destination


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def text_of(file: Path, limit: int = -1) -> str:
    with contextlib.suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(limit)
    return ""


def with_scripts(command: Command, folder: Path) -> str:
    """The command, and the text of the files that it names in the manifest's folder."""
    return "\n".join([str(command), *map(text_of, command.named_files(folder))])


def _is_within(folder: Path, root: Path) -> bool:
    return folder.resolve().is_relative_to(root) and not folder.resolve().is_relative_to(root / ".git")
