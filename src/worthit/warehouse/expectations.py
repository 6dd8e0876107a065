"""What must hold of a run's stored rows. Each query gives the values that a rule of Great Expectations tests."""

from dataclasses import dataclass, field
from typing import Any

from worthit.warehouse.store import Store


@dataclass(frozen=True)
class Expectation:
    name: str
    query: str
    rule: str
    arguments: dict[str, Any] = field(default_factory=lambda: {"column": "value"})


def _unique(name: str, key: str, table: str, condition: str = "true") -> Expectation:
    query = f"select {key} as value from {table} where run_id = $run and {condition}"
    return Expectation(name, query, "ExpectColumnValuesToBeUnique")


def _between(name: str, column: str, table: str, **bounds: float) -> Expectation:
    query = f"select {column} as value from {table} where run_id = $run"
    return Expectation(name, query, "ExpectColumnValuesToBeBetween", {"column": "value", **bounds})


def _has_parent(name: str, children: str, parents: str, *keys: str) -> Expectation:
    """The value is the key of a child whose parent is missing, and NULL for any other."""
    key = ", ".join(keys)
    query = f"""
        select case when parents.run_id is null then concat_ws(' ', {key}) end as value
        from (select {key} from {children} where run_id = $run) as children
        left join (select distinct run_id, {key} from {parents} where run_id = $run) as parents using ({key})
    """
    return Expectation(name, query, "ExpectColumnValuesToBeNull")


_WAVE_TRIALS = """(
    select run_id, block.task_id, block.repetition, subject
    from raw.waves, unnest(blocks) as b (block), unnest(subjects) as s (subject)
)"""
_FINISHED_ATTEMPTS = "(from raw.attempts where status <> 'incomplete')"
_VOTES = """(
    select run_id, judging_id, task_id, criterion from criterion_votes inner join trials using (run_id, trial_id)
)"""

EXPECTATIONS = [
    Expectation(
        "the run is stored once",
        "select run_id from raw.runs where run_id = $run",
        "ExpectTableRowCountToEqual",
        {"value": 1},
    ),
    _unique("task ids are unique", "task_id", "tasks"),
    _unique("subject names are unique", "subject", "subjects"),
    _unique("attempt ids are unique", "attempt_id", "raw.attempts"),
    _unique("call ids are unique", "call_id", "calls"),
    _unique("a judging scores a trial once", "judging_id || ' ' || trial_id", "raw.gradings", "score is not null"),
    _between("scores are within 0 and 1", "score", "raw.gradings", min_value=0, max_value=1),
    _between("call costs are not negative", "cost_usd", "calls", min_value=0),
    _between("trial costs are not negative", "cost_usd", "raw.attempts", min_value=0),
    _has_parent(
        "finished waves have every trial", _WAVE_TRIALS, _FINISHED_ATTEMPTS, "subject", "task_id", "repetition"
    ),
    _has_parent("trials have a task", "raw.attempts", "tasks", "task_id"),
    _has_parent("trials have a subject", "raw.attempts", "subjects", "subject"),
    _has_parent("scores have a trial", "raw.gradings", "raw.attempts", "trial_id"),
    _has_parent("scores have a judging", "raw.gradings", "raw.judgings", "judging_id"),
    _has_parent("votes have a criterion", _VOTES, "criteria", "judging_id", "task_id", "criterion"),
    _has_parent("judge calls have a trial", "(from calls where kind = 'judge')", "raw.attempts", "trial_id"),
]


def read_tested_values(store: Store, run_id: str) -> dict[str, list[Any]]:
    """By the name of the expectation that tests them."""
    return {each.name: store.frame(each.query, run=run_id).to_series().to_list() for each in EXPECTATIONS}
