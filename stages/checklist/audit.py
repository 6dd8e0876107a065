"""The check of the judge by an audit's probes, and by its agreement with people's labels."""

import polars as pl

from worthit.spec import figures
from worthit.stages.checklist.finding import Finding
from worthit.stages.rank import Ranked
from worthit.stats.label_agreement import LABELS, label_status, mean_agreement
from worthit.stats.levels import Status, worst


def audit(ranked: Ranked) -> Finding | None:
    facts = ranked.facts
    statuses: dict[str, Status] = {row["probe"]: row["status"] for row in facts.audits}
    if facts.people:  # Labels count as they are now, wherever they were made, and whether or not an audit has run.
        statuses.pop(LABELS, None)
        if status := _by_labels(ranked):
            statuses[LABELS] = status
    if not statuses:
        return None
    status = worst(statuses.values())
    probes = sorted(probe for probe, own in statuses.items() if own == status)
    outcome = {"pass": "passed", "warn": "is in doubt on", "fail": "failed"}[status]
    more = "See the view `audits`."
    if facts.people and probes == [LABELS]:
        more = f"It agrees with {_share(facts.people.votes)} of people's labels."
    remedy = None if status == "pass" else "Fix the rubrics or change the judge, and judge the run again."
    return Finding(status, f"The judge {outcome} these probes: {', '.join(probes)}. {more}", remedy)


def disagreement(ranked: Ranked) -> str | None:
    """If people's labels fail the judge, why."""
    people = ranked.facts.people
    return f"it agrees with only {_share(people.votes)} of them" if people and _by_labels(ranked) == "fail" else None


def _by_labels(ranked: Ranked) -> Status | None:
    if not (people := ranked.facts.people) or people.votes.is_empty():
        return None
    status, _ = label_status(people.votes)
    # A judge that errs often does no harm where people's labels show the same result by themselves.
    corrected = ranked.people.overall if ranked.people else []
    is_confirmed = len(corrected) == len(ranked.overall()) > 0 and all(row.is_confirmed for row in corrected)
    return "warn" if status == "fail" and is_confirmed else status


def _share(votes: pl.DataFrame) -> str:
    return figures.percent(mean_agreement(votes))
