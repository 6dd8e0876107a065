"""What a run fetches before it starts, and pushes when it has ended."""

import pytest

from support.teams import accept, files_in, night, references, run_ids, write
from worthit.flows.sharing import RemoteUnavailable, fetch_reference, fetch_run, push_after, remote_for
from worthit.spec.errors import InputError


@pytest.fixture
def remote(home):
    return remote_for("shared")


def test_a_fresh_machine_fetches_only_the_reference(home, remote, tmp_path):
    nights = [night(f"n{day:02}", day, against="first") for day in range(2, 15)]
    stopped = night("n01", 1, against="first", status="stopped")
    write(home, night("first", accepted=True), stopped, *nights, night("other", accepted=True, name="other"))
    push_after(home, remote)

    fetch_reference(tmp_path / "ci", remote, "nightly")

    [reference] = references(tmp_path / "ci")
    assert reference == references(home)[0] and len(reference.followers) == 7
    assert run_ids(tmp_path / "ci") == {"first", "n01", *reference.followers}
    before = files_in(tmp_path / "shared")
    push_after(tmp_path / "ci", remote)
    assert files_in(tmp_path / "shared") == before


@pytest.mark.slow
def test_the_reference_follows_acceptances_and_deletions(cli, home, remote, tmp_path):
    def fetched(machine):
        fetch_reference(tmp_path / machine, remote, "nightly")
        return [(it.run_id, *it.followers) for it in references(tmp_path / machine)]

    assert fetched("early") == []
    write(home, night("first", accepted=True), night("second", 1, against="first"), night("better", 2))
    write(tmp_path / "early", night("unaware", 3, accepted=True))
    push_after(tmp_path / "early", remote)
    push_after(home, remote)
    assert fetched("ci") == fetched("early") == [("first", "second")]

    accept(home, "better")
    write(home, night("next", 4, against="better"))
    push_after(home, remote)
    assert fetched("ci") == fetched("fresh") == [("better", "next")]
    assert run_ids(tmp_path / "fresh") == {"better", "next"}

    cli("delete", "better", "--yes", "--home", "ci")
    with pytest.warns(UserWarning, match="better is accepted on the remote, but it was deleted from this home"):
        assert fetched("ci") == [("first", "second")]
    cli("delete", "better", "--yes", "--from-remote", "--remote", "shared")
    assert fetched("fresher") == [("first", "second")]


@pytest.mark.slow
@pytest.mark.parametrize("shipment", ["0-*", "1-*"])
def test_a_reference_that_is_cut_short_is_not_taken_for_a_first_night(home, remote, tmp_path, shipment):
    write(home, night("first"))
    push_after(home, remote)
    accept(home, "first")
    push_after(home, remote)
    [file] = (tmp_path / "shared" / "runs" / "first").glob(f"{shipment}/*")
    file.write_bytes(file.read_bytes()[:-1])

    with pytest.raises(RemoteUnavailable, match="Run first is part of the accepted reference"):
        fetch_reference(tmp_path / "ci", remote, "nightly")

    push_after(home, remote)
    fetch_reference(tmp_path / "ci", remote, "nightly")
    assert references(tmp_path / "ci") == references(home)


def test_a_run_is_fetched_by_a_prefix_with_the_run_that_it_reused(home, remote, tmp_path):
    write(home, night("source"), night("abc", 1, reused_from="source"), night("abde", 2))
    push_after(home, remote)
    ci = tmp_path / "ci"

    for absent in ("nightly", "../runs/abc", ""):
        fetch_run(ci, remote, absent)
    with pytest.raises(InputError, match="could be any run of abc, abde"):
        fetch_run(ci, remote, "ab")
    assert run_ids(ci) == set()
    fetch_run(ci, remote, "abc")
    assert run_ids(ci) == {"abc", "source"}
    fetch_run(ci, remote, "abd")
    assert run_ids(ci) == {"abc", "abde", "source"}


def test_a_remote_that_cannot_be_read_is_not_taken_for_an_empty_one(home, remote, tmp_path):
    (tmp_path / "shared").write_text("Not a directory.")
    with pytest.raises(RemoteUnavailable, match="shared can't be read"):
        fetch_reference(home, remote, "nightly")


@pytest.mark.slow
def test_runs_that_the_home_has_are_compared_and_accepted_while_the_remote_is_down(cli, home, tmp_path):
    write(home, night("first"), night("second", 1))
    (tmp_path / "shared").write_text("Not a directory.")

    assert cli.json("diff", "first", "latest", "--remote", "shared")["b"]["runId"] == "second"
    assert "the next push sends it" in cli("accept", "second", "--remote", "shared").err
