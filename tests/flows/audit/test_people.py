import csv
from pathlib import Path

import pytest

import worthit
from support.people import CRITERION, is_right, judged_run, label, rejudged
from support.teams import write
from worthit.api import labelling
from worthit.flows.stored_report import conclude_again
from worthit.spec.digest import digest
from worthit.warehouse import records

pytestmark = pytest.mark.slow

OUTPUTS = {"base": [["Right"], ["Wrong"]] * 15, "new": [["Wrong, at length"]] * 30}


def is_long(output):
    return output != "Wrong"


def save(rows, path="labels.csv"):
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def sheet(path, sample):
    worthit.audit(sheet=path, sample=sample)
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def scores(value):
    return [
        {"task_id": f"t{n}", "subject": name, "score": int(value(texts[0]))}
        for name, tasks in OUTPUTS.items()
        for n, texts in enumerate(tasks)
    ]


def people_delta():
    return next(row.people_delta for row in worthit.load_report().rankings["overall"] if row.subject == "new")


def test_a_sheet_of_pairs_and_the_page_share_their_order_and_their_agreement(home):
    write(home, judged_run(OUTPUTS, lambda mine, theirs: 1, is_pairwise=True))
    label(labelling.next_item("run"))
    rows = sheet("pairs.csv", 11)
    assert list(rows[0]) == ["item", "task", "reference", "first answer", "second answer", "criterion", "better"]
    assert rows[0]["item"] == labelling.next_item("run").questions[0].id
    for row in rows:
        row["better"] = {row["first answer"]: "1", row["second answer"]: "Second"}.get("Right", "tie")
    audit = worthit.audit(labels=save(rows))
    assert (audit.labels.items, labelling.next_item("run").number) == (12, 13)
    assert audit.labels.agreement - 0.5 == pytest.approx(people_delta()) and people_delta() < 0


def test_a_sheet_of_the_first_release_is_still_read(home):
    write(home, judged_run(OUTPUTS, is_right))
    trial_id = records.trial_id_of("run", "base", "t1", 1)
    audit = worthit.audit(labels=save([{"item": f"item-{digest(trial_id, 'c1', CRITERION, length=12)}", "met": "y"}]))
    assert (audit.labels.agreement, audit.labels.disagreements[0].task_id, people_delta()) == (0, "t1", None)


def test_stored_conclusions_follow_the_marks_and_their_undoing(cli, home):
    write(home, judged_run(OUTPUTS, is_long))
    conclude_again(home, [("run", "run")])
    items = [labelling.read_item("run", None, number) for number in range(1, 13)]
    for item in items:
        label(item)
    assert "contradict the judge" in worthit.list_runs()[0].headline
    stored = cli.value("select count(*) from raw.conclusions")
    assert cli.value("select count(*) from raw.conclusions") == stored
    for question in (question for item in items[1:] for question in item.questions):
        labelling.undo("run", "run", question.id)
    assert cli.value("select subject from decisions") == "new"


def test_a_teams_scores_correct_an_import_only_as_a_random_sample_and_are_stored_once(cli):
    cli("import", save(scores(is_long), "judged.csv"), "--baseline", "base")
    file = save(scores(is_right))
    audit = cli.json("audit", "latest", "--labels", file)
    assert (audit["labels"]["agreement"], audit["status"], people_delta()) == (0.5, "warn", None)
    assert cli.value("select subject from decisions") == "new"
    for _ in range(2):
        cli("audit", "latest", "--labels", file, "--random-sample")
    row = cli.json("report", "latest")["rankings"]["overall"][0]
    assert row["peopleCiLow"] < row["peopleDelta"] == -0.5 < row["peopleCiHigh"] < 0 < row["ciLow"]
    assert (cli.value("select count(*) from raw.labels"), cli.value("select subject from decisions")) == (120, None)


def test_chosen_scores_take_nothing_out_of_a_random_sample(cli):
    cli("import", save(scores(is_long), "judged.csv"), "--baseline", "base")
    cli("audit", "latest", "--labels", save(scores(is_right)), "--random-sample")
    complaints = [row | {"score": 0} for row in scores(is_right) if int(row["task_id"][1:]) % 2 == 0]

    audit = cli.json("audit", "latest", "--labels", save(complaints))

    assert people_delta() == -0.5
    assert "15 labels in the file differed" in audit["warnings"][-1]


def test_a_mark_on_the_page_stands_against_a_file(home):
    write(home, judged_run(OUTPUTS, lambda mine, theirs: 1, is_pairwise=True))
    for number in range(1, 31):
        label(labelling.read_item("run", None, number))

    worthit.audit(labels=save([{"task_id": f"t{n}", "subject": "new", "score": 1} for n in range(30)]))

    assert people_delta() == -0.25


def test_the_decision_follows_the_labels_whether_or_not_an_audit_has_run(home):
    """The judge passes every output of `new`. People pass 70% of them, and 20% of the baseline's."""
    outputs = {"base": ([["Right, but"]] + [["Wrong"]] * 4) * 20, "new": ([["Right"]] * 7 + [["Wrong, long"]] * 3) * 10}
    write(home, judged_run(outputs, lambda output: output in ("Right", "Wrong, long")))
    items = [labelling.read_item("run", None, number) for number in range(1, 101)]
    for item in items:
        label(item)
    before = worthit.load_report()
    worthit.audit(agreement=True)

    assert (before.decision.subject, worthit.load_report().headline) == ("new", before.headline)
    assert "People would score the difference +0.50" in before.headline


def test_a_failed_probe_goes_with_its_labels(home):
    write(home, judged_run(OUTPUTS, is_long))
    items = [labelling.read_item("run", None, number) for number in range(1, 31)]
    for item in items:
        label(item)
    assert worthit.audit(agreement=True).status == "fail"

    for question in (question for item in items for question in item.questions):
        labelling.undo("run", "run", question.id)

    assert worthit.load_report().decision.subject == "new"


def test_judgings_are_ranked_by_agreement_beside_their_cost_and_a_tie_names_no_winner(home):
    run = judged_run(OUTPUTS, is_long)
    call = {"run_id": "run", "kind": "judge", "role": "judge", "started_at": records.now(), "duration_ms": 1}
    later = [
        [
            *rejudged(run, name, name, is_right),
            records.CallRecord(**call, judging_id=name, model=name, trial_id="t", cost_usd=usd),
        ]
        for name, usd in (("dear", 0.02), ("cheap", 0.01))
    ]
    write(home, run, later[0])
    assert worthit.audit(labels=save(scores(is_right))).which_judge.startswith("dear (judging dear) agrees best")
    write(home, later[1])
    audit = worthit.audit(agreement=True)
    ranked = [(row.judge_model, row.agreement, row.usd_per_output, row.is_shown_worse) for row in audit.judgings]
    assert ranked == [("dear", 1, 0.02, False), ("cheap", 1, 0.01, False), ("judge", 0.5, None, True)]
    assert "don't show which" in audit.which_judge and "cheap (judging cheap) costs least" in audit.which_judge
