-- Reads: criteria, tasks. One row: a judging and a task that is graded by agreement with its logged answer, in a
-- category where other tasks have a known answer. A task that is judged in pairs is neither.
with graded as (
    select run_id, judging_id, task_id, category, bool_or(is_agreement) as is_agreement
    from criteria
    inner join tasks using (run_id, task_id)
    where judging_id in (select judging_id from criteria where is_agreement)
        and kind not in ('pairwise', 'reference-pair')
    group by run_id, judging_id, task_id, category
)

select run_id, judging_id, task_id
from graded
qualify is_agreement and not bool_and(is_agreement) over (partition by run_id, judging_id, category)
