import json
import unicodedata

import openpyxl
import pytest

from worthit import InputError
from worthit.readers.importers import read_scores


def table(folder, separator, *rows, columns=("score", "duration_ms")):
    lines = [("subject", "task_id", *columns), *(("a", f"t{n}", *row) for n, row in enumerate(rows))]
    (folder / "scores.csv").write_text("".join(f"{separator.join(line)}\n" for line in lines), "utf-8")
    return folder / "scores.csv"


@pytest.mark.parametrize(
    ("separator", "rows", "read"),
    [
        (";", [("1", "1.200"), ("0,5", "950")], (1, 1200)),
        (",", [('"0,5"', "1.200")], (0.5, 1200)),
        ("\t", [("1", "1.200"), ("1", "1.234.567,5")], (1, 1200)),
        (";", [("1,000", "1.200")], (1, 1200)),
        (";", [("0,5", "1,200")], (0.5, 1.2)),
        (";", [("12,5 %", "1\u202f200,5")], (0.125, 1200.5)),
        (";", [("0.5", "1.200")], (0.5, 1.2)),
        (";", [("0,5", "1.200"), ("0,5", "0.85")], (0.5, 1.2)),
        (",", [("1", "1.200")], (1, 1.2)),
        (",", [("0.5", '"1,200"')], (0.5, 1200)),
    ],
)
def test_a_number_is_read_by_the_decimal_mark_of_its_file(tmp_path, separator, rows, read):
    first, *_ = read_scores(table(tmp_path, separator, *rows))

    assert (first.score, first.duration_ms) == read


@pytest.mark.parametrize(
    ("separator", "rows", "words"),
    [
        (";", [("1", "1.200")], 'row 2: duration_ms "1.200" could be 1.2 or 1200'),
        (",", [("1", '"1,200"')], 'row 2: duration_ms "1,200" could be 1.2 or 1200'),
        (";", [("1", "0.5"), ("1", "0,5"), ("1", "1.200")], "row 4: .* could be 1.2 or 1200"),
        (";", [("1", "1.20,5")], "row 2.*duration_ms"),
        (",", [("1", "50%")], "row 2.*duration_ms"),
        (",", [("1", "TRUE")], "row 2.*duration_ms"),
    ],
)
def test_a_number_that_could_mean_two_things_or_none_is_refused(tmp_path, separator, rows, words):
    with pytest.raises(InputError, match=words):
        read_scores(table(tmp_path, separator, *rows))


def test_what_a_file_stores_as_a_number_keeps_its_value_beside_decimal_commas(tmp_path):
    row = {"subject": "a", "task_id": "t", "score": "0,5", "duration_ms": 1.234}
    (tmp_path / "scores.json").write_text(json.dumps([row]))
    book = openpyxl.Workbook()
    book.active.append(list(row))
    book.active.append(list(row.values()))
    book.save(tmp_path / "scores.xlsx")

    for name in ("scores.json", "scores.xlsx"):
        assert [(it.score, it.duration_ms) for it in read_scores(tmp_path / name)] == [(0.5, 1.234)]


@pytest.mark.parametrize("files", [1, 3])
def test_spellings_of_one_name_are_one_name(tmp_path, files):
    decomposed = unicodedata.normalize("NFD", "é")
    rows = ["é,é1,1,Café,é?", f"{decomposed},2,1,Café,", f"b,{decomposed}1,0,caf{decomposed},{decomposed}?"]
    paths = [tmp_path / f"{n}.csv" for n in range(files)]
    for n, path in enumerate(paths):
        path.write_text("\n".join(["subject,task_id,score,category,prompt", *rows[n::files], ""]), "utf-8")

    names = [(it.subject, it.task_id, it.category) for it in read_scores(*paths)]

    assert names == [("é", "é1", "Café"), ("é", "2", "Café"), ("b", "é1", "Café")]


@pytest.mark.parametrize(
    ("written", "last_task", "last_subject"),
    [("plain", "t3", "Plain"), ("\x1b[32mPlain\x1b[0m", "t3", "Plain"), ("plain", "t1", "plain")],
)
def test_two_spellings_are_two_subjects_only_if_both_did_one_trial(tmp_path, written, last_task, last_subject):
    rows = [
        "subject,task_id,score,category",
        "Plain,t1,1,Billing",
        "Plain,t2,1,Billing",
        f"{written},{last_task},0,billing",
    ]
    (tmp_path / "scores.csv").write_text("\n".join(rows))

    *_, last = read_scores(tmp_path / "scores.csv")

    assert (last.subject, last.category) == (last_subject, "Billing")
