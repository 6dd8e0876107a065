-- Reads: criteria, tasks, raw.conclusions, raw.judgings. One row: a judging and a task that its rankings leave out.
with graded as (
    select run_id, judging_id, task_id, category, bool_or(is_agreement) as is_agreement
    from criteria
    inner join tasks using (run_id, task_id)
    where judging_id in (select judging_id from criteria where is_agreement)
        and kind not in ('pairwise', 'reference-pair')
    group by run_id, judging_id, task_id, category
),

-- Graded by agreement with its logged answer, in a category where other tasks have a known answer. A task that is
-- judged in pairs is neither.
unlabelled as (
    select run_id, judging_id, task_id
    from graded
    qualify is_agreement and not bool_and(is_agreement) over (partition by run_id, judging_id, category)
),

-- A search chose its finalists on these, so they can't also test them.
searched as (
    select run_id, unnest(flatten((rows -> 0 -> 'rounds')::varchar[][])) as task_id
    from raw.conclusions
    where kind = 'search'
)

select run_id, judging_id, task_id from unlabelled
union
select run_id, judging_id, task_id from searched inner join raw.judgings using (run_id)
