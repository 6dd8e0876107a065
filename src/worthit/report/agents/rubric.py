"""The figure that the rubrics give an agent's diffs, beside its success."""

import polars as pl

from worthit.analysis.facts import Facts
from worthit.analysis.paired import paired_verdicts, task_differences
from worthit.analysis.verdicts import pairs_to_test
from worthit.report.data import RubricScore


def rubric_scores(facts: Facts) -> list[RubricScore]:
    judged = facts.trials.with_columns(score=pl.col("rubric_score")).drop_nulls("score")
    if judged.is_empty():
        return []
    pairs = pairs_to_test(list(facts.kinds), [], facts.baseline).filter(family="overall")
    tests = {
        row["subject"]: row for row in paired_verdicts(task_differences(judged, pairs), facts.run["margin"]).to_dicts()
    }
    if facts.test:  # The t test holds only at a fixed size.
        tests = {name: {key: row[key] for key in ("subject", "paired_delta")} for name, row in tests.items()}
    figures = {"mean": pl.col("score").mean().round(12), "judged_trials": pl.len()}
    return [
        RubricScore(
            **tests.get(name, {"subject": name}), **judged.filter(subject=name).select(**figures).row(0, named=True)
        )
        for name in facts.kinds
    ]
