"""Builds a report from what the rank and checklist stages found."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from worthit.analysis import value
from worthit.analysis.agreement import agreement
from worthit.analysis.facts import Facts
from worthit.analysis.fragile import solid_from
from worthit.analysis.good_enough import NO_SELECTION, selection_of
from worthit.analysis.ratios import baseline_ratios
from worthit.analysis.sequential import SequentialTest
from worthit.analysis.sweep_checks import control_ratios
from worthit.report.advice import advice, candidate
from worthit.report.agents.rubric import rubric_scores
from worthit.report.agents.run import agent_report, agent_warnings
from worthit.report.agents.study import study_report
from worthit.report.choice import choice
from worthit.report.conclusion import headline, recommendation
from worthit.report.data import Checklist, ControlTest, JudgeAgreement, Ranking, Spending, Stat, Timing
from worthit.report.effects import effect_of, reversal_warnings
from worthit.report.next_steps import next_steps
from worthit.report.notices import notices, notices_in_checklist
from worthit.report.report import Report
from worthit.report.sequential import sequential_part
from worthit.report.spend import run_spend
from worthit.spec.task import OVERALL
from worthit.warehouse.lookup import require_known

_STAGES = ("generate", "judge", "aggregate", "rank", "checklist")

Tests = dict[tuple[str, str, str], dict[str, Any]]


def build_report(
    facts: Facts, verdicts: pl.DataFrame, effect_rows: list[dict[str, Any]], checklist: Checklist
) -> Report:
    run, judging = facts.run, facts.judging
    tests, ratios = _by_subject(verdicts), _by_subject(baseline_ratios(facts))
    spent = value.expenses(facts.trials)
    rankings = {bucket: _rankings(facts, tests, ratios, bucket, spent.unit) for bucket in [*facts.categories, OVERALL]}
    sequential = sequential_part(facts, facts.test) if facts.test else None
    effects = [effect_of(row, spent.unit) for row in effect_rows]
    can_advise = checklist.publishable and len(facts.overall) > 1 and not (facts.has_sides or sequential)
    selection = selection_of(facts) if can_advise else NO_SELECTION
    other_cost = {name for (family, _, name), row in ratios.items() if family == "overall" and row["cost_differs"]}
    controls = [
        ControlTest(**(tests.get(("control", OVERALL, row["subject"]), {}) | row), cost_ratio=ratio)
        for row, ratio in zip(facts.controls.to_dicts(), control_ratios(facts), strict=True)
    ]
    found = headline(facts, rankings[OVERALL], controls, checklist, spent.unit, selection, other_cost)
    own_spend = facts.spend.filter(pl.col("kind") != "imported")
    report = Report(
        **{key: run[key] for key in ("run_id", "name", "kind", "started_at", "model")},
        **{key: judging[key] for key in ("judging_id", "status", "stop_reason", "judge_model", "max_cost_usd")},
        runs=run["repetitions"],
        subjects=list(facts.kinds),
        categories=facts.categories,
        baseline_subjects=facts.subjects.filter("is_baseline")["subject"].to_list(),
        primary_baseline=facts.baseline,
        method="sequential" if sequential else "fixed",
        sequential=sequential,
        headline=" ".join(filter(None, [found.finding, found.caveat])),
        caveat=found.caveat,
        advice=advice(facts, selection, verdicts) if can_advise else None,
        cheapest_good_enough=candidate(selection.chosen) if selection.chosen else None,
        still_open=[candidate(standing) for standing in selection.open],
        settle_first=candidate(selection.hopeful) if selection.hopeful else None,
        recommendation=recommendation(facts, verdicts, spent) if can_advise else None,
        effects=effects,
        stats=_stats(facts),
        rankings=rankings,
        cost_unit=spent.unit,
        controls=controls,
        judge_agreement=_judge_agreement(facts),
        checklist=checklist,
        spending=[Spending(**row) for row in facts.subject_calls],
        run_spend=run_spend(facts.run_spend),
        is_rejudging=facts.is_rejudging,
        total_cost_usd=None if own_spend.is_empty() and run["kind"] == "import" else _total_cost(own_spend),
        imported_cost_usd=_total_cost(facts.spend.filter(kind="imported")) if run["kind"] == "import" else None,
        judge_cost_usd=_total_cost(facts.spend.filter(kind="judge")),
        is_cost_partial=bool(facts.spend["unpriced_calls"].sum()),
        budget_exceeded=judging["budget_exceeded"],
        warnings=[*notices(facts), *reversal_warnings(effects)],
        warnings_in_checklist=notices_in_checklist(facts),
        timing=_timing(facts.timings),
    )
    ending = {"choice": choice(facts, report, found.subject), "next_steps": next_steps(facts, report)}
    report = report.model_copy(update=ending)
    if not facts.is_of_agents:
        return report
    own = {"rubric": rubric_scores(facts), "warnings": [*report.warnings, *agent_warnings(facts)]}
    return (agent_report if facts.has_sides else study_report)(facts, report.model_copy(update=own))


def _by_subject(pairs: pl.DataFrame) -> Tests:
    return {(row["family"], row["bucket"], row["subject"]): row for row in pairs.to_dicts()}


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
            "rubric": [row for row in report.rubric if row.subject in shown],
            "spending": [row for row in report.spending if row.subject in shown],
            "controls": [control for control in report.controls if control.subject in shown],
        }
    )


def _stats(facts: Facts) -> list[Stat]:
    pass_all = value.pass_all_rates(facts.trials, facts.run["repetitions"])
    escalated = value.escalated_shares(facts.trials)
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


def _rankings(facts: Facts, tests: Tests, ratios: Tests, bucket: str, unit: value.Unit) -> list[Ranking]:
    if facts.test:
        return _sequential_rankings(facts, facts.test, tests, ratios) if bucket == OVERALL else []
    scored = facts.trials.drop_nulls("score").filter((pl.col("category") == bucket) | (bucket == OVERALL))
    tasks = dict(scored.group_by("subject").agg(pl.col("task_id").n_unique()).iter_rows())
    means = dict(facts.stats.filter(bucket=bucket).select("subject", "mean").iter_rows())
    screens = {
        row["subject"]: row
        for row in facts.comparisons.filter(bucket=bucket, reference=facts.baseline or "").to_dicts()
    }
    spent = value.expenses(facts.trials if bucket == OVERALL else facts.trials.filter(category=bucket), unit)
    frontier = value.frontier({subject: mean for subject, mean in means.items() if mean is not None}, spent)
    rankings = []
    for subject, mean in means.items():
        untested = {"verdict": None if facts.baseline in (None, subject) else "inconclusive"}
        key = ("overall" if bucket == OVERALL else "category", bucket, subject)
        test = tests.get(key, untested)
        delta, is_gain = screens.get(subject, {}).get("delta"), test["verdict"] == "better"
        rankings.append(
            Ranking(
                **(ratios.get(key, {}) | test | {"subject": subject}),
                mean=mean,
                delta_vs_baseline=None if delta is None else round(delta, 12),
                credible=screens.get(subject, {}).get("credible", False),
                cost_multiple=spent.multiple(subject, of=facts.baseline),
                usd_per_point=value.usd_per_point(spent, subject, test["reference"], test["paired_delta"])
                if is_gain
                else None,
                on_frontier=frontier.get(subject),
                tasks_used=tasks.get(subject, 0),
                fragile=is_gain and test["tasks"] < solid_from(test["paired_delta"], means[facts.baseline]),
            )
        )
    return rankings


def _sequential_rankings(facts: Facts, sequential: SequentialTest, tests: Tests, ratios: Tests) -> list[Ranking]:
    """Subjects have seen different tasks. So a mean is the baseline's plus the paired difference, as in the views."""
    level, rankings = facts.overall.get(facts.baseline or "", {}).get("mean"), []
    for subject in facts.stats.filter(bucket=OVERALL).sort("position")["subject"]:
        key = ("overall", OVERALL, subject)
        found = ratios.get(key, {}) | tests.get(key, {}) | {"subject": subject, "method": "sequential"}
        delta = 0.0 if subject == facts.baseline else found.get("paired_delta")
        rankings.append(
            Ranking(
                **found,
                mean=None if level is None or delta is None else round(min(1, max(0, level + delta)), 12),
                delta_vs_baseline=delta,
                credible=False,
                cost_multiple=found.get("cost_ratio"),
                usd_per_point=None,
                on_frontier=None,
                tasks_used=sequential.tasks_used(subject),
            )
        )
    groups = {"better": -1, "worse": 1}
    return sorted(rankings, key=lambda row: (groups.get(row.verdict or "", 0), -(row.delta_vs_baseline or 0)))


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
