"""What a trial gets from the user's environment and home, and which of it has to be masked in the trial's text."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from worthit.readers.agent_files import read_files
from worthit.runtime.plan import RunPlan
from worthit.spec.agents.bench import AgentBench, AgentSubject
from worthit.spec.agents.configuration import Files
from worthit.spec.agents.manifest import AgentTask, Command, expanded
from worthit.spec.agents.project import PROJECT_FILE, Auth
from worthit.spec.errors import InputError
from worthit.spec.secrets import in_definition
from worthit.stages.generate.environments.repository.equipment import Equipment
from worthit.stages.generate.metering import without_model_keys

MAX_CREDENTIAL_BYTES = 1_000_000

# What finds programs, reaches the network and sets the locale. Anything else could hold a secret or steer an agent.
_BASIC = re.compile(
    "PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|USER|LOGNAME|SHELL|CI"
    "|(?i:(HTTPS?|ALL|NO)_PROXY)|LD_LIBRARY_PATH|JAVA_HOME|GOROOT|GOTOOLCHAIN|DOTNET_ROOT|SDKROOT|DEVELOPER_DIR"
    "|RUSTUP_(HOME|TOOLCHAIN)|(PYENV|RBENV|NODENV)_(ROOT|VERSION)|(ASDF|MISE)_DATA_DIR|VOLTA_HOME"
)
# These tools look for their installations in the home, and a trial's is empty.
_USUAL_ROOTS = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "VOLTA_HOME": ".volta",
}
USUAL_LOGINS = {"claude": ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"), "codex": ("CODEX_API_KEY",)}
_ADDRESSES = {"claude": "ANTHROPIC_BASE_URL", "codex": "OPENAI_BASE_URL"}
_MODEL_LOGINS = ("auth.json", ".credentials.json")
_LOGIN_FILES = (*_MODEL_LOGINS, "credentials", ".git-credentials", ".netrc")
_LINE = re.compile(r"\S.{6,}\S")
_WORD = re.compile(r"""[^\s"'=:,;{}\[\]<>]{8,}""")
_LONGEST_KEY = 24
_KEY = re.compile(r"""["']?\s*[:=]\s*[^\s=]""")


def basic_variables() -> dict[str, str]:
    toolchains = {name: str(folder) for name, path in _USUAL_ROOTS.items() if (folder := Path.home() / path).is_dir()}
    return toolchains | {name: value for name, value in os.environ.items() if _BASIC.fullmatch(name)}


def inherited(auth: Auth) -> dict[str, str]:
    return basic_variables() | {name: os.environ[name] for name in auth.env if name in os.environ}


def usual_login(bench: AgentBench, side: AgentSubject) -> list[str]:
    """The variables that a named agent logs in with, if they are set and the project passes in no login of its own."""
    agent, own = side.agent_for(bench.suite), side.configuration
    if not isinstance(agent, str) or bench.settings.meter or bench.auth.env or bench.auth.files:
        return []
    has_login_file = any(Path(path).name in _MODEL_LOGINS for path in own.home)
    if has_login_file or _ADDRESSES[agent] in own.env or in_definition(own.env):
        return []
    logins = [name for name in USUAL_LOGINS[agent] if os.getenv(name)]
    # A gateway's key has to go to that gateway.
    return [*logins, _ADDRESSES[agent]] if logins and os.getenv(_ADDRESSES[agent]) else logins


def environment(bench: AgentBench, side: AgentSubject) -> dict[str, str]:
    login = {name: os.environ[name] for name in usual_login(bench, side)}
    return inherited(bench.auth) | login | side.configuration.variables() | side.setup.variables()


def equipment_of(bench: AgentBench, side: AgentSubject, plan: RunPlan) -> Equipment:
    variables, home = environment(bench, side), side.configuration.home | credential_files(bench.auth)
    if bench.settings.meter:  # For setup and verify too, since they run code that the agent can change.
        variables = without_model_keys(variables, plan)
        home = {path: file for path, file in home.items() if Path(path).name not in _MODEL_LOGINS}
    return Equipment.of(side.configuration, variables, home, is_offline=bench.is_offline)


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


def secret_values(bench: AgentBench, side: AgentSubject, task: AgentTask, home: Path | None) -> Iterator[str]:
    """Those that were passed in, and those that an agent has renewed in the trial's home."""
    configuration = side.configuration
    commands = [*task.commands.values(), side.agent_for(bench.suite)]
    yield from in_definition([command.model_dump() for command in commands if isinstance(command, Command)])
    for secret in [*(os.getenv(name, "") for name in bench.auth.env), *in_definition(configuration.env)]:
        yield from _with_parts(secret)
    files = [file for path, file in configuration.home.items() if Path(path).name in _LOGIN_FILES]
    for place in (None, home):
        with contextlib.suppress(InputError):
            files += credential_files(bench.auth, place).values()
    for file in files:
        yield from _with_parts(file.content.decode(errors="replace"))


def _with_parts(text: str) -> Iterator[str]:
    """An agent may print one value of a file, and a diff puts a sign before each line."""
    yield text
    yield from _LINE.findall(text)
    for word in _WORD.finditer(text):
        if len(word[0]) > _LONGEST_KEY or not _KEY.match(text, word.end()):
            yield word[0]
