"""A task's context, and the column of that name, which version 0.2.0 kept only as metadata."""

import json
import warnings

import pytest

from worthit.readers.task_file import load_tasks
from worthit.spec.errors import InputError
from worthit.spec.groups import groups_of
from worthit.spec.task import Task
from worthit.spec.validation import validate

PASSAGE = "The ferry leaves at nine."


@pytest.fixture
def read(tmp_path):
    def read(*rows, **source):
        rows = [{"question": f"When {n}?", "answer": "Nine"} | row for n, row in enumerate(rows)]
        (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
        with warnings.catch_warnings(action="ignore"):
            return load_tasks({"path": "tasks.jsonl", **source}, tmp_path)

    return read


@pytest.mark.parametrize(
    ("cell", "passages"),
    [
        (PASSAGE, [PASSAGE]),
        (["One.", " ", "Two.", "One."], ["One.", "Two."]),
        ('["One.", "Two."]', ["One.", "Two."]),
        ("[1] A source.", ["[1] A source."]),
    ],
)
def test_the_column_is_for_the_judge_and_stays_metadata(read, cell, passages):
    [task], [plain] = read({"Context": cell}), read({})

    assert (task.judged_context, task.metadata) == (passages, {"Context": cell})
    assert (task.id, task.brief_hash()) == (plain.id, plain.brief_hash())
    assert task.content_hash() != plain.content_hash()


@pytest.mark.parametrize(
    ("row", "source"),
    [
        ({"context": PASSAGE}, {"template": "{context} {question}"}),
        ({"context": '["One \\"line\\".", "Two."]'}, {"template": "{context} {question}"}),
        ({"context": PASSAGE, "question": f"{PASSAGE} When?"}, {}),
        ({"context": PASSAGE}, {"checks": ["exact"]}),
        ({"context": PASSAGE}, {"columns": {"context": None}}),
        ({"context": {"plan": "pro"}}, {}),
        ({"context": [["Title", ["One."]]]}, {}),
        ({"context": 4096}, {}),
    ],
)
def test_a_column_that_adds_nothing_for_a_judge_changes_no_hash(read, row, source):
    [task] = read(row, **source)

    assert (task.judged_context, task.metadata["context"]) == ([], row["context"])
    assert task.content_hash() == task.model_copy(update={"context": None}).content_hash()


def test_a_printed_task_is_read_back_as_it_was(read):
    [task] = read({"Context": '["One.", "Two."]', "context ": "Another."})

    assert read(task.stored() | {"question": None, "answer": None}, columns={"prompt": "prompt"}) == [task]


def test_only_a_column_that_was_chosen_for_the_judge_is_not_warned_of(tmp_path):
    (tmp_path / "tasks.csv").write_text(f"question,context,answer\nWhen?,{PASSAGE},Nine\n")

    with pytest.warns(UserWarning, match='no subject sees it.*columns: {context: "context"}'):
        unsaid = load_tasks("tasks.csv", tmp_path)
    with warnings.catch_warnings(action="error"):
        assert load_tasks({"path": "tasks.csv", "columns": {"context": "context"}}, tmp_path) == unsaid


def test_tasks_with_one_context_are_a_group_however_they_were_written():
    tasks = [Task(id=id, prompt=id, context=context) for id, context in zip("abc", "XXY", strict=True)]

    assert groups_of(tasks) == {"a": "context=X", "b": "context=X", "c": "context=Y"}


def test_a_context_that_is_not_text_is_refused_with_its_place():
    with pytest.raises(InputError, match=r"tasks\.yaml, context: should be text, or a list of texts"):
        validate(Task, {"prompt": "When?", "context": [{"Note": "nine"}]}, "tasks.yaml")
