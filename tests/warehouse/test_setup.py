import dataclasses
import json
from pathlib import Path

import pytest

import worthit
from support.benchmarks import JUDGE, MODEL, tasks, write_benchmark
from support.scored_runs import store_of
from support.web import HOSTILE, serving
from worthit.flows.sweep import plan_sweep
from worthit.runtime.definition import judging_records, run_records
from worthit.spec.text_changes import MOST_LINES, line_diff
from worthit.warehouse.read_facts import read_setup
from worthit.warehouse.records import SubjectRecord
from worthit.warehouse.setup import differences, is_unchanged, shared_tasks
from worthit.warehouse.transfer import append

PLAIN, OTHER, OWN = tasks(3)
TASKS = [PLAIN, OTHER | {"turns": ["Question 1?", "And?"], "tools": ["calculator"]}, OWN | {"system": "Own."}]
ALL = ["t0", "t1", "t2"]


def plan(**keys):
    return plan_sweep(worthit.define_benchmark(**{"model": MODEL, "judge_model": JUDGE, "tasks": TASKS} | keys))


def definition(planned):
    return [*run_records(planned), *judging_records(planned)]


def setups(*runs):
    store = store_of(*runs)
    return [read_setup(store, run[0].run_id, run[-1].judging_id) for run in runs]


def defined(*all_keys):
    return setups(*(definition(plan(**keys)) for keys in all_keys))


def briefs(**keys):
    return defined(keys)[0].briefs


def test_the_top_level_system_prompt_is_no_part_of_a_task(home):
    Path("system.md").write_text("From a file.\n")
    first, *others = defined({"system": "Be brief."}, {}, {"system": {"file": "system.md"}})

    assert [shared_tasks(first.briefs, other.briefs) for other in others] == [ALL, ALL]
    assert [list(differences(first, other)) for other in others] == [
        [("system", "the benchmark: Be brief. → none")],
        [("system", "the benchmark: Be brief. → From a file.")],
    ]
    assert shared_tasks(briefs(system="Own."), first.briefs) == ALL, "t2 has that text as its own"
    edited = [PLAIN | {"prompt": "Another?"}, TASKS[1], OWN | {"system": "Edited."}]
    assert shared_tasks(first.briefs, briefs(tasks=edited)) == ["t1"]
    assert shared_tasks(first.briefs, briefs(tasks=[OWN], system="Be brief.")) == []


def test_the_first_release_stored_that_prompt_only_in_the_tasks():
    run, *rest = definition(plan(system="Be brief."))
    settings = {key: value for key, value in json.loads(run.settings).items() if key != "system"}
    [old] = setups([dataclasses.replace(run, settings=json.dumps(settings)), *rest])

    assert shared_tasks(old.briefs, briefs(system="Be kind.")) == ALL
    assert shared_tasks(old.briefs, briefs(tasks=[PLAIN | {"system": "Be brief."}, OWN])) == ["t0"]


def test_a_renamed_subject_is_compared_with_what_it_was():
    old = {"name": "old", "pattern": "debate", "model": "openai/a", "rounds": 2}
    new = old | {"name": "new", "model": "openai/b", "rounds": 3}
    a, b = defined({"subjects": [old]}, {"subjects": [new], "models": {"openai/b": {"params": {"seed": 1}}}})

    assert [how for _, how in differences(a, b)] == ["1 subject removed: old", "1 subject added: new"]
    options, *others = differences(a, b, {"new": "old"})
    assert options[0] == "options" and '"rounds": 3' in options[1]
    assert others == [
        ("model", "new: openai/a → openai/b"),
        ("params", 'the model of new: {} → {"seed": 1}'),
        ("subjects", "old is now new"),
    ]


def test_only_the_commit_the_repetitions_and_controls_leave_a_set_up_unchanged():
    mine = {"subjects": [{"name": "mine", "pattern": "single-generator"}]}
    changes = [
        {"system": "New."},
        {"tasks": [PLAIN | {"category": "other"}, *TASKS[1:]]},
        {"tasks": [PLAIN | {"rubric": ["Other"]}, *TASKS[1:]]},
        {"subjects": [{"name": "mine", "model": MODEL, "params": {"seed": 1}}]},
        {"models": {MODEL: {"api_base": "http://127.0.0.1:1/v1"}}},
    ]
    run, *rest = definition(plan(**mine, runs=1))
    control = SubjectRecord(run_id=run.run_id, subject="c", position=2, kind="control")
    same = [dataclasses.replace(run, git_sha="other"), control, *rest]
    first, *later = setups(definition(plan(**mine)), same, *(definition(plan(**mine | keys)) for keys in changes))

    assert [is_unchanged(first, it) for it in later] == [True] + [False] * len(changes)


def test_a_line_diff_shows_the_sentence_that_changed_and_is_bounded():
    rules = [f"Rule {n} holds." for n in range(500)]
    edited = " ".join(rules).replace("Rule 7 holds", "Rule 7 is void")

    assert line_diff("Short.", "Shorter.") == []
    assert line_diff(" ".join(rules), edited) == [
        "  Rule 6 holds. ", "- Rule 7 holds. ", "+ Rule 7 is void. ", "  Rule 8 holds. "
    ]  # fmt: skip
    rewritten = line_diff("\n".join(rules), "x" * 50_000)
    assert (len(rewritten), rewritten[0][0], rewritten[-1][0]) == (MOST_LINES + 1, "-", "+")
    assert "… 960 more lines" in rewritten and max(map(len, rewritten)) == 102


@pytest.mark.slow
def test_a_diff_shows_the_changed_lines_of_a_prompt_as_text(cli, home):
    for name, line in (("a", "Be brief."), ("b", f"``` {HOSTILE}")):
        planned = plan(name=name, system=f"One.\n{line}\nThree.")
        append(home, planned.run_id, definition(planned))
    lines = f"  One.\n- Be brief.\n+ ``` {HOSTILE}\n  Three."

    [change] = cli.json("diff", "a", "b")["changes"]

    assert change["diff"] == lines and change["how"].startswith("the benchmark: One.↵Be brief.↵Three. → ")
    assert "prompt of the benchmark:\n    One.\n  - Be brief.\n" in cli("diff", "a", "b").out
    assert f"````\n{lines}\n````" in cli("diff", "a", "b", "--format", "markdown").out
    with serving(home) as web:
        assert [it.text for it in web.get("/diff", a="a", b="b").all("pre")] == [lines]


@pytest.mark.slow
def test_an_edited_system_prompt_gets_a_verdict_and_reuses_nothing(cli, provider):
    cli("run", write_benchmark(system="Be brief."))
    cli("export", "latest", "--output", "reference.jsonl")
    edited = write_benchmark(system="Be kind.")

    assert "Nothing from" in cli("run", edited, "--reuse", "latest").words
    found = cli.json("diff", "reference.jsonl", "latest")
    assert (found["comparable"], found["sharedTasks"]) == (True, 2)
    assert cli.json("run", edited, "--against", "reference.jsonl")["sequential"]["comparisons"][0]["tasks"] == 2


def test_a_change_shows_no_credential(monkeypatch):
    key = "sk-live-Zq8xT4mW9vB2nK7pL3"
    monkeypatch.setenv("BILLING_API_KEY", key)
    old, new = defined({"system": f"Use {key}.\nBe brief."}, {"system": f"Use {key}.\nBe kind."})
    old.subjects["single-generator"]["options"] = {"api_key": key}
    new.subjects["single-generator"]["options"] = {"api_key": "[masked]"}

    [(what, how)] = differences(old, new)

    assert what == "system" and "Be kind." in how and "Zq8x" not in how
