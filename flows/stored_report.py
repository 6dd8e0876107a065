"""A stored run's report comes from the same last two stages as a live run's. It needs neither Prefect nor litellm."""

from collections.abc import Sequence
from typing import Any

from worthit.report.build import build_report
from worthit.report.run.report import Report
from worthit.stages.checklist import Checked, checklist
from worthit.stages.rank import rank
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.records import ConclusionRecord, to_json
from worthit.warehouse.store import Store

_OF_A_GATE = {"reference_run_id", "outcome", "headline", "is_unchanged", "shows_a_decline"}


def read_report(
    store: Store, run_id: str, judging_id: str, baseline: str | None = None, by: Sequence[str] = ()
) -> Report:
    return build_report(checklist(rank(read_facts(store, run_id, judging_id, baseline), by)))


def conclusions(checked: Checked) -> list[ConclusionRecord]:
    """What the last two stages found, as a snapshot for SQL and for lists of runs."""
    ranked, report = checked.ranked, build_report(checked)
    answer = {"choice": report.choice, "headline": report.headline}
    is_held = ranked.gate and ranked.gate.reference
    rows: dict[Any, list[dict[str, Any]]] = {
        "verdicts": [comparison.row() for comparison in ranked.comparisons],
        "effects": ranked.effects,
        "checks": [check.model_dump() for check in report.checklist.checks],
        "decision": [ranked.decision.model_dump(by_alias=False) | answer],
        "gate": [report.gate.model_dump(by_alias=False, include=_OF_A_GATE)] if report.gate and is_held else [],
    }
    return [
        ConclusionRecord(run_id=report.run_id, judging_id=report.judging_id, kind=kind, rows=to_json(found))
        for kind, found in rows.items()
        if found or kind == "verdicts"
    ]
