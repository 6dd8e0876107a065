-- Both are part of a judging's identity.
alter table raw.judgings add column judge_instructions varchar;
alter table raw.judgings add column is_pairwise boolean default false;

-- What the gate compares a trial with in a pair. It is a copy, so that the run can be resumed without its reference.
create table reference_outputs (
    run_id varchar not null,
    trial_id varchar not null,
    reference_repetition integer not null,
    status varchar not null,
    output varchar,
    details json
);
