import csv
import json
import random
from pathlib import Path

import duckdb
import pytest

from support.benchmarks import check, ranking, stat, tasks, write_benchmark
from worthit import InputError
from worthit.readers.importers import read_scores

CLEAN = "subject,task_id,score,cost_usd\nplain,007,0.5,0.25\nfancy,007,1,\n"


def test_imported_scores_give_the_full_report(cli):
    chance = random.Random(1)
    scores = {(subject, n, run): chance.random() for subject in ("plain", "fancy") for n in range(12) for run in (0, 1)}
    rows = [[subject, f"t{n}", "ab"[n % 2], run, score, 0.5, 20] for (subject, n, run), score in scores.items()]
    with Path("scores.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["subject", "task_id", "category", "repetition", "score", "cost_usd", "duration_ms"], *rows]
        )
    assert '"plain"' in cli("import", "scores.csv", "--baseline", "plane", code=2).err

    report = cli.json("import", "scores.csv", "--name", "theirs", "--baseline", "plain")

    means = [[(scores[it, n, 0] + scores[it, n, 1]) / 2 for n in range(12)] for it in ("fancy", "plain")]
    assert ranking(report, "fancy")["pairedDelta"] == pytest.approx((sum(means[0]) - sum(means[1])) / 12)
    assert stat(report, "plain", "a")["mean"] == pytest.approx(sum(means[1][::2]) / 6)
    assert (report["name"], report["runs"], report["importedCostUsd"]) == ("theirs", 2, 24)
    assert (stat(report, "plain")["meanLatencyMs"], check(report, "data-quality")["status"]) == (20, "pass")
    assert "without the `prompt` and `output`" in cli("rejudge", "theirs", "--judge-model", "openai/x", code=2).err


@pytest.mark.slow
def test_an_import_with_prompts_and_outputs_can_be_rejudged(cli, provider):
    rows = [
        {"subject": subject, "task_id": "t0", "score": 0, "prompt": "Question 0?", "output": output}
        for subject, output in (("a", "MEETS-1 MEETS-2"), ("b", "MEETS-2"))
    ]
    Path("scores.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cli("import", "scores.jsonl")

    report = cli.json("rejudge", "latest", "--benchmark", write_benchmark(tasks=tasks(1)))

    assert [(row["subject"], row["mean"]) for row in report["rankings"]["overall"]] == [("a", 1), ("b", 0.5)]
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Subject; Task_ID ;SCORE;cost_usd\nplain;007;0,5;0,25\n;;;\nfancy;007;1;\n",
        "Results\n\n" + CLEAN.replace("0.5,0.25", "50%,$0.25").replace(",1,", ",TRUE,"),
    ],
)
def test_a_score_file_as_people_save_it_reads_as_a_clean_one(tmp_path, text):
    (tmp_path / "saved.csv").write_text(text, "utf-8", newline="")

    rows = [(it.subject, it.task_id, it.score, it.cost_usd) for it in read_scores(tmp_path / "saved.csv")]

    assert rows == [("plain", "007", 0.5, 0.25), ("fancy", "007", 1, None)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "plain,007,0,0\n", "row 4.*already has a score.*row 2"),
        (CLEAN + "plain,008,85,0\n", "row 4.*score"),
        (CLEAN + "plain,008,nan,0\n", "row 4.*score"),
        (CLEAN + "plain,008,1,-1\n", "row 4.*cost_usd"),
        ("model,task_id,score\na,b,1\n", "needs the columns.*Found: .*model"),
        ("subject,task_id,score,category\na,t,1,x\nb,t,1,y\n", "row 3.*a different category"),
    ],
)
def test_a_bad_score_file_is_refused_with_its_place(tmp_path, text, words):
    (tmp_path / "bad.csv").write_text(text)

    with pytest.raises(InputError, match=words):
        read_scores(tmp_path / "bad.csv")


def test_an_export_is_a_whole_run_and_importing_it_twice_adds_nothing(cli, provider):
    report = cli.json("run", write_benchmark(patterns=["debate"]))
    trials = cli.json("show", "latest")
    cli("export", "latest", "--output", "run.jsonl")
    lines = Path("run.jsonl").read_text().splitlines()
    Path("windows.jsonl").write_text("\ufeff" + "\r\n".join(lines), "utf-8", newline="")
    for damaged in (lines[:-1], lines[:5] + lines[6:], [*lines[:5], lines[5][:40], *lines[6:]], lines + lines):
        Path("damaged.jsonl").write_text("\n".join(damaged))
        assert "damaged.jsonl" in cli("import", "damaged.jsonl", "--home", "other", code=2).err
    assert cli.json("runs", "--home", "other") == []

    assert cli.json("import", "run.jsonl", "--home", "other") == report
    assert "Nothing was added" in cli("import", "windows.jsonl", "--home", "other").err
    assert "Nothing was added" in cli("import", "run.jsonl").err
    assert cli.json("show", "latest", "--home", "other") == trials


@pytest.mark.slow
def test_a_snapshot_can_stay_open_while_sweeps_go_on(cli, home, provider):
    cli("run", write_benchmark())
    cli("snapshot", home / "warehouse.duckdb", code=2)
    cli("snapshot", "copy.duckdb")

    with duckdb.connect("copy.duckdb") as held:
        assert cli.json("run", "benchmark.json")["warnings"] == []
        assert held.sql("select count(*) from history").fetchall() == [(2,)]
    assert cli.value("select count(*) from history") == 4
