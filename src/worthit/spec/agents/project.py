"""`worthit.yaml`: a repository's profiles, its sources of loadouts, and the credentials that trials get."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from worthit.spec.agents.manifest import Destination, GivenAgent, PathText
from worthit.spec.model_settings import ModelSettings
from worthit.spec.validation import PASSABLE, Definition, Name, Text, as_list

PROJECT_FILE = "worthit.yaml"
CURRENT, BARE = "current", "bare"
GIT_PREFIX = "git:"
METRICS_VARIABLE = "PREFLIGHT_METRICS"
REVISION_VARIABLE = "WORTHIT_BENCH_REVISION"
HOME_VARIABLES = {
    "HOME": "home",
    "XDG_CACHE_HOME": "home/.cache",
    "XDG_CONFIG_HOME": "home/.config",
    "XDG_DATA_HOME": "home/.local/share",
    "XDG_STATE_HOME": "home/.local/state",
    "XDG_RUNTIME_DIR": "run",
    "TMPDIR": "tmp",
}

_COMMIT = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_URL = re.compile(r"[a-z][a-z+]*://|[\w.-]+@[\w.-]+:")


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError("should be the name of a variable: letters, digits and _")
    if name in HOME_VARIABLES or name == METRICS_VARIABLE:
        raise ValueError(f"each trial gets a {name} of its own, so it can't be set or passed in")
    return name


def _plain_name(name: str) -> str:
    if name == CURRENT:
        raise ValueError(f'"{CURRENT}" is reserved for the agent files in the working tree. Choose another name')
    if name.startswith(GIT_PREFIX):
        raise ValueError(f'"{GIT_PREFIX}" is reserved for the agent files of a commit. Choose another name')
    if "/" in name:
        raise ValueError("a name can't contain /, which separates a source from its profile")
    return name


def or_empty(value: Any) -> Any:
    return {} if value is None else value


HomeDestination = Annotated[Destination, BeforeValidator(lambda path: str(path).removeprefix("~/"))]
Variable = Annotated[Name, AfterValidator(_variable)]
PlainName = Annotated[Name, AfterValidator(_plain_name)]


class Profile(Definition):
    files: dict[Destination, PathText] = Field(default_factory=dict)
    home: dict[HomeDestination, PathText] = Field(default_factory=dict)
    env: dict[Variable, Annotated[Text, PASSABLE]] = Field(default_factory=dict)
    extends: Name | None = None
    agent: GivenAgent | None = None
    model: Annotated[Name, PASSABLE] | None = None
    effort: Annotated[Name, PASSABLE] | None = None


class Source(Definition):
    """A directory, or a git URL with a commit. The short forms are `FOLDER` and `URL#COMMIT`."""

    path: PathText | None = None
    url: PathText | None = None
    revision: Name | None = None

    @classmethod
    def _expand(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        if pinned := re.fullmatch(f"(.+)[#@]({_COMMIT.pattern})", data):
            return {"url": pinned[1], "revision": pinned[2]}
        return {"url" if _URL.match(data) else "path": data}

    @model_validator(mode="after")
    def _is_folder_or_pinned(self) -> Self:
        if bool(self.path) == bool(self.url) or (self.path and self.revision):
            raise ValueError("needs either a path, or a url with a revision")
        if self.url and not _COMMIT.fullmatch(self.revision or ""):
            raise ValueError("a git URL has to be pinned to a full commit id, as in URL#COMMIT: branches and tags move")
        return self

    @property
    def is_remote(self) -> bool:
        return bool(_URL.match(self.url or ""))


def _named_sources(sources: Any) -> Any:
    """In a list, a source is named by the last part of its folder or URL."""
    if not isinstance(sources, list):
        return sources
    parsed = [Source.model_validate(source) for source in sources]
    named = {
        PurePosixPath(str(source.path or source.url).rpartition(":")[2]).name.removesuffix(".git"): source
        for source in parsed
    }
    if len(named) < len(parsed):
        raise ValueError("two sources end in the same name. Write them as a mapping, of a name to each")
    return named


class Auth(Definition):
    env: Annotated[list[Variable], BeforeValidator(as_list)] = Field(default_factory=list)
    files: Annotated[list[PathText], BeforeValidator(as_list)] = Field(default_factory=list)


class Sandbox(Definition):
    read: Annotated[list[PathText], BeforeValidator(as_list)] = Field(default_factory=list)
    network: Literal["proxy", "open"] = "proxy"
    """What a metered agent can reach."""


class Project(Definition):
    profiles: dict[PlainName, Annotated[Profile, BeforeValidator(or_empty)]] = Field(default_factory=dict)
    sources: Annotated[dict[PlainName, Source], BeforeValidator(_named_sources)] = Field(default_factory=dict)
    auth: Auth = Field(default_factory=Auth)
    sandbox: Sandbox = Field(default_factory=Sandbox)
    models: dict[Name, ModelSettings] = Field(default_factory=dict)
