"""Builds a report from what the rank and checklist stages found."""

import dataclasses
from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Any

import polars as pl

from worthit.report.agents.rubric import rubric_scores
from worthit.report.agents.run import agent_report, agent_warnings
from worthit.report.agents.study import study_report
from worthit.report.batches import Batch
from worthit.report.gate.build import build_gate, gate_warnings
from worthit.report.gate.data import Gate
from worthit.report.run import answer
from worthit.report.run.agreement import agreement_of
from worthit.report.run.data import Checklist, ControlTest, JudgeAgreement, Ranking, Spending, Stat, Timing
from worthit.report.run.effects import effect_of, reversal_warnings
from worthit.report.run.labels_and_fields import BY_SUBJECT, labels_and_fields
from worthit.report.run.next_steps import next_steps
from worthit.report.run.notices import notices, notices_in_checklist
from worthit.report.run.pairs import pairwise_of
from worthit.report.run.people import people_figures, people_of
from worthit.report.run.report import Report
from worthit.report.run.search_answer import search_choice, search_part
from worthit.report.run.sequential import sequential_part
from worthit.report.spend import run_spend
from worthit.spec.task import OVERALL
from worthit.stages.checklist import Checked
from worthit.stages.rank import Ranked
from worthit.stages.rank.costs import control_ratio
from worthit.stages.rank.rankings import Place, escalated_shares, pass_all_rates
from worthit.stats.agreement import agreement
from worthit.stats.outcome import Method
from worthit.warehouse.facts import Facts
from worthit.warehouse.lookup import require_known

_STAGES = ("generate", "judge", "aggregate", "rank", "checklist")


def build_report(checked: Checked) -> Report:
    ranked, checklist = checked.ranked, Checklist._of(checked.findings)
    facts, decision = ranked.facts, ranked.decision
    run, judging = facts.run, facts.judging
    method: Method = "sequential" if facts.monitor else "fixed"
    effects, controls = [effect_of(row, ranked.costs.unit) for row in ranked.effects], _controls(ranked)
    own_spend = facts.spend.filter(pl.col("kind") != "imported")
    gate = build_gate(ranked.gate) if ranked.gate else None
    is_all_agreement = facts.tasks["is_agreement"].all() and facts.tasks.height > 0
    by_agreement = {*facts.tasks.filter("is_agreement")["category"], *[OVERALL] * is_all_agreement}
    report = Report(
        **{key: run[key] for key in ("run_id", "name", "kind", "started_at", "model")},
        **{key: judging[key] for key in ("judging_id", "judge_model", "max_cost_usd")},
        **{key: getattr(facts.ending, key) for key in ("status", "stop_reason")},
        judging_status=judging["status"],
        runs=run["repetitions"],
        subjects=list(facts.kinds),
        categories=facts.categories,
        baseline_subjects=facts.subjects.filter("is_baseline")["subject"].to_list(),
        primary_baseline=facts.baseline,
        method=method,
        sequential=sequential_part(ranked, facts.monitor, gate) if facts.monitor else None,
        gate=gate,
        tasks=facts.tasks.height,
        groups=facts.tasks["group"].n_unique(),
        log=facts.settings.get("log_summary"),
        agreement=agreement_of(facts),
        pairwise=pairwise_of(ranked),
        people=people_of(ranked),
        decision=decision,
        **_answer(ranked, controls, checklist, gate),
        advice=answer.advice(ranked),
        cheapest_good_enough=decision.cheapest_good_enough,
        still_open=decision.still_open,
        settle_first=decision.settle_first,
        effects=effects,
        stats=_stats(facts),
        rankings=_rankings(ranked, None, method, by_agreement),
        slices={
            column: _rankings(ranked, column, method, by_value if is_all_agreement else ())
            for column, by_value in ranked.slices.items()
        },
        label_column=ranked.label_column,
        is_by_label=ranked.is_by_label,
        **labels_and_fields(ranked),
        cost_unit=ranked.costs.unit,
        controls=controls,
        judge_agreement=_judge_agreement(facts),
        checklist=checklist,
        spending=[Spending(**row) for row in facts.subject_calls],
        run_spend=run_spend(facts.run_spend),
        is_rejudging=facts.is_rejudging,
        total_cost_usd=None if own_spend.is_empty() and run["kind"] == "import" else _total_cost(own_spend),
        saved_usd=round(float(own_spend["saved_usd"].sum()), 12) or None,
        batches=[Batch(**row) for row in facts.batches],
        imported_cost_usd=_total_cost(facts.spend.filter(kind="imported")) if run["kind"] == "import" else None,
        judge_cost_usd=_total_cost(facts.spend.filter(kind="judge")),
        is_cost_partial=bool(facts.spend["unpriced_calls"].sum()),
        budget_exceeded=judging["budget_exceeded"],
        warnings=[*notices(facts), *reversal_warnings(effects), *(gate_warnings(ranked.gate) if ranked.gate else [])],
        warnings_in_checklist=notices_in_checklist(facts),
        timing=_timing(facts.timings),
        home=facts.home,
    )
    report = report.model_copy(update={"next_steps": next_steps(facts, report)})
    if not facts.is_of_agents:
        return report
    own = {"rubric": rubric_scores(ranked), "warnings": [*report.warnings, *agent_warnings(facts)]}
    return (agent_report if facts.has_sides else study_report)(ranked, report.model_copy(update=own))


def _answer(ranked: Ranked, controls: list[ControlTest], checklist: Checklist, gate: Gate | None) -> dict[str, Any]:
    decision, search = ranked.decision, ranked.facts.search
    part = search_part(ranked, search) if search else None
    if search and part and decision.subject:
        return {"choice": search_choice(ranked, search, part), "headline": part.headline(), "search": part}
    headline = answer.headline(ranked, controls, checklist, gate)
    return {"choice": answer.choice(decision), "headline": headline, "search": part}


def _controls(ranked: Ranked) -> list[ControlTest]:
    tests = {name: row.row() for name, row in ranked.overall("control").items()}
    return [
        ControlTest(**(tests.get(row["subject"], {}) | row | {"cost_ratio": control_ratio(ranked.facts, row)}))
        for row in ranked.facts.controls.to_dicts()
    ]


def _total_cost(spend: pl.DataFrame) -> float | None:
    """The sum of what is known, or None if nothing is but that some calls were free."""
    known = round(float(spend["cost_usd"].sum()), 12)
    return None if spend["unpriced_calls"].sum() and not known else known


def sliced(report: Report, categories: Sequence[str], subjects: Sequence[str]) -> Report:
    """Shows a part. No figure is recomputed, so no family of tests shrinks."""
    require_known("category", categories, [*report.categories, OVERALL])
    require_known("subject", subjects, report.subjects)
    buckets = {*(categories or report.categories), OVERALL}
    shown = {*(subjects or report.subjects)}
    return report.model_copy(
        update={
            "categories": [category for category in report.categories if category in buckets],
            "subjects": [subject for subject in report.subjects if subject in shown],
            "stats": [stat for stat in report.stats if stat.category in buckets and stat.subject in shown],
            "rankings": {
                bucket: [row for row in rows if row.subject in shown]
                for bucket, rows in report.rankings.items()
                if bucket in buckets
            },
            "slices": {
                column: {value: [row for row in rows if row.subject in shown] for value, rows in by_value.items()}
                for column, by_value in report.slices.items()
            },
            **{key: {name: own for name, own in getattr(report, key).items() if name in shown} for key in BY_SUBJECT},
            "rubric": [row for row in report.rubric if row.subject in shown],
            "spending": [row for row in report.spending if row.subject in shown],
            "controls": [control for control in report.controls if control.subject in shown],
        }
    )


def _stats(facts: Facts) -> list[Stat]:
    pass_all = pass_all_rates(facts.trials, facts.run["repetitions"])
    escalated = escalated_shares(facts.trials)
    buckets = {bucket: n for n, bucket in enumerate([*facts.categories, OVERALL])}
    return [
        Stat(
            **row,
            category=row["bucket"],
            pass_all_rate=pass_all.get((row["bucket"], row["subject"])),
            escalated_share=escalated.get((row["bucket"], row["subject"])),
            failed_trials=row["trials"] - row["successful_trials"],
            unscored_trials=row["trials"] - row["scored_trials"],
        )
        for row in sorted(facts.stats.to_dicts(), key=lambda row: (row["position"], buckets[row["bucket"]]))
    ]


def _rankings(
    ranked: Ranked, column: str | None, method: Method, by_agreement: Container[str]
) -> dict[str, list[Ranking]]:
    places = ranked.slices[column] if column else ranked.rankings

    def row(bucket: str, place: Place) -> Ranking:
        own: dict[str, Any] = {
            "method": method,
            "credible": bool(place.credible),
            "is_credible_withheld": place.credible is None,
        }
        own |= people_figures(ranked, column, bucket, place.subject)
        return Ranking(**(place.against_baseline | vars(place) | own), is_agreement=bucket in by_agreement)

    return {bucket: [row(bucket, place) for place in rows] for bucket, rows in places.items()}


def _judge_agreement(facts: Facts) -> JudgeAgreement | None:
    if facts.panel_votes.is_empty():
        return None
    return JudgeAgreement(**dataclasses.asdict(agreement(facts.panel_votes, ["trial_id", "criterion"])))


def _timing(rows: list[dict[str, Any]]) -> Timing:
    """Stages run side by side, and the total counts such time once."""
    spent: dict[str, float] = defaultdict(float)
    overlap_ms = reached_ms = 0.0
    rows = sorted(rows, key=lambda row: row["started_at"])
    for row in rows:
        spent[row["stage"]] += row["duration_ms"]
        start_ms = (row["started_at"] - rows[0]["started_at"]).total_seconds() * 1000
        overlap_ms += min(max(0, reached_ms - start_ms), row["duration_ms"])
        reached_ms = max(reached_ms, start_ms + row["duration_ms"])
    stages = {name: round(spent[name], 3) for name in _STAGES if name in spent}
    return Timing(total_ms=round(sum(stages.values()) - overlap_ms, 3), stages=stages)
