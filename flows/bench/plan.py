"""An agent benchmark as a plan."""

from worthit.runtime.plan import RunPlan, judges_for
from worthit.runtime.subjects import coding_agents
from worthit.spec.agents.bench import AgentBench
from worthit.spec.agents.task import RepositoryTask


def plan_bench(bench: AgentBench) -> RunPlan:
    suite, settings = bench.suite, bench.settings
    tasks = {id: RepositoryTask.of(task, suite.verifier_digests[id]) for id, task in suite.tasks.items()}
    return RunPlan(
        flow="agent-bench",
        # Parallel agents must not wait for each other's requests, since that would count as their time.
        settings=settings.model_copy(update={"concurrency": settings.concurrency * settings.jobs}),
        tasks=tasks,
        subjects=list(coding_agents(bench)),
        judges=judges_for(tasks.values(), settings.judge_model),
        is_serial=bench.kind != "study" and settings.jobs == 1,
    )
