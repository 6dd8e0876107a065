-- Each step of a batch at a provider, from before it is submitted until its files there are deleted.
create table raw.batches (
    run_id varchar not null,
    judging_id varchar not null,
    batch_id varchar not null,
    model varchar not null,
    step varchar not null,
    ending varchar,
    provider_batch_id varchar,
    requests integer not null,
    estimated_tokens double not null,
    reserved_usd double not null,
    newest_before json,
    rejected json not null,
    error varchar,
    started_at timestamptz not null,
    recorded_at timestamptz not null
);

-- What a batch asks, so that each result can be stored as a call whenever it comes.
create table raw.batch_requests (
    run_id varchar not null,
    batch_id varchar not null,
    call_id varchar not null,
    trial_id varchar not null,
    attempt_id varchar not null,
    judging_id varchar,
    kind varchar not null,
    role varchar not null,
    request json not null,
    key varchar not null,
    variant varchar not null
);

alter table calls add column batch_id varchar;
alter table calls add column saved_usd double;
alter table calls add column replay json;
alter table calls alter column duration_ms drop not null;
alter table raw.judgings add column is_to_be_promoted boolean default false;
