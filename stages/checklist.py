"""The checklist stage: says whether a ranked result may be relied on."""

from worthit.analysis.agents.checks import AGENT_CHECKS, evidence_of
from worthit.analysis.checklist import run_checks
from worthit.analysis.sweep_checks import SWEEP_CHECKS
from worthit.report.data import Checklist
from worthit.stages.rank import Ranked


def checklist(ranked: Ranked) -> Checklist:
    facts = ranked.facts
    if facts.has_sides:
        return Checklist._of(run_checks(AGENT_CHECKS, evidence_of(facts)))
    return Checklist._of(run_checks(SWEEP_CHECKS, facts))
