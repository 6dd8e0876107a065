"""Asks git about a repository, and fetches one commit of it."""

import os
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from worthit.processes import commands
from worthit.spec.agents.configuration import File, Files
from worthit.spec.errors import InputError
from worthit.spec.secrets import mask_urls

PATIENCE_S = 120
# Inside a git hook these are set, and would turn every command on the hook's repository.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
}


class GitError(InputError):
    pass


def users_environment() -> dict[str, str]:
    """With the user's own settings and logins, which reading their repositories may need."""
    kept = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    return kept | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}


def git(
    folder: Path,
    *arguments: str,
    env: Mapping[str, str] | None = None,
    limit_s: float = PATIENCE_S,
    is_stopped: Callable[[], bool] = lambda: False,
    wrap: Callable[[list[str]], list[str]] = list,
) -> str:
    ended = commands.run(wrap(["git", *arguments]), folder, env or users_environment(), limit_s, is_stopped)
    if ended.code is None and not shutil.which("git"):
        raise InputError("Agent benchmarks need git, but it is not on the PATH. Install it.")
    if ended.cut_by == "timeout":
        raise GitError(f"git did not respond within {limit_s:g} s")
    if not ended.is_success:
        raise GitError(
            mask_urls(" ".join(ended.stderr.split()).removeprefix("fatal: ").rstrip(".")) or "git did not finish"
        )
    return ended.stdout


def head_of(folder: Path) -> str | None:
    """The commit that the folder's repository is on, if it is in one."""
    try:
        return commit_of(folder, "HEAD", "")
    except InputError:
        return None


def repository_of(folder: Path, where: str) -> Path:
    if not folder.is_dir():
        raise InputError(f"{where}: {folder} is not a directory. Name a directory inside a git repository.")
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
    except GitError as error:
        raise InputError(f"{where}: {folder.resolve()} is not in a git working tree ({error}).") from None


def places_of(repository: Path) -> list[Path]:
    """Its working trees, and the folder that has its commits."""
    trees = [line.removeprefix("worktree ") for line in git(repository, "worktree", "list", "--porcelain").splitlines()]
    common = repository / git(repository, "rev-parse", "--git-common-dir").removesuffix("\n")
    return [repository, common, *(Path(tree) for tree in trees if tree.startswith("/"))]


def commit_of(repository: Path, revision: str, where: str) -> str:
    try:
        return git(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
    except GitError:
        raise InputError(f'{where}: {repository} has no commit "{revision}". Fetch it, or name another.') from None


def has_path(repository: Path, commit: str, path: str) -> bool:
    return bool(paths_among(repository, commit, [path]))


def paths_among(repository: Path, commit: str, paths: Sequence[str]) -> set[str]:
    """Those that the commit has."""
    arguments = ["--literal-pathspecs", "ls-tree", "-z", "--name-only", commit, "--", *paths]
    return {*git(repository, *arguments).split("\0")} & {*paths} if paths else set()


def is_ignored(repository: Path, path: str) -> bool:
    command = ["git", "check-ignore", "--quiet", "--no-index", "--", path]
    return commands.run(command, repository, users_environment(), PATIENCE_S, lambda: False).is_success


def is_ancestor(repository: Path, commit: str, of: str) -> bool:
    return not git(repository, "rev-list", "--max-count=1", commit, f"^{of}")


def files_at(repository: Path, commit: str, paths: Sequence[str]) -> Files:
    """The plain files at and under these paths."""
    listed = git(repository, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *paths) if paths else ""
    files = {}
    for entry, _, path in (line.partition("\t") for line in listed.split("\0") if line.startswith("100")):
        # Not through `git`, which decodes what it reads and keeps only a part of a long text.
        command = ["git", "cat-file", "blob", entry.split()[2]]
        read = subprocess.run(command, cwd=repository, env=users_environment(), capture_output=True, check=False)
        if read.returncode:
            raise GitError(f"{path} of commit {commit[:12]} can't be read")
        files[path] = File(read.stdout, entry.startswith("100755"))
    return files


def is_partial(repository: Path) -> bool:
    """Whether it was cloned with a filter, so that it lacks old files."""
    return ".promisor=true" in git(repository, "config", "--local", "--list")


def init_arguments(commit: str) -> list[str]:
    return ["init", "--quiet", "--template=", f"--object-format={'sha256' if len(commit) == 64 else 'sha1'}"]


def fetch_arguments(source: str, commit: str, *, with_history: bool) -> list[str]:
    """They bring no later commit, where a solution might be, and leave no remote or other trace of the source."""
    quiet = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"]
    depth = "--update-shallow" if with_history else "--depth=1"
    return ["-c", "protocol.version=2", "fetch", *quiet, depth, "--", source, commit]
