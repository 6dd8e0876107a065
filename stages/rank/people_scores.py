"""Each trial's score by people's labels, and which tasks are a random sample."""

import polars as pl

from worthit.warehouse.facts import Facts, PeopleFacts
from worthit.warehouse.people_labels import drawn_tasks

MOST_SKIPPED = 0.1
"""Of the tasks that were drawn. Past that, later labels wait until the gaps before them are filled."""


def people_scores(facts: Facts, people: PeopleFacts) -> pl.DataFrame:
    """The scored trials, with these further columns.

    `given` is the score by labels from a random sample. `is_certain` says that no judge had a part in the score, and
    `people` is whichever of the two there is. `is_filed` says that a team's own sample has the trial.
    """
    labels = people.labels.filter("is_random")
    partial = [facts.partial_blocks.filter(_is_in(labels))] if facts.partial_blocks.height else []
    trials = (
        pl.concat([facts.trials, *partial], how="diagonal_relaxed")
        .drop_nulls("score")
        .select("trial_id", "subject", "task_id", "repetition", "status", "score")
        .join(labels.filter(kind="score").select("trial_id", whole="value"), on="trial_id", how="left")
        .join(_by_marks(people), on="trial_id", how="left")
    )
    whole, is_asked = pl.col("whole"), _is_in(people.questions)
    is_paired = pl.col("task_id").is_in(facts.paired_tasks)
    # A check stands as it is, unless people have scored such outputs too. An import doesn't say who gave its scores.
    doubts_checks = (whole.is_not_null() & ~is_asked & ~is_paired & (pl.col("status") == "ok")).any()
    is_sure = is_paired | (pl.col("status") != "ok") | ~(doubts_checks | (facts.judging["kind"] == "import"))
    return trials.with_columns(
        given=pl.coalesce(pl.when(~is_paired).then(whole), "marked"),
        is_certain=~is_asked & is_sure,
        is_filed=_is_in(labels.filter(source="file")),
    ).with_columns(people=pl.coalesce("given", pl.when("is_certain").then("score")))


def _is_in(rows: pl.DataFrame) -> pl.Expr:
    return pl.col("trial_id").is_in(rows["trial_id"].implode())


def _by_marks(people: PeopleFacts) -> pl.DataFrame:
    """For each trial whose questions all have a mark: its score with those in place of the judge's votes."""
    marks = people.questions.filter(pl.col("mark").is_not_null().all().over("trial_id"))
    weight, met = pl.col("weight"), pl.coalesce("mark", "met")
    rubrics = marks.filter(kind="criterion").select("trial_id", "criterion", "mark")
    scored = (
        people.criteria.filter(_is_in(rubrics))
        .join(rubrics, on=["trial_id", "criterion"], how="left")
        .group_by("trial_id")
        .agg(marked=((weight * met).sum() / weight.filter(weight > 0).sum()).clip(0, 1))
    )
    return pl.concat([scored, marks.filter(kind="preference").select("trial_id", marked="mark")])


def drawn_in_order(people: PeopleFacts, filed: set[str]) -> dict[str, bool]:
    """The start of the random order, as far as people have worked through it, and whether each task is answered.

    A task further on was picked by someone, so it is no part of a random sample yet.
    """
    tasks = drawn_tasks(people.questions).filter(~pl.col("task_id").is_in(filed)).drop("number")
    is_answered = pl.col("is_answered")
    ends = tasks.with_row_index("number", 1).filter(
        is_answered, (~is_answered).cum_sum() <= MOST_SKIPPED * pl.col("number")
    )
    return dict(tasks.head(max(ends["number"], default=0)).iter_rows())
