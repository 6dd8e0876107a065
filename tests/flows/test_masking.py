"""Masking keeps credentials out of a run's records, and changes no score, task or name."""

import gzip
import json
import sys
from pathlib import Path

import pytest

from support.benchmarks import JUDGE, MODEL, PRICE, stat, write_benchmark
from support.provider import default_script
from support.wire import Raw, Refuse

PRODUCT = "Acme Cloud Drive"
AGENT = """
import os, sys

def answer(prompt, **options):
    if os.path.exists("down"):
        raise __import__("worthit").Incomplete("It is down.")
    return f"{prompt} {options} seen={str(options).count('hush')}"

if __name__ == "__main__":
    if os.path.exists("down"):
        sys.exit(75)
    names = ("PRODUCT", "DATABASE_URL", "PGPASSWORD", "GITHUB_PAT")
    said = f"{sys.stdin.read()} {sys.argv[1:]} {[os.environ.get(name) for name in names]}"
    print(said, f"seen={said.count('hush')}")
    print(said, file=sys.stderr)
"""


def all_that_is_kept(cli, home):
    cli("export", "latest", "--output", "run.jsonl")
    archived = [gzip.decompress(path.read_bytes()).decode() for path in (home / "archive").iterdir()]
    return " ".join([*archived, Path("run.jsonl").read_text(), cli("report", "--format", "json").out])


@pytest.mark.slow
def test_ordinary_values_change_no_score_and_no_task_after_a_resume(cli, provider, home, monkeypatch):
    monkeypatch.setenv("PRODUCT", PRODUCT)
    monkeypatch.setenv("SORT_KEY", "customer_name")
    monkeypatch.setenv("DEMO_PASSWORD", "correct-horse-battery")  # A real one, which the task itself is about.
    monkeypatch.setenv("ROUTE_TOKEN", MODEL)
    prompt = f"Reset my {PRODUCT} login for acme-support-eu, by customer_name, to correct-horse-battery"
    checks = [{"contains": it} for it in (PRODUCT, "acme-support-eu", "customer_name", "correct-horse-battery")]
    service = {"name": "service", "url": provider.url, "headers": {"X-Tenant": "acme-support-eu"}}
    service["body"] = {"prompt": "{prompt}", "product": "${PRODUCT}"}
    file = write_benchmark(tasks=[{"prompt": prompt, "checks": checks}], subjects=[service])
    provider.script = lambda request: Refuse(401)
    cli("run", file, code=3)
    provider.script = lambda request: request.text if request.model else Raw(request.body["prompt"])

    report = cli.json("resume", "latest")

    assert [stat(report, name)["mean"] for name in ("service", "single-generator")] == [1, 1]
    assert cli.value("select distinct output from trials") == cli.value("select prompt from tasks") == prompt
    assert cli.value("select distinct model from calls where role <> 'url'") == MODEL
    assert [request.body["product"] for request in provider.requests if not request.model][-1] == PRODUCT
    assert cli.value("select distinct request ->> 'product' from calls where role = 'url'") == "${PRODUCT}"


@pytest.mark.slow
def test_no_credential_of_any_kind_of_agent_is_kept_and_a_resume_gets_them_back(cli, provider, home, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "hush-pg1")
    monkeypatch.setenv("GITHUB_PAT", "hush-pat-0123")
    Path("leaky.py").write_text(AGENT)
    command = [sys.executable, "-S", "leaky.py", "--api-key", "hush-flag-0123"]
    subjects = [
        {"name": "function", "function": "leaky:answer", "options": {"llm": [{"api_key": "hush-option-0123"}]}},
        {"name": "command", "command": command, "env": {"DATABASE_URL": "postgres://app:hush-db-0123@db/shop"}},
        {"name": "service", "url": provider.url, "body": {"q": "{prompt}", "tools": [{"token": "hush-list-0123"}]}},
    ]
    provider.script = lambda request: Raw(f"{request.body} seen={str(request.body).count('hush')}")
    file = write_benchmark(tasks=[{"prompt": "Go", "checks": {"regex": "hush-\\w"}}], subjects=subjects, baseline=False)
    Path("down").touch()
    cli("run", file, code=3)
    Path("down").unlink()

    assert "--benchmark FILE" in cli("resume", "latest", code=2).err
    cli("resume", "latest", "--benchmark", file)

    seen = cli.sql(
        "select subject, right(output, 1) as seen, score from trials join scores using (trial_id) order by 1"
    )
    assert [tuple(row.values()) for row in seen] == [("command", "4", 1), ("function", "1", 1), ("service", "1", 1)]
    assert "hush-" not in all_that_is_kept(cli, home).replace("hush-\\\\", "")


@pytest.mark.slow
def test_a_check_for_leaks_gives_one_result_in_every_judging_and_the_judge_gets_no_key(
    cli, provider, home, monkeypatch
):
    monkeypatch.setenv("SERVICE_TOKEN", key := "tok_" + "0123456789abcdef" * 8)
    task = {"prompt": "Go", "rubric": ["Is kind"], "checks": [{"regex": "tok_[0-9a-f]+", "weight": -0.5}]}
    provider.script = lambda request: Refuse(401) if request.schema else f"MEETS-1 {key}"
    cli("run", write_benchmark(tasks=[task]), code=3)
    provider.script = default_script

    cli("resume", "latest")
    cli("rejudge", "latest")

    assert cli.sql("select score from scores") == [{"score": 0.5}] * 2
    assert "it showed a real key or password" in provider.to("judge")[-1].text
    assert key[:20] not in all_that_is_kept(cli, home) + str([request.body for request in provider.to("judge")])


@pytest.mark.slow
def test_a_patterns_options_are_masked_and_workers_refuse_them(cli, provider, home):
    Path("mine.py").write_text("async def ask(brief, model, *, api_key):\n    return await model.solve(brief)\n")
    models = {model: {"price": PRICE} for model in (MODEL, JUDGE)}
    file = write_benchmark(patterns=[{"pattern": "mine:ask", "api_key": "hush-0123"}], models=models)

    assert "never sent to workers" in cli("run", file, "--workers", 2, code=2).err
    cli("run", file)

    assert json.loads(cli.value("select options::varchar from subjects where subject = 'ask'")) == {
        "api_key": "[masked]"
    }
    assert "hush" not in all_that_is_kept(cli, home)
