import contextlib
import os
import re
import signal
import socket
import sys
import threading
import zlib
from pathlib import Path

import psutil
import pytest

from support.benchmarks import CALL_USD, MODEL, PRICE, tasks, write_benchmark
from support.cli import finish, wait_until
from support.provider import fair_judge
from support.wire import Refuse, Say

pytestmark = pytest.mark.slow

KEYS = {"tasks": tasks(40, ["a", "b"]), "patterns": [{"debate": {"rounds": 1}}], "runs": 2, "concurrency": 6}
PROFILER = "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"
CALLS = 40 * 2 * (3 + 1 + 2)


def deterministic(request):
    if request.schema:
        return Say(fair_judge(request), delay=0.01)
    return Say(["", "MEETS-1", "MEETS-1 MEETS-2"][zlib.crc32(request.text.encode()) % 3] + " Done.", delay=0.01)


def once_after(provider, requests, act):
    """The deterministic script, which does `act` in the middle of the run."""
    first = threading.Lock()

    def script(request):
        if len(provider.requests) >= requests and first.acquire(blocking=False):
            act()
        return deterministic(request)

    return script


def callers(provider, processes):
    port = int(provider.url.rpartition(":")[2])
    return [it for it in processes if any(link.raddr and link.raddr.port == port for link in it.net_connections())]


def figures(report):
    """All but the measured times."""
    rows = [*(row for bucket in report["rankings"].values() for row in bucket), *report["stats"]]
    return [{key: value for key, value in row.items() if "latency" not in key.lower()} for row in rows]


@pytest.fixture
def alone(cli, provider):
    """The report of one process."""
    provider.script = deterministic
    report = cli.json("run", write_benchmark(**KEYS), "--home", "alone")
    provider.requests.clear()
    provider.peak_in_flight = 0
    return report


def assert_counted_once(cli, provider, report, alone):
    assert figures(report) == figures(alone)
    assert cli.value("select count(*) from raw.attempts where status = 'ok'") == 160
    assert cli.value("select bool_and(success) from validations")
    assert len(provider.requests) - 2 * KEYS["concurrency"] <= cli.value("select count(*) from calls")
    assert len(provider.requests) <= CALLS + 3 * KEYS["concurrency"], "only trials in flight are paid for again"


def test_workers_rank_as_one_process_does_also_when_one_is_killed(cli, provider, alone):
    provider.script = once_after(provider, 150, lambda: callers(provider, psutil.Process().children())[0].kill())

    ended = cli("run", "benchmark.json", "--workers", 2, "--format", "json")

    assert "A worker was lost" in ended.err and "Prefect settings" not in ended.err
    assert_counted_once(cli, provider, ended.json, alone)


def test_workers_share_one_ceiling_and_one_concurrency_and_can_resume_and_rejudge(cli, provider, alone):
    report = cli.json("run", "benchmark.json", "--workers", 2, "--max-cost", 200 * CALL_USD, code=3)

    assert 160 <= len(provider.requests) <= 200 + 6
    assert report["totalCostUsd"] == pytest.approx(len(provider.requests) * CALL_USD)

    assert figures(cli.json("resume", "latest", "--workers", 2, "--max-cost", 10)) == figures(alone)
    assert len(provider.requests) == CALLS
    assert figures(cli.json("rejudge", "latest", "--workers", 2)) == figures(alone)
    assert len(provider.requests) == CALLS + 160


def test_workers_share_out_concurrency_and_rate_and_stop_together(cli, provider):
    provider.script = lambda request: Say("x", delay=0.4) if len(provider.requests) < 16 else Refuse(401, "Bad key")
    checked = [{"prompt": f"Q{n}", "checks": [{"contains": "x"}]} for n in range(100)]
    models = {MODEL: {"price": PRICE, "requests_per_minute": 600}}

    ended = cli("run", write_benchmark(tasks=checked, models=models, concurrency=3), "--workers", 2, code=3)

    times = [request.arrived for request in provider.requests]
    assert "Bad key" in ended.words
    assert len(times) <= 17
    assert provider.peak_in_flight == 2
    assert times[-1] - times[0] >= (len(times) - 3) / 10


def test_a_subject_that_kills_every_worker_stops_the_run(cli):
    Path("deadly.py").write_text("import os\ndef agent(prompt: str):\n    os._exit(1)\n")
    keys = {"tasks": [{"prompt": "Q", "checks": [{"contains": "x"}]}], "subjects": [{"function": "deadly:agent"}]}

    assert (
        "lost 3 times on the same work: BrokenProcessPool"
        in cli("run", write_benchmark(**keys, baseline=False), "--workers", 2, code=3).words
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_main_process(cli, provider, number):
    provider.script = lambda request: deterministic(request) if len(provider.requests) < 60 else Say("", delay=600)
    process = cli.start("run", write_benchmark(**KEYS), "--workers", 2, start_new_session=True)
    wait_until(lambda: len(provider.requests) > 60, 300, process)
    children = psutil.Process(process.pid).children(recursive=True)

    os.killpg(process.pid, number) if number == signal.SIGINT else process.kill()

    ended = finish(process)
    wait_until(lambda: not any(it.is_running() and it.status() != psutil.STATUS_ZOMBIE for it in children))
    assert cli.value("select status from runs") == ("stopped" if number == signal.SIGINT else "crashed")
    if number == signal.SIGINT:
        assert ended.code == 3
        assert "Traceback" not in ended.err
        assert "single-generator" in ended.out


@contextlib.contextmanager
def dask_cluster(*environments, scheduler_env=None):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    dask, quiet = Path(sys.executable).with_name("dask"), ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = [dask, "scheduler", "--host", address, *quiet]
    worker = [dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", *quiet]
    with Path("dask.log").open("w") as log:
        processes = [psutil.Popen(scheduler, env=scheduler_env, stderr=log)]
        processes += [psutil.Popen(worker, env={PROFILER: "False", **env}, stderr=log, cwd="/") for env in environments]
    try:
        wait_until(lambda: len(re.findall("Registered to", Path("dask.log").read_text())) == len(environments))
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_ranks_as_one_process_does_with_one_of_two_workers_killed(cli, provider, alone):
    with dask_cluster(os.environ, os.environ) as (address, workers):
        provider.script = once_after(provider, 150, lambda: callers(provider, workers)[0].kill())

        ended = cli("run", "benchmark.json", "--dask", address, "--format", "json")

    assert "A worker was lost" in ended.err and "Prefect settings" not in ended.err
    assert_counted_once(cli, provider, ended.json, alone)


def test_a_frozen_dask_worker_stops_the_run_which_can_then_be_resumed(cli, provider, alone):
    impatient = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "30s"}
    with dask_cluster(os.environ, os.environ, scheduler_env=impatient) as (address, workers):
        provider.script = once_after(provider, 150, lambda: callers(provider, workers)[0].suspend())

        ended = cli("run", write_benchmark(**KEYS, trial_timeout_s=10), "--dask", address, code=3)

    assert "still has a lock on its part of the run" in ended.words
    assert_counted_once(cli, provider, cli.json("resume", "latest"), alone)


@pytest.mark.parametrize("is_on", [True, False])
def test_dasks_profiler_is_warned_of_where_it_can_freeze_a_worker(cli, provider, is_on):
    with dask_cluster(os.environ | {PROFILER: str(is_on)}) as (address, _):
        ended = cli("run", write_benchmark(), "--dask", address)

    assert (PROFILER in ended.words) == (is_on and sys.version_info < (3, 12))


def test_a_dask_worker_runs_the_code_as_it_is_now(cli):
    file = write_benchmark(
        subjects=[{"function": "edited_agent:agent"}], baseline=False, tasks=[{"prompt": "?", "checks": {"exact": "a"}}]
    )
    with dask_cluster(os.environ) as (address, _):
        for answer in ("first", "second"):
            Path("edited_agent.py").write_text(f"def agent(prompt: str):\n    return '{answer}'\n")
            cli("run", file, "--dask", address)

    assert cli.sql("select output from trials order by started_at") == [{"output": "first"}, {"output": "second"}]


def test_a_dask_worker_says_what_it_lacks_before_anything_is_spent(cli, provider, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "only_here.py").write_text("def agent(prompt: str):\n    return 'x'\n")
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    keyless = {name: value for name, value in os.environ.items() if name != "OPENAI_API_KEY"}

    with dask_cluster(keyless) as (address, _):
        assert "OPENAI_API_KEY" in cli("run", write_benchmark(), "--dask", address, code=2).err
        file = write_benchmark(subjects=[{"function": "only_here:agent"}])
        assert "only_here:agent can't be imported" in cli("run", file, "--dask", address, code=2).err

    assert "doesn't answer" in cli("run", file, "--dask", address, code=2).err
    assert not provider.requests
    assert cli.json("runs") == []


def test_workers_run_the_equal_cost_controls_too(cli, provider):
    provider.script = deterministic
    file = write_benchmark(**KEYS | {"tasks": tasks(8), "equal_cost": "best-of-n"})

    alone, shared = cli.json("run", file), cli.json("run", file, "--workers", 2)

    assert shared["controls"] and (shared["controls"], figures(shared)) == (alone["controls"], figures(alone))
