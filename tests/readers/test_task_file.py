"""What a task file's rows and columns mean, whatever its format."""

import json

import pytest

from worthit.readers.benchmark_file import load_benchmark
from worthit.readers.task_file import load_tasks
from worthit.spec.errors import InputError
from worthit.spec.suite import require_gradable

SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}


@pytest.fixture
def load(tmp_path):
    def load(*rows, **keys):
        (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return load_tasks({"path": "tasks.jsonl", **keys}, tmp_path)

    return load


@pytest.fixture
def refusal(load):
    def refusal(*rows, **keys):
        with pytest.raises(InputError) as error:
            load(*rows, **keys)
        return str(error.value)

    return refusal


def ids(tasks):
    return [task.id for task in tasks]


def texts(task):
    return [criterion.text for criterion in task.criteria]


@pytest.mark.parametrize("spell", [str, str.upper, lambda name: f" {name.title().replace('_', ' ')} "])
@pytest.mark.parametrize(
    "names",
    [
        ("id", "prompt", "expected"),
        ("task_id", "input", "target"),
        ("question_id", "question", "answer"),
        ("id", "input", "ideal"),
    ],
)
def test_the_usual_column_names_work_in_any_case_and_with_spaces(load, names, spell):
    (task,) = load(dict(zip(map(spell, names), ["a", "Why?", "Because"], strict=True)))
    assert task.stored() == {"id": "a", "prompt": "Why?", "expected": "Because"}


def test_columns_maps_other_names_and_parts_of_cells(load):
    row = {"Frage": "Why?", "gold": {"texts": ["Because"]}, "question": "unused"}
    (task,) = load(row, columns={"prompt": "frage", "expected": "gold.texts"})
    assert (task.prompt, task.expected) == ("Why?", ["Because"])
    assert task.metadata == {"gold": {"texts": ["Because"]}, "question": "unused"}


def test_a_field_mapped_to_null_leaves_its_column_as_metadata(load):
    (task,) = load({"prompt": "Why?", "tools": "hammer"}, columns={"tools": None})
    assert (task.tools, task.metadata) == ([], {"tools": "hammer"})


def test_other_columns_join_the_rows_own_metadata(load):
    (task,) = load({"prompt": "Why?", "level": 3, "tags": ["a"], "metadata": {"source": "exam"}})
    assert task.metadata == {"source": "exam", "level": 3, "tags": ["a"]}


def test_a_column_of_the_fields_own_name_goes_before_its_other_names(load):
    (task,) = load({"id": "a", "question_id": "b", "prompt": "Why?", "expected": "x", "answer": "y"})
    assert (task.id, task.expected, task.metadata) == ("a", "x", {"question_id": "b", "answer": "y"})


def test_defaults_fill_only_rows_that_have_none_of_their_own(load):
    own = {"category": "own", "system": "Own.", "rubric": ["Own"], "checks": [{"contains": "own"}]}
    defaults = {"category": "all", "system": "All.", "rubric": ["All"], "checks": [{"contains": "all"}]}
    first, second = load({"prompt": "a", **own}, {"prompt": "b", "rubric": " ", "checks": []}, **defaults)
    assert (first.category, first.system, texts(first)) == ("own", "Own.", ["Own", 'The output contains "own"'])
    assert (second.category, second.system, texts(second)) == ("all", "All.", ["All", 'The output contains "all"'])


def test_limit_takes_the_first_rows_and_sample_draws_from_those(load):
    rows = [{"id": f"t{n:02}", "prompt": f"Why {n}?"} for n in range(50)]
    assert ids(load(*rows, limit=2)) == ["t00", "t01"]
    assert set(ids(load(*rows, limit=10, sample=3))) < set(ids(load(*rows, limit=10)))
    assert len(load(*rows, sample=99)) == 50


def test_a_sample_depends_on_the_seed_and_not_on_the_order_of_rows(load):
    rows = [{"id": f"t{n:02}", "prompt": f"Why {n}?"} for n in range(50)]
    drawn = ids(load(*rows, sample=5))
    assert len(drawn) == 5
    assert ids(load(*reversed(rows), sample=5)) == drawn[::-1]
    assert ids(load(*rows, sample=5, seed=1)) != drawn
    assert set(drawn) < set(ids(load(*rows, sample=10)))


def test_a_derived_id_survives_reordering_and_a_changed_rubric(load):
    before = ids(load({"prompt": "a", "rubric": ["Old"]}, {"prompt": "b"}, {"prompt": "b", "system": "Shout."}))
    after = ids(load({"prompt": "b", "system": "Shout."}, {"prompt": "b"}, {"prompt": "a", "rubric": ["New"]}))
    assert before == after[::-1]
    assert len(set(before)) == 3


def test_an_input_may_be_chat_messages(load):
    parts = {"role": "user", "content": [{"type": "text", "text": "How?"}]}
    first, second = load({"input": [SYSTEM, USER]}, {"input": [parts]}, system="Default.")
    assert (first.system, first.prompt) == ("Be brief.", "Why?")
    assert (second.system, second.prompt) == ("Default.", "How?")


def test_a_cell_may_hold_chat_messages_and_other_json_stays_text(load):
    other = '[{"name": "Ada", "role": "admin"}]'
    first, second = load({"input": json.dumps([SYSTEM, USER])}, {"input": other})
    assert (first.system, first.prompt, second.prompt) == ("Be brief.", "Why?", other)


def test_an_expected_answer_may_be_a_list_of_alternatives(load):
    assert load({"prompt": "Why?", "ideal": ["four", 4]})[0].alternatives == ["four", "4"]


def test_a_rubric_in_a_cell_has_one_criterion_a_line(load):
    (task,) = load({"prompt": "Why?", "rubric": "Is short, and: clear\r\n\n [Cites] a source "})
    assert texts(task) == ["Is short, and: clear", "[Cites] a source"]


def test_checks_and_tools_in_a_cell_stand_one_a_line(load):
    row = {"prompt": "Why?", "expected": "4", "checks": "number\nregex: ^a{1,2}: b", "tools": "calculator, search"}
    (task,) = load(row)
    assert task.stored()["checks"] == ["number", {"regex": "^a{1,2}: b"}]
    assert task.tools == ["calculator", "search"]


def test_picking_the_first_turn_keeps_the_others_as_metadata(load):
    (task,) = load({"turns": ["First", "Second"]}, columns={"prompt": "turns[0]"})
    assert (task.prompt, task.metadata) == ("First", {"turns": ["First", "Second"]})


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        (["First", USER], "should contain either texts or messages"),
        ([USER, {"role": "assistant", "content": "So."}], "has to end with a user message"),
        ([SYSTEM], "has to end with a user message"),
        ([{"role": "user", "content": [{"type": "image_url", "image_url": "a.png"}]}], "should be text"),
    ],
)
def test_no_turn_or_part_of_a_message_is_dropped_silently(refusal, prompt, cause):
    message = refusal({"prompt": prompt})
    assert message.startswith("tasks.jsonl, line 1") and cause in message


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [{"id": "a", "prompt": "x"}, {"id": "b", "prompt": "y"}, {"id": "a ", "prompt": "z"}],
            'tasks.jsonl, line 3: "a" is already the id of line 1.',
        ),
        ([{"prompt": "x"}, {"prompt": "x"}], "tasks.jsonl, line 2: has the same prompt as line 1"),
        ([{"prompt": "x"}, {"prompt": " ", "id": "a"}], "tasks.jsonl, line 2, prompt: is empty."),
        ([{"prompt": "x"}, {"id": "a"}], "tasks.jsonl, line 2, prompt: is empty."),
        ([{"text": "x", "label": "y"}], 'tasks.jsonl, line 1: no prompt column. Columns found: "text", "label".'),
        ([{"prompt": "x", "Input": "y"}], 'tasks.jsonl, line 1: the columns "prompt" and "Input" could each be'),
        ([{"prompt": "x", "target": "y", "answer": "z"}], 'tasks.jsonl, line 1: the columns "target" and "answer"'),
        ([{"prompt": "x", "category": "Overall"}], 'tasks.jsonl, line 1, category: "overall" is the name of all'),
        ([{"prompt": "x", "tools": ["calculater"]}], 'tasks.jsonl, line 1, tools[0]: unknown tool "calculater". Did'),
        ([{"prompt": "x", "a": 1, "metadata": {"a": 2}}], 'tasks.jsonl, line 1: "a" is both a column and a key'),
        ([], "tasks.jsonl: has no tasks."),
    ],
)
def test_a_bad_row_is_refused_with_file_row_and_cause(refusal, rows, message):
    assert refusal(*rows).startswith(message)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"columns": {"expected": "gold"}}, '"columns" names "gold", which no row has. Columns found: "prompt"'),
        ({"columns": {"prompt": "text"}}, 'Columns found: "prompt". "columns" names "text"'),
        ({"columns": {"Frage": "prompt"}}, '"Frage" is not a field of a task: write field: column'),
        ({"encoding": "klingon"}, 'unknown encoding "klingon"'),
        ({"limit": 0}, "limit: should be greater than 0"),
        ({"sampel": 3}, 'Did you mean "sample"?'),
        ({"checks": "number"}, 'line 1: the check "number" compares with "expected", and this task has none'),
        ({"path": "missing.csv"}, "missing.csv: can't be read: No such file"),
        ({"path": "tasks.txt"}, "Its name should end in one of .jsonl"),
        ({"path": "builtin:cordination"}, 'Did you mean "coordination"?'),
    ],
)
def test_a_bad_key_of_the_long_form_is_refused(refusal, keys, cause):
    assert cause in refusal({"prompt": "x"}, **keys)


def test_a_task_with_nothing_to_grade_it_by_loads_but_may_not_run(load):
    penalty = [{"text": "Is rude", "weight": -1}]
    tasks = load({"prompt": "a", "expected": 0}, {"prompt": "b"}, {"prompt": "c", "rubric": penalty})
    require_gradable(tasks[:1])
    with pytest.raises(InputError, match=r"tasks\.jsonl, line 2: the task has nothing to grade it by.* 1 more"):
        require_gradable(tasks)


def test_a_task_with_only_expected_is_judged_on_agreeing_with_it(load):
    alone, checked = load({"prompt": "a", "expected": "4"}, {"prompt": "b", "expected": "4", "checks": "number"})
    assert (texts(alone), alone.needs_judge) == (["The final answer agrees with the reference answer"], True)
    assert (texts(checked), checked.needs_judge) == (["The final number is the expected answer"], False)


@pytest.mark.parametrize(
    ("name", "content", "keys", "stored"),
    [
        pytest.param(
            "test.jsonl",
            {"question": "Two and two?", "answer": "2 + 2 = <<2+2=4>>4\n#### 4"},
            "checks: number",
            {"prompt": "Two and two?", "expected": "2 + 2 = <<2+2=4>>4\n#### 4", "checks": ["number"]},
            id="shaped like GSM8K",
        ),
        pytest.param(
            "dates.json",
            {"canary": "A marker", "examples": [{"input": "Which?\n(A) One\n(B) Two", "target": "(B)"}]},
            "checks: choice",
            {"prompt": "Which?\n(A) One\n(B) Two", "expected": "(B)", "checks": ["choice"]},
            id="shaped like BIG-Bench Hard",
        ),
        pytest.param(
            "question.jsonl",
            {"question_id": 7, "category": "writing", "turns": ["Write.", "Again."]},
            'columns: {prompt: "turns[0]"}, rubric: [Is clear]',
            {"id": "7", "category": "writing", "prompt": "Write.", "rubric": [{"text": "Is clear"}]},
            id="shaped like MT-Bench",
        ),
    ],
)
def test_public_data_sets_need_no_conversion(tmp_path, name, content, keys, stored):
    (tmp_path / name).write_text(json.dumps(content))
    (tmp_path / "benchmark.yaml").write_text(f"tasks: {{path: {name}, {keys}}}")
    (task,) = load_benchmark(tmp_path / "benchmark.yaml").tasks
    assert stored.items() <= task.stored().items()


@pytest.mark.slow
def test_a_hundred_thousand_tasks_load(load):
    tasks = load(*({"question": f"What follows {n}?", "answer": n + 1} for n in range(100_000)), checks="number")
    assert (len(set(ids(tasks))), tasks[-1].expected) == (100_000, "100000")


def test_a_star_reads_several_files_and_each_is_a_category(tmp_path):
    folder = tmp_path / "sets [v2]"
    folder.mkdir()
    (folder / "sums.csv").write_text("prompt,category\nA,\nB,own\n")
    (folder / "dates.csv").write_text("question\nC\n")
    (folder / "._dates.csv").write_bytes(b"\0\xff")

    def categories(**source):
        return [(task.prompt, task.category) for task in load_tasks(source, tmp_path)]

    assert categories(path="sets [v2]/*.csv") == [("C", "dates"), ("A", "sums"), ("B", "own")]
    assert categories(path=folder / "*.csv", category="all") == [("C", "all"), ("A", "all"), ("B", "own")]
    with pytest.raises(InputError, match=r"\*\.json: no file matches"):
        categories(path="*.json")
    (folder / "more.csv").write_text("prompt\nC\n")
    with pytest.raises(InputError, match=r"more\.csv, row 2: has the same prompt as dates\.csv, row 2"):
        categories(path=folder / "*.csv")


def test_skip_repeats_keeps_the_first_of_a_prompt_but_hides_no_clash_of_ids(load):
    rows = [{"prompt": "A", "answer": 1}, {"prompt": "B", "answer": 2}, {"prompt": "A", "answer": 3}]

    assert [task.expected for task in load(*rows, skip_repeats=True)] == ["1", "2"]
    with pytest.raises(InputError, match="skip_repeats: true"):
        load(*rows)
    with pytest.raises(InputError, match="already the id"):
        load({"id": "x", "prompt": "A"}, {"id": "x", "prompt": "B"}, skip_repeats=True)


def test_a_category_that_is_spelled_in_several_ways_is_one(load):
    spellings = ["Café talk", "café talk", "cafe\u0301  talk", "café talk", "Cafe talk"]

    tasks = load(*({"prompt": f"Q{n}", "category": it} for n, it in enumerate(spellings)))

    assert [task.category for task in tasks] == ["café talk"] * 4 + ["Cafe talk"]
