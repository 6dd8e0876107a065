"""The runs of one name over time, and the diff of two."""

from fastapi import APIRouter, Response

from worthit.api import browsing
from worthit.spec.task import OVERALL
from worthit.ui import charts
from worthit.ui.rendering import Slice
from worthit.ui.visit import Visit

router = APIRouter()


@router.get("/history")
def history(visit: Visit, name: str = "", category: str = OVERALL, page: int = 1) -> Response:
    trend, runs = browsing.history(name or None, category, visit.home)
    if not trend:
        return visit.page("history", trend=None)
    steps = list(zip([None, *trend.nights], trend.nights, strict=False))[::-1]
    return visit.page(
        "history",
        trend=trend,
        runs=runs,
        judging_of={run.run_id: run.judging_id for run in runs},
        steps=steps,
        shown=Slice.of(steps, page),
        score_chart=charts.scores_over_time(trend),
        cost_chart=charts.costs_over_time(trend),
    )


@router.get("/diff")
def diff(
    visit: Visit, a: str | None = None, b: str | None = None, judging_a: str | None = None, judging_b: str | None = None
) -> Response:
    found = browsing.stored_diff((a, judging_a), (b, judging_b), visit.home)
    return visit.page("diff", diff=found, chart=charts.changes(found))
