"""What a release left unfinished goes on. Commit 8412c8d made the files in stopped-1, which are never made again."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import httpx
import pytest

from support.agents import Repository, machine  # noqa: F401
from support.benchmarks import check
from worthit.flows.prefect.server import connected

FIXTURES = Path(__file__).with_name("stopped-1")
OLD_FOLDER = "/project"


@pytest.fixture
def project(home, tmp_path):
    """The home and the files of the release's user, moved to this test's folder."""
    home.mkdir()
    (home / "warehouse.duckdb").write_bytes(gzip.decompress((FIXTURES / "warehouse.duckdb.gz").read_bytes()))
    with duckdb.connect(home / "warehouse.duckdb") as connection:
        connection.execute("update raw.runs set origin = replace(origin, ?, ?)", [OLD_FOLDER, str(tmp_path)])
    for name in ("benchmark.json", "tasks.json"):
        shutil.copy(FIXTURES / name, tmp_path)
    return tmp_path


def without_latency(report):
    """The rankings, but for what depends on the machine's speed."""
    return {
        bucket: [{key: it for key, it in row.items() if not key.startswith("latency")} for row in rows]
        for bucket, rows in report["rankings"].items()
    }


def test_a_stopped_sweep_resumes_and_compares(cli, provider, project):
    report = cli.json("resume", "stopped")

    assert (report["status"], check(report, "data-quality")["status"]) == ("complete", "pass")
    assert len(provider.to("worker")) == 4 * (3 + 1), "the four blocks that it had not finished, and no other"
    assert without_latency(report) == without_latency(cli.json("report", "whole"))
    assert cli.json("diff", "whole", "stopped")["changes"] == []


@pytest.mark.slow
def test_a_new_sweep_has_the_same_tasks_and_subjects_as_the_releases(cli, provider, project):
    cli("run", "benchmark.json", "--name", "new", "--reuse", "whole")

    assert cli.value("select count(reused_from) from trials") == 0  # The release read answers differently.
    assert cli.json("diff", "whole", "new")["changes"] == []
    assert cli.value("select count(distinct suite_hash) from runs where kind = 'sweep'") == 1


@pytest.mark.usefixtures("machine")
@pytest.mark.slow
def test_a_stopped_arena_resumes_and_compares(cli, project, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    repository = Repository(project / "repository")
    repository.write({"CLAUDE.local.md": "The release took no notice of this file."})

    report = cli.json("resume", "stopped-arena", "--max-cost", 2)

    assert (report["status"], report["totalCostUsd"]) == ("complete", 2)
    assert [(side["trials"], side["verified"]) for side in report["sides"]] == [(4, 2), (4, 2)]
    (repository.folder / "CLAUDE.local.md").unlink()
    cli("bench", "arena", "--tasks", "tasks.json", "--left", "current", "--right", "current", "--runs", 2, "--yes")
    assert cli.json("diff", "stopped-arena", "latest")["changes"] == []


@pytest.mark.slow
def test_a_deployed_schedule_still_starts(cli, provider, project):
    stored = json.loads((FIXTURES / "deployment.json").read_text().replace(OLD_FOLDER, str(project)))
    with connected() as url, httpx.Client(base_url=f"{url}/", timeout=60) as api:
        flow = api.post("flows/", json={"name": stored["flow"]}).raise_for_status().json()
        deployment = api.post("deployments/", json=stored["deployment"] | {"flow_id": flow["id"]}).json()
        run = api.post(f"deployments/{deployment['id']}/create_flow_run", json={}).raise_for_status().json()

        env = os.environ | {"PREFECT_API_URL": url, "PREFECT_HOME": str(project / "prefect")}
        subprocess.run([sys.executable, "-m", "prefect", "flow-run", "execute", run["id"]], env=env, check=True)

        assert api.get(f"flow_runs/{run['id']}").json()["state_type"] == "COMPLETED"
    assert [run["status"] for run in cli.json("runs", "--tag", "nightly")] == ["complete"]


def test_a_sweep_and_an_arena_have_no_subject_in_common(cli, project):
    changes = cli.json("diff", "whole", "whole-arena")["changes"]

    assert "subjects" in {change["what"] for change in changes}
