"""The checklist stage: says whether a ranked result may be relied on, and withholds the decision if not."""

import dataclasses
from typing import NamedTuple

from worthit.stages.checklist.arena import AGENT_CHECKS, evidence_of
from worthit.stages.checklist.audit import audit
from worthit.stages.checklist.finding import Finding, run_checks
from worthit.stages.checklist.leaks import LEAK_CHECKS
from worthit.stages.checklist.people import people
from worthit.stages.checklist.search import fair_search
from worthit.stages.checklist.sweep import SWEEP_CHECKS
from worthit.stages.rank import Ranked
from worthit.stages.rank.decision import withheld

JUDGE_CHECKS = {"audit": audit, "people": people}


class Checked(NamedTuple):
    ranked: Ranked
    findings: dict[str, Finding]


def checklist(ranked: Ranked) -> Checked:
    facts, decision = ranked.facts, ranked.decision
    findings = run_checks(AGENT_CHECKS, evidence_of(facts)) if facts.has_sides else run_checks(SWEEP_CHECKS, facts)
    findings |= run_checks({"search": fair_search}, facts)
    findings |= run_checks(LEAK_CHECKS, facts.agent_trials.attempts)
    findings |= run_checks(JUDGE_CHECKS, ranked)
    if facts.ending.status == "running":
        decision = withheld("running", facts.baseline)
    elif facts.is_waiting:
        decision = withheld("waiting", facts.baseline)
    elif decision.reason != "no-scores" and any(finding.status == "fail" for finding in findings.values()):
        decision = withheld("failed-check", facts.baseline)
    return Checked(dataclasses.replace(ranked, decision=decision), findings)
