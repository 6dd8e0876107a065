import pytest

from worthit.readers.document import parse_json, parse_yaml
from worthit.readers.task_file import load_tasks
from worthit.spec.errors import InputError
from worthit.spec.plain_values import typed


def test_free_form_data_has_only_the_numbers_and_booleans_of_json():
    assert typed(parse_yaml('[1, -2.5, 1e3, true, ~, "1"]', "f")) == [1, -2.5, 1000, True, None, "1"]
    texts = ["no", "007", "0x1F", "1_000", "12:30", "2031-04-01", ".inf", "1e999"]
    assert typed(parse_yaml(f"[{', '.join(texts)}]", "f")) == texts


def test_aliases_and_merges_share_values():
    data = parse_yaml("- &first {a: x, b: y}\n- {<<: *first, b: z}\n- *first", "f")
    assert data == [{"a": "x", "b": "y"}, {"a": "x", "b": "z"}, {"a": "x", "b": "y"}]


def test_a_tag_builds_no_object():
    assert parse_yaml("!!python/object/apply:builtins.len [abc]", "f") == ["abc"]


def test_one_rubric_may_be_shared_by_many_tasks():
    rubric = ", ".join(f"Criterion {n}" for n in range(10))
    assert len(parse_yaml(f"- &rubric [{rubric}]\n" + "- *rubric\n" * 100_000, "f")) == 100_001


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", 'f, line 3: "a" is already set on line 1'),
        ("a: 1\n---\nb: 2", "f, line 2: a second YAML document"),
        ("a: *bold", 'f, line 1: "*bold" does not refer to an earlier anchor'),
        ("a: &self [*self]", "does not refer to an earlier anchor"),
        ("a: b\n\tc: d", "f, line 2: not valid YAML"),
        ("a: {{name}}", "a key must be text"),
        ("a: \x00", "not valid YAML"),
        pytest.param("[" * 70 + "]" * 70, "nested deeper than the limit of 64 levels", id="deep"),
        pytest.param("[" * 100_000, "nest", id="so deep that the parser may refuse it first"),
        pytest.param(
            "- &a0 [x]\n" + "".join(f"- &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)),
            "aliases expand to more than the limit of 2,000,000 values",
            id="aliases of aliases",
        ),
        pytest.param(f"- &a {'x' * 200_000}\n" + "- *a\n" * 3000, "aliases expand", id="aliases of long text"),
    ],
)
def test_bad_yaml_is_refused_with_its_line(text, message):
    with pytest.raises(InputError) as error:
        parse_yaml(text, "f")
    assert message in str(error.value)


def test_deep_json_is_refused(tmp_path):
    with pytest.raises(InputError, match="nested too deeply"):
        parse_json("[" * 1_000_000, "f")
    (tmp_path / "t.jsonl").write_text(f'{{"prompt": "x", "note": {"[" * 100}{"]" * 100}}}')
    with pytest.raises(InputError, match="line 1, metadata: is nested deeper than the limit of 64 levels"):
        load_tasks("t.jsonl", tmp_path)
