"""Each judging's votes beside people's labels, and what its judges cost."""

import polars as pl

from worthit.warehouse.facts import PeopleFacts
from worthit.warehouse.people_labels import read_labels, read_questions
from worthit.warehouse.store import Store
from worthit.warehouse.tasks import read_paired_tasks

_SCORES = """
    select trial_id, task_id, subject, repetition, coalesce(judge_model, judgings.kind) as judge_model, score as vote
    from scores
    inner join trials using (run_id, trial_id)
    inner join judgings using (run_id, judging_id)
    where run_id = $run and judging_id = $judging and score is not null
"""
_CRITERIA = """
    select trial_id, criterion, weight, met
    from criterion_scores
    inner join trials using (run_id, trial_id)
    inner join criteria using (run_id, judging_id, task_id, criterion)
    where run_id = $run and judging_id = $judging and task_id in (select unnest($tasks::varchar[]))
"""
# A judging that reused its votes paid for none of them, so the same model's price in the run stands in.
_USD_PER_OUTPUT = """
    with paid as (
        select judging_id, model, sum(cost_usd + coalesce(saved_usd, 0)) / count(distinct trial_id) as usd
        from calls
        where run_id = $run and kind = 'judge' and error is null
        group by all
        having count(cost_usd) = count(*)
    ),
    by_judge as (
        select judges.judging_id, coalesce(avg(usd) filter (where paid.judging_id = judges.judging_id), avg(usd)) as usd
        from (select judging_id, unnest(judge_models) as model from judgings where run_id = $run) as judges
        left join paid using (model)
        group by judges.judging_id, model
    )
    select judging_id, case when count(usd) = count(*) then round(sum(usd), 12) end from by_judge group by judging_id
"""


def read_people(store: Store, run_id: str, judging_id: str) -> PeopleFacts | None:
    records = store.row("select count(*) as records from raw.labels where run_id = $run", run=run_id)["records"]
    if not records:
        return None
    labels = read_labels(store, run_id)
    questions = read_questions(store, run_id, judging_id, labels)
    marked = questions.drop_nulls("mark")["task_id"].unique().to_list()
    criteria = store.frame(_CRITERIA, run=run_id, judging=judging_id, tasks=marked)
    return PeopleFacts(records, labels, questions, _votes(store, run_id, judging_id, labels, questions), criteria)


def read_labelled_votes(store: Store, run_id: str, judging_id: str, labels: pl.DataFrame) -> pl.DataFrame:
    """One row for each label and judge, with its `vote` and the person's `mark`. A pair's vote is over both orders."""
    return _votes(store, run_id, judging_id, labels, read_questions(store, run_id, judging_id, labels))


def _votes(store: Store, run_id: str, judging_id: str, labels: pl.DataFrame, questions: pl.DataFrame) -> pl.DataFrame:
    about = ["trial_id", "task_id", "subject", "repetition", "kind", "criterion", "text", "baseline_trial_id"]
    vote = pl.col("votes").struct.field
    votes = (
        questions.drop_nulls("own")
        .explode("votes")
        .group_by(*about, "criterion_text", "is_random", vote("judge_model"), mark="own", maintain_order=True)
        .agg(vote=vote("value").mean(), reason=vote("reason").first())
    )
    whole = labels.filter(kind="score").select("trial_id", "kind", "is_random", mark="value")
    scores = store.frame(_SCORES, run=run_id, judging=judging_id).join(whole, on="trial_id")
    scores = scores.filter(~pl.col("task_id").is_in(read_paired_tasks(store, run_id, judging_id)))
    return pl.concat([votes, scores], how="diagonal_relaxed").sort("task_id", "trial_id", "criterion", "judge_model")


def read_usd_per_output(store: Store, run_id: str) -> dict[str, float | None]:
    """By judging, for those that have a judge. None where a price is unknown."""
    return dict(store.frame(_USD_PER_OUTPUT, run=run_id).iter_rows())
