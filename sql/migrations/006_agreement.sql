-- Where no right answer is known, a criterion measures agreement with the logged one.
alter table criteria add column is_agreement boolean default false;
