"""An import adds all of a run or none of it."""

import os
import signal
import sys
from pathlib import Path

import duckdb
import pytest

from support.cli import finish, wait_until
from support.scored_runs import finished, scored_run
from worthit.warehouse.transfer import append, import_export

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a limit on the size of files")
TASKS = 3000


@pytest.fixture
def scores(home):
    rows = [f"{subject},t{n},{n % 2},{os.urandom(200).hex()}\n" for subject in "ab" for n in range(TASKS)]
    Path("scores.csv").write_text("".join(["subject,task_id,score,output\n", *rows]))
    return "scores.csv"


@pytest.fixture
def export(cli):
    append(Path("theirs"), "abc", finished(scored_run({"base": [[1]] * TASKS, "mine": [[0]] * TASKS}, run="abc")))
    cli("export", "abc", "--output", "run.jsonl", "--home", "theirs")
    return "run.jsonl"


def files_of_at_most(size):
    """Stands in for a full disk. Python ignores the signal, so a write past the limit is an OSError."""
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def stored(cli):
    return [run["status"] for run in cli.json("runs")], cli.value("select count(*) from trials")


@pytest.mark.parametrize("kind", ["export", pytest.param("scores", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_disk_that_fills_up_leaves_nothing(cli, home, request, kind):
    file = request.getfixturevalue(kind)

    ended = finish(cli.start("import", file, **files_of_at_most(2_000_000)))

    assert ended.code == 2 and "Nothing was imported" in ended.err
    assert f"The home {home} can't be written: File too large" in ended.err
    assert stored(cli) == ([], 0)
    assert not list(home.glob("imports/*"))


@pytest.mark.slow
def test_a_run_is_not_listed_while_only_part_of_it_has_loaded(cli, home, export):
    import_export(home, Path(export))
    [journal] = home.glob("journals/*.jsonl")
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-1]))  # As far as a load came.

    assert stored(cli) == ([], 2 * TASKS)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["export", "scores"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_import_leaves_nothing_and_can_be_repeated(cli, home, request, kind, number):
    file = request.getfixturevalue(kind)
    process = cli.start("import", file)
    wait_until(lambda: any(it.stat().st_size for it in home.rglob("*.jsonl")), process=process, pause=0.002)

    process.send_signal(number)
    finish(process)

    assert stored(cli) == ([], 0)
    cli("import", file)
    assert stored(cli) == (["complete"], 2 * TASKS)
    assert not list(home.glob("imports/*"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["export", "scores"])
def test_an_import_that_cannot_load_yet_gives_its_report_and_loads_later(cli, home, request, kind):
    file = request.getfixturevalue(kind)
    append(home, "old", finished(scored_run({"base": [[1]]}, run="old")))

    with duckdb.connect(home / "warehouse.duckdb", read_only=True):
        ended = finish(cli.start("import", file, "--format", "json"))

    assert ended.code == 0 and f"All of run {ended.json['runId']} is stored" in ended.err
    assert stored(cli) == (["complete"] * 2, 2 * TASKS + 1)
    assert cli.json("report", ended.json["runId"]) == ended.json
