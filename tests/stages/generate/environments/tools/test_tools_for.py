import socket

import pytest

from worthit.spec.errors import InputError
from worthit.spec.solver import Tool
from worthit.spec.task import Task
from worthit.stages.generate.environments.tools import tools_for


def tools(*entries, **keys):
    return tools_for(Task(id="t", prompt="x", tools=list(entries), **keys))


def weather(city: str, days: int = 1) -> str:
    """Gives the forecast."""
    return f"{days} dry days in {city}"


def test_a_functions_signature_gives_its_schema():
    (tool,) = tools(weather)
    assert (tool.name, tool.description, tool.parameters["required"]) == ("weather", "Gives the forecast.", ["city"])
    assert {name: it["type"] for name, it in tool.parameters["properties"].items()} == {
        "city": "string",
        "days": "integer",
    }


def test_a_function_is_found_by_name(tmp_path):
    (tmp_path / "mine.py").write_text("def double(n: int):\n    return 2 * n")
    (tool,) = tools(f"{tmp_path / 'mine.py'}:double")
    assert tool.function(n=4) == 8


def test_each_task_reaches_only_its_own_data():
    def of(text):
        return tools("read", "lookup", documents={"note": text}, records={text: [{"n": 1}]})

    (read_one, lookup_one), (read_two, lookup_two) = of("one"), of("two")
    assert (read_one.function("note"), read_two.function("note")) == ("one", "two")
    assert lookup_one.description.endswith("columns:\n- one (1 rows): n")
    assert lookup_two.description.endswith("columns:\n- two (1 rows): n")


def test_read_lists_the_documents_only_where_there_is_no_search():
    documents = {"the-minutes": "x"}
    assert "the-minutes" in tools("read", documents=documents)[0].description
    assert "the-minutes" not in tools("read", "search", documents=documents)[0].description


def send(connection: socket.socket):
    pass


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (["search"], 'the tool "search" has no documents'),
        (["lookup"], 'the tool "lookup" has no rows'),
        ([weather, weather], 'two of its tools are named "weather"'),
        (["json:no_such_function"], "can't be imported"),
        ([send], "needs arguments that can be represented in JSON"),
    ],
)
def test_a_tool_that_could_not_work_is_refused(entries, cause):
    with pytest.raises(InputError, match=f'Task "t": .*{cause}'):
        tools(*entries)


@pytest.mark.filterwarnings("error")
def test_an_argument_may_have_any_name():
    def describe(schema: str, _id: int = 0, model_config: bool = False) -> str:
        return f"{schema} {_id} {model_config}"

    [tool] = tools_for(Task(prompt="?", tools=Tool(describe)))

    assert list(tool.parameters["properties"]) == ["schema", "_id", "model_config"]
    assert tool.function(**tool._parse('{"schema": "main", "_id": 7}')) == "main 7 False"
