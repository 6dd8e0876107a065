"""Tasks with images."""

import base64
import json
import shutil
from pathlib import Path

import PIL.Image
import pytest

import worthit
from support.benchmarks import write_benchmark
from support.web import serving
from worthit.report.render.terminal import to_text


@pytest.fixture
def red(home):
    """A JPEG under the wrong ending, which two tasks share. Returns it in base64."""
    Path("set").mkdir()
    PIL.Image.new("RGB", (8, 8), "red").save("set/red.png", "JPEG")
    Path("set/tasks.csv").write_text("question,image,rubric\nWhich colour?,red.png,Red\nWhich shape?,red.png,Square\n")
    return base64.b64encode(Path("set/red.png").read_bytes()).decode()


def test_images_reach_subjects_and_judge_and_are_stored_once(cli, provider, home, red):
    cli("run", write_benchmark(tasks="set/tasks.csv", patterns=["self-refine"], judge_model="anthropic/judge"))
    shutil.rmtree("set")
    cli("export", "latest", "-o", "run.jsonl")
    cli("import", "run.jsonl", "--home", "other")
    cli("rejudge", "latest", "--home", "other")

    sent = [json.dumps(request.body) for request in provider.requests]
    assert all(body.count(red) == 1 and "image/jpeg" in body for body in sent)
    assert len(provider.to("judge")) == 8
    assert Path("run.jsonl").read_text().count(red) == 1
    assert f"![red.png](data:image/jpeg;base64,{red})" in cli("show", "--format", "markdown").out
    assert "\x1b[38;2;254;0;0" in to_text(worthit.list_trials()._document(), bold=True)
    task = cli.value("select task_id from tasks where prompt = 'Which colour?'")
    with serving(home) as web:
        assert f'<img src="data:image/jpeg;base64,{red}"' in web.get("/runs/latest/task", task=task).response.text
        page = web.get("/runs/latest/trial", task=task, subject="single-generator", repetition=1)
    asked, judged = page.texts("pre[@aria-label='Sent as user']")
    assert asked == "[The image red.png] Which colour?"
    assert judged.startswith("[The image red.png] ") and "image_url" not in page.text


@pytest.mark.parametrize(
    "keys",
    [
        {"model": "openai/gpt-3.5-turbo"},
        {"judge_model": "local/google/flan-t5-base"},
        {"models": {"openai/worker": {"takes_images": False}}},
    ],
)
def test_a_model_that_takes_no_images_is_refused_before_any_call(cli, provider, red, keys):
    assert "does not accept images" in cli("run", write_benchmark(tasks="set/tasks.csv", **keys), code=2).err
    assert not provider.requests


def test_the_hash_goes_by_what_an_image_shows(red):
    def brief_hash():
        return worthit.define_benchmark(tasks="set/tasks.csv").tasks[0].brief_hash()

    before = brief_hash()
    PIL.Image.new("RGB", (8, 8), "blue").save("set/red.png")

    assert len({before, brief_hash(), worthit.Task(prompt="Which colour?").brief_hash()}) == 3


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("gone.png", "can't be read"),
        ("torn.png", "not a complete PNG"),
        ("big.png", "over the limit"),
        ("https://example.com/a.png", "not a local file"),
    ],
)
def test_an_image_that_cannot_be_sent_is_refused_with_its_row(red, name, words):
    Path("set/torn.png").write_bytes(base64.b64decode(red)[:-20])
    Path("set/big.png").write_bytes(bytes(10_000_001))
    Path("set/tasks.csv").write_text(f"question,images\nA,red.png\nB,{name}\n")

    with pytest.raises(worthit.InputError, match=f"tasks.csv, row 3: .*{words}"):
        worthit.define_benchmark(tasks="set/tasks.csv")


@pytest.mark.slow
def test_workers_get_the_images_and_hold_conversations(cli, provider, red):
    task = {"turns": ["Which colour?", "Sure?"], "images": ["set/red.png"], "rubric": ["Red"]}

    cli("run", write_benchmark(tasks=[task]), "--workers", 2)

    assert [json.dumps(request.body).count(red) for request in provider.requests] == [1, 1, 1]
