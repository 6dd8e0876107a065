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
class PairResult:
    subject: str
    wins: int
    ties: int
    losses: int
    win_rate: float
    """A tie counts as half a win."""
    length_ratio: float
    lengths_differ: bool
    at_equal_length: Comparison | None
    """Where lengths differ: on the pairs that balance in length. None if too few do."""
    rests_on_length: bool
    """Its outputs are longer, and without that it is not shown to do as well as it seems to."""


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
    lengths = (pairs[name].cast(pl.Float64).to_numpy() for name in ("characters", "baseline_characters"))
    pairs = pairs.with_columns(doublings=doublings(*lengths))
    spread, lead = _as_in_the_table(design.table, pairs), pairs["doublings"].to_numpy()
    differ = lengths_differ(lead)
    is_pair = facts.tasks["is_pairwise"].to_numpy()
    of_pairs = _at_equal_length(design, row, spread, is_pair) if differ else None
    rests_on_length = False
    if differ and lead.mean() > 0:
        # The decision also rests on the tasks that are graded in another way.
        of_all = of_pairs if is_pair.all() else _at_equal_length(design, row, spread, np.ones_like(is_pair))
        rests_on_length = _rests_on_length(facts, row, of_all, design.margin)
    outcomes = pairs["outcome"].to_list()
    return PairResult(
        subject=row.subject,
        wins=outcomes.count("win"),
        ties=outcomes.count("tie"),
        losses=outcomes.count("loss"),
        win_rate=round(float(pairs["score"].to_numpy().mean()), 12),
        length_ratio=round(float(2 ** lead.mean()), 9),
        lengths_differ=differ,
        at_equal_length=of_pairs,
        rests_on_length=rests_on_length,
    )


def _as_in_the_table(table: ScoreTable, pairs: pl.DataFrame) -> Array:
    """The `doublings`, with a row for each task and a column for each repetition. A trial in no pair has 0."""
    rows = {task_id: row for row, task_id in enumerate(table.task_ids)}
    columns = np.searchsorted(table.repetitions, pairs["repetition"].to_numpy())
    cells = np.zeros((len(rows), len(table.repetitions)))
    cells[[rows[task_id] for task_id in pairs["task_id"]], columns] = pairs["doublings"].to_numpy()
    return cells


def _at_equal_length(design: Design, row: Comparison, lead: Array, tasks: Mask) -> Comparison | None:
    """The same test, with a row for each trial. They are picked by their lengths alone, so it still holds."""
    sample = row.sample
    rows, columns = np.nonzero(sample.mine.tried & (sample.observed & tasks)[:, None])
    is_kept = balanced(lead[rows, columns])
    rows, columns = rows[is_kept], columns[is_kept]
    if len(np.unique(sample.groups[rows])) < FEWEST_CASES:
        return None
    mine = Side.of_scores(sample.mine.scores[rows, columns][:, None], np.ones((len(rows), 1), bool))
    theirs = Side.of_scores(sample.theirs.means[rows][:, None]).even_in(sample.is_paired[rows])
    return _compared(design, row.subject, row.reference, Sample(mine, theirs, sample.groups[rows]))


def _compared(design: Design, subject: str, rival: str, sample: Sample) -> Comparison:
    return compare([Pair(EQUAL_LENGTH, OVERALL, subject, rival, sample)], design.test, design.margin)[0]


def _rests_on_length(facts: Facts, row: Comparison, equal: Comparison | None, margin: float) -> bool:
    if equal and (equal.verdict == "better" if row.verdict == "better" else (equal.paired_delta or 0) >= -margin):
        return False
    # Where the pairs are only too few to tell, the audit's experiment with padding can clear the judge.
    is_lower = equal is not None and (equal.ci_high or 0) < (row.paired_delta or 0)
    return is_lower or not any((it["probe"], it["status"]) == (PADDED_PAIR, "pass") for it in facts.audits)
