create table images (
    run_id varchar not null,
    sha256 varchar not null,
    media_type varchar not null,
    base64 varchar not null
);


-- A check says whether it found an answer to grade. Earlier votes don't say, and hold NULL.
alter table raw.gradings alter votes
type struct(criterion varchar, judge_model varchar, met boolean, reason varchar, is_readable boolean)[];
