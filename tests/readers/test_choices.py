"""Multiple-choice tasks: the shapes of their options, the ways to name the right one, and their order."""

import csv
import json
from collections import Counter

import pytest

from worthit import Task, define_benchmark
from worthit.readers.task_file import load_tasks
from worthit.spec.errors import InputError

CITIES = ["Rome", "Paris", "Oslo"]
NUMBERS = [3, 1, 2]


@pytest.fixture
def load(tmp_path):
    def load(*rows, **keys):
        """Each row is its options and its answer."""
        lines = [
            {"question": f"Q{n}?", "options": options, "answer": answer} for n, (options, answer) in enumerate(rows)
        ]
        (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return load_tasks({"path": "tasks.jsonl", **keys}, tmp_path)

    return load


def shuffled(**keys):
    task = {"prompt": "Where?", "choices": CITIES, "expected": "B"} | keys
    return define_benchmark(tasks=[task], shuffle_choices=True).briefed_tasks()[0]


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        *((CITIES, answer) for answer in ("B", "b", "(B)", "B.", "Paris", " paris. ", "B) Paris")),
        (["A)Rome", "B)Paris", "C)Oslo"], "B"),
        (["(a) Rome", "(b) Paris", "(c) Oslo"], "(b) Paris"),
        (["A. A) Rome", "B. B) Paris", "C. C) Oslo"], "Paris"),
        (["A\u3001Rome", "B\uff0eParis", "\uff08C\uff09Oslo"], "\uff22"),
        (["1. Rome", "2. Paris", "3. Oslo"], "B"),
        (["F) Rome", "G) Paris", "H) Oslo"], "G"),
        ({"C": "Oslo", "A": "Rome", "B": "Paris", "D": None}, "B"),
        ({"text": CITIES, "label": ["A", "B", "C"]}, "B"),
        ({"text": CITIES, "label": ["1", "2", "3"]}, "2"),
        ([{"label": letter, "text": city} for letter, city in zip("ABC", CITIES, strict=True)], "B"),
        ("A) Rome B) Paris C) Oslo", "B"),
        ("A. Rome B. Paris C. Oslo", "B"),
        ("a ) Rome , b ) Paris , c ) Oslo", "b"),
        ("(A) Rome\n(B) Paris\n(C) Oslo\n", "B"),
        ("Rome\nParis\nOslo", "B"),
        (json.dumps(CITIES), "B"),
        (repr(CITIES), "B"),
    ],
)
def test_every_shape_gives_the_same_task(load, options, answer):
    [task] = load((options, answer))

    assert (task.prompt, task.choices) == ("Q0?\n\nA) Rome\nB) Paris\nC) Oslo", CITIES)
    assert (task.option_letters, task.alternatives, task.metadata) == (["A", "B", "C"], ["B"], {})
    assert [criterion.kind for criterion in task.criteria] == ["choice"]


@pytest.mark.parametrize(
    "options",
    [["E. coli", "S. aureus"], ["A.D. 79", "B.C. 44"], ["A:B", "B:A"], ["1.5", "2.5"], ["A) x", "y"], ["(A)", "(B)"]],
)
def test_a_text_that_only_looks_lettered_stays_whole(load, options):
    assert load((options, None))[0].choices == options


@pytest.mark.parametrize(
    ("rows", "keys", "letters"),
    [
        ([(CITIES, 1), (CITIES, 0)], {}, ["B", "A"]),
        ([(CITIES, 1), (CITIES, 3.0)], {}, ["A", "C"]),
        ([(CITIES, "1E+00"), (CITIES, "\uff10")], {}, ["B", "A"]),
        ([(["Zu\u0308rich", "Bern"], "Zürich")], {}, ["A"]),
        ([(CITIES, 1), (CITIES, 0)], {"limit": 1}, ["B"]),
        ([(CITIES, 1)], {"index_base": 0}, ["B"]),
        ([(NUMBERS, 1)], {"index_base": 1}, ["A"]),
        ([(NUMBERS, 2), (CITIES, 0)], {}, ["C", "A"]),
        ([(NUMBERS, 3), (CITIES, "Oslo")], {}, ["A", "C"]),
        ([(NUMBERS, 3), ([10, 20], 20.0)], {}, ["A", "B"]),
        ([(CITIES, "A"), (CITIES, "Oslo"), (CITIES, 0), (CITIES, 1)], {}, ["A", "C", "A", "B"]),
        ([(["O", "A", "B"], "A"), (CITIES, "C")], {}, ["A", "C"]),
        ([(["O", "A", "B"], "A"), (CITIES, "Oslo")], {}, ["B", "C"]),
        ([(["O", "A", "B"], "(A)")], {}, ["A"]),
        ([(["A", "B", "AB", "O"], "AB")], {}, ["C"]),
        ([(["Aa", "aa", "AA"], "aa")], {}, ["B"]),
        ([(CITIES, "C, A"), (CITIES, "B and C"), (CITIES, "AB")], {}, ["A, C", "B, C", "A, B"]),
        ([(CITIES, ["A", "Oslo"])], {}, [["A", "C"]]),
    ],
)
def test_the_whole_file_decides_how_an_answer_is_read(load, rows, keys, letters):
    tasks = load(*rows, **keys)

    assert [task.expected for task in tasks] == letters
    assert [Task(**task.stored()) for task in tasks] == tasks


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        ([(CITIES, 1), (CITIES, 2)], {}, r"could be \(B\) as an index from 0 or \(A\) as an index from 1. Set index_b"),
        ([(NUMBERS, 3)], {}, r"could be \(A\) as an option's text or \(C\) as an index from 1"),
        ([(CITIES, 0), (CITIES, 3)], {}, "don't all count from 0 or all from 1"),
        ([([10, 20], 2), ([10, 20], 20)], {}, "don't all count from 0 or all from 1"),
        ([(CITIES, 0)], {"index_base": 1}, "any of the 3 options, with index_base: 1"),
        ([(["O", "A", "B"], "A")], {}, "Write the letter in brackets"),
        *(([(CITIES, answer)], {}, "is not the letter, text or index") for answer in ("D", "Bern", "A) Paris", -1)),
        ([(list(range(27)), "A")], {}, "takes 2 to 26 options, and has 27"),
        ([(["Rome", None, "Oslo"], "A")], {}, "option 2 .* is empty"),
        ([("Rome; Paris", "A")], {}, "can't tell the options apart"),
        ([("['Rome' 'Paris'\n 'Oslo']", "A")], {}, "can't tell the options apart"),
        ([("A) x B) y D) z", "A")], {}, r'whether "D\)" starts an option'),
        ([("A) x B) P(A or C) = 1", "A")], {}, r'whether "C\)" starts an option'),
        ([({"temperature": 0, "seed": 1}, "A")], {}, r"columns: \{choices: null\}"),
        ([(CITIES, "Paris")], {"checks": ["exact"]}, 'the check "exact" would misgrade it'),
    ],
)
def test_what_is_unsure_is_refused(load, rows, keys, message):
    with pytest.raises(InputError, match=f"^tasks.jsonl, line 1: .*{message}"):
        load(*rows, **keys)


def test_tasks_in_a_benchmark_are_read_together_too():
    tasks = [{"prompt": "Where?", "choices": CITIES, "expected": 1}, {"prompt": "Which?", "choices": NUMBERS}]

    assert define_benchmark(tasks=[tasks[0], tasks[1] | {"expected": 0}]).tasks[0].expected == "B"
    assert Task(**tasks[0], index_base=1).expected == "A"


def test_a_cell_holds_a_list(tmp_path):
    with (tmp_path / "tasks.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Question", "Choices", "Answer"], ["A?", "[1.10, 2]", "A"], ["B?", "", "Free"]])

    assert [task.choices for task in load_tasks("tasks.csv", tmp_path)] == [["1.10", "2"], []]


def test_options_with_one_text_are_both_right():
    assert Task(prompt="Where?", choices=["Rome", "Oslo", "Rome"], expected="C").alternatives == ["C", "A"]


def test_options_and_their_shuffling_count_in_ids_and_hashes_only_where_they_are_used(load):
    one, other = (Task(prompt="Where?", choices=options) for options in (CITIES, NUMBERS))
    [unrelated] = load(({"seed": 1}, "Yes"), columns={"choices": None}, shuffle_choices=True, index_base=0)

    assert one.id != other.id
    assert len({one.brief_hash(), other.brief_hash(), shuffled().brief_hash()}) == 3
    assert (unrelated.id, unrelated.brief_hash(), unrelated.content_hash()) == (
        "18ddf3d856a0",
        "95a1fb1d24c527f3",
        "466bd0ca3759efcc",
    )


def test_each_repetition_has_its_own_order_and_the_answer_follows():
    task = shuffled(expected=["B", "A, C"])
    asked = [task.as_asked(repetition) for repetition in range(1, 7)]

    assert ["".join(city[0] for city in each.choices) for each in asked] == ["PRO", "ROP", "OPR", "POR", "ORP", "RPO"]
    assert Counter(each.expected[0] for each in asked[:3]) == {"A": 1, "B": 1, "C": 1}
    for each in asked:
        assert f"{each.expected[0]}) Paris" in each.prompt
        assert each.expected[1] == ", ".join(sorted({"A", "B", "C"} - {each.expected[0]}))


@pytest.mark.parametrize(
    "keys",
    [
        *({"choices": [*CITIES, last]} for last in ("All of the above", "None of these", "Both A and B", "(a) or (c)")),
        {"prompt": "Where? (A) Rome (B) Paris (C) Oslo"},
        {"prompt": "Option A is wrong. Where?"},
        {"checks": [{"choice": "b"}]},
        {"checks": [{"regex": r"\bB\b"}]},
        {"rubric": ["Says why C is wrong"]},
        {"shuffle_choices": False},
    ],
)
def test_a_task_that_relies_on_its_order_keeps_it(keys):
    task = shuffled(**keys)

    assert task.as_asked(2) is task
    assert task.prompt.count("Paris") == 1
