"""A stored run's report comes from the same last two stages as a live run's. It needs neither Prefect nor litellm."""

from worthit.report.build import build_report
from worthit.report.report import Report
from worthit.stages.checklist import checklist
from worthit.stages.rank import rank
from worthit.warehouse.store import Store


def read_report(store: Store, run_id: str, judging_id: str, baseline: str | None = None) -> Report:
    ranked = rank(store, run_id, judging_id, baseline)
    return build_report(*ranked, checklist(ranked))
