"""Questions about a home's runs that the public views can't answer, or not as quickly."""

import json
from typing import Any

from worthit.warehouse.endings import DEFAULT_ENDINGS
from worthit.warehouse.store import Store

_SUMMARIES = f"""
    with answers as (
        select judging_id, arg_max(rows, recorded_at) -> '$[0]' as answer, arg_max(kind, recorded_at) as answer_kind
        from raw.conclusions
        where kind in ('decision', 'headline')
        group by judging_id
    )
    select runs.* exclude (status, stop_reason), endings.status, endings.stop_reason,
        judge_model, answer ->> 'choice' as choice, answer ->> 'headline' as headline,
        answer_kind is not distinct from 'headline' as is_outdated,
        runs.status <> 'running'
            and run_id in (select run_id from judgings where status = 'running') as is_being_rejudged
    from runs
    inner join ({DEFAULT_ENDINGS}) as endings using (run_id)
    left join (select run_id, judging_id, judge_model from judgings where is_default) using (run_id)
    left join answers using (judging_id)
    where ($name is null or name = $name) and ($kind is null or kind = $kind) and ($tag is null or $tag in tags)
    order by started_at desc
"""
_DEFAULT_JUDGINGS = """
    select run_id, name, runs.started_at, judging_id
    from raw.runs
    inner join (select run_id, judging_id from judgings where is_default) using (run_id)
    order by runs.started_at desc
"""
_FILTERS = """
    select
        coalesce(list(distinct name order by name), []) as name,
        coalesce(list_sort(list_distinct(flatten(list(tags)))), []) as tag,
        coalesce(list(distinct kind order by kind), []) as kind
    from raw.runs
"""
# A judging that generates nothing takes only the blocks that every subject finished, unless the run is sequential.
_PROGRESS = """
    with blocks as (
        select count(*) as trials from trials where run_id = $run and status <> 'incomplete'
        group by task_id, repetition
    ),
    plan as (
        select
            (select count(*) from subjects where run_id = $run) as subjects,
            (select count(*) from tasks where run_id = $run) as tasks,
            coalesce(arg_max(generates, recorded_at), true) as generates
        from raw.events where run_id = $run and judging_id = $judging
    )
    select
        generates,
        case
            when generates then repetitions * subjects * tasks
            else (select coalesce(sum(trials), 0) from blocks where trials = subjects or $is_sequential)
        end::bigint as planned,
        (select coalesce(sum(trials), 0) from blocks)::bigint as generated,
        (select count(*) from scores where run_id = $run and judging_id = $judging) as judged
    from raw.runs, plan where run_id = $run
"""
_SPEND = """
    select
        run_id,
        case
            when kind = 'tool' then 'subject'
            when kind = 'judge' and judging_id <> first_judging_id then 'rejudge'
            else kind
        end as purpose,
        sum(calls)::bigint as calls,
        sum(cost_usd) as cost_usd,
        round(sum(saved_usd), 12) as saved_usd,
        sum(unpriced_calls) > 0 as is_cost_partial
    from spend
    left join (
        select run_id, arg_min(judging_id, started_at) as first_judging_id from raw.judgings group by run_id
    ) using (run_id)
    where $run is null or run_id = $run
    group by all
"""
# Runs with the same `suite_key` have the same tasks and rubrics. A re-judging may have changed some of those.
_SERIES = f"""
    select runs.run_id, runs.started_at, endings.status, runs.kind, model, git_sha, repetitions, baseline, settings,
        (settings ->> 'until_clear') is not distinct from 'true' as is_sequential, judgings.judging_id,
        md5(to_json([suite_hash, settings ->> 'system', changed_tasks::varchar])) as suite_key,
        struct_pack(kind := judgings.kind, judge_models, judge_instructions, is_pairwise) as judging,
        coalesce(subjects, []) as subjects
    from raw.runs
    inner join judgings on runs.run_id = judgings.run_id and is_default
    inner join ({DEFAULT_ENDINGS}) as endings on runs.run_id = endings.run_id
    inner join (select judging_id, changed_tasks from raw.judgings) using (judging_id)
    left join (
        select run_id, any_value(subject) filter (where is_primary_baseline) as baseline,
            list(struct_pack(subject, kind, model, options, definition) order by position) as subjects
        from subjects
        group by run_id
    ) as of_subjects on runs.run_id = of_subjects.run_id
    where name = $name
    order by runs.started_at
"""
# A run's figures change only while it runs, or when another judging is promoted. Running makes events.
_VERSIONS = """
    select run_id, case when status <> 'running' then concat(judging_id, last_event_at) end as version
    from judgings
    left join (select run_id, max(recorded_at) as last_event_at from raw.events group by run_id) using (run_id)
    where is_default
"""
_OUTDATED = """
    select run_id, judging_id
    from raw.conclusions
    where $run is null or run_id = $run
    group by all
    having bool_or(kind = 'verdicts') and not bool_or(kind = 'decision')
    order by min(recorded_at)
"""
_IN_ORDER = """
    select {column} from {table} inner join raw.runs using (run_id) where name = $name
    group by all order by max(started_at) desc, arg_max(position, (started_at, -position))
"""
_POINTS = """
    select run_id, bucket, subject, mean, case when not is_cost_partial then cost_usd end as cost_usd
    from history where list_contains($runs, run_id)
"""
_LAST_FULL_SWEEP = """
    select run_id
    from runs
    where name = $name and kind = 'sweep' and status = 'complete' and list_contains(tags, $tag)
        and (settings ->> 'until_clear') is distinct from 'true'
    order by started_at desc
    limit 1
"""


def read_run(store: Store, run_id: str) -> dict[str, Any]:
    """As it was first stored, with its origin and its limits."""
    return store.rows("from raw.runs where run_id = $run", run=run_id)[0]


def read_run_state(store: Store, run_id: str) -> dict[str, Any]:
    """As it is now, with its status."""
    return store.row("from runs where run_id = $run", run=run_id)


def is_sequential(run: dict[str, Any]) -> bool:
    return bool(json.loads(run["settings"]).get("until_clear"))


def run_names(store: Store) -> list[dict[str, Any]]:
    """Newest first."""
    return store.rows("select run_id, name from raw.runs order by started_at desc")


def default_judgings(store: Store) -> list[dict[str, Any]]:
    """Of each run that has one, newest run first."""
    return store.rows(_DEFAULT_JUDGINGS)


def run_summaries(store: Store, name: str | None, tag: str | None, kind: str | None) -> list[dict[str, Any]]:
    return store.rows(_SUMMARIES, name=name, tag=tag, kind=kind)


def run_filters(store: Store) -> dict[str, list[str]]:
    """Every name, tag and kind that there is to filter by."""
    return store.row(_FILTERS)


def trial_counts(store: Store, run_id: str, judging_id: str) -> dict[str, Any]:
    return store.row(_PROGRESS, run=run_id, judging=judging_id, is_sequential=is_sequential(read_run(store, run_id)))


def spend_by_purpose(store: Store, run_id: str | None = None) -> list[dict[str, Any]]:
    """A row for each run and purpose, over all judgings."""
    return store.rows(_SPEND, run=run_id)


def run_series(store: Store, name: str) -> list[dict[str, Any]]:
    """The runs of one name with their set-ups, oldest first."""
    return store.rows(_SERIES, name=name)


def series_labels(store: Store, name: str) -> tuple[list[str], list[str]]:
    """The categories and the subjects of the runs of one name, in the newest run's order."""
    categories, subjects = (
        store.frame(_IN_ORDER.format(column=column, table=table), name=name)[column].to_list()
        for column, table in (("category", "tasks"), ("subject", "subjects"))
    )
    return categories, subjects


def outdated_judgings(store: Store, run_id: str | None = None) -> list[tuple[str, str]]:
    """The run's and the judging's id of each whose verdicts an earlier release stored, by its own method."""
    return store.frame(_OUTDATED, run=run_id).rows()


def run_versions(store: Store) -> dict[str, str | None]:
    """By run, a text that changes when its figures do. It is None while the run goes on."""
    return dict(store.frame(_VERSIONS).iter_rows())


def history_points(store: Store, run_ids: list[str]) -> list[dict[str, Any]]:
    """The mean and the cost, for each run, bucket and subject."""
    return store.frame(_POINTS, runs=run_ids).to_dicts()


def last_full_sweep(store: Store, name: str, tag: str) -> str | None:
    """The id of the newest sweep of this name and tag that is complete and of a fixed size."""
    return next((row["run_id"] for row in store.rows(_LAST_FULL_SWEEP, name=name, tag=tag)), None)
