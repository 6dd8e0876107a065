-- Reads: raw.acceptances, raw.runs. One row: a time that a run was accepted as the reference.
select
    acceptances.run_id,
    runs.name,
    acceptances.is_automatic,
    acceptances.recorded_at,
    -- A first night on a machine that did not know the team's reference must not replace it.
    row_number() over (
        partition by runs.name
        order by
            case when not is_automatic then acceptances.recorded_at end desc nulls last,
            acceptances.recorded_at,
            acceptances.run_id
    ) = 1 as is_current
from raw.acceptances
inner join raw.runs on acceptances.run_id = runs.run_id
