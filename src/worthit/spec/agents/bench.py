"""An agent benchmark with everything fixed: the commit, the commands, the configurations and the settings."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, NonNegativeFloat, PositiveFloat, PositiveInt

from worthit.spec.agents.configuration import Configuration
from worthit.spec.agents.manifest import Agent, AgentTask, Command, Suite
from worthit.spec.agents.project import Auth, Project
from worthit.spec.benchmark import Settings
from worthit.spec.validation import PASSABLE, Definition, Name, validate

DEFAULT_MAX_CV = 0.25
MAX_NAME_BYTES = 200
SIDES = ("left", "right")
RUN_OPTIONS = ("max_cv", "jobs", "sandbox", "meter")
"""The settings that a sweep lacks. They are stored in the run's origin."""

Kind = Literal["bench", "arena", "study"]

_SETUP_VARIABLES = {
    "model": ("PREFLIGHT_BENCH_MODEL", "ANTHROPIC_MODEL"),
    "effort": ("PREFLIGHT_BENCH_EFFORT",),
    "budget_usd": ("PREFLIGHT_BENCH_BUDGET_USD",),
}
NOT_IN_FILE_NAMES = re.compile(r"[/\\\x00-\x1f]")


class AgentSetup(Definition):
    """What has to be the same on two sides for their configurations to be the only difference."""

    model: Annotated[Name, PASSABLE] | None = None
    effort: Annotated[Name, PASSABLE] | None = None
    budget_usd: PositiveFloat | None = None

    @property
    def budget_text(self) -> str | None:
        return None if self.budget_usd is None else f"{self.budget_usd:.10f}".rstrip("0").rstrip(".")

    def variables(self) -> dict[str, str]:
        values: dict[str, Any] = dict(self) | {"budget_usd": self.budget_text}
        return {name: values[key] for key, names in _SETUP_VARIABLES.items() for name in names if values[key]}

    def under(self, configuration: Configuration) -> "AgentSetup":
        """A profile's own model and effort come first, then the command line, and then its variables."""
        env = configuration.variables()
        own = {key: next(filter(None, map(env.get, names)), None) for key, names in _SETUP_VARIABLES.items()}
        chosen = AgentSetup(model=configuration.model, effort=configuration.effort).model_dump(exclude_none=True)
        return validate(
            AgentSetup, own | self.model_dump(exclude_none=True) | chosen, f'The env of "{configuration.name}"'
        )


def _names_a_file(name: str) -> str:
    if NOT_IN_FILE_NAMES.search(name) or len(name.encode()) > MAX_NAME_BYTES:
        raise ValueError(
            f"is also the report's file name, so it can't contain / or \\, and can have at most {MAX_NAME_BYTES} bytes"
        )
    return name


class AgentSettings(Settings):
    name: Annotated[Name, AfterValidator(_names_a_file)]
    max_cv: NonNegativeFloat = DEFAULT_MAX_CV
    max_calls: PositiveInt = 10_000
    jobs: PositiveInt = 1
    sandbox: bool = False
    meter: bool = False

    def stored(self) -> dict[str, Any]:
        kept = {
            "name",
            "runs",
            "until_clear",
            "order_seed",
            "min_runs",
            "max_cost_usd",
            "margin",
            "tags",
            "models",
            "gate",
        }
        return {key: value for key, value in super().stored().items() if key in kept}


@dataclass(frozen=True)
class AgentSubject:
    subject: str
    configuration: Configuration
    setup: AgentSetup

    def agent_for(self, suite: Suite, task: AgentTask | None = None) -> Agent | None:
        return (task and task.run) or self.configuration.agent or suite.agent

    def files_named(self, suite: Suite, task: AgentTask) -> list[Path]:
        """What the agent's command names in the manifest's folder."""
        return agent.named_files(suite.folder) if isinstance(agent := self.agent_for(suite, task), Command) else []


@dataclass(frozen=True)
class AgentBench:
    suite: Suite
    subjects: list[AgentSubject]
    project: Project
    settings: AgentSettings
    kind: Kind

    @property
    def auth(self) -> Auth:
        return self.project.auth

    @property
    def is_offline(self) -> bool:
        """Whether agents can reach only the proxy."""
        return self.settings.meter and self.settings.sandbox and self.project.sandbox.network == "proxy"

    @property
    def trials(self) -> int:
        return len(self.suite.tasks) * len(self.subjects) * self.settings.runs
