import shutil
from pathlib import Path

import duckdb
import pytest

import worthit
from support.benchmarks import check, tasks, write_benchmark
from support.provider import Provider
from worthit.stages.aggregate.validator import start_validator, validate
from worthit.warehouse.expectations import EXPECTATIONS

# It starts well, and fails on the first rule.
BROKEN_LIBRARY = """
import sys
from unittest.mock import MagicMock

library = sys.modules[__name__] = sys.modules[f"{__name__}.data_context.types.base"] = MagicMock()
library.expectations.ExpectTableRowCountToEqual.side_effect = RuntimeError("It broke.")
"""
CORRUPTIONS = {
    "the run is stored once": "insert into raw.runs from raw.runs",
    "task ids are unique": "insert into tasks from tasks limit 1",
    "subject names are unique": "insert into subjects from subjects limit 1",
    "attempt ids are unique": "insert into raw.attempts from raw.attempts limit 1",
    "call ids are unique": "insert into calls from calls limit 1",
    "a judging scores a trial once": "insert into raw.gradings from raw.gradings limit 1",
    "scores are within 0 and 1": "update raw.gradings set score = 1.5",
    "call costs are not negative": "update calls set cost_usd = -1 where kind = 'judge'",
    "trial costs are not negative": "update raw.attempts set cost_usd = -1 where task_id = 't0'",
    "finished waves have every trial": "update raw.attempts set status = 'incomplete' where task_id = 't0'",
    "trials have a task": "delete from tasks where task_id = 't0'",
    "trials have a subject": "delete from subjects",
    "scores have a trial": "insert into raw.gradings select * replace ('x' as trial_id) from raw.gradings limit 1",
    "scores have a judging": "delete from raw.judgings",
    "votes have a criterion": "delete from criteria where criterion = 'c1'",
    "judge calls have a trial": "update calls set trial_id = 'x' where kind = 'judge'",
}


@pytest.fixture(scope="module")
def stopped_run(tmp_path_factory):
    folder, provider = tmp_path_factory.mktemp("stopped"), Provider()
    model = {"api_base": provider.url, "price": {"input": 10, "output": 50}}
    file = write_benchmark(
        folder / "b.json", tasks=tasks(4), judge_model="openai/worker", models={"openai/worker": model}
    )
    report = worthit.run_benchmark(file, max_cost_usd=0.008, home=folder / "home")
    yield folder / "home", report.run_id
    provider.close()


@pytest.fixture
def corrupted(stopped_run, home):
    shutil.copytree(stopped_run[0], home)
    return lambda: duckdb.connect(home / "warehouse.duckdb")


def test_each_expectation_has_a_corruption():
    assert list(CORRUPTIONS) == [expectation.name for expectation in EXPECTATIONS]


@pytest.mark.parametrize(("expectation", "corruption"), CORRUPTIONS.items())
def test_a_corrupted_row_fails_its_expectation_alone(stopped_run, corrupted, expectation, corruption):
    with corrupted() as connection:
        connection.execute(corruption)
        values = {
            it.name: connection.sql(it.query, params={"run": stopped_run[1]}).pl().to_series().to_list()
            for it in EXPECTATIONS
        }

    assert [row["expectation"] for row in validate(values) if not row["success"]] == [expectation]


def test_a_failed_expectation_makes_the_run_unpublishable(cli, corrupted):
    with corrupted() as connection:
        assert connection.sql("select bool_and(success), count(*) from validations").fetchall() == [(True, 16)]
        connection.execute(CORRUPTIONS["scores are within 0 and 1"])
    start_validator().stop()  # A validator that has died is started again.

    report = cli.json("resume", "latest", "--max-cost", 1)

    assert check(report, "data-quality")["status"] == "fail"
    assert "scores are within 0 and 1" in check(report, "data-quality")["message"]
    assert not report["checklist"]["publishable"]
    assert cli.sql("select unexpected_rows, examples from validations where not success") == [
        {"unexpected_rows": 2, "examples": "1.5, 1.5"}
    ]


@pytest.mark.slow
def test_an_error_inside_great_expectations_costs_no_run(cli, provider, monkeypatch):
    Path("broken").mkdir()
    Path("broken/great_expectations.py").write_text(BROKEN_LIBRARY)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path("broken").absolute()))
        start_validator().stop()
        ended = cli("run", write_benchmark(), "--format", "json")
    start_validator().stop()

    assert "were not validated. RuntimeError: It broke." in " ".join(ended.err.split())
    assert ended.json["rankings"]["overall"] and check(ended.json, "data-quality")["status"] == "warn"
    assert check(cli.json("resume", "latest"), "data-quality")["status"] == "pass"
    assert len(provider.requests) == 4
