"""How a task file names its groups, and how a sample keeps them whole."""

import json
from collections import Counter

import pytest

from worthit.readers.task_file import load_tasks
from worthit.spec.digest import digest
from worthit.spec.groups import groups_of

ROWS = [
    {"id": f"t{n}", "prompt": f"Question {n}?", "thread_id": n // 4, "customer": f"c{n // 8}", "group": f"g{n % 2}"}
    for n in range(24)
]
THREADS = [{key: value for key, value in row.items() if key != "group"} for row in ROWS]


@pytest.fixture
def load(tmp_path):
    def load(rows, **keys):
        (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return load_tasks({"path": "tasks.jsonl", **keys}, tmp_path)

    return load


def sizes(tasks):
    return list(Counter(groups_of(tasks).values()).values())


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, [12] * 2),
        ({"group": "customer"}, [8] * 3),
        ({"group": "customer", "category": "customer"}, [8] * 3),
        ({"category": "group"}, [4] * 6),
        ({"group": None}, [1] * 24),
    ],
)
def test_columns_choose_the_group(load, columns, expected):
    tasks = load(ROWS, columns=columns)

    assert sizes(tasks) == expected
    assert sizes(load([task.stored() for task in tasks])) == expected


def test_a_group_column_stays_a_column_and_changes_no_id_or_hash(load):
    rows = [{"question": "Who?", "group": "ABBA"}]

    [task] = load(rows, template="{group}: {question}")
    [plain] = load([{"prompt": "ABBA: Who?"}])

    assert (task.group, task.metadata) == ("ABBA", rows[0])
    assert (task.id, task.content_hash()) == (plain.id, plain.content_hash())


def test_a_group_column_may_hold_anything(load):
    tasks = load([{"prompt": f"{n}?", "Group": 1, "group": {"name": n // 2}} for n in range(4)])

    assert sizes(tasks) == [2, 2]
    assert tasks[0].metadata == {"Group": 1, "group": {"name": 0}}


def test_a_sample_draws_whole_groups_whatever_the_order(load):
    small, large = load(THREADS, sample=6), load(THREADS[::-1], sample=12)

    assert (sizes(small), sizes(large)) == ([4, 4], [4, 4, 4])
    assert {task.id for task in small} < {task.id for task in large}


def test_a_sample_of_unrelated_tasks_is_drawn_by_id(load):
    first = sorted((row["id"] for row in ROWS), key=lambda id: digest(3, id))[:5]

    assert {task.id for task in load(ROWS, sample=5, seed=3, columns={"group": None})} == set(first)


def test_a_group_larger_than_the_sample_is_cut_with_a_warning(load):
    with pytest.warns(UserWarning, match="has 12 tasks, so only a part of it is drawn"):
        assert len(load(ROWS, sample=5)) == 5
