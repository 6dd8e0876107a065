"""The trials worth reading first: where subjects did worst and best."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from worthit.report.run.report import Report
from worthit.report.trials.gaps import Gap, read_gaps
from worthit.report.trials.read import read_trials
from worthit.report.trials.trial import Trial, is_failure
from worthit.warehouse.read_facts import read_facts
from worthit.warehouse.store import Store

EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    gap: Gap
    trials: list[Trial]
    """The subject's and the baseline's, of one repetition."""


@dataclass(frozen=True)
class Examples:
    worst: list[Example]
    best: list[Example]


def read_examples(store: Store, report: Report) -> Examples:
    """The biggest losses to the baseline and the biggest wins; a tie is neither. No task is shown twice."""
    facts = read_facts(store, report.run_id, report.judging_id, report.primary_baseline)
    plain = {report.primary_baseline, *(test.control for test in report.controls)}
    scored = [subject for subject in report.subjects if subject in facts.overall]
    subjects = [subject for subject in scored if subject not in plain] or scored
    gaps = [gap for name in subjects for gap in read_gaps(store, facts, name) if gap.category in report.categories]
    gaps.sort(key=lambda gap: (gap.delta or 0, gap.score))

    if report.primary_baseline in (None, *subjects):  # With nothing to lose to, a task fails or passes.
        lost, won = ([gap for gap in gaps if is_failure(gap.score) == fails] for fails in (True, False))
    else:
        lost, won = ([gap for gap in gaps if sign * (gap.delta or 0) > 0] for sign in (-1, 1))
    worst = _first_tasks(lost)
    taken = {gap.task_id for gap in worst}
    best = _first_tasks([gap for gap in reversed(won) if gap.task_id not in taken])
    return Examples(
        *([read_example(store, report, gap, sign) for gap in shown] for sign, shown in ((-1, worst), (1, best)))
    )


def read_example(store: Store, report: Report, gap: Gap, sign: int) -> Example:
    """The repetition with the subject's largest lead, or with a `sign` of -1 its largest loss."""
    names = dict.fromkeys(filter(None, (gap.subject, gap.baseline)))
    ids = report.run_id, report.judging_id
    trials = [trial for name in names for trial in read_trials(store, *ids, gap.task_id, name)]
    leads = _leads(trials, gap.subject, gap.baseline)
    repetition = max(leads, key=lambda n: sign * leads[n])
    return Example(gap, [trial for trial in trials if trial.repetition == repetition])


def opening_repetition(trials: Sequence[Trial], subject: str | None, baseline: str | None) -> int:
    """Of one task's trials: a repetition in which the subject failed, or else the one in which most others did.

    Among equals, it is the one whose lead over the baseline is nearest to the mean lead.
    """
    failed = [trial for trial in trials if is_failure(trial.score)]
    failures = Counter(trial.repetition for trial in failed)
    own = {trial.repetition for trial in failed if trial.subject == subject}
    leads = _leads(trials, subject, baseline)
    mean = fmean(leads.values()) if leads else 0

    def rank(n: int) -> tuple[float, ...]:
        distance = round(abs(leads[n] - mean), 9) if n in leads else math.inf
        return n not in own, 0 if own else -failures[n], distance, -abs(leads.get(n, 0)), n

    return min({trial.repetition for trial in trials}, key=rank)


def _leads(trials: Sequence[Trial], subject: str | None, baseline: str | None) -> dict[int, float]:
    """By repetition: the subject's score less the baseline's, or its own where the two share no repetition."""
    scores = {(trial.subject, trial.repetition): trial.score for trial in trials if trial.score is not None}
    own = {n: score for (name, n), score in scores.items() if name == subject}
    reference = {n: score for (name, n), score in scores.items() if name == baseline != subject}
    return {n: score - reference[n] for n, score in own.items() if n in reference} or own


def _first_tasks(gaps: list[Gap]) -> list[Gap]:
    firsts: dict[str, Gap] = {}
    for gap in gaps:
        firsts.setdefault(gap.task_id, gap)
    return list(firsts.values())[:EXAMPLES]
