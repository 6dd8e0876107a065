"""A run's tasks, as far as they decide whether another run has the same ones."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from worthit.spec.task import brief_hash_of
from worthit.warehouse.facts import AGENT_KINDS
from worthit.warehouse.store import Store

# A definition can be large, so it is read only where it is needed.
# An expected list or object is compared without its spaces, which differ between the two places that store one.
_TASKS = """
    select judging_id, task_id, category, system,
        case when changed is null then expected else changed_expected end as answer,
        case when prompt is not null or list_contains($agent_kinds, runs.kind) then brief_hash end as brief_hash,
        case when system is not null then definition::varchar end as definition,
        case when list_contains($agent_kinds, runs.kind) then md5(json_merge_patch(definition, '{"rubric": null}')) end
            as manifest_entry,
        md5(concat(
            to_json([if(answer[1] in ('[', '{') and json_valid(answer), json(answer)::varchar, answer), rubric]),
            case when is_judged then coalesce(changed, definition) -> 'context' end
        )) as rubric
    from raw.judgings
    inner join raw.runs using (run_id)
    inner join tasks using (run_id)
    anti join set_apart_tasks using (judging_id, task_id)
    left join (
        select judging_id, task_id, to_json(list_sort(list(struct_pack(text, weight))))::varchar as rubric,
            bool_or(kind in ('rubric', 'pairwise')) as is_judged
        from criteria
        where judging_id in (select unnest($judgings)) and kind <> 'reference-pair'
        group by all
    ) using (judging_id, task_id)
    left join (
        select judging_id, task_id, expected as changed_expected, definition as changed
        from changed_tasks
        where judging_id in (select unnest($judgings))
    ) using (judging_id, task_id)
    where judging_id in (select unnest($judgings))
    order by position
"""
_SYSTEMS = """
    select judging_id, settings ->> 'system' as system,
        runs.kind = 'sweep' and not json_exists(settings, 'system') as is_unrecorded
    from raw.judgings inner join raw.runs using (run_id)
    where judging_id in (select unnest($judgings))
"""


@dataclass(frozen=True)
class Suite:
    """Each mapping is by task, in the run's order."""

    system: str | None
    """The benchmark's top-level system prompt."""
    briefs: dict[str, str | None] = field(default_factory=dict)
    """See `brief_of`. None where an import gave no prompt."""
    rubrics: dict[str, str] = field(default_factory=dict)
    """A fingerprint of the expected answer, the criteria and the context."""
    categories: dict[str, str] = field(default_factory=dict)
    manifest_entries: dict[str, str | None] = field(default_factory=dict)
    """For a coding agent's task, a fingerprint of all but its rubric."""


def brief_of(brief_hash: str, definition: Mapping[str, Any]) -> str:
    """For a task that got the top-level system prompt: its hash as it was asked, and its hash without that prompt.

    A stored task doesn't say whether it also had the same text as its own, so either hash can identify it.
    """
    return f"{brief_hash} {brief_hash_of({**definition, 'system': None})}"


def is_same_brief(a: str | None, b: str | None) -> bool:
    return a is None or b is None or a == b or not set(a.split()).isdisjoint(b.split())


def read_suites(store: Store, judging_ids: Sequence[str]) -> dict[str, Suite]:
    """By judging, since each may have rubrics of its own."""
    tasks = defaultdict(list)
    for row in store.frame(_TASKS, judgings=judging_ids, agent_kinds=list(AGENT_KINDS)).iter_rows(named=True):
        tasks[row["judging_id"]].append(row)
    return {
        id: _suite(tasks[id], _likely_system(tasks[id]) if is_unrecorded else system)
        for id, system, is_unrecorded in store.frame(_SYSTEMS, judgings=judging_ids).iter_rows()
    }


def _suite(tasks: list[dict[str, Any]], system: str | None) -> Suite:
    suite = Suite(system)
    for task in tasks:
        id, brief = task["task_id"], task["brief_hash"]
        if brief and system is not None and task["system"] == system:
            brief = brief_of(brief, json.loads(task["definition"]))
        suite.briefs[id], suite.rubrics[id] = brief, task["rubric"]
        suite.categories[id], suite.manifest_entries[id] = task["category"], task["manifest_entry"]
    return suite


def _likely_system(tasks: list[dict[str, Any]]) -> str | None:
    """The first release stored the top-level prompt only in each task that lacked one. So then no task has none."""
    counts = Counter(task["system"] for task in tasks)
    if not counts or None in counts:
        return None
    [(text, count)] = counts.most_common(1)
    return str(text) if count > 1 or len(tasks) == 1 else None
