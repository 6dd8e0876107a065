"""Files as people save them read the same as clean ones."""

import csv
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from worthit.readers.task_file import load_tasks
from worthit.spec.errors import InputError

ROWS = [
    {"id": "007", "prompt": 'Café, "quoted"; and\na second line', "expected": "3,00"},
    {"id": "b", "prompt": "Fill in {braces}, {0}, ${HOME} and $signs", "expected": "NA"},
    {"id": "c", "prompt": "One\u2028line", "expected": "null"},
    {"id": "d", "prompt": "no", "expected": "1.10"},
    {"id": "e", "prompt": "[1, 2]", "expected": "0"},
]
TEXT_FORMATS = ["jsonl", "json", "yaml", "csv", "tsv"]


def delimited(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def as_bytes(ending, rows):
    file = io.BytesIO()
    if ending == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), file)
    elif ending == "xlsx":
        book = openpyxl.Workbook()
        for cells in [rows[0], *(row.values() for row in rows)]:
            book.active.append(list(cells))
        book.save(file)
    elif ending == "jsonl":
        file.write("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
    elif ending == "json":
        file.write(json.dumps(rows, ensure_ascii=False, indent=1).encode())
    else:
        text = yaml.safe_dump(rows) if ending == "yaml" else delimited(rows, "," if ending == "csv" else "\t")
        file.write(text.encode())
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(ending, content, **keys):
        (tmp_path / f"t.{ending}").write_bytes(content.encode() if isinstance(content, str) else content)
        return [task.stored() for task in load_tasks({"path": f"t.{ending}", **keys}, tmp_path)]

    return read


@pytest.mark.parametrize("ending", [*TEXT_FORMATS, "xlsx", "parquet"])
def test_every_format_keeps_text_as_typed(read, ending):
    assert read(ending, as_bytes(ending, ROWS)) == ROWS


@pytest.mark.parametrize("ending", TEXT_FORMATS)
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda data: b"\xef\xbb\xbf" + data, id="BOM"),
        pytest.param(lambda data: data.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(lambda data: data.replace(b"\n", b"\r"), id="CR"),
        pytest.param(lambda data: b"\n" + data + b"\n \n", id="empty lines"),
        pytest.param(lambda data: data.rstrip(), id="no last line break"),
    ],
)
def test_marks_and_line_ends_change_nothing(read, ending, change):
    assert read(ending, change(as_bytes(ending, ROWS))) == ROWS


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_title_empty_rows_and_any_separator_change_nothing(read, separator):
    empty = separator * 2 + "\n"
    table = delimited(ROWS, separator).replace("\nb", f"\n{empty}\nb")
    assert read("csv", f"Question list, draft 2\n{empty}{table}{empty}") == ROWS


def test_a_header_with_spaces_after_its_commas_strips_those_of_the_rows(read):
    assert read("csv", 'ID, Prompt\na, "One, two"\n') == [{"id": "a", "prompt": "One, two"}]


@pytest.mark.parametrize("ending", [*TEXT_FORMATS, "parquet"])
def test_a_cell_may_hold_200_kb(read, ending):
    rows = [{"id": "a", "prompt": "word " * 40_000 + "end"}]
    assert read(ending, as_bytes(ending, rows)) == rows


@pytest.mark.parametrize(("ending", "dump"), [("json", json.dumps), ("yaml", yaml.safe_dump)])
def test_an_object_may_wrap_the_list(read, ending, dump):
    assert read(ending, dump({"name": "x", "authors": [{"name": "y"}], "examples": ROWS})) == ROWS


@pytest.mark.parametrize("value", ["no", "1.10", "007", "0", "1e3", "12:30", "2031-04-01", "0x1F", "True", "NA"])
def test_unquoted_yaml_stays_as_typed(read, value):
    row = f"- id: {value}\n  prompt: {value}\n  expected: {value}"
    assert read("yaml", row) == [{"id": value, "prompt": value, "expected": value}]


@pytest.mark.parametrize("value", ["0", "1.10", "1e3", "false", "12345678901234567890123"])
def test_a_json_number_or_boolean_stays_as_typed(read, value):
    assert read("jsonl", f'{{"prompt": "x", "target": {value}}}')[0]["expected"] == value


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_bytes_than_utf_8_need_the_encoding_key(read, encoding):
    content = "id,prompt\na,Café\n".encode(encoding)
    with pytest.raises(InputError, match=r't\.csv, line \d: these bytes are not utf-8 text.*"encoding"'):
        read("csv", content)
    assert read("csv", content, encoding=encoding) == [{"id": "a", "prompt": "Café"}]


def test_half_of_a_surrogate_pair_is_replaced(read):
    (task,) = read("jsonl", r'{"prompt": "a\ud83d", "note": ["\ud83d"]}')
    assert (task["prompt"], task["metadata"]) == ("a\ufffd", {"note": ["\ufffd"]})


def test_parquet_gives_nested_values_and_numbers_as_pandas_users_wrote_them(read):
    rows = [
        {"id": 1, "input": [{"role": "user", "content": "a"}], "target": 3.0, "tags": ["x"]},
        {"id": 2, "input": [{"role": "user", "content": "b"}], "target": float("nan"), "tags": None},
    ]
    assert read("parquet", as_bytes("parquet", rows)) == [
        {"id": "1", "prompt": "a", "expected": "3", "metadata": {"tags": ["x"]}},
        {"id": "2", "prompt": "b"},
    ]


@pytest.mark.parametrize(
    ("ending", "content", "message"),
    [
        ("jsonl", '{"prompt": "a"}\n\n{"prompt": "b', "t.jsonl, line 3: not valid JSON: Unterminated string"),
        ("jsonl", '{"prompt": "a"\n{"prompt": "b"}', "t.jsonl, line 1: not valid JSON: Expecting ',' delimiter at the"),
        ("jsonl", '# notes\n{"prompt": "a"}', "t.jsonl, line 1: not valid JSON: Expecting value at '# notes'"),
        ("jsonl", '[\n{"prompt": "a"}\n]', "a single list, give it the extension .json"),
        ("jsonl", '{"prompt": "a"}\n"b"', "t.jsonl, line 2: should be a mapping"),
        ("jsonl", '{"prompt": "a", "prompt": "b"}', "the key 'prompt' appears twice"),
        ("json", '{"prompt": "a"}\n{"prompt": "b"}', "name the file .jsonl"),
        ("json", '{"train": [{"input": "a"}], "test": [{"input": "b"}]}', 'both "train" and "test" could be the list'),
        ("json", '[{"prompt": "a"}, {"id": "b"}]', "t.json, row 2, prompt: is empty"),
        ("yaml", "- prompt: a\n\n- id: b", "t.yaml, line 3, prompt: is empty"),
        ("yaml", "- prompt: {name}", "quote text that has a colon or starts with {"),
        ("yaml", "- prompt: a\n  rubric:\n  - Says this: that", "a criterion with a colon in it needs quotes"),
        ("csv", 'id,prompt\na,x\nb,"torn', "t.csv, row 3: a quote is never closed"),
        ("csv", "id,prompt,answer\na,x,y\nb,tor", "t.csv, row 3: the file ends after 2 of the row's 3 cells"),
        ("csv", "id,prompt,answer\na,one\ntwo,y\n", "t.csv, row 2: the row seems to continue on the next line"),
        ("csv", "id,prompt\na,one, two\n", "t.csv, row 2: 3 cells, but the header has 2"),
        ("csv", 'Title\nid,prompt\na,"x\ny"\n\na,z\n', 't.csv, row 5: "a" is already the id of row 3'),
        ("csv", "text;label\na;b\n", 't.csv: no prompt column. Columns found: "text", "label"'),
        ("csv", "prompt,note,note\na,b,c\n", 't.csv, row 1: two columns are named "note"'),
        ("csv", "id,prompt\n", "t.csv: has no tasks"),
        ("xlsx", "id,prompt\n", "t.xlsx: not a readable workbook"),
        ("parquet", "id,prompt\n", "t.parquet: not a readable Parquet file"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place_and_cause(read, ending, content, message):
    with pytest.raises(InputError) as error:
        read(ending, content)
    assert message in str(error.value)


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx", "parquet"])
def test_a_file_over_the_size_limit_is_refused_unread(tmp_path, ending):
    with (tmp_path / f"t.{ending}").open("wb") as file:
        file.truncate(200_000_001)
    with pytest.raises(InputError, match="over the limit of 200 MB"):
        load_tasks(f"t.{ending}", tmp_path)


def test_too_many_rows_are_refused(read):
    with pytest.raises(InputError, match="over the limit of 1,000,000 rows"):
        read("jsonl", '{"input":1}\n' * 1_000_001)
    file = io.BytesIO()
    pq.write_table(pa.table({"prompt": pa.repeat("a", 1_000_001)}), file)
    with pytest.raises(InputError, match="over the limit of 1,000,000 rows"):
        read("parquet", file.getvalue())
