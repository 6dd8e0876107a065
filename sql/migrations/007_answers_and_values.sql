-- A vote has a value from 0 to 1, and keeps the answer that its check read. Earlier votes hold NULL in both.
alter table raw.gradings alter votes
type struct(
    criterion varchar, judge_model varchar, met boolean, reason varchar, is_readable boolean, value double, answer varchar
)[];

-- What a criterion is about. A re-judging may change that, so it is not a column of the task.
alter table criteria add column field varchar;
alter table criteria add column expected_labels varchar[];
