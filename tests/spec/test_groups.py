import pytest

from worthit.spec.agents.manifest import AgentTask
from worthit.spec.agents.task import RepositoryTask
from worthit.spec.errors import InputError
from worthit.spec.groups import MOST_SLICE_VALUES, groups_of, slice_columns, slice_value
from worthit.spec.task import Task


def partition(tasks):
    members = {}
    for task_id, group in groups_of(tasks).items():
        members[group] = members.get(group, "") + task_id
    return " ".join(members.values())


def with_columns(*rows):
    return [Task(id=id, prompt=f"{id}?", metadata=row) for id, row in zip("abcdef", rows, strict=False)]


@pytest.mark.parametrize(
    ("rows", "groups"),
    [
        ([{"conversation_id": 1}, {"Conversation ID": "1 "}, {"conversationId": 1.0}, {"conversation_id": 2}], "abc d"),
        ([{"session_id": 1}, {"thread_id": 1}, {"tier": 1}, {"tier": 1}], "a b c d"),
        ([{"thread_id": 1}, {"passage": "P"}, {"thread_id": 1, "passage": "P"}, {}], "abc d"),
        ([{"context": ""}, {"context": " "}, {"context": []}, {"context": []}, {"context": None}], "a b c d e"),
        ([{"context": ["P", "Q"]}, {"context": ["P", "Q"]}, {"context": ["P"]}], "ab c"),
        ([{"document_id": 7, "thread_id": n // 2} for n in range(4)], "ab cd"),
        ([{"group": n // 2, "document_id": n % 2} for n in range(4)], "ab cd"),
        ([{"group": "all", "document_id": n % 2} for n in range(4)], "ac bd"),
        ([{"group": "x"}, {"group": "x"}, {"thread_id": 1}, {"thread_id": 1}], "ab cd"),
    ],
)
def test_tasks_that_share_a_value_are_one_group(rows, groups):
    assert partition(with_columns(*rows)) == groups


def test_tasks_that_look_the_same_to_a_subject_are_one_group():
    same = [Task(id=id, prompt="Why?", expected=id, group=id) for id in "ab"]

    assert partition(same) == "ab"
    assert partition([*same, Task(id="c", prompt="Why?", system="Be brief.")]) == "ab c"


def test_coding_tasks_without_a_prompt_stay_apart():
    def coding(id, **keys):
        return RepositoryTask.of(AgentTask(id=id, verify={"command": "true"}, **keys), "digest")

    tasks = [coding(id, run={"command": "agent"}) for id in "ab"] + [coding(id, prompt="Fix it.") for id in "cd"]

    assert partition(tasks) == "a b cd"


def test_names_are_short_never_collide_and_ignore_the_order():
    tasks = with_columns({}, {"group": "a"}, {"group": "task=a"}, {"passage": "word " * 500, "thread_id": ""})
    tasks += [Task(id=id, prompt="Same?") for id in "yx"]

    groups = groups_of(tasks)

    assert groups == groups_of(tasks[::-1])
    assert len(set(groups.values())) == 5 and max(map(len, groups.values())) < 30


def test_a_value_names_its_slice():
    values = [" gold ", 3, 3.0, 0, 0.5, False, "e\u0301", ["a"], "", " ", None, float("nan"), []]

    assert list(map(slice_value, values)) == ["gold", "3", "3", "0", "0.5", "false", "é", '["a"]', *[None] * 5]


def test_slices_take_the_spelling_of_their_columns():
    rows = [{"Tier": n} for n in range(MOST_SLICE_VALUES)] + [{}]

    assert slice_columns(["tier", "Tier", "category"], rows, "`slices`") == ["Tier"]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("teir", 'no extra column "teir". They have "n", "blank", "Tier", "TIER".'),
        ("n", "has 51 different values, and the limit is 50"),
        ("blank", "is empty in every task"),
        ("tier", 'could be "Tier" or "TIER"'),
    ],
)
def test_a_column_that_cannot_slice_is_refused(wanted, message):
    with pytest.raises(InputError, match=message):
        slice_columns([wanted], [{"n": n, "blank": " ", "Tier": 1, "TIER": 2} for n in range(51)], "`slices`")
