"""The figure that the rubrics give an agent's diffs, beside its success."""

import polars as pl

from worthit.report.run.data import RubricScore
from worthit.stages.rank import Ranked


def rubric_scores(ranked: Ranked) -> list[RubricScore]:
    judged = ranked.facts.trials.drop_nulls("rubric_score")
    if judged.is_empty():
        return []
    tests = {row.subject: row.row() for row in ranked.rubric}
    if ranked.facts.monitor:  # The run stopped by its success, and so at no fair point for a verdict on the rubric.
        tests = {name: {key: row[key] for key in ("subject", "paired_delta")} for name, row in tests.items()}
    figures = {"mean": pl.col("rubric_score").mean().round(12), "judged_trials": pl.len()}
    return [
        RubricScore(
            **tests.get(name, {"subject": name}) | judged.filter(subject=name).select(**figures).row(0, named=True)
        )
        for name in ranked.facts.kinds
    ]
