"""Prompts that are built from columns, and gzipped files."""

import gzip
import json

import pytest

from worthit.readers.task_file import load_tasks
from worthit.spec.errors import InputError

ROW = {"Body": "Ann has {Question}.", "Question": "How many?", "Answer": 3}


@pytest.fixture
def load(tmp_path):
    def load(*rows, **keys):
        (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return load_tasks({"path": "tasks.jsonl", **keys}, tmp_path)

    return load


@pytest.mark.parametrize(
    ("template", "row", "prompt"),
    [
        ("{Body} { question }", ROW, "Ann has {Question}. How many?"),
        (r"{text} \boxed{{}} {{{n}}}", {"text": "{{x}}", "n": 1.5}, r"{{x}} \boxed{} {1.5}"),
        ("{text}\n{tests[0]}", {"text": "Add.", "tests": ["assert a", "assert b"]}, "Add.\nassert a"),
        ("{tests}", {"tests": ["assert a", "assert b"]}, "assert a\nassert b"),
        ("{qa.ask} {table}", {"qa": {"ask": "Why?"}, "table": {"é": [1, True]}}, 'Why? {"é": [1, true]}'),
        ("Complete:\n{prompt}", {"prompt": "def f():\n"}, "Complete:\ndef f():\n"),
        ("{q}", {"q": "Where?", "options": ["x", "y"]}, "Where?\n\nA) x\nB) y"),
        ("{q}\n{options}\nPick one.", {"q": "Where?", "options": "A. x B. y"}, "Where?\nA) x\nB) y\nPick one."),
    ],
)
def test_values_are_inserted_once_as_text(load, template, row, prompt):
    assert load(row, template=template)[0].prompt == prompt


@pytest.mark.filterwarnings("error")
def test_a_cell_may_be_empty_but_not_all_of_a_row(load):
    rows = [{"q": "Why?", "hint": "Think."}, {"q": "How?", "hint": None}]

    assert [task.prompt for task in load(*rows, template="Q: {q}{hint}")] == ["Q: Why?Think.", "Q: How?"]
    with pytest.raises(InputError, match=r"line 3: .* has no prompt"):
        load(*rows, {"q": " ", "hint": None}, template="Q: {q}{hint}")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"template": "{Body} {Qestion}"}, 'line 1: .*"Qestion".* found: "Body", "Question", "Answer"'),
        ({"template": "{Text}"}, '"Text".* found: "Body", "Question", "Answer"'),
        ({"template": "{Body.__class__}"}, '"Body" has no such part'),
        ({"template": "{Body!r}"}, "is not a column"),
        ({"template": r"{Body} \boxed{}"}, "write {{ or }}"),
        ({"template": "{Body"}, "write {{ or }}"),
        ({"template": "Hello"}, "does not name a column"),
        ({"template": "{Body}", "columns": {"prompt": "Question"}}, "Keep one"),
    ],
)
def test_a_bad_template_is_refused(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(ROW, **keys)


@pytest.mark.parametrize(
    ("row", "keys", "message"),
    [
        (ROW, {"template": "{Body} {Question} {answer}"}, 'includes "Answer"'),
        ({"qa": {"q": "Why?", "a": "So."}}, {"template": "{qa}", "columns": {"expected": "qa.a"}}, 'includes "qa"'),
        (ROW | {"Body": None}, {"template": "{Body} {Question}"}, "empty in every row"),
        (ROW, {"template": "{Body}"}, '"Question" is not part of the prompt'),
        ({"question": "Why?", "Passage": "Once."}, {}, '"Passage" is not part of the prompt'),
    ],
)
def test_a_leaked_answer_and_an_unused_input_are_warned_of_once(load, row, keys, message):
    with pytest.warns(UserWarning, match=message) as warned:
        load(row | {"id": 1}, row | {"id": 2}, **keys)

    assert len(warned) == 1


@pytest.mark.parametrize(
    ("ending", "text"),
    [("jsonl", '{"prompt": "é"}'), ("json", '[{"prompt": "é"}]'), ("yaml", "- prompt: é"), ("tsv", "prompt\né\n")],
)
def test_a_text_format_may_be_gzipped(tmp_path, ending, text):
    (tmp_path / f"sums.{ending}.gz").write_bytes(gzip.compress(text.encode()))

    assert [(task.prompt, task.category) for task in load_tasks("*.gz", tmp_path)] == [("é", "sums")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(bytes(10**6)) * 5000, "unpacked, it is over the limit of 200 MB"),
        (gzip.compress(b'{"prompt": "Why?"}')[:-9], "not a readable gzip file"),
        (b'{"prompt": "Why?"}', "not a readable gzip file"),
    ],
    ids=["too large", "cut off", "plain"],
)
def test_a_bad_gzip_file_is_refused(tmp_path, data, message):
    (tmp_path / "tasks.jsonl.gz").write_bytes(data)

    with pytest.raises(InputError, match=message):
        load_tasks("tasks.jsonl.gz", tmp_path)
