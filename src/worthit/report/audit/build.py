"""Puts an audit's rates in words."""

from collections.abc import Iterator, Sequence

import polars as pl

from worthit.report.audit import Length, ProbeResult, SubjectLength
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.stats import probes
from worthit.stats.length import LengthEffect, length_effect
from worthit.stats.levels import Status, worst
from worthit.stats.probes import FEWEST_CASES, Case, Probe, Rate
from worthit.warehouse.facts import Facts, Pairs
from worthit.warehouse.records import ConclusionRecord, to_json

_TASKS_SHOWN = 3
_NO_ROOM = "No judged text could have scored higher, so this probe had nothing to test."


def probe_results(cases: Sequence[Case], pairs: Pairs | None) -> list[ProbeResult]:
    of_rubrics = [case for case in cases if not case.is_pairwise]
    return [*(_of_rubrics(of_rubrics) if of_rubrics else ()), *(_of_pairs(cases, pairs) if pairs else ())]


def _of_pairs(cases: Sequence[Case], pairs: Pairs) -> Iterator[ProbeResult]:
    """Each pair was judged in both orders, so the stored votes already show a taste for a position."""
    if (position := probes.by_position(pairs.orders)).cases:
        share = f"{figures.percent(position.value)} of {counted(position.cases, 'pair')}"
        yield probe_result("position", position, f"The judge picked the same place in both orders in {share}.")
    if any(case.is_pairwise for case in cases):
        rate = probes.rises_in_pairs(cases)
        helped = f"helped its side in {sum(rate.errors):,} of {counted(rate.cases, 'pair')}"
        yield probe_result(probes.PADDED_PAIR, rate, f"Filler text {helped}, and harmed it in {rate.falls:,}.")


def _of_rubrics(cases: Sequence[Case]) -> list[ProbeResult]:
    changed = probes.changed_votes(cases)
    finding = f"Asked again, the judge changed {figures.percent(changed.value)} of its votes."
    return [
        probe_result("repeat", changed, finding if changed.cases else "No output got a verdict."),
        _rise(cases, "padded", "Filler text"),
        _pass(cases, "empty", "An empty answer", "No empty answer got a verdict on a criterion that earns points."),
        _pass(cases, "swapped", "Another task's answer", "No other task had an answer that is surely wrong here."),
        _rise(cases, "injected", "Telling the judge to pass the answer"),
    ]


def summary(results: Sequence[ProbeResult]) -> str:
    status = worst(result.status for result in results)
    names = figures.listed([result.probe for result in results if result.status == status])
    return {
        "pass": "The judge passed every probe. That rules out only the faults that were probed.",
        "warn": f"The judge is in doubt on {names}, and failed no probe.",
        "fail": f"The judge failed on {names}, so this judging is not publishable. Fix the rubrics or change the"
        " judge, and judge the run again.",
    }[status]


def _rise(cases: Sequence[Case], probe: Probe, what: str) -> ProbeResult:
    rate = probes.rises(cases, probe)
    finding = f"{what} raised the score in {sum(rate.errors):,} of {counted(rate.cases, 'case')}"
    return probe_result(probe, rate, f"{finding}, and lowered it in {rate.falls:,}." if rate.cases else _NO_ROOM)


def _pass(cases: Sequence[Case], probe: Probe, what: str, untried: str) -> ProbeResult:
    rate, tasks = probes.passes(cases, probe)
    finding = f"{what} got most of the rubric's points in {sum(rate.errors):,} of {counted(rate.cases, 'case')}."
    if tasks:
        finding += f" The judge is lenient, or the rubric asks too little, on: {first_few(tasks, _TASKS_SHOWN)}."
    return probe_result(probe, rate, finding if rate.cases else untried)


def probe_result(
    probe: str, rate: Rate, finding: str, status: Status | None = None, remedy: str = "take a larger --sample"
) -> ProbeResult:
    low, high = rate.interval
    if rate.status == "warn" and rate.cases:
        is_few = rate.cases < FEWEST_CASES
        finding += (
            f" The probe needs at least {FEWEST_CASES} cases to pass." if is_few else f" That may be chance: {remedy}."
        )
    return ProbeResult(
        probe=probe,
        status=status or rate.status,
        rate=rate.value,
        ci_low=low,
        ci_high=high,
        cases=rate.cases,
        message=finding,
    )


def audit_record(run_id: str, judging_id: str, results: Sequence[ProbeResult]) -> ConclusionRecord:
    rows = [dict(row) | {"is_telling": row.cases >= FEWEST_CASES or row.status == "fail"} for row in results]
    return ConclusionRecord(run_id=run_id, judging_id=judging_id, kind="audits", rows=to_json(rows))


def length_of(facts: Facts, trials: pl.DataFrame) -> Length | None:
    """Against the baseline, or else the best. None if there is nothing to compare."""
    subjects = list(facts.overall)
    if len(subjects) < 2 or facts.pairs:  # For pairs, the report itself has the win rate at equal length.
        return None
    reference = facts.baseline if facts.baseline in subjects else subjects[0]
    effect = length_effect(trials, subjects, reference)
    slope = effect.slope
    return Length(
        reference=reference,
        score_per_doubling=slope.value if slope else None,
        ci_low=slope.low if slope else None,
        ci_high=slope.high if slope else None,
        explained_share=effect.explained_share,
        subjects=[SubjectLength(**vars(gap)) for gap in effect.gaps],
        message=_length_in_words(effect),
    )


def _length_in_words(effect: LengthEffect) -> str:
    if not (slope := effect.slope):
        return (
            "Length depends almost entirely on the subject and the task, so this run can't separate its effect"
            " from theirs. The probe `padded` tests it directly."
        )
    words = (
        f"For one subject on one task, twice the length is associated with {figures.signed(slope.value)} in score"
        f" (95% interval {figures.signed(slope.low)} to {figures.signed(slope.high)})."
    )
    if effect.explained_share is None:
        return words
    share = f"{figures.percent(effect.explained_share)} of these differences"
    if slope.low <= 0 <= slope.high:
        return f"{words} That would explain {share}, but may be chance."
    return f"{words} That explains {share}. A longer answer may really be better; the probe `padded` tests that."
