from worthit.patterns.best_of_n import best_of_n
from worthit.patterns.cascade import cascade
from worthit.patterns.debate import debate
from worthit.patterns.mixture_of_agents import mixture_of_agents
from worthit.patterns.parallel_tasks import parallel_tasks
from worthit.patterns.plan_and_execute import plan_and_execute
from worthit.patterns.round_robin import round_robin
from worthit.patterns.routed_specialists import routed_specialists
from worthit.patterns.self_consistency import self_consistency
from worthit.patterns.self_refine import self_refine
from worthit.patterns.single_generator import single_generator
from worthit.patterns.supervisor import supervisor
from worthit.spec.registry import Registry


def default_registry() -> Registry:
    """A new registry of the built-in patterns. Adding to it changes no other."""
    registry = Registry()
    registry.add(single_generator)
    registry.add(supervisor)
    registry.add(plan_and_execute)
    registry.add(parallel_tasks)
    registry.add(debate)
    registry.add(round_robin)
    registry.add(routed_specialists)
    registry.add(self_refine)
    registry.add(best_of_n)
    registry.add(self_consistency)
    registry.add(mixture_of_agents)
    registry.add(cascade)
    return registry
