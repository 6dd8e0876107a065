"""What to use, in one sentence. It names a subject only if a test supports it."""

from worthit.analysis.facts import Facts
from worthit.report import figures
from worthit.report.conclusion import price_of, spread_of
from worthit.report.data import Ranking, ReportData
from worthit.spec.task import OVERALL


def choice(facts: Facts, report: ReportData, in_headline: str | None) -> str | None:
    """The headline comes next, and already gives the gain and the cost of the subject `in_headline`."""
    is_gate = report.sequential and report.sequential.against
    if not report.checklist.publishable or len(facts.overall) < 2 or is_gate or report.status == "running":
        return None
    rows, baseline = report.rankings[OVERALL], facts.baseline
    chosen = next((row for row in rows if (best := report.cheapest_good_enough) and row.subject == best.subject), None)
    winners = [row for row in rows if row.verdict == "better"]

    def use(row: Ranking, instead: str = "") -> str:
        price = "" if row.cost_ratio is None else f", for {price_of(row, report.cost_unit)}"
        evidence = f": it scored {figures.signed(row.paired_delta)} against {baseline}{spread_of(row)}{price}"
        return f"Use {row.subject}{instead}{evidence * (row.subject != in_headline)}."

    # A pattern's win may come from its extra calls alone.
    unproven = {test.subject for test in report.controls if test.verdict != "better"}
    near = f"no more than {facts.run['margin']:g} below every other subject"
    if chosen and chosen.subject == baseline:
        return f"Keep {baseline}{f': it is shown to be {near}' * bool(winners)}."
    if chosen and chosen.subject in unproven:
        return f"{chosen.subject} is good enough: it is shown to be {near}."
    if chosen:
        return use(chosen) if baseline else f"Use {chosen.subject}: it is shown to be {near}."
    if not baseline:
        return None
    gains = [row for row in winners if row.subject not in unproven]
    # The sequential test allows for rare failures, so there an equivalent subject is good enough.
    savings = [row for row in rows if facts.test and row.verdict == "equivalent" and row.subject == in_headline]
    if better := gains or savings:
        # The cheapest that the best is not shown to beat, or else the one with the largest gain.
        guess = report.recommendation and report.recommendation.subject
        return use(min(better, key=lambda row: row.subject != guess), f" rather than {baseline}")
    is_open = report.still_open or any(row.verdict == "inconclusive" for row in rows)
    return None if winners else f"Keep {baseline}{' for now' * bool(is_open)}."
