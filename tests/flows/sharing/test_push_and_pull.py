"""Through a directory, which takes the same steps as any other remote."""

import gzip
import shutil
import sys
from pathlib import Path

import pytest
from fsspec.implementations.local import LocalFileSystem

import worthit
from support.docs import ROOT
from support.homes import damage, killed_at_each_step, stored_rows
from support.shell import shell
from support.teams import accept, files_in, night, run_ids, write
from worthit.flows.sharing import remote_for
from worthit.warehouse import records
from worthit.warehouse.journal import Execution, Journal
from worthit.warehouse.lines import encode

SHARED = Path("shared")
RELEASES = ROOT / "tests" / "release"


@pytest.fixture(autouse=True)
def remote(home, monkeypatch):
    monkeypatch.setenv("WORTHIT_REMOTE", str(SHARED))


@pytest.fixture
def other(tmp_path):
    return tmp_path / "other"


def in_three_files(id):
    """As with workers. Each has the same wave, as judgings of one run do."""
    run, wave = night(id), records.WaveRecord(run_id=id, blocks=[records.Block("t0", 1)], subjects=["base"])
    return [[*part, wave] for part in (run[:3], run[3:6], run[6:])]


def test_a_pulled_home_has_the_same_rows_and_nothing_is_sent_twice(cli, home, other):
    write(home, night("one"), *in_three_files("two"))
    assert "Pushed 2 runs." in cli("push").err
    assert "Pulled 2 runs." in cli("pull", "--home", other).err
    assert stored_rows(other) == stored_rows(home)

    accept(other, "two")
    assert (worthit.push(home=other), worthit.pull()) == (["two"], ["two"])
    assert stored_rows(other) == stored_rows(home)
    before = files_in(SHARED)
    assert [worthit.push(), worthit.pull(), worthit.push(home=other), worthit.pull(home=other)] == [[]] * 4
    assert files_in(SHARED) == before


def test_an_interrupted_push_is_not_seen_and_the_next_one_finishes_it(cli, home, other, monkeypatch):
    write(home, *in_three_files("run"))
    sent, put_file = [], LocalFileSystem.put_file

    def failing(self, source, target, **keys):
        sent.append(target)
        if len(sent) == 3:
            Path(target).write_bytes(Path(source).read_bytes()[:20])
            raise ConnectionError("The line went dead")
        put_file(self, source, target, **keys)

    monkeypatch.setattr(LocalFileSystem, "put_file", failing)
    assert "can't be written: The line went dead." in cli("push", code=2).err
    assert "Left out a push that is unfinished" in cli("pull", "--home", other).err
    assert run_ids(other) == set()

    cli("push")
    assert sent[3:] == [sent[2]]
    assert "Left out" not in cli("pull", "--home", other).err
    assert stored_rows(other) == stored_rows(home)


@pytest.mark.slow
def test_a_pull_that_is_killed_at_any_step_leaves_the_run_whole_or_absent(home, other):
    write(home, *in_three_files("run"))
    worthit.push()
    whole = stored_rows(home)

    copies = killed_at_each_step(other, lambda: worthit.pull(home=other))

    assert {bool(run_ids(shutil.copytree(copy, copy.with_suffix(".read")))) for copy in copies} == {False, True}
    for copy in copies:
        if any(copy.glob("archive/*")):
            damage(repaired := shutil.copytree(copy, copy.with_suffix(".repaired")))
            worthit.repair(home=repaired)
            assert stored_rows(repaired) == whole
        assert not stored_rows(copy) or stored_rows(copy) == whole
        worthit.pull(home=copy)
        assert stored_rows(copy) == whole


@pytest.mark.slow
def test_a_running_run_waits_and_a_crashed_one_travels_as_it_is(cli, home, other):
    journal = Journal(Execution(home, "live", "live"), None, "test")
    journal.write(*night("live", status="running"))
    assert "Run live is still being written" in cli("push").err and not SHARED.exists()
    journal.close()
    with (home / "journals" / "live.live.test.jsonl").open("a") as file:
        file.write('{"v":1,"table":"calls","row":{"run_id":"li')

    worthit.push(), worthit.pull(home=other)

    assert [run.status for run in worthit.list_runs(home=other)] == ["crashed"]
    assert stored_rows(other) == stored_rows(home)


@pytest.mark.slow
def test_a_run_that_was_also_imported_is_not_doubled(cli, home, other, tmp_path):
    write(home, *in_three_files("run"))
    cli("export", "run", "--output", "run.jsonl")
    cli("import", "run.jsonl", "--home", other)
    accept(home, "run")
    expected, homes = stored_rows(home), (home, other, tmp_path / "third")

    for folder in (*homes, *homes):
        worthit.push(home=folder), worthit.pull(home=folder)

    for folder in homes:
        assert (worthit.push(home=folder), worthit.pull(home=folder)) == ([], [])
        assert stored_rows(folder) == expected
        worthit.repair(home=folder)
        assert stored_rows(folder) == expected
    assert "already has all" in cli("import", "run.jsonl", "--home", homes[2]).err


@pytest.mark.slow
@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_the_runs_of_earlier_releases_travel_without_doubling(cli, home, other, tmp_path, release):
    """Both homes have backfills, and in the second release, one of them has the journals instead."""
    for folder in (home, other):
        folder.mkdir()
        with gzip.open(RELEASES / release / "warehouse.duckdb.gz") as file:
            (folder / "warehouse.duckdb").write_bytes(file.read())
    if (archive := RELEASES / release / "archive").exists():
        shutil.copytree(archive, other / "archive")
    expected, homes = stored_rows(home), (home, other, tmp_path / "third")

    for folder in (*homes, home):
        worthit.push(home=folder), worthit.pull(home=folder)

    for folder in homes:
        assert stored_rows(folder) == expected
        assert (worthit.push(home=folder), worthit.pull(home=folder)) == ([], [])
    assert worthit.load_report("sweep", home=homes[2]).stats == worthit.load_report("sweep").stats


@pytest.mark.slow
def test_bad_files_on_the_remote_are_named_and_keep_no_other_run_away(cli, home, other):
    ids = ["flipped", "foreign", "good", "kind", "newer", "table"]
    write(home, *map(night, ids))
    run_ids(home)
    lines = {
        "foreign": encode("raw.acceptances", vars(records.AcceptanceRecord(run_id="good"))),
        "newer": '{"v":99,"table":"calls","row":{}}\n',
        "kind": encode("raw.conclusions", {"run_id": "kind", "judging_id": "kind", "kind": "omens", "rows": "[]"}),
        "table": encode("raw.opinions", {"run_id": "table"}),
    }
    for id, line in lines.items():
        (home / "archive" / f"{id}.later.test.jsonl.gz").write_bytes(gzip.compress(line.encode()))
    worthit.push()
    [file] = SHARED.glob("runs/flipped/*/*")
    file.write_bytes(file.read_bytes()[:50] + bytes(20) + file.read_bytes()[70:])
    [shipment] = SHARED.glob("runs/good/*")
    for stray in (shipment / ".DS_Store", shipment / "other.a.b.jsonl.gz", SHARED / "runs" / "notes.txt"):
        stray.write_text("Not worthit's.")

    err = cli("pull", "--home", other, code=2).err

    assert f"{file}: It is damaged" in err and "line 1 belongs to another run" in err
    assert err.count("written by a newer version") == 3
    assert {path.name.partition(".")[0] for path in (other / "archive").iterdir()} == run_ids(other) == {"good"}
    file.unlink()
    assert worthit.push() == ["flipped"]
    cli("pull", "--home", other, code=2)
    assert run_ids(other) == {"flipped", "good"}


@pytest.mark.slow
def test_a_damaged_file_of_the_archive_is_not_pushed(cli, home):
    write(home, night("bad"), night("good"))
    run_ids(home)
    next((home / "archive").glob("bad.*")).write_bytes(b"Not gzip.")

    assert "repair" in cli("push", code=2).err
    assert [path.name for path in (SHARED / "runs").iterdir()] == ["good"]
    cli("repair")
    assert worthit.push() == ["bad"]


@pytest.mark.slow
def test_a_pull_into_a_warehouse_that_is_held_loads_later(cli, home, other):
    write(home, night("run"))
    write(other, night("own"))
    worthit.push(), run_ids(other)

    with shell(other, read_only=True):
        assert "listed only when they can load" in cli("pull", "--home", other).err
        assert "Newer rows have not been loaded" in cli("runs", "--home", other).err

    assert run_ids(other) == {"own", "run"}


def test_the_flag_goes_before_the_variable_and_that_before_the_file(cli, home, monkeypatch):
    Path("project").mkdir()
    Path("project/evals.yaml").write_text("tasks: absent.csv\nremote: ../by-file\n")
    assert "flag has no runs" in cli("pull", "project/evals.yaml", "--remote", "flag").err
    assert "shared has no runs" in cli("pull", "project/evals.yaml").err
    monkeypatch.delenv("WORTHIT_REMOTE")
    assert "There is no remote" in cli("pull", code=2).err
    Path("benchmark.yaml").write_text("remote: usual\n")
    assert "usual has no runs" in cli("pull").err
    assert "project/../by-file has no runs" in cli("pull", "project/evals.yaml").err
    assert "by-file has no runs" in cli("pull").err
    assert "There is no remote" in cli("pull", "--remote", "none", code=2).err


@pytest.mark.parametrize(
    ("remote", "words"),
    [
        ("s4://bucket", 'no protocol "s4"'),
        ("s3:/bucket", "a directory, or a URL"),
        ("", "a directory, or a URL"),
        ("s3://", "names no place"),
        ("s3://key:hunter2/x@bucket", "AWS_ACCESS_KEY_ID"),
    ],
)
def test_a_malformed_remote_is_refused_before_any_work(cli, home, remote, words):
    err = cli("promote", "any", "--remote", remote, code=2).err
    assert words in err and "hunter2" not in err


def test_a_missing_driver_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(worthit.InputError, match=r"worthit\[s3\]"):
        remote_for("s3a://bucket")  # No other test has had fsspec load the driver by this name.


@pytest.mark.parametrize("url", ["ftp://ann:hunter/2?@host/runs", "ftp://host/runs?sig=a@hunter", "ftp://host/?hunter"])
def test_a_remote_is_shown_without_its_login_and_query(url):
    assert "hunter" not in f"{remote_for(url)} {remote_for(url)!r}"


def test_a_url_is_refused_as_the_home(cli, monkeypatch, tmp_path):
    err = cli("runs", "--home", "s3://key:hunter2@bucket/runs", code=2).err
    assert "--remote" in err and "hunter2" not in err
    monkeypatch.setenv("WORTHIT_HOME", "gs://bucket")
    assert "WORTHIT_HOME is a URL" in cli("pull", code=2).err
    assert not any(tmp_path.iterdir())
