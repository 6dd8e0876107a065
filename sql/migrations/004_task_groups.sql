-- Related tasks count as one observation. Rows from before this column have none.
alter table tasks add column group_name varchar;
