import dataclasses
import io
import shutil
from datetime import timedelta

import pytest

import worthit
from support.homes import damage, killed_at_each_step, stored_rows
from support.scored_runs import scored_run
from support.web import record
from worthit.warehouse.deletion import mark_deleted
from worthit.warehouse.journal import Execution, claim
from worthit.warehouse.records import AttemptRecord, now
from worthit.warehouse.transfer import keep_earlier_rows


class Terminal(io.StringIO):
    def isatty(self):
        return True


def store(home, id, days=0, reused_from=None, status="complete"):
    run = scored_run({"base": [[1], [0]]}, run=id)
    run = [dataclasses.replace(it, reused_from=reused_from) if isinstance(it, AttemptRecord) else it for it in run]
    return record(home, run, status, started_at=now() - timedelta(days=days))


def names(home=None):
    return {run.name for run in worthit.list_runs(home=home)}


@pytest.mark.slow
def test_a_deleted_run_leaves_nothing_and_comes_back_only_by_an_import(cli, home):
    store(home, "kept")
    without = stored_rows(home)
    store(home, "gone")
    with (home / "journals" / "gone.gone.test.jsonl").open("a") as journal:
        journal.write("Unreadable.\n")
    cli("export", "gone", "--output", "gone.jsonl")

    cli("delete", "gone", "--yes")

    assert stored_rows(home) == without
    assert [path for path in home.rglob("gone*") if path.suffix != ".lock"] == [home / "deleted" / "gone"]
    assert (home / "deleted" / "gone").read_bytes() == b""
    cli("repair")
    assert stored_rows(home) == without
    with pytest.raises(worthit.InputError, match="has been deleted"):
        keep_earlier_rows(Execution(home, "gone", "rejudging"))
    cli("import", "gone.jsonl")
    assert names() == {"kept", "gone"}


def test_delete_lists_the_runs_and_asks_first(cli, home, monkeypatch):
    store(home, "mine")
    for stdin, words in ((io.StringIO("y\n"), "Add --yes"), (Terminal("\n"), "did not confirm")):
        monkeypatch.setattr("sys.stdin", stdin)
        ended = cli("delete", "latest", code=2)
        assert "mine" in ended.err and words in ended.err
    for arguments in ([], ["mine", "--older-than", 1]):
        assert "Either name" in cli("delete", *arguments, "--yes", code=2).err
    assert '"mine"' in cli("delete", "mine", "mime", "--yes", code=2).err
    assert names() == {"mine"}

    monkeypatch.setattr("sys.stdin", Terminal("y\n"))
    assert "Deleted 1 run." in cli("delete", "latest").err
    assert names() == set()


def test_a_run_that_is_running_or_reused_stays(cli, home):
    for id, days, source in (("first", 50, None), ("second", 40, "first"), ("old", 31, None), ("new", 29, "second")):
        store(home, id, days, source)
    alive = store(home, "alive", 60, status="running")
    assert "still running" in cli("delete", "alive", "--yes", code=2).err
    assert "run new reused" in cli("delete", "first", "second", "--yes", code=2).err
    with claim(home, "old"):
        assert "still running" in cli("delete", "old", "--yes", code=2).err

    ended = cli("delete", "--older-than", 30, "--yes")

    assert names() == {"first", "second", "new", "alive"}
    assert all(f"Run {id} is kept" in ended.err for id in ("first", "second", "alive"))
    alive.close()
    assert len(worthit.delete_runs("first", "second", "new", "alive")) == 4
    assert not any((home / "archive").iterdir())


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_the_run_deleted_also_for_a_repair(home):
    store(home, "kept")
    without = stored_rows(home)
    store(home, "gone", status="running").close()
    assert stored_rows(home) != without
    marked = shutil.copytree(home, home.with_name("marked"))
    mark_deleted(marked, "gone")

    copies = [marked, *killed_at_each_step(home, lambda: worthit.delete_runs("gone"))]

    assert len(copies) >= 4
    for copy in copies:
        damaged = shutil.copytree(copy, copy.with_suffix(".damaged"))
        damage(damaged)
        worthit.repair(home=damaged)
        for folder in (copy, damaged):
            assert stored_rows(folder) == without
            assert not any((folder / "archive").glob("gone*"))
