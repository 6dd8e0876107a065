"""A stored run's tasks, with what groups and slices them."""

import json
from collections import defaultdict
from itertools import zip_longest
from typing import Any

import polars as pl

from worthit.spec.groups import MOST_SLICE_VALUES, Member, find_groups, slice_value
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.store import Store

# The metadata of a coding agent's task is worthit's own. A sweep's prompt is empty if a simulated user writes it.
_TASKS = """
    select task_id, category, group_name as "group",
        case when list_contains($agent_kinds, kind) then '{}' else metadata::varchar end as columns,
        case when prompt <> '' or (prompt = '' and kind <> 'import') then brief_hash end as brief
    from tasks
    left join (select run_id, kind from raw.runs) using (run_id)
    where run_id = $run
    order by position
"""
_BY_AGREEMENT = "select distinct task_id from criteria where run_id = $run and judging_id = $judging and is_agreement"
_IN_PAIRS = "select task_id from criteria where run_id = $run and judging_id = $judging and criterion = 'p1'"
_LABELS = """
    select task_id, expected_labels as labels
    from criteria where run_id = $run and judging_id = $judging and kind = 'label'
"""
_SET_APART = "select task_id from set_apart_tasks where run_id = $run and judging_id = $judging"


def read_ranked_tasks(store: Store, run_id: str, judging_id: str) -> pl.DataFrame:
    """Those of `read_judged_tasks` that this judging ranks."""
    apart = store.frame(_SET_APART, run=run_id, judging=judging_id)
    return read_judged_tasks(store, run_id, judging_id).join(apart, on="task_id", how="anti", maintain_order="left")


def read_judged_tasks(store: Store, run_id: str, judging_id: str) -> pl.DataFrame:
    """Those of `read_tasks`, with how this judging grades them.

    `is_agreement` says that a logged answer is the reference. `labels` are the expected ones, or null.
    """
    labels = store.frame(_LABELS, run=run_id, judging=judging_id)
    tasks = read_tasks(store, run_id).join(labels, on="task_id", how="left", maintain_order="left")
    by_agreement = store.frame(_BY_AGREEMENT, run=run_id, judging=judging_id)["task_id"].to_list()
    in_pairs = read_paired_tasks(store, run_id, judging_id)
    task_id = pl.col("task_id")
    return tasks.with_columns(is_agreement=task_id.is_in(by_agreement), is_pairwise=task_id.is_in(in_pairs))


def read_paired_tasks(store: Store, run_id: str, judging_id: str) -> list[str]:
    return store.frame(_IN_PAIRS, run=run_id, judging=judging_id)["task_id"].to_list()


def read_tasks(store: Store, run_id: str) -> pl.DataFrame:
    """In their order: `task_id`, `category`, `group`, and `columns`, a JSON object of the task's extra columns."""
    tasks = store.frame(_TASKS, run=run_id, agent_kinds=list(AGENT_KINDS))
    if tasks["group"].has_nulls():  # Earlier releases stored no groups.
        rows = tasks.select("task_id", "columns", "brief").iter_rows()
        groups = find_groups([Member(task_id, None, json.loads(columns), brief) for task_id, columns, brief in rows])
        tasks = tasks.with_columns(group=pl.Series([groups[task_id] for task_id in tasks["task_id"]]))
    return tasks.drop("brief")


def column_values(tasks: pl.DataFrame, column: str) -> list[str | None]:
    """For each of `read_tasks`, the name of its slice in this extra column."""
    values = {text: slice_value(json.loads(text).get(column)) for text in tasks["columns"].unique()}
    return [values[text] for text in tasks["columns"]]


def label_values(tasks: pl.DataFrame) -> list[tuple[str | None, ...]]:
    """For `read_ranked_tasks`, the expected labels as columns: each task's first, its second, and so on."""
    return list(zip_longest(*(labels or () for labels in tasks["labels"].to_list())))


def sliceable_columns(store: Store, run_id: str) -> list[str]:
    """The extra columns that have several values, and not too many."""
    values = defaultdict(set)
    for text in store.frame(_TASKS, run=run_id, agent_kinds=list(AGENT_KINDS))["columns"].unique(maintain_order=True):
        for column, value in json.loads(text).items():
            values[column].add(slice_value(value))
    return [column for column, found in values.items() if 1 < len(found - {None}) <= MOST_SLICE_VALUES]


def task_ids(store: Store, run_id: str) -> list[str]:
    return store.frame("select task_id from tasks where run_id = $run", run=run_id)["task_id"].to_list()


def task_rows(store: Store, run_id: str) -> list[dict[str, Any]]:
    """With every stored column, in their order."""
    return store.rows("from tasks where run_id = $run order by position", run=run_id)


def task_excerpts(store: Store, run_id: str) -> pl.DataFrame:
    """With the start of each prompt."""
    query = "select task_id, category, left(prompt, 400) as prompt, position from tasks where run_id = $run"
    return store.frame(query, run=run_id)
