"""A fresh clone and an empty home. The verify command runs here too, since it needs the clone."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from worthit.models.faults import Rejected
from worthit.processes.commands import Ended
from worthit.processes.git import GitError
from worthit.readers.manifest import verifier_problem
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import CodingAgent
from worthit.spec.agents.command_words import paths_in_folder
from worthit.spec.agents.task import RepositoryTask
from worthit.spec.errors import STOPPED, Incomplete, InputError
from worthit.spec.secrets import Secrets
from worthit.spec.shortening import shortened
from worthit.stages.generate.environments.repository import inheritance
from worthit.stages.generate.environments.repository.confinement import VERIFY_ADVICE, BrokenSandbox
from worthit.stages.generate.environments.repository.leaks import Checkout, Solutions
from worthit.stages.generate.environments.repository.startup import hidden_needs, hides, why_not_started
from worthit.stages.generate.environments.repository.verification import Verifier
from worthit.stages.generate.environments.repository.workspace import Entrance, Workspace
from worthit.stages.generate.environments.repository.workspaces import SetupFailed, Workspaces
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.metering import Connection
from worthit.stages.generate.outcome import Outcome, SetupRejected
from worthit.warehouse.details import Details

KEPT_CHARACTERS = 64_000
ERROR_CHARACTERS = 1000
_LOG_CHARACTERS = 10_000_000
_SETUP_HINT = "The `bench validate` command tries each task without an agent."
_START_HINT = "Check the agent's command."


class RepositoryEnvironment:
    workspace: Workspace

    def __init__(self, context: RunContext, task: RepositoryTask, agent: CodingAgent) -> None:
        self.task = task.source
        self._context = context
        self._bench, self._side = agent.bench, agent.side
        self.connection = Connection(context) if agent.is_metered else None
        self._cleanup = contextlib.ExitStack()
        self._workspaces = context.shared(Workspaces)
        self._given_secrets: list[str] = []
        self._trial_home: Path | None = None

    async def work(self, solve: Callable[[], Awaitable[Outcome]], meter: Meter) -> Outcome:
        try:
            await self._context.in_thread(self._prepare)
            return await self._context.in_thread(self._examine, await solve(), meter)
        except BrokenSandbox as error:
            self.give_up(self.kept(str(error)))
        finally:
            if not self._bench.settings.sandbox:
                meter.changed_in_checkout = await self._context.in_thread(self._context.shared(Checkout).changes)

    @contextlib.asynccontextmanager
    async def with_the_proxy(self) -> AsyncIterator[None]:
        """The next command can reach it, though it has no network."""
        async with contextlib.AsyncExitStack() as stack:
            if self.connection and self._bench.is_offline:
                channel = await stack.enter_async_context(self.connection.channel())
                self.workspace.entrance = Entrance(self.connection.port, channel)
            yield
        self.workspace.entrance = None

    def close(self) -> None:
        self._context.trial_threads.submit(self._cleanup.close)

    def kept(self, text: str, limit: int = KEPT_CHARACTERS) -> str:
        """The first cut bounds the work of masking, and the second drops any secret that the first cut in two."""
        return shortened(self._secrets.mask_log(shortened(text, 16 * max(limit, KEPT_CHARACTERS))), limit)

    def give_up(self, message: str) -> NoReturn:
        """For a fault of the set-up, which would hit the next trial too."""
        self._context.stop.request("error", message)
        raise Incomplete(message)

    @cached_property
    def _secrets(self) -> Secrets:
        """First read when the agent has ended, so a login that it renewed is among them."""
        return Secrets([*self._given_secrets, *self._secret_values()])

    def _secret_values(self) -> Iterator[str]:
        yield from inheritance.secret_values(self._bench, self._side, self.task, self._trial_home)
        yield from self._workspaces.registries.secrets()

    def _prepare(self) -> None:
        stop = self._context.stop
        self._require_verifier()
        try:
            equipment = inheritance.equipment_of(self._bench, self._side, self._context.plan)
            self._given_secrets = list(self._secret_values())
            opened = self._workspaces.open(self.task, equipment, lambda: bool(stop.reason))
            self.workspace = self._cleanup.enter_context(opened)
            self._trial_home = self.workspace.home
            if self.connection:  # Whatever the agent reads may end up in a request, and those are stored.
                self.workspace.variables = self.connection.environment(self.workspace.variables)
                self._context.secrets.add(self._given_secrets)
        except SetupFailed as error:
            if stop.reason:
                raise Incomplete(STOPPED) from None
            # The cause may lie in this task alone, so the others go on.
            cause, log = self.kept(str(error), ERROR_CHARACTERS), self.kept(error.log.strip(), _LOG_CHARACTERS)
            raise SetupRejected(cause, _SETUP_HINT, log) from None
        except (OSError, InputError) as error:
            cause = f"A trial's clone and home could not be set up: {str(error).rstrip('.')}."
            self.give_up(STOPPED if stop.reason else cause)

    def _examine(self, outcome: Outcome, meter: Meter) -> Outcome:
        details, limiter = outcome.details, outcome.limiter
        try:
            details.diff = self.kept(diff := self.workspace.diff())
            solutions = self._context.shared(Solutions)
            solutions.compare(self._bench.suite, self.task, self.workspace, diff, details, self.kept)
        except GitError as error:
            details.warning = f"{details.warning or ''} No diff could be taken: {error}.".lstrip()
        if outcome.status == "failed" and not limiter:
            self._require_start(outcome, meter)
        if outcome.status == "ok":
            ended = self._verify(details)
            if ended.cut_by == "stop":
                raise Incomplete(STOPPED)
            self._require_sight(ended)
            limiter = limiter or ended.cut_by
        self._require_verifier()
        details.warning = self.kept(details.warning or "")
        log, self.workspace.snapshot.log = self.workspace.snapshot.log, ""
        details.setup_output = self.kept(log, _LOG_CHARACTERS)
        return dataclasses.replace(outcome, limiter=limiter)

    def _require_start(self, outcome: Outcome, meter: Meter) -> None:
        """An agent that left no trace of work, and says that it could not start, has no score."""
        details = outcome.details
        if details.diff or details.events or details.tokens or meter.totals()["cost_usd"]:
            return
        ended = Ended(details.exit_code, outcome.output or "", details.stderr or "")
        named = self._side.files_named(self._bench.suite, self.task)
        if cause := why_not_started(self.workspace, ended, named):
            raise Rejected(f"The agent of {self._side.subject} did not start: {cause}", _START_HINT)

    def _verify(self, details: Details) -> Ended:
        try:
            return self._context.shared(Verifier).verify(self.workspace, self.task, details, self.kept)
        except (OSError, InputError) as error:
            self.give_up(f"The tests of {self.task.id} could not be put in place: {str(error).rstrip('.')}.")

    def _require_sight(self, verified: Ended) -> None:
        """Only of the verifier's own files, since the agent's code may look for others."""
        named = paths_in_folder(self.task.verify, self._bench.suite.folder)
        missed = hidden_needs(self.workspace, verified, named)
        if own := [path for path in missed if any(path.is_relative_to(file.parent) for file in named)]:
            self.give_up(f"The verify command of {self.task.id} can't work. {hides(own, VERIFY_ADVICE)}")

    def _require_verifier(self) -> None:
        """It is read from the user's disk for each trial, where a switch of branches can take it away."""
        if problem := verifier_problem(self._bench.suite, self.task.id):
            self.give_up(problem)
