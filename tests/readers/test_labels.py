import re

import openpyxl
import pytest

from worthit.readers.labels import Score, marks_in, read_label_rows, scores_in
from worthit.spec.errors import InputError

KNOWN = dict.fromkeys(["item-a", "item-b", "item-c"], ("yes", "no")) | {"item-p": ("first", "tie", "second")}


def labels_of(tmp_path, text, name="marks.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return marks_in(tmp_path / name, read_label_rows(tmp_path / name), KNOWN)


def scores_of(tmp_path, text):
    (path := tmp_path / "scores.csv").write_text(text)
    return scores_in(path, read_label_rows(path), ["base", "New"], ["t1", "t2"], 2)


@pytest.mark.parametrize(
    "text",
    [
        'item,answer,met\nitem-a,"two\nlines",yes\nitem-b,x,no\nitem-c,x,\n',
        "\ufeffMy marks;;\r\n;;\r\nMet ;Item;Notes\r\n N;ITEM-B;sure\r\nYes ;item-a;\r\n;;a remark\r\n",
        "item\tmet\nitem-a\t1\nitem-b\t0\nitem-a\tTRUE\n",
    ],
)
def test_marks_are_read_as_spreadsheets_save_them(tmp_path, text):
    assert labels_of(tmp_path, text) == {"item-a": "yes", "item-b": "no"}


def test_a_workbooks_booleans_and_numbers_are_marks(tmp_path):
    book = openpyxl.Workbook()
    for row in [["item", "met"], ["item-a", True], ["item-b", False], ["item-c", 0]]:
        book.active.append(row)
    book.save(tmp_path / "marks.xlsx")
    assert marks_in(tmp_path, read_label_rows(tmp_path / "marks.xlsx"), KNOWN) == {
        "item-a": "yes",
        "item-b": "no",
        "item-c": "no",
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("item,met\nitem-a,\n", "no row is marked"),
        ("item,met\nitem-a,yes\nitem-b,maybe\n", 'marks.csv, row 3: met is "maybe"'),
        ("item,met\nitem-z,yes\n", 'row 2: this judging has no item "item-z"'),
        ("item,met\nitem-a,yes\nitem-a,no\n", "already has another mark (marks.csv, row 2)"),
        ("item,better\nitem-p,yes\n", "Write first, tie or second"),
        ("item,grade\nitem-a,yes\n", "needs the sheet's columns item and met"),
        ("item,met,Met\nitem-a,yes,no\n", 'two columns could each be "met"'),
        ("item,answer,met\nitem-a,été,yes\n".encode("cp1252"), "name its --encoding"),
    ],
)
def test_bad_marks_are_refused_by_their_place(tmp_path, text, words):
    with pytest.raises(InputError, match=re.escape(words)):
        labels_of(tmp_path, text)


def test_a_teams_scores_are_read_in_the_runs_own_spelling(tmp_path):
    text = "Task ID;Subject;Score;Repetition;cost_usd\nt1;new ;0,5;2;?\nt2;base;TRUE;;\nt2;base;1;;\nt2;New;;;\n"
    assert scores_of(tmp_path, text) == [Score("New", "t1", 2, 0.5), Score("base", "t2", None, 1)]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("t1,bsae,1,", 'row 2: this run has no subject "bsae". Did you mean "base"?'),
        ("t9,base,1,", 'row 2: this run has no task "t9"'),
        ("t1,base,4,", "row 2"),
        ("t1,base,1,0", "row 2: repetition is 0, but this run's go from 1 to 2"),
        ("t1,base,1,\nt1,base,0,2", 'row 3: "base" already has another score on "t1" (scores.csv, row 2)'),
        ("t1,base,,", "no row has a score"),
    ],
)
def test_bad_scores_are_refused_by_their_place(tmp_path, rows, words):
    with pytest.raises(InputError, match=re.escape(words)):
        scores_of(tmp_path, f"task_id,subject,score,repetition\n{rows}\n")
