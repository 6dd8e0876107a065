"""How each subject did in its pairs with the baseline, and whether that holds where the outputs are as long."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from worthit.spec.pairs import TIE
from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison, Pair, compare
from worthit.stages.rank.families import Design
from worthit.stages.rank.table import ScoreTable
from worthit.stats.length import balanced, doublings, length_ratio, lengths_differ
from worthit.stats.levels import Array
from worthit.stats.probes import FEWEST_CASES, PADDED_PAIR
from worthit.stats.sample import Mask, Sample, Side
from worthit.warehouse.facts import Facts

EQUAL_LENGTH = "equal-length"


@dataclass(frozen=True)
class LengthCheck:
    differs: bool
    at_equal_length: Comparison | None = None
    """On the pairs that balance in length. None if too few do."""
    explains_the_score: bool = False
    """The longer side may owe its result to its length: the subject a win or a draw, or the baseline a win."""


@dataclass(frozen=True)
class PairResult:
    subject: str
    wins: int
    ties: int
    losses: int
    win_rate: float
    """A tie counts as half a win."""
    length_ratio: float
    length: LengthCheck


def pair_results(facts: Facts, design: Design, comparisons: Sequence[Comparison]) -> list[PairResult]:
    """Best first."""
    if not facts.pairs:
        return []
    rival = str(facts.primary_baseline)
    ranked = facts.trials.select("subject", "task_id", "repetition")
    pairs = facts.pairs.trials.join(ranked, on=ranked.columns, how="semi").drop_nulls("score")
    tested = {row.subject: row for row in comparisons if row.family == "overall" and row.reference == rival}
    results = []
    for name in design.subjects:
        if (own := pairs.filter(subject=name)).height:
            row = tested.get(name) or _compared(design, name, rival, design.table.sample(name, rival))
            # A run that stops early may have finished more tasks than its test has read.
            read = facts.tasks.filter(row.sample.observed)
            if (own := own.join(read, on="task_id", how="semi")).height:
                results.append(_result(facts, design, row, own))
    return results


def _result(facts: Facts, design: Design, row: Comparison, pairs: pl.DataFrame) -> PairResult:
    lengths = [pairs[name].cast(pl.Float64).to_numpy() for name in ("characters", "baseline_characters")]
    leads = _as_in_the_table(design.table, pairs, doublings(*lengths))
    outcomes = pairs["outcome"].to_list()
    return PairResult(
        subject=row.subject,
        wins=outcomes.count("win"),
        ties=outcomes.count("tie"),
        losses=outcomes.count("loss"),
        win_rate=round(TIE + (row.sample.on(row.sample.is_paired).delta or 0), 12),
        length_ratio=length_ratio(*lengths),
        length=check_length(design, row, leads, _most_from_padding(facts)),
    )


def _most_from_padding(facts: Facts) -> float | None:
    """If the judge passed the audit's experiment: the most that length can add to a win rate.

    The probe pads each side in turn, so one side's padding makes half of the difference that it finds.
    """
    passed = (audit for audit in facts.audits if (audit["probe"], audit["status"]) == (PADDED_PAIR, "pass"))
    return next((audit["ci_high"] / 2 for audit in passed), None)


def _as_in_the_table(table: ScoreTable, pairs: pl.DataFrame, values: Array) -> Array:
    """With a row for each task and a column for each repetition. A trial that is in no pair has NaN."""
    rows = {task_id: row for row, task_id in enumerate(table.task_ids)}
    columns = np.searchsorted(table.repetitions, pairs["repetition"].to_numpy())
    cells = np.full((len(rows), len(table.repetitions)), np.nan)
    cells[[rows[task_id] for task_id in pairs["task_id"]], columns] = values
    return cells


def check_length(design: Design, row: Comparison, leads: Array, most_from_padding: float | None = None) -> LengthCheck:
    """`leads` has the `doublings` of each trial."""
    known, is_paired = leads[~np.isnan(leads)], row.sample.is_paired
    if not lengths_differ(known):
        return LengthCheck(differs=False)
    leads = np.nan_to_num(leads)
    of_pairs = _at_equal_length(design, row, leads, is_paired)
    # The decision also rests on any tasks that are graded in another way.
    equal = of_pairs if is_paired.all() else _at_equal_length(design, row, leads, np.ones_like(is_paired))
    low, high = _bounds(row)
    least, most = _bounds(equal) if equal else (-1, 1)
    if most_from_padding is not None:
        least, most = max(least, low - most_from_padding), min(most, high + most_from_padding)
    if known.mean() <= 0 and np.sign(known).sum() <= 0:  # The baseline is the longer one.
        is_doubted = row.verdict == "worse" and low < -design.margin and most >= 0
    elif row.verdict == "better":
        is_doubted = least <= 0
    else:
        is_doubted = least < -design.margin <= low
    return LengthCheck(differs=True, at_equal_length=of_pairs, explains_the_score=is_doubted)


def _bounds(row: Comparison) -> tuple[float, float]:
    """A sequential test shows equivalence before its interval is within the margin."""
    if row.most_below is not None and row.most_above is not None:
        return -row.most_below, row.most_above
    return row.ci_low or 0, row.ci_high or 0


def _at_equal_length(design: Design, row: Comparison, leads: Array, tasks: Mask) -> Comparison | None:
    """The same test, with a row for each trial. They are picked by their lengths alone, so it still holds."""
    sample = row.sample
    rows, columns = np.nonzero(sample.mine.tried & (sample.observed & tasks)[:, None])
    is_kept = balanced(leads[rows, columns])
    rows, columns = rows[is_kept], columns[is_kept]
    if len(np.unique(sample.groups[rows])) < FEWEST_CASES:
        return None
    mine = Side.of_scores(sample.mine.scores[rows, columns][:, None], np.ones((len(rows), 1), bool))
    theirs = Side.of_scores(sample.theirs.means[rows][:, None]).even_in(sample.is_paired[rows])
    return _compared(design, row.subject, row.reference, Sample(mine, theirs, sample.groups[rows]))


def _compared(design: Design, subject: str, rival: str, sample: Sample) -> Comparison:
    return compare([Pair(EQUAL_LENGTH, OVERALL, subject, rival, sample)], design.test, design.margin)[0]
