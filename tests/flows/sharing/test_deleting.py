"""A deleted run stays deleted."""

from pathlib import Path

import pytest

import worthit
from support.teams import accept, files_in, night, run_ids, write


@pytest.fixture(autouse=True)
def remote(home, monkeypatch):
    monkeypatch.setenv("WORTHIT_REMOTE", "shared")


@pytest.mark.slow
def test_no_pull_brings_back_a_run_that_was_deleted_here(cli, home, tmp_path):
    write(home, night("gone"))
    cli("export", "gone", "--output", "gone.jsonl")
    worthit.push(), worthit.pull(home="other")
    cli("delete", "gone", "--yes")
    accept(tmp_path / "other", "gone")
    worthit.push(home="other"), worthit.repair()

    assert worthit.pull() == [] and run_ids(home) == set()
    assert worthit.pull(home="third") == ["gone"]
    cli("import", "gone.jsonl")
    assert worthit.pull() == ["gone"] and cli.value("select count(*) from acceptances") == 1


@pytest.mark.slow
def test_no_push_puts_back_a_run_that_was_deleted_from_the_remote(cli, home, tmp_path):
    write(home, night("gone", accepted=True), night("later-too", 1))
    worthit.push(), worthit.pull(home="other")
    assert "Add --from-remote" in cli("delete", "gone", "--remote", "shared", "--yes", code=2).err
    Path("down").touch()
    assert "can't be read" in cli("delete", "gone", "--from-remote", "--remote", "down", "--yes", code=2).err
    assert "gone" in run_ids(home)

    assert "also from" in cli("delete", "gone", "--from-remote", "--yes").err
    cli("delete", "later-too", "--yes")
    assert "Only on the remote: later-too" in cli("delete", "later", "--from-remote", "--yes").err

    accept(tmp_path / "other", "gone")
    assert "Deleted from the remote, but still in this home: gone, later-too" in cli("push", "--home", "other").err
    assert set(files_in(tmp_path / "shared")) == {"runs/gone/deleted", "runs/later-too/deleted"}
    assert worthit.pull() == worthit.pull(home="third") == []
    assert run_ids(tmp_path / "other") == {"gone", "later-too"}


@pytest.mark.slow
def test_what_the_team_still_needs_is_not_deleted_from_the_remote(cli, home, tmp_path):
    write(home, night("source"), night("reference", 1), night("old", 2))
    worthit.push(), worthit.pull(home="other")
    write(tmp_path / "other", night("reuser", 399, reused_from="source"), night("theirs", 3))
    accept(tmp_path / "other", "reference")
    worthit.push(home="other")

    assert "run reuser reused" in cli("delete", "source", "--from-remote", "--yes", code=2).err
    cli("delete", "--older-than", 30, "--from-remote", "--yes")

    assert set(worthit.pull(home="third")) == run_ids(home) == {"source", "reference", "reuser"}


def test_an_age_spares_the_accepted_reference(cli, home):
    followers = [night(f"n{day:02}", day, against="first") for day in range(1, 12)]
    write(home, night("source"), night("first", accepted=True, reused_from="source"), *followers)

    err = cli("delete", "--older-than", 30, "--yes").err

    assert 'Run first is kept: it is the accepted reference of "nightly"' in err and "Run n07 is kept" in err
    assert run_ids(home) == {"source", "first", *(f"n{day:02}" for day in range(1, 8))}
    with pytest.warns(UserWarning, match="first is the accepted reference"):
        assert len(worthit.delete_runs("first", "n01")) == 2
