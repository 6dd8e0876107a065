"""People's labels, and the questions that a judging's votes put to a person."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from worthit.spec.digest import digest
from worthit.spec.pairs import TIE
from worthit.warehouse.connection import in_memory
from worthit.warehouse.lines import UnreadableLine, decode, insert
from worthit.warehouse.records import LabelRecord, Record
from worthit.warehouse.store import Store
from worthit.warehouse.transfer import write_journal

SUBJECT_OF_A_LABEL = ["trial_id", "kind", "criterion_text", "baseline_trial_id"]

_WRITER = "labels"
_LABELS = "from people_labels where run_id = $run order by recorded_at, trial_id, criterion_text"

# A pair's two orders are one question. Questions with the same `twins` look the same to a person.
# `draw` is the task's place in a random order that depends on the run alone, so every judging has the same.
_QUESTIONS = """
    with shown as (
        select trial_id, subject, task_id, repetition, md5(to_json([
            output, details ->> 'conversation', details ->> 'context',
            case when (definition ->> 'shuffle_choices') = 'true' then repetition::varchar end
        ])) as looks
        from trials inner join tasks using (run_id, task_id)
        where run_id = $run
    ),
    of_baseline as (
        select task_id, repetition, trial_id as baseline_trial_id, looks as baseline_looks
        from shown
        where subject in (select subject from subjects where run_id = $run and is_primary_baseline)
    ),
    voted as (
        select trial_id, criteria.kind = 'pairwise' as is_pair, min(criterion) as criterion,
            arg_min(text, criterion) as text, min(weight) as weight, avg(value) as judged,
            list({'judge_model': judge_model, 'criterion': criterion, 'value': value, 'reason': reason}
                order by judge_model, criterion) as votes
        from criterion_votes
        inner join ranked_trials using (run_id, judging_id, trial_id)
        inner join criteria using (run_id, judging_id, task_id, criterion)
        where run_id = $run and judging_id = $judging and judge_model is not null and score is not null
            and criteria.kind in ('rubric', 'pairwise')
        group by trial_id, is_pair, case when criteria.kind = 'rubric' then criterion end
    )
    select trial_id, subject, task_id, repetition, criterion, text, weight, judged, votes, looks,
        case when is_pair then 'preference' else 'criterion' end as kind,
        case when not is_pair then text end as criterion_text,
        case when is_pair then baseline_trial_id end as baseline_trial_id,
        case when is_pair then baseline_looks end as baseline_looks,
        md5(to_json([task_id, looks, case when is_pair then baseline_looks else text end])) as twins,
        md5($run || task_id) as draw
    from voted
    inner join shown using (trial_id)
    left join of_baseline using (task_id, repetition)
    order by draw, trial_id, length(criterion), criterion
"""
_FINISHED = "select subject, task_id, repetition, trial_id from trials where run_id = $run and status <> 'incomplete'"
_STALE = """
    select run_id, judging_id
    from raw.conclusions
    inner join (select run_id, count(*) as records from raw.labels group by run_id) using (run_id)
    semi join (from judgings where status <> 'running') using (run_id, judging_id)
    where kind in ('decision', 'headline')
    group by run_id, judging_id, records
    having (arg_max(rows, recorded_at) ->> '$[0].label_records')::bigint is distinct from records
"""


def write_labels(home: Path, run_id: str, labels: Iterable[LabelRecord]) -> None:
    """It never waits for the warehouse."""
    write_journal(home, run_id, labels, _WRITER)


def read_labels(store: Store, run_id: str) -> pl.DataFrame:
    """Those that stand, oldest first. If the warehouse is held, the newest are read from their journals."""
    if not (store.home and run_id in store.waiting_runs):
        return store.frame(_LABELS, run=run_id)
    stored: list[Record] = [LabelRecord(**row) for row in store.rows("from raw.labels where run_id = $run", run=run_id)]
    with contextlib.closing(in_memory()) as connection:
        insert(connection, [*stored, *_waiting(store.home, run_id)])
        return Store(connection).frame(_LABELS, run=run_id)


def _waiting(home: Path, run_id: str) -> Iterator[Record]:
    for journal in (home / "journals").glob(f"{run_id}.*.{_WRITER}.jsonl"):
        for line in journal.read_bytes().splitlines():
            with contextlib.suppress(UnreadableLine):  # The loader will report it.
                yield decode(line)


def read_questions(store: Store, run_id: str, judging_id: str, labels: pl.DataFrame) -> pl.DataFrame:
    """One row for each trial and each criterion or pair that a judge decided, task by task in the order of the draw.

    `own` is its label. `mark` is its label from a random draw, or else that of the newest of its twins.
    `is_answered` also holds where a random sample has a score for the whole trial.
    """
    questions = store.frame(_QUESTIONS, run=run_id, judging=judging_id)
    given = pl.concat([_preferences_by_scores(questions, labels), labels], how="diagonal_relaxed")
    given = (
        given.sort("is_random", maintain_order=True)
        .unique(SUBJECT_OF_A_LABEL, keep="last")
        .select(*SUBJECT_OF_A_LABEL, "is_random", "recorded_at", own="value")
    )
    questions = questions.join(given, on=SUBJECT_OF_A_LABEL, how="left", nulls_equal=True, maintain_order="left")
    drawn = pl.when("is_random").then("own")
    newest = drawn.sort_by("recorded_at").drop_nulls().last().over("twins")
    scored = labels.filter("is_random", kind="score")["trial_id"].implode()
    has_a_score = pl.col("trial_id").is_in(scored) & (pl.col("kind") == "criterion")
    return questions.with_columns(mark=drawn.fill_null(newest)).with_columns(
        is_answered=pl.col("mark").is_not_null() | has_a_score
    )


def _preferences_by_scores(questions: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Where people scored both outputs of a pair, they prefer the one with the higher score."""
    scores = labels.filter(kind="score").select("trial_id", "value", "is_random", "recorded_at")
    both = questions.select(SUBJECT_OF_A_LABEL).join(scores, on="trial_id")
    return both.join(scores, left_on="baseline_trial_id", right_on="trial_id").with_columns(
        value=TIE + TIE * (pl.col("value") - pl.col("value_right")).sign(),
        is_random=pl.col("is_random") & pl.col("is_random_right"),
    )


def drawn_tasks(questions: pl.DataFrame) -> pl.DataFrame:
    """In the random order: each `task_id`, its `number`, and whether it `is_answered` in full."""
    tasks = questions.group_by("task_id", maintain_order=True).agg(pl.col("is_answered").all())
    return tasks.with_row_index("number", offset=1)


def stale_judgings(store: Store) -> list[tuple[str, str]]:
    """The run's and the judging's id of each whose stored conclusions were drawn before its run's last label."""
    if not store.rows("select 1 from raw.labels limit 1"):
        return []
    return [ids for ids in store.frame(_STALE).rows() if ids[0] not in store.waiting_runs]


def item_id(row: dict[str, Any]) -> str:
    """The same in every judging with this question. The word in front keeps a spreadsheet from seeing a number."""
    about = [row["baseline_trial_id"]] if row["baseline_trial_id"] else [row["criterion"], row["text"]]
    return f"item-{digest(row['trial_id'], *about, length=12)}"


def read_finished_trials(store: Store, run_id: str) -> dict[tuple[str, str], dict[int, str]]:
    """Their ids, by subject and task, and then by repetition."""
    found: dict[tuple[str, str], dict[int, str]] = {}
    for subject, task_id, repetition, trial_id in store.frame(_FINISHED, run=run_id).iter_rows():
        found.setdefault((subject, task_id), {})[repetition] = trial_id
    return found


def label_of(run_id: str, question: dict[str, Any], value: float | None, source: Any) -> LabelRecord:
    """The answer to a row of `read_questions`, which was put to the person in the order of the draw."""
    about = {name: question[name] for name in SUBJECT_OF_A_LABEL}
    return LabelRecord(run_id=run_id, **about, value=value, source=source, is_random=True)
