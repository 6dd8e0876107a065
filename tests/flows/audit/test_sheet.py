import csv
from pathlib import Path

import pytest

from support.benchmarks import check, write_benchmark
from support.judges import honest, scripted


def read(path="sheet.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, path="marked.csv", encoding="utf-8", delimiter=","):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def marked(rows, yes="yes", no="no"):
    return [row | {"met": yes if honest(row["answer"], row["criterion"]) else no} for row in rows]


@pytest.fixture
def sheet(cli, judged):
    cli("audit", "latest", "--sheet", "sheet.csv", "--sample", 20)
    return read()


def test_the_sheet_is_blind_shuffled_and_safe_to_open(cli, provider, sheet):
    assert list(sheet[0]) == ["item", "task", "answer", "criterion", "met"]
    assert (len({row["item"] for row in sheet}), {row["met"] for row in sheet}) == (24, {""})
    assert all(row["answer"].startswith("'=Été") for row in sheet)
    order = [int(row["task"].split()[1][:-1]) for row in sheet[::2]]
    assert order[:12] != sorted(order[:12]) and len(set(order)) == 12
    assert (provider.requests, cli.sql("from audits")) == ([], [])


def test_a_sheet_is_never_overwritten(cli, sheet):
    assert "may contain marks" in cli("audit", "latest", "--sheet", "sheet.csv", code=2).err
    assert "would overwrite" in cli("audit", "latest", "--labels", "sheet.csv", "-o", "sheet.csv", code=2).err
    assert read() == sheet


@pytest.mark.slow
def test_marks_give_the_agreement_and_join_the_probes_in_the_checklist(cli, provider, sheet):
    cli("audit", "latest", "--sample", 10)
    rows = marked(sheet)
    overruled = [row for row in rows if row["met"] == "yes"][:3]
    for row in overruled:
        row["met"] = "no"
    audit = cli.json("audit", "latest", "--labels", save(rows))
    labels = audit["labels"]
    assert (labels["items"], labels["agreement"], audit["status"]) == (24, 0.875, "pass")
    yes = 2 * sum(row["met"] == "yes" for row in rows) + 3
    assert labels["alpha"] == pytest.approx(1 - 47 * 3 / (yes * (48 - yes)))
    assert {it["item"] for it in labels["disagreements"]} == {row["item"] for row in overruled}
    assert (len(cli.sql("from audits")), len(provider.requests)) == (6, 50)
    cli("audit", "latest", "--labels", save(marked(sheet, yes="no", no="yes")), "--strict", code=4)
    assert "failed these probes: labels." in check(cli.json("report", "latest"), "audit")["message"]


def test_a_sheet_saved_by_a_german_excel_is_read_and_a_bad_mark_stores_nothing(cli, sheet):
    assert "row 2: met is" in cli("audit", "latest", "--labels", save(marked(sheet, "?", "?")), code=2).err
    assert cli.sql("from audits") == []
    file = save(marked(sheet[::-1], "WAHR", "FALSCH"), encoding="cp1252", delimiter=";")
    labels = cli.json("audit", "latest", "--labels", file, "--encoding", "cp1252")["labels"]
    assert labels == {"items": 24, "agreement": 1, "alpha": 1, "disagreements": []}


@pytest.mark.slow
def test_the_same_marks_test_another_judge_of_the_run(cli, provider, sheet):
    provider.script = scripted(lambda answer, criterion: True)
    judging = cli.json("rejudge", "latest")["judgingId"]
    rows = marked(sheet)
    labels = cli.json("audit", "latest", "--judging", judging, "--labels", save(rows))["labels"]
    assert labels["agreement"] == pytest.approx(sum(row["met"] == "yes" for row in rows) / 24)


@pytest.mark.slow
def test_an_answer_too_long_for_a_cell_goes_on_in_the_next(cli, provider):
    provider.script = scripted(honest, lambda request: "word " * 8000 + "end")
    cli("run", write_benchmark())
    cli("audit", "latest", "--sheet", "sheet.csv")
    row = read()[0]
    assert max(map(len, row.values())) <= 16_000
    assert row["answer"] + row["answer, part 2"] + row["answer, part 3"] == "word " * 8000 + "end"
