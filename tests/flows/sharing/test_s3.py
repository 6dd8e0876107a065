"""Against a real S3-compatible server."""

import logging
import shutil
import socket
import threading

import fsspec
import pytest

import worthit
from support.cli import finish
from support.homes import stored_rows
from support.s3 import BUCKET, SECRET, S3Server
from support.teams import night, references, run_ids, write
from worthit.flows.sharing import RemoteUnavailable, fetch_reference, push_after, remote_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("minio"):
        pytest.skip("minio is not on the PATH")
    server = S3Server(tmp_path_factory.mktemp("s3"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def url(server, home, monkeypatch, tmp_path):
    url = f"s3://{BUCKET}/{tmp_path.name}"
    for name, value in (server.variables | {"WORTHIT_REMOTE": url}).items():
        monkeypatch.setenv(name, value)
    return url


@pytest.fixture
def requests(caplog):
    """Counts the calls of the S3 API that some work makes."""

    def count(work):
        caplog.clear()
        with caplog.at_level(logging.DEBUG, "s3fs"):
            work()
        return [record.args[0] for record in caplog.records if record.msg.startswith("CALL:")]

    return count


def test_machines_push_at_once_and_end_with_one_history(cli, url, tmp_path, requests):
    homes = [tmp_path / name for name in ("a", "b")]
    write(homes[0], night("both"))
    shutil.copytree(*homes)
    for home in homes:
        write(home, *(night(f"{home.name}{day}", day) for day in range(12)))
    expected = stored_rows(homes[0]) | stored_rows(homes[1])

    for ended in map(finish, [cli.start("push", "--home", home) for home in homes]):
        assert ended.code == 0, ended.err

    for home in homes:
        assert len(worthit.pull(home=home)) == 12
        assert stored_rows(home) == expected
    again = requests(lambda: (worthit.push(home=homes[0]), worthit.pull(home=homes[1])))
    assert set(again) <= {"list_objects_v2", "head_object"} and again

    cli("delete", "both", "--from-remote", "--yes", "--home", homes[0])
    assert worthit.push(home=homes[1]) == []
    assert [path.rpartition("/")[2] for path in fsspec.filesystem("s3").find(f"{url}/runs/both")] == ["deleted"]


def test_the_requests_for_a_reference_do_not_grow_with_the_history(url, home, tmp_path, requests):
    remote, counts = remote_for(None), []
    write(home, night("first", accepted=True))
    for days in (range(1, 12), range(12, 50)):
        write(home, *(night(f"n{day}", day, against="first") for day in days))
        worthit.push()
        ci = tmp_path / f"ci-{days.stop}"
        counts.append(len(requests(lambda ci=ci: fetch_reference(ci, remote, "nightly"))))
        assert references(ci) == references(home) and len(run_ids(ci)) == 8

    assert counts[0] == counts[1] > 8


def test_a_run_is_kept_while_the_server_is_down(cli, server, url, home, tmp_path):
    (tmp_path / "scores.csv").write_text("subject,task_id,score\na,t1,1\n")
    server.stop()
    try:
        assert "the next push sends it" in cli("import", "scores.csv").err
        assert f"The remote {url} can't be read" in cli("push", code=2).err
    finally:
        server.start()

    assert "Pushed 1 run." in cli("push").err
    cli("pull", "--home", "other")
    assert stored_rows(tmp_path / "other") == stored_rows(home)


def test_a_server_that_hangs_up_is_tried_only_twice(url, home, monkeypatch):
    write(home, night("kept"))
    tries = []

    def hang_up():
        while (connection := listener.accept()[0]).recv(4) != b"stop":
            tries.append(connection.close())
        connection.close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
        (thread := threading.Thread(target=hang_up, daemon=True)).start()
        push_after(home, remote_for(None))
        with socket.create_connection(listener.getsockname()) as last:
            last.sendall(b"stop")
            thread.join()

    assert 1 <= len(tries) <= 4  # The HTTP client may repeat each try once.


def test_a_wrong_bucket_or_key_is_not_taken_for_an_empty_history(cli, url, home, monkeypatch):
    write(home, night("kept"))
    with pytest.raises(RemoteUnavailable, match="bucket does not exist"):
        fetch_reference(home, remote_for("s3://mistyped/worthit"), "nightly")
    assert "bucket does not exist" in cli("push", "--remote", "s3://mistyped", code=2).err

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"{SECRET}-wrong")
    ended = cli("pull", code=2)
    assert "signature" in ended.err and SECRET not in ended.err
