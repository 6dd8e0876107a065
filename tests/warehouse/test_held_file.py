import pytest

from support.benchmarks import stat, tasks, write_benchmark
from support.cli import finish
from support.provider import default_script
from support.shell import shell
from support.wire import Say


@pytest.mark.slow
def test_a_sweep_finishes_while_a_shell_holds_the_file_and_loads_later(cli, home, provider):
    cli("run", write_benchmark())

    with shell(home, read_only=False) as holder:
        report = cli.json("run", write_benchmark(tasks=tasks(9), patterns=["debate"], equal_cost="best-of-n"))
        [note] = [warning for warning in report["warnings"] if "will load later" in warning]
        assert holder in note
        for command in (["runs"], ["report", "latest"], ["resume", "latest"], ["rejudge", "latest"]):
            assert holder in cli(*command, code=2).err

    report["warnings"].remove(note)
    assert cli.json("report", "latest") == report


def test_a_file_held_read_only_is_read_as_it_is(cli, home, provider):
    stopped = cli.json("run", write_benchmark(tasks=tasks(6)), "--max-cost", 0.008, code=3)

    with shell(home, read_only=True) as holder:
        resumed = cli.json("resume", "latest", "--max-cost", 1)
        assert (stat(resumed, "single-generator")["scoredTrials"], len(provider.requests)) == (6, 12)

        ended = cli("sql", "select count(*) as scores from scores", "--format", "json")
        assert ended.json == [{"scores": 2}]
        assert "Newer rows have not been loaded" in ended.err
        assert holder in cli("rejudge", stopped["runId"], code=2).err

    assert cli.value("select count(*) from scores") == 6


@pytest.mark.slow
def test_nothing_is_spent_on_an_older_run_while_the_latest_waits_to_be_loaded(cli, home, provider):
    cli("run", file := write_benchmark())

    with shell(home, read_only=True) as holder:
        cli("run", file)
        provider.requests.clear()
        for command in (
            ["rejudge", "latest"],
            ["resume", "bench"],
            ["audit", "latest"],
            ["run", file, "--reuse", "bench"],
        ):
            assert holder in cli(*command, code=2).err

    assert not provider.requests


@pytest.mark.slow
def test_two_sweeps_and_a_reader_share_one_home(cli, provider):
    provider.script = lambda request: Say(default_script(request), delay=0.05)
    file = write_benchmark(tasks=tasks(50), runs=3)
    sweeps, seen = [cli.start("run", file, "--name", name, "--format", "json") for name in "ab"], set()

    while any(sweep.poll() is None for sweep in sweeps):
        seen.add(cli.value("select count(*) from calls"))

    for name, ended in zip("ab", map(finish, sweeps), strict=True):
        assert ended.code == 0, ended.err
        assert stat(ended.json, "single-generator") == stat(cli.json("report", name), "single-generator")
    assert seen - {0, 600}, "a query during a sweep sees its progress"
    assert cli.sql("select count(*) as calls, count(distinct call_id) as ids from calls") == [
        {"calls": 600, "ids": 600}
    ]
