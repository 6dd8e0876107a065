-- A reply may report something that has no known price, beside tokens that have one.
alter table calls add column is_cost_partial boolean default false;
