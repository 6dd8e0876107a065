"""Reads what is judged in pairs, and how the pairs ended."""

import polars as pl

from worthit.warehouse.facts import Pairs
from worthit.warehouse.store import Store

_PAIRS = """
    select subject, task_id, repetition, score, outcome, orders_disagree, characters, baseline_characters
    from pairs
    where run_id = $run and judging_id = $judging
    order by subject, task_id, repetition
"""
_ORDERS = """
    select
        trial_id,
        criterion like 'r%' as is_of_gate,
        max(value) filter (where criterion like '_1') as first,
        max(value) filter (where criterion like '_2') as second
    from criterion_votes
    where run_id = $run and judging_id = $judging and criterion in ('p1', 'p2', 'r1', 'r2') and judge_model is not null
    group by trial_id, is_of_gate, judge_model
    order by trial_id, is_of_gate, judge_model
"""
AGAINST_REFERENCE = """
    select trial_id, reference_repetition, reference_score
    from (from reference_outputs where run_id = $run)
    left join (
        select trial_id, avg(value) as reference_score
        from criterion_votes
        where run_id = $run and judging_id = $judging and criterion in ('r1', 'r2')
        group by trial_id
    ) using (trial_id)
"""
_OUTPUTS = """
    select subject, task_id, repetition, status, output, details
    from trials
    where run_id = $run and (status = 'failed' or status = 'ok' and output is not null)
    order by subject, task_id, repetition
"""


def read_outputs_to_compare(store: Store, run_id: str) -> pl.DataFrame:
    """Of a reference run."""
    return store.frame(_OUTPUTS, run=run_id)


def read_pairs(store: Store, run_id: str, judging_id: str) -> Pairs:
    queries = (_PAIRS, _ORDERS, AGAINST_REFERENCE)
    return Pairs(*(store.frame(query, run=run_id, judging=judging_id) for query in queries))
