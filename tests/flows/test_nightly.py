import base64
import contextlib
import os
import re
import signal
import socket
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from support.benchmarks import tasks, write_benchmark
from support.cli import finish, wait_until
from support.docs import ROOT, code_blocks
from support.provider import default_script, fair_judge
from support.shell import shell
from support.wire import Refuse
from worthit import accept, repair
from worthit.flows.nightly import nightly
from worthit.flows.prefect.server import connected
from worthit.spec.digest import digest
from worthit.warehouse.journal import claim

KEYS = {"name": "My Suite", "tasks": tasks(8), "max_cost_usd": 1}


def worse(request):
    return fair_judge(request) if request.schema else "nothing"


def run_nightly(home, **keys):
    with connected():
        return nightly(write_benchmark(**KEYS | keys), str(home), return_state=True)


@pytest.mark.slow
def test_a_nightly_run_fails_on_a_regression_or_an_early_stop(cli, home, provider):
    first = run_nightly(home)
    assert first.is_completed() and "no earlier nightly run" in first.message

    provider.script = lambda request: Refuse(401, "Bad key")
    stopped = run_nightly(home)
    assert stopped.is_failed() and "stopped early (provider)" in stopped.message

    provider.script = worse
    cli("run", "benchmark.json")  # Neither this run nor the stopped one replaces the reference.
    regressed = run_nightly(home)
    assert regressed.is_failed() and "single-generator got worse" in regressed.message
    assert run_nightly(home).is_failed()

    with shell(home, read_only=False):
        blind = run_nightly(home)
    assert blind.is_failed() and "history can't be read" in blind.message


@pytest.mark.slow
def test_a_nightly_run_fails_if_it_cannot_be_compared_but_a_first_night_completes(home, provider):
    assert run_nightly(home, tasks=tasks(1)).is_completed()

    unrelated = run_nightly(home, tasks=tasks(2)[1:])
    assert unrelated.is_failed() and "they have no task in common" in unrelated.message

    (home / "warehouse.duckdb").write_text("Damaged.")
    blind = run_nightly(home, tasks=tasks(2)[1:])
    assert blind.is_failed() and "worthit repair" in blind.message

    repair()
    again = run_nightly(home, tasks=tasks(2)[1:])
    assert again.is_failed() and "worthit accept" in again.message
    accept()
    assert run_nightly(home, tasks=tasks(2)[1:]).is_completed()


@pytest.mark.slow
def test_the_last_night_from_before_any_was_accepted_becomes_the_reference(cli, home, provider):
    cli("run", write_benchmark(**KEYS), "--tag", "nightly")
    provider.script = worse

    assert "got worse" in run_nightly(home).message


@pytest.mark.slow
def test_a_night_is_not_taken_for_the_first_while_the_last_waits_to_be_loaded(cli, home, provider):
    cli("run", write_benchmark())

    with shell(home, read_only=True) as holder:
        first, second = run_nightly(home), run_nightly(home)

    assert first.is_completed()
    assert second.is_failed() and holder in second.message


def test_a_nightly_run_needs_a_ceiling_an_absolute_home_and_no_twin(home, provider):
    assert "needs a cost ceiling" in run_nightly(home, max_cost_usd=None).message
    assert "absolute" in run_nightly("home").message
    with claim(home, f"nightly-{digest(KEYS['name'])}"):
        overlapping = run_nightly(home)
    assert overlapping.is_failed() and "still running" in overlapping.message
    assert not provider.requests


@pytest.mark.parametrize(
    ("keys", "flags", "words"),
    [
        ({}, ["--cron", "at three"], "--cron"),
        ({}, ["--cron", "0 3 * * *", "--timezone", "Europe/Pari"], '"Europe/Paris"'),
        ({"max_cost_usd": None}, ["--cron", "0 3 * * *"], "ceiling"),
        ({"models": {}}, ["--cron", "0 3 * * *"], "price"),
    ],
)
def test_schedule_refuses_at_once_what_would_fail_in_the_night(cli, provider, keys, flags, words):
    assert words in cli("schedule", write_benchmark(**KEYS | keys), *flags, code=2).err


def ended_runs(api, flow):
    ended = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
    query = {"flows": {"name": {"any_": [flow]}}, "flow_runs": ended, "sort": "START_TIME_ASC"}
    return api.post("flow_runs/filter", json=query).raise_for_status().json()


def artifacts(api):
    return {it["key"]: it["data"] for it in api.post("artifacts/filter", json={"sort": "UPDATED_DESC"}).json()[::-1]}


@pytest.mark.slow
def test_schedule_fires_with_no_other_set_up(cli, home, provider):
    assert run_nightly(home).is_completed()
    provider.script = worse
    write_benchmark(**KEYS, system="Be rude.")

    process = cli.start("schedule", "benchmark.json", "--cron", "* * * * *", "--timezone", "Europe/Paris")
    process.stderr.readline()
    address, login = re.search(r"at (\S+) \(log in with (\S+)\)", process.stderr.readline()).groups()
    api = httpx.Client(
        base_url=f"{address}/api/",
        headers={"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"},
        timeout=60,
    )
    wait_until(lambda: ended_runs(api, "worthit-nightly"), 400, process, pause=1)

    run = ended_runs(api, "worthit-nightly")[0]
    assert (run["auto_scheduled"], run["state_type"]) == (True, "FAILED")
    assert "got worse" in run["state"]["message"]
    assert "It was edited." in artifacts(api)["worthit-my-suite-diff"] and "Be rude" not in str(artifacts(api))
    assert set(artifacts(api)) == {"worthit-my-suite-scorecard", "worthit-my-suite-diff"}
    assert httpx.post(f"{address}/api/flow_runs/filter").status_code == 401
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGTERM)
    assert "Traceback" not in finish(process).err
    wait_until(lambda: not any(it.is_running() and it.status() != psutil.STATUS_ZOMBIE for it in children))


@contextlib.contextmanager
def running(command, env):
    process = psutil.Popen(["sh", "-c", command], env=env, start_new_session=True)
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.slow
def test_prefect_yaml_deploys_a_schedule_that_fires_and_a_rejudge_on_demand(cli, home, provider):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    server, deploy, worker, rejudge = (
        it.replace("4200", port) for it in code_blocks("guides/did-it-get-worse.md", "sh", "own Prefect")
    )
    exports = "".join(f"{line}\n" for line in deploy.splitlines() if line.startswith("export"))
    write_benchmark("benchmark.yaml", **KEYS)
    Path("prefect.yaml").write_text((ROOT / "prefect.yaml").read_text().replace("0 3 * * *", "'* * * * *'"))
    env = os.environ | {
        "PREFECT_HOME": str(home.parent / "prefect"),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    api = httpx.Client(base_url=f"http://127.0.0.1:{port}/api/", timeout=60)
    provider.script = default_script

    def is_up():
        with contextlib.suppress(httpx.TransportError):
            return api.get("health").is_success

    with running(server, env) as process:
        wait_until(is_up, 300, process, pause=0.5)
        assert psutil.Popen(["sh", "-ec", deploy], env=env).wait() == 0
        with running(exports + worker, env) as process:
            wait_until(lambda: ended_runs(api, "worthit-nightly"), 400, process, pause=1)
            first = ended_runs(api, "worthit-nightly")[0]
            assert (first["auto_scheduled"], first["state_type"]) == (True, "COMPLETED"), first["state"]
            api.post(f"deployments/{first['deployment_id']}/pause_deployment").raise_for_status()
            run_id = re.search(r"Run (\w+):", first["state"]["message"])[1]
            command = exports + rejudge.replace("latest", f"'\"{run_id}\"'")
            assert psutil.Popen(["sh", "-ec", command], env=env).wait() == 0
            wait_until(lambda: ended_runs(api, "worthit-rejudge-on-demand"), 300, process, pause=1)

        assert ended_runs(api, "worthit-rejudge-on-demand")[0]["state_type"] == "COMPLETED"
        assert "single-generator" in artifacts(api)["worthit-my-suite-scorecard"]
        stages = {it["name"].partition("-")[0] for it in api.post("task_runs/filter").json()}
        assert stages >= {"generate", "judge", "aggregate", "rank", "checklist"}
    assert len(cli.json("sql", f"from judgings where run_id = '{run_id}'", "--home", ".worthit")) == 2
