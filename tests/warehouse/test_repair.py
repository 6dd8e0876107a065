import dataclasses
import gzip
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

import worthit
from support.benchmarks import tasks, write_benchmark
from support.homes import damage, killed_at_each_step, stored_rows
from support.scored_runs import scored_run
from support.shell import shell
from support.web import record
from worthit.spec.secrets import Secrets
from worthit.warehouse.journal import Execution, Journal
from worthit.warehouse.loader import load
from worthit.warehouse.transfer import append

RELEASE = Path(__file__).parents[1] / "release"


def small_run(id):
    return scored_run({"base": [[1], [0]]}, run=id)


def test_a_rebuilt_warehouse_has_each_row_once_and_the_damaged_file_is_kept(cli, home):
    record(home, small_run("whole"))
    record(home, small_run("crashed"), "running").close()
    with (home / "journals" / "crashed.crashed.test.jsonl").open("ab") as journal:
        journal.write(b'{"torn')
    alive = record(home, small_run("alive"), "running")
    before, report = stored_rows(home), cli.json("report", "crashed")
    damage(home)
    damaged = (home / "warehouse.duckdb").read_bytes()
    assert "worthit repair --home" in cli("runs", code=2).err

    ended = cli("repair")

    assert (stored_rows(home), cli.json("report", "crashed")) == (before, report)
    assert {run.name: run.status for run in worthit.list_runs()} == {
        "whole": "complete",
        "crashed": "crashed",
        "alive": "running",
    }
    [kept] = (home / "set-aside").glob("*.duckdb")
    assert kept.read_bytes() == damaged and str(kept) in ended.err and "3 runs" in ended.err
    assert (home / "set-aside" / "crashed.crashed.test.jsonl").read_bytes() == b'{"torn'
    alive.close()


@pytest.mark.slow
def test_every_kind_of_work_survives_a_repair(cli, home, provider):
    cli("run", file := write_benchmark(tasks=tasks(4)), "--name", "theirs", "--home", "other")
    cli("export", "theirs", "--output", "run.jsonl", "--home", "other")
    cli("import", "run.jsonl")
    cli("run", file, "--max-cost", 0.008, code=3)
    cli("resume", "bench", "--max-cost", 1)
    cli("promote", cli.json("rejudge", "bench")["judgingId"])
    cli("audit", "bench")
    cli("run", file, "--name", "reuser", "--reuse", "bench")
    commands = [("runs",), *((what, run) for what in ("report", "show") for run in ("theirs", "bench", "reuser"))]
    before, results = stored_rows(home), [cli.json(*command) for command in commands]
    damage(home)
    cli("run", file, "--name", "meanwhile")

    cli("repair")

    cli("delete", "meanwhile", "--yes")
    assert (stored_rows(home), [cli.json(*command) for command in commands]) == (before, results)


def run_with_a_long_prompt(id):
    """Long enough for blocks of its own in the file, which only a query reads."""
    prompt = "Question".join([random.Random(0).randbytes(300_000).hex()] * 3)
    return [dataclasses.replace(it, prompt=prompt) if it.TABLE == "tasks" else it for it in small_run(id)]


def overwrite_the_data(path):
    data = path.read_bytes()
    path.write_bytes(data.replace(b"Question", b"Scramble"))


@pytest.mark.parametrize(
    "harm",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:300_000]),
        overwrite_the_data,
    ],
    ids=["missing", "empty", "cut short", "overwritten inside"],
)
def test_each_kind_of_damage_names_the_command(cli, home, harm):
    record(home, run_with_a_long_prompt("a"))
    load(home)

    harm(home / "warehouse.duckdb")

    for command in (["show"], ["sql", "select prompt from tasks"], ["export", "a", "--output", "a.jsonl"]):
        assert "worthit repair --home" in cli(*command, code=2).err


@pytest.mark.parametrize("release", ["format-1", pytest.param("stopped-1", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_runs_of_the_release_are_archived_on_first_use(home, release):
    home.mkdir()
    (home / "warehouse.duckdb").write_bytes(gzip.decompress((RELEASE / release / "warehouse.duckdb.gz").read_bytes()))
    run_id = worthit.list_runs()[0].run_id
    archived = {path: path.stat().st_ino for path in (home / "archive").iterdir()}
    worthit.promote(worthit.load_report(run_id).judging_id)
    before = stored_rows(home)
    assert {path: path.stat().st_ino for path in archived} == archived, "they are archived once"
    damage(home)

    worthit.repair()

    assert stored_rows(home) == before


def test_a_journal_that_was_half_loaded_when_its_run_was_archived_is_not_doubled(home):
    first, *rest = small_run("a")
    append(home, "a", [first])
    (home / "journals" / "a.torn.writer.jsonl").write_text("Unreadable.")
    load(home)
    shutil.rmtree(home / "archive")  # As the release left it.
    journal = Journal(execution := Execution(home, "a", "later"), Secrets(), "writer")
    journal.write(*rest[:3])
    load(home)
    assert [path.name for path in (home / "archive").iterdir()] == ["a.warehouse.rows.jsonl.gz"]
    journal.write(*rest[3:])
    journal.close()
    before = stored_rows(home)
    assert not execution.files()
    damage(home)

    worthit.repair()

    assert stored_rows(home) == before and sum(before.values()) == len(rest) + 2


@pytest.mark.slow
def test_a_damaged_archive_is_mended_from_the_warehouse_or_else_reported(cli, home):
    def cut(run):
        [path] = (home / "archive").glob(f"{run}.*")
        path.write_bytes(path.read_bytes()[:-30])

    for run in "ab":
        append(home, run, small_run(run))
    before = stored_rows(home)
    cut("a")
    cli("repair")
    assert stored_rows(home) == before

    cut("b")
    damage(home)
    assert "Run b may lack rows" in cli("repair", code=2).err
    assert len(worthit.list_trials("a")) == 2
    assert worthit.list_trials("b"), "the lines before the cut are restored"


def test_a_damaged_warehouse_that_was_never_archived_is_reported_as_lost(cli, home):
    home.mkdir()
    damage(home)

    assert "none of its runs had been archived" in cli("repair", code=2).words


@pytest.mark.slow
def test_a_run_that_was_damaged_before_it_could_be_archived_is_named_and_the_rest_is_saved(cli, home):
    append(home, "a", run_with_a_long_prompt("a"))
    shutil.rmtree(home / "archive")
    overwrite_the_data(home / "warehouse.duckdb")
    append(home, "b", [small_run("b")[0]])
    assert len(worthit.list_runs()) == 2

    assert "Run a is missing" in cli("repair", code=2).err

    assert [run.name for run in worthit.list_runs()] == ["b"]


def test_a_journal_stays_while_it_cannot_be_archived(home):
    record(home, small_run("a"))
    (home / "archive").write_text("A file stands where the folder should be.")

    before = stored_rows(home)
    assert before and any((home / "journals").glob("*.jsonl"))

    (home / "archive").unlink()
    assert stored_rows(home) == before and not any((home / "journals").iterdir())


@pytest.mark.slow
def test_repair_refuses_a_file_that_is_held_or_newer_and_a_folder_that_is_no_home(cli, home):
    assert "no warehouse" in cli("repair", code=2).err
    append(home, "a", small_run("a"))
    with shell(home, read_only=False) as holder:
        assert holder in cli("repair", code=2).err
    with duckdb.connect(home / "warehouse.duckdb") as connection:
        connection.execute("update raw.format set version = 99")

    assert "format 99" in cli("repair", code=2).err
    assert not (home / "set-aside").exists()


@pytest.mark.slow
def test_a_kill_at_any_step_of_archiving_loses_and_doubles_nothing(home):
    append(home, "earlier", small_run("earlier"))  # With no archive at all, a repair can't vouch for the old file.
    record(home, small_run("crashed"), "running").close()

    copies = killed_at_each_step(home, lambda: load(home))

    assert len(copies) >= 3
    for copy in copies:
        unloaded = shutil.copytree(copy, f"{copy}-unloaded")
        assert stored_rows(copy) == stored_rows(home)
        for folder in (copy, Path(unloaded)):
            damage(folder)
            worthit.repair(home=folder)
            assert stored_rows(folder) == stored_rows(home)


@pytest.mark.slow
def test_a_kill_at_any_step_of_a_repair_loses_and_doubles_nothing(home):
    append(home, "a", small_run("a"))
    before = stored_rows(home)
    damage(home)
    damaged = (home / "warehouse.duckdb").read_bytes()

    copies = killed_at_each_step(home, worthit.repair)

    assert len(copies) >= 3
    for copy in copies:
        with pytest.raises(worthit.InputError, match="worthit repair"):
            worthit.list_runs(home=copy)
        worthit.repair(home=copy)
        assert stored_rows(copy) == before
        assert [path.read_bytes() for path in (copy / "set-aside").iterdir()] == [damaged]


@pytest.mark.slow
def test_seeded_kills_of_a_repair_change_nothing(home):
    repairing = "from worthit import repair\nprint(flush=True)\nwhile True: repair()"
    append(home, "a", scored_run({"base": [[1]] * 3000}, run="a"))
    chance, before = random.Random(1), stored_rows(home)
    for _ in range(6):
        with subprocess.Popen([sys.executable, "-c", repairing], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(chance.uniform(0, 1.5))
            assert process.poll() is None
            process.kill()
        if not (home / "warehouse.duckdb").exists():
            worthit.repair()
        assert stored_rows(home) == before
