import duckdb
import pytest

import worthit
from support.homes import damage
from support.people import is_right, judged_run, label, rejudged
from support.teams import write
from worthit.api import labelling
from worthit.api.labelling import mark, next_item, read_item, undo
from worthit.spec.errors import InputError
from worthit.warehouse.connection import taking_turns
from worthit.warehouse.store import open_history

OUTPUTS = {"base": [["Wrong", "Wrong"]] * 3, "new": [["Right", "Wrong"]] * 3}


def values(home, table="people_labels"):
    with open_history(home) as store:
        return store.frame(f"select value from {table} order by recorded_at")["value"].to_list()


def test_identical_outputs_are_asked_about_once_and_the_vote_follows_the_mark(home):
    run = judged_run(OUTPUTS, is_right)
    write(home, run, rejudged(run, "later", "other", is_right))
    item = next_item("run")
    assert (item.number, item.tasks, item.labelled_tasks, item.texts["reference"]) == (1, 3, 0, "Right")
    [wrong] = next(output for output in item.outputs if output.text == "Wrong").questions
    assert (len(item.outputs), wrong.votes, "base" in repr(item.outputs)) == (2, [], False)
    [vote] = mark("run", "run", wrong.id, "yes").votes
    assert (vote.mark, vote.reason) == ("no", "Because.")
    label(item)
    assert (next_item("run", "later").number, values(home)) == (2, [float(is_right(it.text)) for it in item.outputs])
    labelling._shown.clear()  # As after a restart.
    assert undo("latest", None, wrong.id).votes == []
    assert (next_item("run").number, values(home), len(values(home, "raw.labels"))) == (1, [1], 4)
    with pytest.raises(InputError, match="Give yes or no"):
        mark("run", "run", wrong.id, "tie")


def test_a_preference_is_stored_for_the_subject_whichever_side_it_was_on(home):
    outputs = {"base": [["Wrong"]] * 6, "new": [["Right"]] * 5 + [["Wrong"]]}
    write(home, judged_run(outputs, lambda mine, theirs: 0, is_pairwise=True))
    items = [read_item("run", None, number) for number in range(1, 6)]
    assert {item.pairs[0].first.text for item in items} == {"Right", "Wrong"}
    for item in items:
        label(item)
    assert (next_item("run"), values(home)) == (None, [1] * 5)
    question = read_item("run", None, 1).pairs[0].question
    assert {question.mark, *(vote.mark for vote in question.votes)} == {"first", "second"}
    assert {vote.is_reversed for vote in question.votes} == {True, False}


@pytest.mark.slow
def test_marks_are_stored_and_seen_while_the_warehouse_is_held(home):
    write(home, judged_run(OUTPUTS, is_right))
    item = next_item("run")
    with taking_turns(home):
        label(item)
    with duckdb.connect(home / "warehouse.duckdb", read_only=True, config=worthit.warehouse.connection._CONFIG):
        assert next_item("run").number == 2
    assert sorted(values(home)) == [0, 1]


@pytest.mark.slow
def test_marks_survive_a_repair_an_export_and_a_push_and_go_with_their_run(home, tmp_path):
    write(home, judged_run(OUTPUTS, is_right))
    label(next_item("run"))
    item = next_item("run")
    label(item)
    undo("run", "run", item.questions[0].id)
    kept = values(home, "raw.labels")
    damage(home)
    worthit.repair()
    worthit.export_run("run", tmp_path / "run.jsonl")
    worthit.import_run(tmp_path / "run.jsonl", home=tmp_path / "imported")
    (tmp_path / "remote").mkdir()
    worthit.push(remote=tmp_path / "remote")
    for other in ("imported", "pulled"):
        worthit.pull(remote=tmp_path / "remote", home=tmp_path / other)
    for other in ("home", "imported", "pulled"):
        assert (values(tmp_path / other, "raw.labels"), len(values(tmp_path / other))) == (kept, 3)
    worthit.delete_runs("run")
    with pytest.raises(InputError, match="no run yet"):
        label(item)
    assert (values(home, "raw.labels"), list(home.glob("*/run.*"))) == ([], [])
