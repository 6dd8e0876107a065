"""What a release stored opens whole. The stored files are never made again: add a folder for a new format.

Commit 8412c8d wrote format-1, and commit 68e1633 wrote format-2.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
FORMAT_1, FORMAT_2, *_ = FORMATS
WORDS = {"message", "headline", "warnings", "winnerReason", "choice", "advice", "sentence"}
CORRECTED = {"ciLow", "ciHigh", "pValue", "pAdjusted", "cheapestGoodEnough", "stillOpen", "settleFirst"}
"""Their method has changed since. None of them is a score, a cost or an output."""
REMOVED = {"recommendation", "costMultiple", "fragile"}


def holds(new, old):
    """A later version may say more, and in other words, but every stored figure and name must still be there."""
    if isinstance(old, dict):
        kept = old.keys() - WORDS - REMOVED
        return kept <= new.keys() and all(holds(new[key], old[key]) for key in kept - CORRECTED)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def unpack(packed, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(packed) as source, destination.open("wb") as file:
        shutil.copyfileobj(source, file)


def assert_whole(cli, folder, name):
    expected = json.loads(gzip.decompress((folder / "expected.json.gz").read_bytes()))[name]
    assert expected
    for command, result in expected:
        assert holds(cli.json(*command), result), command


@pytest.mark.parametrize("folder", FORMATS, ids=lambda it: it.name)
class TestAStoredFormat:
    def test_its_warehouse_opens_whole(self, cli, home, folder):
        unpack(folder / "warehouse.duckdb.gz", home / "warehouse.duckdb")

        assert_whole(cli, folder, "warehouse")

    @pytest.mark.slow
    def test_sql_says_that_its_verdicts_are_outdated_until_they_are_made_again(self, cli, home, folder):
        unpack(folder / "warehouse.duckdb.gz", home / "warehouse.duckdb")
        before = cli.json("report", "sweep")
        of_run = f"where judging_id = '{before['judgingId']}'"
        query = f"select subject, method, ci_low from verdicts {of_run} and family = 'overall'"
        assert "rerank" in " ".join(before["warnings"]) and "rerank" in cli("sql", query).err
        assert {row["method"] for row in cli.sql(query)} == {"t-test"}

        cli("rerank")

        after = cli.json("report", "sweep")
        shown = {(row["subject"], "fixed", row["ciLow"]) for row in after["rankings"]["overall"] if row["verdict"]}
        assert {tuple(row.values()) for row in cli.sql(query)} == shown
        assert cli.value(f"select headline from decisions {of_run}") == after["headline"]
        assert after | {"warnings": []} == before | {"warnings": []}
        assert "rerank" not in " ".join([*after["warnings"], cli("sql", query).err])

    @pytest.mark.slow
    def test_its_export_imports_whole(self, cli, home, folder, monkeypatch):
        monkeypatch.setenv("SOME_TOKEN", "MEETS-1")  # What is secret here changes no stored output.
        unpack(folder / "export.jsonl.gz", Path("export.jsonl").absolute())
        cli("import", "export.jsonl")

        assert_whole(cli, folder, "export")

    @pytest.mark.slow
    def test_its_run_can_be_rejudged(self, cli, home, provider, folder):
        unpack(folder / "warehouse.duckdb.gz", home / "warehouse.duckdb")

        assert cli.json("rejudge", "sweep")["status"] == "complete"


def test_a_journal_of_format_1_loads_whole(cli, home):
    for journal in FORMAT_1.glob("*.*.*.jsonl.gz"):
        unpack(journal, home / "journals" / journal.stem)

    assert_whole(cli, FORMAT_1, "journal")


@pytest.mark.slow
def test_an_archive_of_format_2_gives_back_the_whole_warehouse(cli, home):
    shutil.copytree(FORMAT_2 / "archive", home / "archive")

    cli("repair")

    assert_whole(cli, FORMAT_2, "warehouse")


@pytest.mark.slow
def test_a_stopped_run_of_format_2_resumes_with_its_credentials(cli, home, provider):
    unpack(FORMAT_2 / "warehouse.duckdb.gz", home / "warehouse.duckdb")

    report = cli.json("resume", "stopped", "--max-cost", 1, "--benchmark", FORMAT_2 / "stopped.json")

    assert report["status"] == "complete"
    assert [request.headers["x-api-key"] for request in provider.requests] == ["gate-0123456789abcdef"] * 2
