"""Finds an agent configuration by name and reads it whole: `current`, `bare`, `git:REF`, a profile or a loadout."""

import dataclasses
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from worthit.processes.git import GitError, commit_of, fetch_arguments, git, init_arguments
from worthit.readers.agent_files import read_files, read_imports
from worthit.readers.document import read_document
from worthit.spec.agents.configuration import AGENT_FILES, Configuration, Files
from worthit.spec.agents.manifest import expanded
from worthit.spec.agents.project import BARE, CURRENT, GIT_PREFIX, PROJECT_FILE, Profile, Project, Source, or_empty
from worthit.spec.errors import InputError, suggest
from worthit.spec.secrets import mask_urls
from worthit.spec.validation import validate


@dataclass(frozen=True)
class _ProfileFile:
    """The profiles of one `worthit.yaml`."""

    source: str | None
    folder: Path
    origin: str
    profiles: dict[str, Profile]


class Catalogue:
    """A repository's configurations. Git sources are fetched when first needed, and kept until `close`."""

    def __init__(self, repository: Path) -> None:
        self.project = load_project(repository)
        self._own = _ProfileFile(None, repository, PROJECT_FILE, self.project.profiles)
        self._opened: dict[str, _ProfileFile] = {}
        self._checkouts: list[tempfile.TemporaryDirectory[str]] = []

    def close(self) -> None:
        for checkout in self._checkouts:
            checkout.cleanup()

    def names(self) -> list[str]:
        loadouts = [
            f"{source}/{name}" for source in self.project.sources for name in self._profile_file(source).profiles
        ]
        return list(dict.fromkeys([CURRENT, *self._own.profiles, *loadouts, BARE]))

    def read(self, name: str) -> Configuration:
        if name.startswith(GIT_PREFIX):
            where = f'The configuration "{name}"'
            commit = commit_of(self._own.folder, name.removeprefix(GIT_PREFIX), where)
            # A link in a commit, which may be a stranger's, must not bring in a file of this machine.
            folder = within = self._checkout(Source(url=str(self._own.folder), revision=commit), where)
            named = _agent_files(name, f"commit {commit}", folder, within)
        else:
            folder, within, named = self._own.folder, None, self._read(name, self._own, ())
        imported = read_imports(named, folder, within)
        return dataclasses.replace(named, files=named.files | imported, imported=frozenset(imported))

    def _read(self, name: str, near: _ProfileFile, chain: tuple[str, ...]) -> Configuration:
        if name == CURRENT:
            return _agent_files(name, "the working tree", self._own.folder)
        file, key = self._find(name, near, chain)
        profile, full_name = file.profiles[key], f"{file.source}/{key}" if file.source else key
        if full_name in chain:
            raise InputError(f"{file.origin}: profiles extend each other in a cycle: {' → '.join([*chain, name])}.")
        base = self._read(profile.extends, file, (*chain, full_name)) if profile.extends else Configuration("", "")

        def read(kind: str, sources: dict[str, str]) -> Files:
            paths = {destination: file.folder / expanded(source) for destination, source in sources.items()}
            return read_files(paths, f"{file.origin}, profiles.{key}.{kind}", file.folder if file.source else None)

        origin = file.origin + (f", on top of {profile.extends}" if profile.extends else "")
        own = read("files", profile.files)
        links = {path: target for path, target in base.links.items() if path not in own}
        own |= {path: own[target] for path, target in links.items() if target in own}
        borrowed = base.borrowed.union(own) if file.source else base.borrowed.difference(own)
        home = base.home | read("home", profile.home)
        chosen = {key: getattr(profile, key) or getattr(base, key) for key in ("agent", "model", "effort")}
        return Configuration(name, origin, base.files | own, home, base.env | profile.env, links, borrowed, **chosen)

    def _find(self, name: str, near: _ProfileFile, chain: tuple[str, ...]) -> tuple[_ProfileFile, str]:
        """A plain name means the nearest file's profile, or else the one loadout of that name."""
        if name in near.profiles:
            return near, name
        source, _, key = name.rpartition("/")
        candidates = [self._profile_file(known) for known in self.project.sources if source in ("", known)]
        found = [file for file in candidates if key in file.profiles]
        where = f'{near.origin}: "{chain[-1]}" extends "{name}". ' if chain else ""
        if len(found) > 1:
            choices = " or ".join(f"{file.source}/{key}" for file in found)
            raise InputError(f'{where}More than one source has a profile "{name}". Write {choices}.')
        if not found and name == BARE:  # Last, so that a profile or a loadout of this name keeps its meaning.
            return _ProfileFile(None, near.folder, "built in", {BARE: Profile()}), BARE
        if not found:
            hint = (
                f"{suggest(name, self.names())} Profiles are defined in {self._own.folder / PROJECT_FILE}, as in"
                " `profiles: {lean: {files: {AGENTS.md: lean.md}}}`."
            )
            raise InputError(f'{where}No configuration is called "{name}". {hint}')
        return found[0], key

    def _profile_file(self, name: str) -> _ProfileFile:
        if name not in self._opened:
            source, where = self.project.sources[name], f"{self._own.folder / PROJECT_FILE}, sources.{name}"
            folder = self._own.folder / expanded(source.path) if source.path else self._checkout(source, where)
            place = source.path or f"{mask_urls(str(source.url))} at {source.revision}"
            if not (folder / PROJECT_FILE).is_file():
                raise InputError(f"{where}: there is no {PROJECT_FILE} in {place}.")
            origin = f"{PROJECT_FILE} of {place}"
            self._opened[name] = _ProfileFile(name, folder, origin, load_project(folder, origin).profiles)
        return self._opened[name]

    def _checkout(self, source: Source, where: str) -> Path:
        self._checkouts.append(tempfile.TemporaryDirectory(prefix="worthit-source-"))
        folder, commit = Path(self._checkouts[-1].name), str(source.revision)
        url = str(source.url if source.is_remote else self._own.folder / expanded(str(source.url)))
        try:
            git(folder, *init_arguments(commit))
            git(folder, *fetch_arguments(url, commit, with_history=False))
            git(folder, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--detach", commit)
        except GitError as error:
            raise InputError(f"{where}: commit {commit} of {mask_urls(url)} can't be fetched: {error}.") from None
        return folder


def _agent_files(name: str, origin: str, folder: Path, within: Path | None = None) -> Configuration:
    present = {file: folder / file for file in AGENT_FILES if (folder / file).exists()}
    files, root = read_files(present, f'The configuration "{name}"', within), folder.resolve()
    targets = {path: os.path.relpath((root / path).resolve(), root) for path in files}
    links = {path: target for path, target in targets.items() if target != path}
    return Configuration(name, origin, files, links=links)


def load_project(folder: Path, shown_as: str | None = None) -> Project:
    file = folder / PROJECT_FILE
    return validate(Project, or_empty(read_document(file)), shown_as or str(file)) if file.exists() else Project()
