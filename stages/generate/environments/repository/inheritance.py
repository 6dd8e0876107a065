"""What a trial gets from the user's environment and home, and which of it has to be masked in the trial's text."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from worthit.readers.agent_files import read_files
from worthit.spec.agents.bench import AgentBench, AgentSubject
from worthit.spec.agents.configuration import Files
from worthit.spec.agents.manifest import AgentTask, Command, expanded
from worthit.spec.agents.project import PROJECT_FILE, Auth
from worthit.spec.errors import InputError
from worthit.spec.secrets import in_definition

MAX_CREDENTIAL_BYTES = 1_000_000

# What finds programs, reaches the network and sets the locale. Anything else could hold a secret or steer an agent.
_BASIC = re.compile(
    "PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|USER|LOGNAME|SHELL|CI"
    "|(?i:(HTTPS?|ALL|NO)_PROXY)|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
    "|LD_LIBRARY_PATH|JAVA_HOME|GOROOT|DOTNET_ROOT|RUSTUP_HOME|PYENV_ROOT|ASDF_DATA_DIR|SDKROOT|DEVELOPER_DIR"
)
_MODEL_LOGINS = ("auth.json", ".credentials.json")
_LOGIN_FILES = (*_MODEL_LOGINS, "credentials", ".git-credentials", ".netrc")
_LINE = re.compile(r"\S.{6,}\S")
_WORD = re.compile(r"""[^\s"'=:,;{}\[\]<>]{8,}""")
_LONGEST_KEY = 24
_KEY = re.compile(r"""["']?\s*[:=]\s*[^\s=]""")


def basic_variables() -> dict[str, str]:
    # rustup looks for its toolchains in the home, and a trial's is empty.
    toolchains = {"RUSTUP_HOME": str(folder)} if (folder := Path.home() / ".rustup").is_dir() else {}
    return toolchains | {name: value for name, value in os.environ.items() if _BASIC.fullmatch(name)}


def inherited(auth: Auth) -> dict[str, str]:
    return basic_variables() | {name: os.environ[name] for name in auth.env if name in os.environ}


def environment(bench: AgentBench, side: AgentSubject) -> dict[str, str]:
    return inherited(bench.auth) | side.configuration.variables() | side.setup.variables()


def credential_files(auth: Auth, home: Path | None = None) -> Files:
    """Each keeps its place under the home. They are read for every trial, so a renewed login is picked up."""
    sources = {}
    for given in auth.files:
        path = Path(os.path.normpath(Path.home() / expanded(given)))
        if Path.home() not in path.parents:
            raise InputError(
                f"{PROJECT_FILE}, auth.files: {given} is not inside your home directory, so it can't be copied to a"
                " trial's home. Pass its path in a variable instead."
            )
        destination = path.relative_to(Path.home())
        sources[str(destination)] = home / destination if home else path
    return read_files(sources, f"{PROJECT_FILE}, auth.files", max_bytes=MAX_CREDENTIAL_BYTES)


def without_model_logins(files: Files) -> Files:
    return {path: file for path, file in files.items() if Path(path).name not in _MODEL_LOGINS}


def secret_values(bench: AgentBench, side: AgentSubject, task: AgentTask, given: Files, home: Path) -> Iterator[str]:
    """Those that were passed in, and those that an agent has renewed in the trial's home."""
    configuration = side.configuration
    commands = [*task.commands.values(), side.agent_for(bench.suite)]
    yield from in_definition([command.model_dump() for command in commands if isinstance(command, Command)])
    for secret in [*(os.getenv(name, "") for name in bench.auth.env), *in_definition(configuration.env)]:
        yield from _with_parts(secret)
    files = [*given.values(), *(file for path, file in configuration.home.items() if Path(path).name in _LOGIN_FILES)]
    with contextlib.suppress(InputError):
        files += credential_files(bench.auth, home).values()
    for file in files:
        yield from _with_parts(file.content.decode(errors="replace"))


def _with_parts(text: str) -> Iterator[str]:
    """An agent may print one value of a file, and a diff puts a sign before each line."""
    yield text
    yield from _LINE.findall(text)
    for word in _WORD.finditer(text):
        if len(word[0]) > _LONGEST_KEY or not _KEY.match(text, word.end()):
            yield word[0]
