"""The manual's benchmark files are whole and valid, and it lists every key."""

import gzip
import json
import re
from pathlib import Path

import PIL.Image
import pytest

from support.docs import ROOT
from support.logs import pair
from worthit import Subject, Task, dry_run, load_benchmark
from worthit.spec.benchmark import Benchmark
from worthit.spec.checks import Check
from worthit.spec.log_source import LogSource
from worthit.spec.model_settings import ModelSettings, Price
from worthit.spec.task_source import TaskSource

PAGES = {
    name: (ROOT / f"docs/reference/{name}.md").read_text("utf-8")
    for name in ("tasks", "checks", "logs", "judges", "your-agent", "benchmark-file", "patterns")
}
STAND_INS = {
    "gsm8k/test.jsonl": {"question": "Two and two?", "answer": "2 + 2 = <<2+2=4>>4\n#### 4"},
    "bbh/dates.json": {"examples": [{"input": "When?\n(A) Now\n(B) Later", "target": "(B)"}]},
    "mt_bench/question.jsonl": {"question_id": 1, "turns": ["Why?", "Sure?"], "reference": ["Because.", "Yes."]},
    "svamp.jsonl": {"Body": "Ann has 3 pears.", "Question": "How many?", "Answer": 3.0},
    "HumanEval.jsonl.gz": {"prompt": "def f():\n", "test": "def check(f):\n    assert f()", "entry_point": "f"},
    "mbpp.jsonl": {"text": "Write f.", "test_setup_code": "", "test_list": ["assert f() == {1: 2}"]},
}


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", "\n".join(PAGES.values()), re.MULTILINE | re.DOTALL)


def test_every_example_is_ready_to_run(home):
    modules = {found[1]: code for code in blocks("python") if (found := re.match(r"# (\w+\.py)\n", code))}
    examples = {f"example-{n}.yaml": text for n, text in enumerate(blocks("yaml"))}
    data = {name: json.dumps(row) for name, row in STAND_INS.items()} | {"tasks.csv": blocks("csv")[0]}
    data["questions.csv"] = "question\nWhy?\n"
    data["tickets.csv"] = next(table for table in blocks("csv") if table.startswith("conversation_id"))
    data["labels.csv"] = next(table for table in blocks("csv") if table.startswith("id,expected"))
    logged = [pair(f"chatcmpl-8Kq{n}", f"Message {n}", "billing", plan="pro") for n in range(10)]
    data["traffic.jsonl"] = "\n".join(map(json.dumps, logged))
    data |= {"prompts/short.md": "Sort.", "prompts/detailed.md": "Think.", "prompts/live.md": "Help."}
    for name, text in (modules | examples | data).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())

    PIL.Image.new("RGB", (1, 1)).save("receipt.png")

    assert examples
    for name in [*examples, "benchmark.py"]:
        dry_run(load_benchmark(name))


@pytest.mark.parametrize(
    ("page", "kinds"),
    [
        ("benchmark-file", [Benchmark, Subject, ModelSettings, Price]),
        ("tasks", [Task, TaskSource]),
        ("checks", [Check]),
        ("logs", [LogSource]),
    ],
)
def test_every_key_is_documented(page, kinds):
    keys = {key for kind in kinds for key, field in kind.model_fields.items() if not field.exclude}

    assert {key for key in keys if not re.search(rf"`{key}`|\{{{key}:", PAGES[page])} == set()
