"""A fresh clone and an empty home. The verify command runs here too, since it needs the clone."""

import contextlib
import dataclasses
from collections.abc import Awaitable, Callable, Iterator
from functools import cached_property
from typing import NoReturn

from worthit.models.faults import Rejected
from worthit.processes.commands import Ended
from worthit.processes.git import GitError
from worthit.readers.manifest import verifier_problem
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import CodingAgent
from worthit.spec.agents.task import RepositoryTask
from worthit.spec.errors import STOPPED, Incomplete, InputError
from worthit.spec.secrets import Secrets
from worthit.stages.generate.environments.repository import inheritance
from worthit.stages.generate.environments.repository.confinement import BrokenSandbox, Confinement
from worthit.stages.generate.environments.repository.scratch import scratch_base, scratch_folder
from worthit.stages.generate.environments.repository.verification import Verifier
from worthit.stages.generate.environments.repository.workspace import SetupFailed, Workspace
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.metering import Connection
from worthit.stages.generate.outcome import Outcome
from worthit.warehouse.details import Details

KEPT_CHARACTERS = 64_000
ERROR_CHARACTERS = 1000
_SETUP_HINT = "The `bench validate` command tries each task without an agent."


class RepositoryEnvironment:
    workspace: Workspace

    def __init__(self, context: RunContext, task: RepositoryTask, agent: CodingAgent) -> None:
        self.task = task.source
        self._context = context
        self._bench, self._side = agent.bench, agent.side
        self.connection = Connection(context) if agent.is_metered else None
        self._cleanup = contextlib.ExitStack()

    async def work(self, solve: Callable[[], Awaitable[Outcome]], meter: Meter) -> Outcome:
        try:
            await self._context.in_thread(self._prepare)
            return await self._context.in_thread(self._examine, await solve())
        except BrokenSandbox as error:
            self.give_up(self.kept(str(error)))

    def close(self) -> None:
        self._context.trial_threads.submit(self._cleanup.close)

    def kept(self, text: str, limit: int = KEPT_CHARACTERS) -> str:
        """The first cut bounds the work of masking, and the second drops any secret that the first cut in two."""
        return _clipped(self._secrets.mask_log(_clipped(text, 16 * KEPT_CHARACTERS)), limit)

    def give_up(self, message: str) -> NoReturn:
        """For a fault of the set-up, which would hit the next trial too."""
        self._context.stop.request("error", message)
        raise Incomplete(message)

    @cached_property
    def _secrets(self) -> Secrets:
        """First read when the agent has ended, so a login that it renewed is among them."""
        return Secrets(self._secret_values())

    def _secret_values(self) -> Iterator[str]:
        return inheritance.secret_values(self._bench, self._side, self.task, self._credentials, self.workspace.home)

    def _prepare(self) -> None:
        stop, bench, suite = self._context.stop, self._bench, self._bench.suite
        confinement = Confinement.of(suite, bench.project) if bench.settings.sandbox else None
        env, configuration = inheritance.environment(bench, self._side), self._side.configuration
        self._require_verifier()
        try:
            credentials = self._credentials = inheritance.credential_files(bench.auth)
            if self.connection:  # For setup and verify too, since they run code that the agent can change.
                env, credentials = self.connection.environment(env), inheritance.without_model_logins(credentials)
                home = inheritance.without_model_logins(configuration.home)
                configuration = dataclasses.replace(configuration, home=home)
            folder = self._cleanup.enter_context(scratch_folder(scratch_base(suite.repository)))
            self.workspace = Workspace(folder, suite, self.task, env, confinement, lambda: bool(stop.reason))
            self.workspace.prepare(configuration, credentials)
            if self.connection:  # Whatever the agent reads may end up in a request, and those are stored.
                self._context.secrets.add(self._secret_values())
        except SetupFailed as error:
            if stop.reason:
                raise Incomplete(STOPPED) from None
            # The cause may lie in this task alone, so the others go on.
            raise Rejected(self.kept(str(error), ERROR_CHARACTERS), _SETUP_HINT) from None
        except (OSError, InputError) as error:
            cause = f"A trial's clone and home could not be set up: {str(error).rstrip('.')}."
            self.give_up(STOPPED if stop.reason else cause)

    def _examine(self, outcome: Outcome) -> Outcome:
        details, limiter = outcome.details, outcome.limiter
        warning = details.warning or ""
        try:
            details.diff = self.kept(self.workspace.diff())
        except GitError as error:
            warning = f"{warning} No diff could be taken: {error}.".lstrip()
        if outcome.status == "ok":
            ended = self._verify(details)
            if ended.cut_by == "stop":
                raise Incomplete(STOPPED)
            limiter = limiter or ended.cut_by
        self._require_verifier()
        details.warning = self.kept(warning)
        return dataclasses.replace(outcome, limiter=limiter)

    def _verify(self, details: Details) -> Ended:
        try:
            return self._context.shared(Verifier).verify(self.workspace, self.task, details, self.kept)
        except (OSError, InputError) as error:
            self.give_up(f"The tests of {self.task.id} could not be put in place: {str(error).rstrip('.')}.")

    def _require_verifier(self) -> None:
        """It is read from the user's disk for each trial, where a switch of branches can take it away."""
        if problem := verifier_problem(self._bench.suite, self.task.id):
            self.give_up(problem)


def _clipped(text: str, limit: int) -> str:
    """Mostly the end, where the errors are."""
    if len(text) <= limit:
        return text
    gap, head = "\n[… the middle is left out …]\n", limit // 4
    return text[:head] + gap + text[head + len(gap) - limit :]
