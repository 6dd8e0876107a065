import csv
import io
import os
import shutil
import signal
import threading
import time
from pathlib import Path

import polars as pl
import pytest

import worthit
from support.benchmarks import CALL_USD, PRICE, ranking, tasks, write_benchmark
from support.cli import wait_until
from support.docs import code_blocks
from support.provider import Provider, fair_judge, verdict

HOSTILE = "=1+1 '); drop table calls; -- \x1b[31m [bold]MEETS-1"


def script(request):
    """The debate loses on t1 alone. The second judge passes nothing."""
    if request.schema:
        return verdict(False, False) if request.model == "harsh" else fair_judge(request)
    return "nothing" if request.model == "debater" and "Question 1?" in request.text else HOSTILE


@pytest.fixture(scope="module")
def filled_home(tmp_path_factory):
    folder, provider = tmp_path_factory.mktemp("filled"), Provider()
    provider.script = script
    models = {
        f"openai/{name}": {"api_base": provider.url, "price": PRICE} for name in ("worker", "debater", "judge", "harsh")
    }
    keys = {"patterns": [{"debate": {"rounds": 1, "model": "openai/debater"}}], "baseline_models": ["openai/debater"]}
    file = write_benchmark(folder / "b.json", name="nightly", tasks=tasks(4, ["a", "b"]), runs=2, models=models, **keys)
    worthit.run_benchmark(file, home=folder / "home")
    worthit.rejudge(judge_model="openai/harsh", home=folder / "home")
    provider.close()
    return folder / "home"


@pytest.fixture(autouse=True)
def own_copy(filled_home, home):
    shutil.copytree(filled_home, home)


def test_show_prints_outputs_calls_and_reasons(cli):
    first, _ = cli.json("show", "latest", "--task", "t0", "--subject", "debate")

    assert (first["output"], first["score"]) == (HOSTILE, 0.5)
    assert [call["role"] for call in first["calls"]] == ["proposer", "challenger", "arbiter", "judge"]
    assert [(it["met"], it["votes"][0]["reason"]) for it in first["criteria"]] == [(1, "reason 1"), (0, "reason 2")]
    text = cli("show", "latest", "--task", "t0").out
    assert "reason 2" in text and "[bold]MEETS-1" in text and "\x1b" not in text and "[31m" not in text
    assert [gap["taskId"] for gap in cli.json("show", "latest", "--losses", "debate")] == ["t1"]
    assert '"debate"' in cli("show", "latest", "--subject", "debat", code=2).err


def test_a_slice_changes_no_figure_and_another_baseline_flips_the_delta(cli):
    whole = cli.json("report", "latest")

    part = cli.json("report", "latest", "--category", "b", "--subject", "debate")

    assert part["rankings"] == {bucket: [ranking(whole, "debate", bucket)] for bucket in ("b", "overall")}
    flipped = ranking(cli.json("report", "latest", "--baseline", "debate"), "single-generator")
    assert flipped["deltaVsBaseline"] == -ranking(whole, "debate")["deltaVsBaseline"] == 0.125


def test_each_saved_query_answers_its_question(cli):
    def columns(name, *keys):
        return [tuple(row[key] for key in keys) for row in cli.sql(name)]

    assert len(cli.json("sql", "--list")) == 8
    assert columns("trend-by-subject", "subject", "mean") == [
        ("debate", 0.375),
        ("pure-debater", 0.375),
        ("single-generator", 0.5),
    ]
    assert dict(columns("spend-by-model-and-day", "model", "cost_usd"))["openai/debater"] == pytest.approx(
        32 * CALL_USD
    )
    assert columns("cost-by-role", "subject", "role", "share_of_cost")[0] == ("debate", "arbiter", pytest.approx(1 / 3))
    assert columns("hardest-tasks", "task_id", "mean")[0] == ("t1", pytest.approx(1 / 6))
    assert columns("most-missed-criteria", "task_id", "text", "miss_rate")[3:5] == [
        ("t3", "Secret criterion 2", 1),
        ("t1", "Secret criterion 1", pytest.approx(2 / 3)),
    ]
    assert [0 < p50 <= p99 for p50, p99 in columns("latency-percentiles", "p50_ms", "p99_ms")] == [True] * 3
    assert columns("judge-disagreement", "task_id", "disagreement") == [("t0", 1), ("t2", 1), ("t3", 1), ("t1", 1 / 3)]


def test_the_manuals_queries_run(cli):
    examples = code_blocks("reference/warehouse.md", "sql")

    assert examples
    assert [query for query in examples if not cli.sql(query)] == []


@pytest.mark.parametrize(
    "statement",
    [
        "delete from calls",
        "create table mine as select 1",
        "select 1; drop table calls",
        "copy calls to 'out.csv'",
        "from read_text('secret.txt')",
        "from 'secret.txt'",
        "from glob('*')",
        "attach 'out.duckdb'",
        "set enable_external_access = true",
        "export database 'out'",
        "select 1) ; copy calls to 'out.csv'; (select 1",
        "with written as (copy calls to 'out.csv') select 1",
        "/* a */ explain (analyze) copy calls to 'out.csv'",
        "pragma import_database('.')",
        "pragma enable_profiling",
        "call read_text('secret.txt')",
    ],
)
def test_sql_can_neither_change_the_warehouse_nor_touch_a_file(cli, home, statement):
    Path("secret.txt").write_text("hidden")
    before = (home / "warehouse.duckdb").read_bytes()

    assert "hidden" not in cli("sql", statement, code=2).words

    assert (home / "warehouse.duckdb").read_bytes() == before
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize(
    ("statement", "shown"),
    [
        ("pragma table_info('runs')", "run_id"),
        ("-- é\nPRAGMA /* all; */ show_tables; -- end", "rankings"),
        ("pragma version", "library_version"),
        ("call pragma_table_info('runs');", "run_id"),
        ("/* é /* nested */ */ explain -- why\n select 1", "projection"),
        ("explain (analyze, format json) select 1", '"children"'),
    ],
)
def test_sql_runs_every_statement_that_only_reads(cli, statement, shown):
    assert shown in cli("sql", "--", statement).out.lower()


@pytest.mark.parametrize(("start", "line"), [("", 1), ("\n" * 8, 9), ("-- Why\nexplain\nanalyze\n", 4)])
def test_an_sql_error_quotes_the_users_own_line(cli, start, line):
    *_, quoted, marks = cli("sql", "--", f"{start}select 'a'::int\nfrom runs", code=2).err.splitlines()

    assert quoted == f"LINE {line}: select 'a'::int"
    assert quoted[marks.index("^") :] == "::int"


def test_ctrl_c_ends_a_slow_query(cli):
    def press():
        wait_until(lambda: any(thread.name.startswith("worthit-query") for thread in threading.enumerate()))
        time.sleep(0.2)  # So that it is DuckDB which sees the signal.
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press).start()

    assert "bug" not in cli("sql", "select sum(hash(range)) from range(1000000000000)", code=3).err


def test_a_volume_may_be_written_in_any_usual_way(cli):
    assert {cli.json("report", "latest", "--volume", it)["volume"] for it in ("1e5", "100,000")} == {100_000}
    for wrong in ("1,5", "2.5", "0", "nan", "1e999999999", "many"):
        assert f'"{wrong}", but must be a whole number' in cli("report", "latest", "--volume", wrong, code=2).err


def test_sql_takes_a_file_and_writes_csv_that_no_spreadsheet_runs(cli):
    Path("mine.sql").write_text(
        "\ufeff-- Mine\r\nselect max(output) filter (output <> 'nothing') as \"=name\", -1 as n from trials;\r\n",
        "utf-8",
    )

    assert list(csv.reader(io.StringIO(cli("sql", "mine.sql", "--format", "csv").out))) == [
        ["'=name", "n"],
        [f"'{HOSTILE}", "-1"],
    ]
    cli("sql", "mine.sql", "--output", "rows.parquet")
    assert pl.read_parquet("rows.parquet").rows() == [(HOSTILE, -1)]
    assert '"hardest-tasks"' in cli("sql", "hardest-task", code=2).err
