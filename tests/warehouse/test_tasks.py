"""The groups and extra columns of a stored run."""

import json
from pathlib import Path

import pytest

from support.benchmarks import write_benchmark
from worthit.flows.sweep import plan_sweep
from worthit.readers.benchmark_file import load_benchmark
from worthit.runtime.definition import run_records
from worthit.spec.groups import groups_of
from worthit.warehouse.connection import in_memory
from worthit.warehouse.lines import decode, insert, run_lines
from worthit.warehouse.store import Store, open_history
from worthit.warehouse.stored_run import read_stored_run
from worthit.warehouse.tasks import read_tasks

TASKS = [
    {"id": "d", "prompt": "One?", "expected": "1", "metadata": {"thread_id": 7, "Tier": "gold"}},
    {"id": "c", "prompt": "Two?", "expected": "2", "metadata": {"thread_id": 7}},
    {"id": "b", "prompt": "Two?", "expected": "II"},
    {"id": "a", "prompt": "Three?", "expected": "3", "category": "odd"},
]
SCORES = """subject,task_id,score,group,tier,session_id,metadata
old,a,1,x,gold,s1,"{""language"": ""de""}"
new,a,1,,gold,s2,
old,b,0,x,free,s1,
new,b,1,x,free,s2,
old,c,0,,,s1,
old,d,0,,,s1,
"""


def without_stored_groups(store, run_id):
    """As an earlier release stored it."""
    copy = Store(in_memory())
    insert(copy.connection, (decode(line.encode()) for line in run_lines(store.connection, run_id)))
    copy.connection.execute("update tasks set group_name = null")
    return copy


def test_a_run_has_the_groups_of_its_plan_also_if_it_stored_none(home):
    plan = plan_sweep(load_benchmark(write_benchmark(tasks=TASKS, slices=["tier"])))
    store = Store(in_memory())
    insert(store.connection, run_records(plan))

    tasks = read_tasks(store, plan.run_id)

    assert tasks.rows() == [
        ("d", "general", "thread_id=7", '{"thread_id": 7, "Tier": "gold"}'),
        ("c", "general", "thread_id=7", '{"thread_id": 7}'),
        ("b", "general", "thread_id=7", "{}"),
        ("a", "odd", "task=a", "{}"),
    ]
    assert dict(tasks.select("task_id", "group").rows()) == groups_of(list(plan.tasks.values()))
    assert read_tasks(without_stored_groups(store, plan.run_id), plan.run_id).equals(tasks)
    assert json.loads(store.row("from raw.runs")["settings"])["slices"] == ["Tier"]


def test_an_unknown_slice_is_refused_before_any_call(cli, provider):
    ended = cli("run", write_benchmark(tasks=TASKS, slices=["teir"]), code=2)

    assert 'no extra column "teir". They have "thread_id", "Tier".' in ended.words
    assert not provider.requests


def test_an_import_keeps_the_columns_that_describe_tasks(cli, home):
    Path("scores.csv").write_text(SCORES)

    run_id = cli.json("import", "scores.csv", "--slices", "tier,language")["runId"]

    with open_history(home) as store:
        tasks = read_tasks(store, run_id)
        assert read_tasks(without_stored_groups(store, run_id), run_id).equals(tasks)
        assert json.loads(store.row("from runs")["settings"])["slices"] == ["tier", "language"]
    assert tasks["group"].to_list() == ["group=x", "group=x", "task=c", "task=d"]
    assert json.loads(tasks["columns"][0]) == {"language": "de", "group": "x", "tier": "gold"}


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (SCORES.replace("new,b,1,x", "new,b,1,y"), [], 'the task "b" give it different groups'),
        (SCORES, ["--slices", "session_id"], 'the task "a" differ in "session_id"'),
        (SCORES, ["--slices", "teir"], '--slices: the tasks have no extra column "teir"'),
    ],
    ids=["two groups", "a trial's column", "no such column"],
)
def test_an_import_with_unusable_groups_or_slices_is_refused(cli, scores, options, message):
    Path("scores.csv").write_text(scores)

    assert message in cli("import", "scores.csv", *options, code=2).words


@pytest.mark.slow
def test_groups_survive_a_rejudging_an_export_and_an_import(cli, provider):
    tasks = [*TASKS, *({"id": id, "prompt": f"{id}?", "expected": "0", "group": "named"} for id in "ef")]
    cli("run", write_benchmark(tasks=tasks))
    report = cli.json("rejudge", "latest")
    cli("export", "latest", "--output", "run.jsonl")
    cli("import", "run.jsonl", "--home", "other")

    with open_history(Path("other")) as store:
        stored = dict(read_tasks(store, report["runId"]).select("task_id", "group").rows())
        live = groups_of(list(read_stored_run(store, report["runId"], report["judgingId"]).tasks.values()))

    assert stored == live == groups_of(load_benchmark("benchmark.json").tasks)
    assert len(set(stored.values())) == 3
