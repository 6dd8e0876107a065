"""A coding agent: a command that works in a repository's clone."""

import dataclasses
import functools
from typing import Any

from worthit.processes.commands import Ended
from worthit.runtime.context import RunContext
from worthit.runtime.subjects import CodingAgent
from worthit.spec.agents.manifest import KnownAgent
from worthit.spec.agents.project import PROJECT_FILE
from worthit.spec.errors import STOPPED, Incomplete
from worthit.spec.secrets import masked
from worthit.stages.generate.environments.repository import ERROR_CHARACTERS, RepositoryEnvironment
from worthit.stages.generate.meter import BudgetLimit, Meter
from worthit.stages.generate.outcome import Outcome
from worthit.stages.generate.solvers.coding_agent import claude, codex
from worthit.stages.generate.solvers.coding_agent.activity import READERS, STREAM_CHARACTERS, part_uses
from worthit.stages.generate.solvers.coding_agent.adapters import account_of, command_for, named_agent
from worthit.stages.generate.solvers.coding_agent.metered import run_metered
from worthit.stages.generate.solvers.coding_agent.metrics import Account, Metrics, read_metrics
from worthit.stages.generate.solvers.coding_agent.outages import is_about_login
from worthit.stages.generate.solvers.coding_agent.stream import Activity, run_streamed
from worthit.warehouse.details import Details
from worthit.warehouse.records import CallRecord, now, to_json

_PROBE_LIMIT_S = 30
_LOGIN_HINT = f" (A trial's home is empty, so a login has to be passed in by `auth` in {PROJECT_FILE}.)"


class CodingAgentSolver:
    lane = "agents"

    def __init__(self, context: RunContext, agent: CodingAgent) -> None:
        self.width = agent.bench.settings.jobs
        self._context = context
        self._suite, self._side = agent.bench.suite, agent.side
        self._label = f"{agent.name}: " if agent.bench.kind != "bench" else ""
        self._is_sandbox_probed = self._lacks_own_sandbox = False

    async def solve(self, environment: RepositoryEnvironment, meter: Meter) -> Outcome:
        task, workspace, connection = environment.task, environment.workspace, environment.connection
        agent = named_agent(self._suite, task, self._side)
        await self._context.in_thread(self._set_up, agent, environment)
        clone = str(workspace.inside(workspace.clone))
        command = command_for(self._suite, task, self._side, clone, connection.url if connection else None)
        if agent == "codex" and self._lacks_own_sandbox:
            command = codex.without_own_sandbox(command)
        started_at = now()
        run = functools.partial(self._context.in_thread, self._run, environment, agent, command, meter)
        budget_usd = self._side.setup.budget_usd
        async with environment.with_the_proxy():
            ended, activity = await (run_metered(run, connection, meter, budget_usd) if connection else run())
        account = account_of(agent, ended)
        written, warning = read_metrics(workspace.metrics)
        metrics = account.metrics.model_copy(update=written.model_dump(exclude_none=True))
        warnings = [account.warning and self._label + account.warning, warning]
        if agent == "codex" and self._lacks_own_sandbox:
            warnings.append(codex.NO_OWN_SANDBOX)
        if meter.calls:
            totals = meter.totals()
            tokens = None if totals["input_tokens"] is None else totals["input_tokens"] + (totals["output_tokens"] or 0)
            metrics = metrics.model_copy(update={"cost_usd": totals["cost_usd"], "tokens": tokens})
        else:
            warnings += [f"{self._label}No model call went through the meter."] * bool(connection)
            usage: dict[str, Any] = account.usage
            # The use is a row in `calls`, so that all spending is summed in one place.
            call = CallRecord(
                kind="subject",
                role="agent",
                model=metrics.model,
                request=to_json({"command": masked(command)}),
                cost_usd=0 if ended.code is None else metrics.cost_usd,
                finish_reason=ended.cut_by or metrics.limiter,
                started_at=started_at,
                duration_ms=ended.duration_ms,
                **usage,
                **meter.ids,
            )
            meter.record(call)
        limit = meter.fault.result() if meter.fault.done() else None
        outcome = self._outcome(environment, agent, ended, account, limit)
        details = Details(
            exit_code=ended.code,
            tokens=metrics.tokens,
            interventions=metrics.interventions,
            model=metrics.model,
            command=str(task.run.masked()) if task.run else None,
            stderr=environment.kept(ended.stderr),
            warning=" ".join(filter(None, warnings)),
        )
        await self._context.in_thread(self._keep_activity, environment, agent, ended, activity, meter, details)
        limiter = outcome.limiter or metrics.limiter or self._over_budget(metrics)
        output = environment.kept(account.output or ("" if details.events else ended.stdout))
        return dataclasses.replace(outcome, output=output, limiter=limiter, details=details)

    def _run(
        self, environment: RepositoryEnvironment, agent: KnownAgent | None, command: list[str], meter: Meter
    ) -> tuple[Ended, Activity]:
        if agent:
            return run_streamed(environment.workspace, command, meter.fault.done, READERS[agent])
        named = self._side.files_named(self._suite, environment.task)
        return environment.workspace.start(command, named, meter.fault.done), Activity()

    def _keep_activity(
        self,
        environment: RepositoryEnvironment,
        agent: KnownAgent | None,
        ended: Ended,
        activity: Activity,
        meter: Meter,
        details: Details,
    ) -> None:
        prompt, kept = environment.task.prompt or "", environment.kept
        details.parts = part_uses(agent, activity, self._side.configuration, prompt, ended.stderr, kept)
        if activity.opening:
            details.events = kept(ended.stdout, STREAM_CHARACTERS)
        if not meter.tools.uses:  # Or else the meter has seen the same calls.
            for call in activity.calls.values():
                meter.tools.add_streamed(call.name, call.arguments, call.result, kept)

    def _outcome(
        self,
        environment: RepositoryEnvironment,
        agent: KnownAgent | None,
        ended: Ended,
        account: Account,
        limit: Exception | None,
    ) -> Outcome:
        """`limit` is what the meter stopped the agent for."""
        if limit:
            limiter = "budget" if isinstance(limit, BudgetLimit) else "turns"
            return Outcome("failed", error=str(limit), limiter=limiter, duration_ms=ended.duration_ms)
        if ended.cut_by == "stop":
            raise Incomplete(STOPPED)
        if account.setup_fault:
            environment.give_up(environment.kept(account.setup_fault))
        said = account.error and environment.kept(account.error, ERROR_CHARACTERS)
        if account.is_outage:
            hint = _LOGIN_HINT * is_about_login(str(account.error))
            raise Incomplete(f"{agent or 'The agent'} could not work on {environment.task.id}: {said}{hint}")
        if ended.is_success:
            return Outcome("ok", duration_ms=ended.duration_ms)
        error = " ".join(filter(None, [f"The agent {environment.workspace.ending(ended)}.", said]))
        return Outcome("failed", error=error, limiter=ended.cut_by, duration_ms=ended.duration_ms)

    def _set_up(self, agent: KnownAgent | None, environment: RepositoryEnvironment) -> None:
        workspace, configuration = environment.workspace, self._side.configuration
        # A command of the user's own may well start Claude Code.
        if agent == "claude" or (not agent and claude.has_settings(configuration)):
            try:
                claude.trust(workspace.inside(workspace.clone), workspace.home)
            except OSError as error:
                environment.give_up(f"A trial's home could not be set up: {error}.")
        if agent == "codex" and not self._is_sandbox_probed and (probe := codex.sandbox_probe(configuration)):
            if fault := codex.probe_fault(workspace.start(probe, limit_s=_PROBE_LIMIT_S)):
                if not workspace.tools.confinement or codex.chooses_sandbox(configuration):
                    environment.give_up(environment.kept(fault))
                self._lacks_own_sandbox = True
            self._is_sandbox_probed = True

    def _over_budget(self, metrics: Metrics) -> str | None:
        budget_usd = self._side.setup.budget_usd
        return "budget" if budget_usd and (metrics.cost_usd or 0) > budget_usd * (1 + 1e-9) else None
