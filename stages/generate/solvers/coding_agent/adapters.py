"""The command that a task starts, and what its ending means, for a named agent or any other."""

from worthit.processes.commands import Ended
from worthit.spec.agents.bench import AgentSubject
from worthit.spec.agents.manifest import AgentTask, Command, KnownAgent, Suite
from worthit.stages.generate.solvers.coding_agent import claude, codex
from worthit.stages.generate.solvers.coding_agent.json_output import messages_in
from worthit.stages.generate.solvers.coding_agent.metrics import Account, Metrics
from worthit.stages.generate.solvers.coding_agent.outages import OUTAGE_EXIT_CODE, is_outage

_READERS = {"claude": claude.account, "codex": codex.account}
_LINES_QUOTED = 5


def named_agent(suite: Suite, task: AgentTask, side: AgentSubject) -> KnownAgent | None:
    agent = side.agent_for(suite, task)
    return None if isinstance(agent, Command) else agent


def command_for(
    suite: Suite, task: AgentTask, side: AgentSubject, clone: str = "<clone>", proxy: str | None = None
) -> list[str]:
    if isinstance(agent := side.agent_for(suite, task), Command):
        return agent.filled(suite.folder, task.prompt)
    words = claude.command(side) if agent == "claude" else codex.command(side, clone, proxy)
    return [*words, "--", str(task.prompt)]


def account_of(agent: KnownAgent | None, ended: Ended) -> Account:
    if not agent:
        if ended.code != OUTAGE_EXIT_CODE or ended.cut_by:
            return Account(Metrics(), {})
        said = _last_lines(ended.stderr) or _last_lines(ended.stdout)
        return Account(
            Metrics(), {}, f"It exited with {OUTAGE_EXIT_CODE}, which signals an outage. {said}".strip(), True
        )
    if account := _READERS[agent](list(messages_in(ended.stdout)), ended):
        return account
    if ended.is_success:
        return Account(Metrics(), {}, warning=f"{agent} printed no result as JSON, so its tokens and cost are unknown.")
    text = ended.stderr if ended.stdout.lstrip().startswith(("{", "[")) else ended.stdout + ended.stderr
    error = None if ended.cut_by else _last_lines(text)
    return Account(Metrics(), {}, error, bool(error and is_outage(error)))


def _last_lines(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-_LINES_QUOTED:])
