"""How each subject did in its pairs with the baseline, and whether that holds where the outputs are as long."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from worthit.spec.task import OVERALL
from worthit.stages.rank.comparison import Comparison, Pair, compare
from worthit.stages.rank.families import Design
from worthit.stages.rank.table import ScoreTable
from worthit.stats.length import balanced, doublings, lengths_differ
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
    """The subject's outputs are longer, and without that it is not shown to do as well as it seems to."""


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
            sample = design.table.sample(name, rival)
            row = tested.get(name) or _compared(design, name, rival, sample)
            results.append(_result(facts, design, row, own))
    return results


def _result(facts: Facts, design: Design, row: Comparison, pairs: pl.DataFrame) -> PairResult:
    leads = doublings(*(pairs[name].cast(pl.Float64).to_numpy() for name in ("characters", "baseline_characters")))
    is_cleared = any((audit["probe"], audit["status"]) == (PADDED_PAIR, "pass") for audit in facts.audits)
    outcomes = pairs["outcome"].to_list()
    return PairResult(
        subject=row.subject,
        wins=outcomes.count("win"),
        ties=outcomes.count("tie"),
        losses=outcomes.count("loss"),
        win_rate=round(float(pairs["score"].to_numpy().mean()), 12),
        length_ratio=round(float(2 ** leads.mean()), 9),
        length=check_length(design, row, _as_in_the_table(design.table, pairs, leads), is_cleared=is_cleared),
    )


def _as_in_the_table(table: ScoreTable, pairs: pl.DataFrame, values: Array) -> Array:
    """With a row for each task and a column for each repetition. A trial that is in no pair has NaN."""
    rows = {task_id: row for row, task_id in enumerate(table.task_ids)}
    columns = np.searchsorted(table.repetitions, pairs["repetition"].to_numpy())
    cells = np.full((len(rows), len(table.repetitions)), np.nan)
    cells[[rows[task_id] for task_id in pairs["task_id"]], columns] = values
    return cells


def check_length(design: Design, row: Comparison, leads: Array, *, is_cleared: bool = False) -> LengthCheck:
    """`leads` has the `doublings` of each trial. `is_cleared` says that the judge passed the audit's padding probe."""
    known, is_paired = leads[~np.isnan(leads)], row.sample.is_paired
    if not lengths_differ(known):
        return LengthCheck(differs=False)
    leads = np.nan_to_num(leads)
    of_pairs = _at_equal_length(design, row, leads, is_paired)
    # The decision also rests on any tasks that are graded in another way.
    equal = of_pairs if is_paired.all() else _at_equal_length(design, row, leads, np.ones_like(is_paired))
    if equal is None:
        holds = is_cleared
    elif row.verdict == "better":
        is_merely_unclear = (equal.ci_high or 0) >= (row.paired_delta or 0)
        holds = equal.verdict == "better" or (is_cleared and is_merely_unclear)
    else:
        holds = (equal.paired_delta or 0) >= -design.margin
    is_longer = known.mean() > 0 or np.sign(known).sum() > 0
    return LengthCheck(differs=True, at_equal_length=of_pairs, explains_the_score=bool(is_longer and not holds))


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
