"""An environment is where a trial works. The kind of the task decides which."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from worthit.runtime.context import RunContext
from worthit.runtime.subjects import PlannedSubject
from worthit.spec.agents.task import RepositoryTask
from worthit.spec.task import Task
from worthit.stages.generate.environments.chat import ChatEnvironment
from worthit.stages.generate.environments.repository import RepositoryEnvironment
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.outcome import Outcome


class Environment(Protocol):
    async def work(self, solve: Callable[[], Awaitable[Outcome]], meter: Meter) -> Outcome:
        """Sets the place up, has the solver work there, and adds what graders need to know of it, such as a diff.

        Raises Incomplete if it can't be set up.
        """

    def close(self) -> None: ...


ENVIRONMENTS: dict[type[Task], Callable[[RunContext, Any, Any], Environment]] = {
    Task: ChatEnvironment,
    RepositoryTask: RepositoryEnvironment,
}


def environment_for(context: RunContext, task: Task, subject: PlannedSubject) -> Environment:
    kind = next(kind for kind in type(task).__mro__ if kind in ENVIRONMENTS)
    return ENVIRONMENTS[kind](context, task, subject)
