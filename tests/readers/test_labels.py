import re

import openpyxl
import pytest

from worthit.readers.labels import read_labels
from worthit.spec.errors import InputError

KNOWN = {"item-a", "item-b", "item-c"}


def labels_of(tmp_path, text, name="marks.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(tmp_path / name, KNOWN)


@pytest.mark.parametrize(
    "text",
    [
        'item,answer,met\nitem-a,"two\nlines",yes\nitem-b,x,no\nitem-c,x,\n',
        "\ufeffMy marks;;\r\n;;\r\nMet ;Item;Notes\r\n N;ITEM-B;sure\r\nYes ;item-a;\r\n;;a remark\r\n",
        "item\tmet\nitem-a\t1\nitem-b\t0\nitem-a\tTRUE\n",
    ],
)
def test_marks_are_read_as_spreadsheets_save_them(tmp_path, text):
    assert labels_of(tmp_path, text) == {"item-a": True, "item-b": False}


def test_a_workbooks_booleans_and_numbers_are_marks(tmp_path):
    book = openpyxl.Workbook()
    for row in [["item", "met"], ["item-a", True], ["item-b", False], ["item-c", 0]]:
        book.active.append(row)
    book.save(tmp_path / "marks.xlsx")
    assert read_labels(tmp_path / "marks.xlsx", KNOWN) == {"item-a": True, "item-b": False, "item-c": False}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("item,met\nitem-a,\n", "no row is marked"),
        ("item,met\nitem-a,yes\nitem-b,maybe\n", 'marks.csv, row 3: met is "maybe"'),
        ("item,met\nitem-z,yes\n", 'row 2: this judging has no item "item-z"'),
        ("item,met\nitem-a,yes\nitem-a,no\n", "already has the opposite mark (marks.csv, row 2)"),
        ("item,grade\nitem-a,yes\n", "needs the sheet's columns item and met"),
        ("item,met,Met\nitem-a,yes,no\n", 'two columns could each be "met"'),
        ("item,answer,met\nitem-a,été,yes\n".encode("cp1252"), "name its --encoding"),
    ],
)
def test_bad_marks_are_refused_by_their_place(tmp_path, text, words):
    with pytest.raises(InputError, match=re.escape(words)):
        labels_of(tmp_path, text)
