"""The figure that the rubrics give an agent's diffs, beside its success."""

import polars as pl

from worthit.report.run.data import RubricScore
from worthit.stages.rank import Ranked


def rubric_scores(ranked: Ranked) -> list[RubricScore]:
    judged = ranked.facts.trials.drop_nulls("rubric_score")
    if judged.is_empty():
        return []
    tests = {row.subject: row.row() for row in ranked.rubric}
    figures = {"mean": pl.col("rubric_score").mean().round(12), "judged_trials": pl.len()}
    return [
        RubricScore(
            **tests.get(name, {"subject": name}) | judged.filter(subject=name).select(**figures).row(0, named=True)
        )
        for name in ranked.facts.kinds
    ]
