"""What makes a comparison with a production log less than like for like."""

from collections.abc import Iterator

import polars as pl

from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.logged import LOGGED, TO_MEASURE_THE_COST
from worthit.warehouse.facts import Facts

LIKE_CACHING = 0.25
"""How far the shares of input that two sides read from a cache may differ before that is worth a warning."""


def log_notices(facts: Facts) -> Iterator[str]:
    for row in facts.caveats.params_left_out:
        names = figures.listed([f"`{name}`" for name in row["names"]])
        yield (
            f"In {counted(row['trials'], 'trial')}, {row['subject']} was asked without the logged {names}, which its"
            " model does not take."
        )
    for logged in facts.subjects.filter(kind=LOGGED).to_dicts():
        yield from _unknown_costs(facts, logged["model"])
        yield from _unlike_caching(facts)


def _unknown_costs(facts: Facts, model: str | None) -> Iterator[str]:
    unknown = facts.trials.filter(pl.col("cost_usd").is_null(), subject=LOGGED)
    if unknown.is_empty():
        return
    cause = f"the log has neither their cost nor their tokens. {TO_MEASURE_THE_COST}"
    if unknown["tokens"].count():
        cause = f"their model has no known price. Run again with --reuse and --price {model or 'MODEL'}=INPUT,OUTPUT."
    yield f"The cost of {counted(unknown['task_id'].n_unique(), 'logged call')} is unknown: {cause}"


def _unlike_caching(facts: Facts) -> Iterator[str]:
    logged = facts.settings.get("log_summary", {}).get("cached_share", 0)
    for subject in facts.paid_subjects:
        calls = [row for row in facts.subject_calls if row["subject"] == subject and row["input_tokens"]]
        own = sum(row["cached_tokens"] or 0 for row in calls) / max(1, sum(row["input_tokens"] for row in calls))
        if calls and logged - own > LIKE_CACHING:
            yield (
                f"Production read {figures.percent(logged)} of its input from a cache, and {subject}"
                f" {figures.percent(own)}. With a cache as warm, {subject} would cost less than is shown here."
            )
