"""Classification and extraction, from a task file to the report, SQL and the app."""

import json
import os
import re
from pathlib import Path

import pytest

from support.benchmarks import MODEL, PRICE, stat, write_benchmark
from support.web import HOSTILE, serving

pytestmark = pytest.mark.slow

OTHER = "openai/other"
INVOICE = {"vendor": "Acme", "total": 12.5, "items": [{"name": "pen"}, {"name": "ink"}], HOSTILE: None}


def write(provider, outputs, tasks, **keys):
    """`outputs[model][n]` answers the task whose prompt is `Task n`."""
    provider.script = lambda request: outputs[f"openai/{request.model}"][int(re.search(r"Task (\d+)", request.text)[1])]
    subjects = [{"name": "other", "model": OTHER}] if OTHER in outputs else []
    return write_benchmark(
        tasks=tasks, subjects=subjects, models={model: {"price": PRICE} for model in outputs}, judge_model=None, **keys
    )


def tasks_of(expected, check):
    return [{"id": f"t{n}", "prompt": f"Task {n}", "expected": it, "checks": [check]} for n, it in enumerate(expected)]


def test_labels_reach_the_report_sql_and_the_matrix(cli, provider, home):
    expected = ["spam", "spam", "not spam", HOSTILE]
    outputs = {
        MODEL: ["Label: **spam**", '{"label": "SPAM"}', "not_spam", HOSTILE],
        OTHER: ["not spam", "Hm.", "", "spam"],
    }
    report = cli.json("run", write(provider, outputs, tasks_of(expected, "label")))
    assert {name: own["accuracy"] for name, own in report["classification"].items()} == {
        "single-generator": 1,
        "other": 0,
    }
    assert report["classification"]["other"]["trials"] == 4
    assert "Macro F1: single-generator 1.00, other 0.00." in cli("report", "latest").words
    assert list(cli.json("report", "latest", "--subject", "other")["classification"]) == ["other"]
    read = "select list(answer order by task_id) from criterion_votes join trials using (trial_id)"
    assert cli.value(f"{read} where subject <> 'other'") == expected
    with serving(home) as web:
        page = web.get(f"/runs/{report['runId']}")
        assert not page.all("img") and HOSTILE in page.text
        cells = page.all("div[@aria-label='Confusion matrix of other']//a")
        opened = {cell.get("title"): web.get(cell.get("href")).texts("tbody/tr/th/a") for cell in cells}
        assert opened == {
            f"{HOSTILE} → spam": ["t3"],
            "not spam → (no label)": ["t2"],
            "spam → not spam": ["t0"],
            "spam → (no label)": ["t1"],
        }

    corrected = write(provider, outputs, tasks_of(["not spam", *expected[1:]], "label"))
    rejudged = cli.json("rejudge", "latest", "--benchmark", corrected, "--promote")
    assert rejudged["classification"]["other"]["accuracy"] == 0.25
    assert cli.json("show", "latest", "--task", "t0")[0]["expected"] == "not spam"
    assert cli.json("report", "latest", "--judging", report["judgingId"])["classification"] == report["classification"]


def test_the_gate_finds_a_lost_label_after_the_file_has_gained_another(cli, provider):
    expected = ["rare"] * 8 + ["a", "b"] * 6
    first = cli.json("run", write(provider, {MODEL: expected}, tasks_of(expected, "label")))
    later = write(provider, {MODEL: ["a"] * 8 + expected[8:] + ["new"]}, tasks_of([*expected, "new"], "label"))
    ended = cli("run", later, "--against", first["runId"], "--fail-on-regression", code=4)
    assert "label=rare" in ended.words
    assert "rubric" not in cli("diff", first["runId"], "latest").words


def test_fields_reach_the_report_show_and_the_app(cli, provider, home):
    key = os.environ["OPENAI_API_KEY"]
    answers = [
        INVOICE | {"items": INVOICE["items"][::-1]},
        INVOICE | {"total": 125, "tax": 1},
        INVOICE | {"vendor": key},
    ]
    benchmark = write(provider, {MODEL: [*map(json.dumps, answers), "No."]}, tasks_of([INVOICE] * 4, "fields"))
    report = cli.json("run", benchmark)
    scores = (
        "select list(round(score, 3) order by task_id) from scores join trials using (trial_id) group by judging_id"
    )
    assert cli.value(scores) == [1, 0.667, 0.8, 0]
    [fields] = report["fields"].values()
    assert (fields["total"], fields["items[].name"]) == ({"accuracy": 0.5, "count": 4}, {"accuracy": 0.75, "count": 8})
    assert report["inventedFields"] == {"single-generator": 1}
    shown = cli("show", "latest", "--task", "t1").words
    assert "Fields that match: 4 of 5. ✗ Not met: The field total is right It is 125, not 12.5. ✗ Invented" in shown
    assert key[:20] not in json.dumps(cli.sql("from criterion_votes"))
    with serving(home) as web:
        link = web.get(f"/runs/{report['runId']}").all("section[@id='fields']//a")[0]
        tasks = web.get(link.get("href"))
        assert sorted(tasks.texts("tbody/tr/th/a")) == ["t1", "t3"]
        assert "It is 125, not 12.5." in web.get(tasks.link("t1")).text
    assert cli.json("rejudge", "latest")["fields"] == report["fields"]


def test_a_fraction_outlasts_reuse_export_and_its_function(cli, provider, home):
    Path("shares.py").write_text("def share(output, limit):\n    return len(output) / limit, 'Counted.'\n")

    def benchmark(**options):
        return write(provider, {MODEL: ["abc"]}, tasks_of(["x"], {"python": "shares:share", "options": options}))

    assert 'no option "limt"' in cli("run", benchmark(limt=4), code=2).words
    assert not provider.requests
    cli("run", benchmark(limit=4))
    reused = cli.json("run", benchmark(limit=4), "--reuse", "latest")
    assert (stat(reused, "single-generator")["mean"], len(provider.requests)) == (0.75, 1)
    assert "Met by 0.75" in cli("show", "latest", "--task", "t0").words
    cli("export", "latest", "--output", "run.jsonl")
    Path("shares.py").unlink()
    elsewhere = ("--home", home.with_name("second"))
    cli("import", "run.jsonl", *elsewhere)
    cli("rejudge", "latest", *elsewhere)
    query = "select value, v.met, s.met as mean from criterion_votes v join criterion_scores s using (judging_id)"
    assert cli.json("sql", query, *elsewhere) == [{"value": 0.75, "met": False, "mean": 0.75}] * 2
