-- What people said of outputs. It names no judging, so it serves them all. A NULL value takes a label back.
create table raw.labels (
    run_id varchar not null,
    trial_id varchar not null,
    kind varchar not null,
    criterion_text varchar,
    baseline_trial_id varchar,
    value double,
    source varchar not null,
    is_random boolean not null,
    recorded_at timestamptz not null
);
