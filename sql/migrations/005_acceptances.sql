-- Makes a run the reference for later runs of its name. The first complete night is accepted automatically.
create table raw.acceptances (run_id varchar not null, is_automatic boolean not null, recorded_at timestamptz not null);
