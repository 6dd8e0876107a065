"""Each command that stores something pushes it."""

import csv
import socket
from pathlib import Path

import pytest

import worthit
from support.benchmarks import tasks, write_benchmark
from support.homes import stored_rows

pytestmark = pytest.mark.slow


def test_later_work_travels_by_the_remote_of_the_benchmark_file(cli, home, provider, tmp_path):
    def travels(*command, code=0):
        ended = cli(*command, code=code)
        assert "Pushed 1 run" in ended.err
        assert len(worthit.pull(remote="shared", home="other")) == 1
        assert stored_rows(tmp_path / "other") == stored_rows(home)

    file = write_benchmark(tasks=tasks(4), remote="shared")
    cli("run", file, "--max-cost", 0.008, code=3)
    cli("push", file)

    travels("resume", "latest", "--max-cost", 1)
    travels("rejudge", "latest", "--judge-model", "openai/other")
    travels("promote", cli.value("select judging_id from judgings where not is_default"))
    cli("audit", "latest", "--sheet", "sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as sheet:
        rows = [row | {"met": "yes"} for row in csv.DictReader(sheet)]
    with Path("marked.csv").open("w", newline="") as sheet:
        csv.writer(sheet).writerows([rows[0].keys(), *(row.values() for row in rows)])
    travels("audit", "latest", "--labels", "marked.csv")
    assert worthit.load_report(home="other").checklist == worthit.load_report().checklist


def test_the_login_of_a_remote_is_neither_stored_nor_shown(cli, home, provider):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"ftp://ann:hunter2-pass@127.0.0.1:{unanswered.getsockname()[1]}/runs"
        file = write_benchmark(remote=url)
        said = [cli("run", file), cli("push", file, code=2), cli("pull", code=2), cli("rejudge", "latest")]

    assert "The remote ftp://[masked]@127.0.0.1" in said[1].err and "the next push sends it" in said[3].err
    assert not any("hunter2" in ended.words for ended in said)
    assert "hunter2" not in repr([stored_rows(home), worthit.load_benchmark(file)])
    assert not any(b"hunter2" in path.read_bytes() for path in home.rglob("*") if path.is_file())
