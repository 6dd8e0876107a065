"""A manifest: the repository, the commit, and the tasks that agents do on it."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from worthit.spec.agents.layouts import RUNNER_FILES, TESTS
from worthit.spec.errors import InputError, suggest
from worthit.spec.plain_values import typed
from worthit.spec.secrets import masked
from worthit.spec.task import Category, Rubric
from worthit.spec.validation import PASSABLE, Definition, FilledText, Name, Text

DEFAULT_TIMEOUT_MS = 120_000
WRITTEN_TIMEOUT_MS = 15 * 60_000
"""Of the tasks that worthit writes."""
MAX_BROKEN_TESTS = 1000
"""A trial keeps this many names."""
PROMPT, MANIFEST_DIR, PYTHON = "{prompt}", "{manifestDir}", "{python}"

KnownAgent = Literal["claude", "codex"]


def _not_boolean(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _inside(destination: str) -> str:
    path = PurePosixPath(destination)
    if path.is_absolute() or ".." in path.parts or destination.startswith("~"):
        raise ValueError("a destination has to stay inside the clone or the home: no leading / or ~, and no ..")
    if ".git" in map(str.lower, path.parts):
        raise ValueError("a destination can't be inside .git")
    return str(path)


PathText = Annotated[FilledText, PASSABLE]
Destination = Annotated[PathText, AfterValidator(_inside)]
Revision = Annotated[Name, PASSABLE]


class Command(Definition):
    """A command that runs in the clone, without a shell."""

    command: Annotated[FilledText, PASSABLE]
    args: list[Annotated[Text, PASSABLE]] = Field(default_factory=list)

    @classmethod
    def _expand(cls, data: Any) -> Any:
        if isinstance(data, str | list):
            raise ValueError(
                'should be like {"command": "npm", "args": ["test"]}, because it is not run through a shell'
            )
        return data

    def __str__(self) -> str:
        return shlex.join([self.command, *self.args])

    def masked(self) -> Self:
        """As it is stored and shown."""
        return self.model_copy(update=masked(self.model_dump()))

    def filled(self, folder: Path, prompt: str | None = None) -> list[str]:
        values = {MANIFEST_DIR: str(folder)} | ({} if prompt is None else {PROMPT: prompt})
        places = re.compile("|".join(map(re.escape, values)))
        words = [sys.executable if self.command == PYTHON else self.command, *self.args]
        return [places.sub(lambda found: values[found[0]], word) for word in words]

    def named_files(self, folder: Path) -> list[Path]:
        """Those that it names in the manifest's folder."""
        filled = zip([self.command, *self.args], self.filled(folder), strict=True)
        return [Path(path) for word, path in filled if word.startswith(MANIFEST_DIR)]


def split_command(line: str, flag: str) -> list[str]:
    try:
        return shlex.split(line) or [line]
    except ValueError as error:
        raise InputError(f"{flag}: {error}.") from None


def agent_named(line: str) -> Any:
    """A manifest's `agent`, from the option."""
    command, *arguments = split_command(line, "--agent")
    return {"command": command, "args": arguments} if arguments else command


def _commit_or_command(given: Any) -> Any:
    return Command.model_validate(given) if isinstance(given, dict) else given


def _paths_or_mapping(given: Any) -> Any:
    """A union would report the errors of the form that was not meant."""
    if not isinstance(given, list | dict):
        raise ValueError("should be a list of paths in the solution's commit, or a mapping of destinations to files")
    if any(_inside(str(path)) == "." for path in given) and isinstance(given, list):
        raise ValueError("should name files, and not the whole repository")
    return given


class AgentTask(Definition):
    """A task of a manifest. Omitted keys are not stored, so new keys don't change the hashes of older manifests."""

    id: Name
    prompt: Annotated[FilledText, PASSABLE] | None = None
    run: Command | None = None
    verify: Command
    timeout_ms: Annotated[int, BeforeValidator(_not_boolean), Field(gt=0, alias="timeoutMs")] = DEFAULT_TIMEOUT_MS
    category: Category | None = None
    revision: Revision | None = None
    setup: Command | None = None
    solution: Annotated[Revision | Command, BeforeValidator(_commit_or_command)] | None = None
    files: Annotated[list[Destination] | dict[Destination, PathText], BeforeValidator(_paths_or_mapping)] | None = None
    protect: bool | list[PathText] | None = None
    min_passed: Annotated[PositiveInt, BeforeValidator(_not_boolean)] | None = Field(None, alias="minPassed")
    suite: Command | None = None
    rubric: Rubric | None = None
    note: Text | None = Field(None, exclude=True)

    @model_validator(mode="after")
    def _asks_one_way(self) -> Self:
        if (self.prompt is None) == (self.run is None):
            raise ValueError('needs either "run" or "prompt", and not both')
        return self

    @model_validator(mode="after")
    def _can_be_graded(self) -> Self:
        if isinstance(self.files, list) and not isinstance(self.solution, str):
            raise ValueError('a list of "files" is read from the commit in "solution". Name one, or write a mapping')
        if self.suite and not self.solution:
            raise ValueError('"suite" has to pass as far as it does with the "solution". Name one, or remove "suite"')
        if self.rubric and not any(item.weight > 0 for item in self.rubric):
            raise ValueError('its "rubric" needs a criterion with a positive weight')
        return self

    @property
    def protected(self) -> tuple[str, ...]:
        """Globs of the paths that are put back as they were before verify runs."""
        if isinstance(self.protect, list):
            return (*TESTS, *RUNNER_FILES, *self.protect)
        return (*TESTS, *RUNNER_FILES) if (self.files if self.protect is None else self.protect) else ()

    def tests_missing(self, passed: int) -> int:
        """How far the tests that verify reports as passed fall short of `minPassed`."""
        return max(0, self.min_passed - passed) if self.min_passed else 0

    @property
    def commands(self) -> dict[str, Command]:
        return {key: value for key, value in self if isinstance(value, Command)}

    def masked(self) -> Self:
        return self.model_copy(update={key: command.masked() for key, command in self.commands.items()})

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


def _agent(given: Any) -> Any:
    if isinstance(given, str):
        if given not in get_args(KnownAgent):
            command = '{"command": "my-agent", "args": ["{prompt}"]}'
            raise ValueError(f'unknown agent "{given}". {suggest(given, get_args(KnownAgent))} Or write {command}')
        return str(given)
    agent = Command.model_validate(given)
    if not any(PROMPT in argument for argument in agent.args):
        raise ValueError(f"one of its args has to contain {PROMPT}, or the agent would never see its task")
    return agent


Agent = KnownAgent | Command
GivenAgent = Annotated[Agent, BeforeValidator(_agent)]


class Manifest(Definition):
    json_schema: Text | None = Field(None, alias="$schema")
    version: Annotated[Literal[1], BeforeValidator(typed)]
    repo: PathText
    revision: Revision
    agent: GivenAgent | None = None
    tasks: Annotated[list[AgentTask], Field(min_length=1)]


@dataclass(frozen=True)
class Suite:
    """A manifest with its repository found and its revisions pinned."""

    file: Path
    repository: Path
    commit: str
    agent: Agent | None
    tasks: dict[str, AgentTask]
    verifier_digests: dict[str, str]
    """By task, as they were when the manifest was read."""

    @property
    def folder(self) -> Path:
        return self.file.parent

    def commit_for(self, task: AgentTask) -> str:
        return task.revision or self.commit

    def manifest(self) -> dict[str, Any]:
        agent = self.agent.masked().model_dump() if isinstance(self.agent, Command) else self.agent
        return {"version": 1, "repo": str(self.repository), "revision": self.commit, "agent": agent}


def expanded(path: str) -> Path:
    return Path(path).expanduser() if path == "~" or path.startswith("~/") else Path(path)
