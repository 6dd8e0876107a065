"""Reads what the analysis needs to know of one judging."""

from typing import Any

import polars as pl

from worthit.spec.errors import InputError
from worthit.spec.subject import CASCADE
from worthit.warehouse.agent_trials import read_agent_trials
from worthit.warehouse.agreement import read_agreement
from worthit.warehouse.answers import read_answers
from worthit.warehouse.batch_facts import batch_rows
from worthit.warehouse.endings import read_all_judgings, read_run_ending
from worthit.warehouse.facts import AGENT_KINDS, ENDINGS_SHOWN, AgentTrials, Caveats, Facts
from worthit.warehouse.history import is_sequential, outdated_judgings, read_run, spend_by_purpose
from worthit.warehouse.judge_agreement import read_people
from worthit.warehouse.lookup import require_known
from worthit.warehouse.pairs import read_outputs_to_compare, read_pairs
from worthit.warehouse.search import read_search, read_searched
from worthit.warehouse.sequential import read_monitor
from worthit.warehouse.setup import Setup
from worthit.warehouse.store import Store
from worthit.warehouse.suites import read_suites
from worthit.warehouse.tasks import read_ranked_tasks
from worthit.warehouse.trials import trials_by_task

# DuckDB sums in parallel, so the last digits would differ from one reading to the next.
_DECIMALS = 12

# What an import's trials cost stands beside worthit's own spending, under a kind of its own.
_SPEND = """
    from spend
    where run_id = $run and kind not in ('audit', 'explain') and coalesce(judging_id, $judging) = $judging
    union all by name
    select 'imported' as kind, count(*) as calls,
        count(*) filter (where cost_usd is null or is_cost_partial) as unpriced_calls, sum(cost_usd) as cost_usd
    from raw.attempts where run_id = $run and $is_import having count(*) > 0
    order by kind
"""
_TIMINGS = """
    select stage, started_at, duration_ms
    from stage_timings
    where run_id = $run and (judging_id = $judging or stage = 'generate')
"""
_UNPRICED = """
    select distinct coalesce(model, 'a function or agent') as source
    from calls
    where run_id = $run and (cost_usd is null or is_cost_partial) and kind not in ('audit', 'explain')
        and coalesce(judging_id, $judging) = $judging
    order by source
"""
_UNSCORED = """
    select mode(scores.error order by scores.error) as error, count(output) as outputs
    from scores inner join trials using (run_id, trial_id)
    where run_id = $run and judging_id = $judging and score is null
"""
_REJECTED = """
    select error, count(*) as trials, list(distinct task_id order by task_id) as tasks
    from trials
    where run_id = $run and limiter = 'rejected'
    group by error
    order by trials desc, error
"""
_PARTIAL_BLOCKS = """
    select trials.trial_id, subject, task_id, repetition, status, score,
        status <> 'incomplete' and scores.trial_id is null as is_unjudged
    from (from trials where run_id = $run) as trials
    inner join (
        select distinct task_id, repetition from trials where run_id = $run and (limiter = 'rejected' or $is_import)
    ) using (task_id, repetition)
    left join (from scores where run_id = $run and judging_id = $judging) as scores using (trial_id)
    where status <> 'incomplete' or limiter = 'rejected'
"""
_SCREENS = """
    select bucket, subject, reference, credible, method, least(repetitions, reference_repetitions) >= 2 as is_repeated
    from comparisons
"""
_REUSED = """
    select
        reused_from, count(*) as trials, list(distinct subject order by subject) as subjects, min(started_at) as oldest
    from raw.attempts
    where run_id = $run and reused_from is not null
    group by reused_from
    order by oldest
"""
_REPORTED = """
    select
        trial_id,
        (details ->> 'tokens')::bigint as reported_tokens,
        (details ->> 'interventions')::bigint as interventions,
        details ->> 'model' as model,
        rubric_score,
        rubric_score is null and status = 'ok' and task_id in (
            select task_id from criteria where run_id = $run and judging_id = $judging and kind = 'rubric'
        ) as is_rubric_missing
    from trials
    left join (
        select trial_id, greatest(0, sum(weight * met) / sum(weight) filter (where weight > 0)) as rubric_score
        from criterion_scores
        inner join trials using (run_id, trial_id)
        inner join criteria using (run_id, judging_id, task_id, criterion)
        where run_id = $run and judging_id = $judging and criteria.kind = 'rubric'
        group by trial_id
    ) using (trial_id)
    where run_id = $run
"""
_AGENT_WARNINGS = """
    select details ->> 'warning' as warning, count(*) as trials, arg_min(task_id, recorded_at) as task_id
    from trials
    where run_id = $run and warning is not null
    group by warning
    order by min(recorded_at)
    limit 5
"""
# A reused trial's calls are in the run that paid for them. A call with no model is an agent's own word on its cost.
_SUBJECT_CALLS = """
    select subject, model, role, count(*) as calls,
        count(calls.cost_usd) filter (where not calls.is_cost_partial) as priced_calls,
        round(sum(calls.cost_usd + coalesce(saved_usd, 0)), 12) as cost_usd,
        sum(calls.input_tokens + calls.output_tokens)::bigint as tokens,
        sum(calls.input_tokens)::bigint as input_tokens, sum(calls.cached_tokens)::bigint as cached_tokens
    from calls
    inner join (
        select attempt_id, subject from trials where run_id = $run and status <> 'incomplete'
    ) using (attempt_id)
    where run_id in (select unnest($runs)) and kind = 'subject'
        and (calls.error is null or calls.cost_usd is distinct from 0)
    group by all
    order by subject, cost_usd desc, model, role
"""
_UNSUPPORTED = """
    select subject, route, count(*) as trials
    from (select subject, unnest((details -> 'unsupported_routes')::varchar[]) as route from trials where run_id = $run)
    group by all
    order by trials desc, subject, route
    limit 5
"""
_LEFT_OUT = """
    select subject, list(distinct name order by name) as names, count(distinct trial_id) as trials
    from (
        select subject, trial_id, unnest((details -> 'params_left_out')::varchar[]) as name
        from trials where run_id = $run
    )
    group by subject
    order by subject
"""
# A reused trial's calls are in the run that it came from. If that run is gone, nothing is known.
_ESCALATED = """
    select trials.trial_id, bool_or(calls.role = 'escalate') as is_escalated
    from trials inner join calls on trials.attempt_id = calls.attempt_id
    where trials.run_id = $run and list_contains($subjects, trials.subject) and calls.kind = 'subject'
    group by trials.trial_id
"""
_READINGS = """
    select trial_id, bool_and(is_readable) as is_readable
    from criterion_votes
    where run_id = $run and judging_id = $judging and is_readable is not null
    group by trial_id
"""
_ENDINGS = """
    select trial_id, right(output, 200) as ending
    from trials
    where run_id = $run and trial_id in (select unnest($trials))
"""
_GRADED = "select count(*) as trials from scores where run_id = $run and judging_id = $judging and not is_reused"


def read_facts(store: Store, run_id: str, judging_id: str, baseline: str | None = None) -> Facts:
    """`baseline` stands in for the primary baseline."""

    def of_judging(query: str, condition: str = "true") -> pl.DataFrame:
        where = f"where run_id = $run and judging_id = $judging and {condition}"
        return store.frame(f"{query} {where}", run=run_id, judging=judging_id)

    run = read_run(store, run_id)
    judging = of_judging("from judgings").row(0, named=True)
    subjects = store.frame("from subjects where run_id = $run order by position", run=run_id)
    require_known("subject", [baseline or None], subjects["subject"].to_list())
    search = read_search(store, run_id) if is_sequential(run) else None
    if search and baseline and baseline != search.baseline:
        raise InputError(f"Run {run_id} tested its finalists only against {search.baseline}. Leave out --baseline.")
    members = [name for setup in search.begun_finalists for name in sorted(setup.members)] if search else []
    tasks = read_ranked_tasks(store, run_id, judging_id)
    stats = of_judging("from bucket_stats").with_columns(pl.selectors.float().round(_DECIMALS))
    stats = stats.with_columns(pl.col("mean_latency_ms").round(_DECIMALS // 2))  # It has more digits before the point.
    # Ties keep the benchmark's order, with baselines first: they cost least.
    stats = stats.join(subjects.select("subject", "is_baseline", "position"), on="subject").sort(
        pl.col("mean").round(9), "is_baseline", "position", descending=[True, True, False], nulls_last=True
    )
    trials = of_judging("from ranked_trials").sort("subject", "task_id", "repetition")
    if run["kind"] in AGENT_KINDS:
        reported = store.frame(_REPORTED, run=run_id, judging=judging_id)
        trials = trials.join(reported, on="trial_id", maintain_order="left")
    trials = _with_escalations(store, run_id, subjects, trials)
    spend = store.frame(_SPEND, run=run_id, judging=judging_id, is_import=run["kind"] == "import").with_columns(
        pl.selectors.float().round(_DECIMALS)
    )
    votes = "select trial_id, criterion, judge_model, value as met from criterion_votes"
    has_panel = len(judging["judge_models"]) > 1
    caveats = _caveats(store, run, judging_id, trials, spend, subjects)
    stored_trials = sum(trials_by_task(store, run_id).values())
    return Facts(
        run=run,
        judging=judging,
        run_ending=read_run_ending(store, run_id),
        judgings=read_all_judgings(store, run_id),
        subjects=subjects,
        tasks=tasks,
        planned_blocks=_planned_blocks(store, run, tasks.height),
        stored_trials=stored_trials,
        trials=trials,
        partial_blocks=_partial_blocks(store, run, judging_id, trials, caveats, stored_trials),
        stats=stats,
        screens=of_judging(_SCREENS),
        controls=store.frame("from controls where run_id = $run order by subject", run=run_id),
        spend=spend,
        run_spend=spend_by_purpose(store, run_id),
        panel_votes=of_judging(votes, "judge_model is not null and criterion not like 'r%'")
        if has_panel
        else pl.DataFrame(),
        readings=_readings(store, run_id, judging_id, trials),
        answers=read_answers(store, run_id, judging_id),
        validations=of_judging("from validations").to_dicts(),
        audits=of_judging("from audits").to_dicts(),
        baseline=baseline or next(iter(subjects.filter("is_primary_baseline")["subject"]), None),
        timings=store.rows(_TIMINGS, run=run_id, judging=judging_id),
        has_outdated_verdicts=(run_id, judging_id) in outdated_judgings(store, run_id),
        agreement=read_agreement(store, run_id, judging_id, search.task_ids if search else ()),
        pairs=read_pairs(store, run_id, judging_id) if judging["is_pairwise"] else None,
        people=read_people(store, run_id, judging_id),
        monitor=read_monitor(store, run_id, judging_id, baseline),
        search=search,
        searched=read_searched(store, run_id, judging_id, search, members) if search and members else None,
        subject_calls=store.rows(
            _SUBJECT_CALLS, run=run_id, runs=[run_id, *(row["reused_from"] for row in caveats.reused)]
        ),
        batches=batch_rows(store, run_id),
        caveats=caveats,
        agent_trials=read_agent_trials(store, run_id) if run["kind"] in AGENT_KINDS else AgentTrials([], []),
        home=store.home,
    )


def read_setup(store: Store, run_id: str, judging_id: str, *, with_outputs: bool = False) -> Setup:
    facts = read_facts(store, run_id, judging_id)
    suite = read_suites(store, [judging_id])[judging_id]
    outputs = read_outputs_to_compare(store, run_id) if with_outputs else None
    return Setup.of(facts.run, facts.judging, facts.subjects.to_dicts(), suite, facts=facts, outputs=outputs)


def count_graded(store: Store, run_id: str, judging_id: str) -> int:
    """The trials that this judging scored itself, and did not reuse."""
    return int(store.row(_GRADED, run=run_id, judging=judging_id)["trials"])


def _partial_blocks(
    store: Store, run: dict[str, Any], judging_id: str, trials: pl.DataFrame, caveats: Caveats, stored_trials: int
) -> pl.DataFrame:
    is_import = run["kind"] == "import"
    if stored_trials == trials.height or not (caveats.rejected or is_import):
        return pl.DataFrame()
    found = store.frame(_PARTIAL_BLOCKS, run=run["run_id"], judging=judging_id, is_import=is_import)
    return found.join(trials, on=["subject", "task_id", "repetition"], how="anti")


def _with_escalations(store: Store, run_id: str, subjects: pl.DataFrame, trials: pl.DataFrame) -> pl.DataFrame:
    cascades = subjects.filter(pl.col("definition").str.json_path_match("$.pattern") == CASCADE)["subject"].to_list()
    if not cascades:
        return trials.with_columns(is_escalated=pl.lit(None, pl.Boolean))
    escalated = store.frame(_ESCALATED, run=run_id, subjects=cascades)
    return trials.join(escalated, on="trial_id", how="left", maintain_order="left")


def _planned_blocks(store: Store, run: dict[str, Any], tasks: int) -> int:
    if run["kind"] != "import":
        return int(tasks * run["repetitions"])
    query = "select count(distinct (task_id, repetition)) as blocks from raw.attempts where run_id = $run"
    return int(store.row(query, run=run["run_id"])["blocks"])


def _readings(store: Store, run_id: str, judging_id: str, trials: pl.DataFrame) -> pl.DataFrame:
    votes = store.frame(_READINGS, run=run_id, judging=judging_id)
    readings = trials.select("trial_id", "subject", "task_id").join(votes, on="trial_id", maintain_order="left")
    examples = readings.filter(~pl.col("is_readable")).group_by("subject").head(ENDINGS_SHOWN)["trial_id"].to_list()
    if not examples:
        return readings
    endings = store.frame(_ENDINGS, run=run_id, trials=examples)
    return readings.join(endings, on="trial_id", how="left", maintain_order="left")


def _caveats(
    store: Store,
    run: dict[str, Any],
    judging_id: str,
    trials: pl.DataFrame,
    spend: pl.DataFrame,
    subjects: pl.DataFrame,
) -> Caveats:
    has_agents = subjects["kind"].is_in(["function", "command", "agent"]).any()
    ids = {"run": run["run_id"], "judging": judging_id}
    unscored = store.row(_UNSCORED, **ids) if trials["score"].null_count() else {}
    return Caveats(
        unpriced_models=store.frame(_UNPRICED, **ids)["source"].to_list() if spend["unpriced_calls"].sum() else [],
        unscored_error=unscored.get("error"),
        unscored_outputs=unscored.get("outputs", 0),
        unscored_tasks=trials.filter(pl.col("score").is_null())["task_id"].unique().sort().to_list(),
        rejected=store.rows(_REJECTED, run=run["run_id"]),
        reused=store.rows(_REUSED, run=run["run_id"]),
        set_aside=store.rows("from raw.set_aside where run_id = $run", run=run["run_id"]),
        agent_warnings=store.rows(_AGENT_WARNINGS, run=run["run_id"]) if run["kind"] in AGENT_KINDS else [],
        unsupported_routes=store.rows(_UNSUPPORTED, run=run["run_id"]) if has_agents else [],
        params_left_out=store.rows(_LEFT_OUT, run=run["run_id"]) if '"log_summary"' in run["settings"] else [],
        storage_notes=store.notes,
    )
