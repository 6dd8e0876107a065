"""Each command that a report suggests is run exactly as it is printed."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from support.benchmarks import JUDGE, MODEL, PRICE, tasks, write_benchmark
from support.provider import default_script
from support.scored_runs import scored_run
from support.web import record, serving


def suggested(text):
    inline, own_line = re.findall(r"`(\S*worthit [^`]+)`", text), re.findall(r"^  ([^`\s]*worthit .*)", text, re.M)
    return [shlex.split(command) for command in [*own_line, *inline]]


@pytest.fixture
def elsewhere(cli, monkeypatch):
    """A home that only --home leads to."""
    monkeypatch.delenv("WORTHIT_HOME")
    return Path("it's my home").absolute()


@pytest.mark.slow
def test_a_run_that_reached_its_ceiling_is_finished_by_the_suggested_command(cli, provider, elsewhere):
    file = write_benchmark(tasks=tasks(4), runs=3)
    stopped = cli("run", file, "--max-cost", 0.01, "--home", elsewhere, code=3)
    assert "Resume the run with a higher --max-cost." in stopped.words
    assert "--runs" not in stopped.words

    program, *arguments = suggested(stopped.out)[0]
    assert shutil.which(program)
    assert "12 of 12 blocks" in cli(*arguments, "--full").words


@pytest.mark.slow
def test_on_another_judging_the_suggested_resume_pays_only_that_judge(cli, provider, elsewhere):
    models = {model: {"price": PRICE} for model in (MODEL, JUDGE, "openai/second")}
    provider.script = lambda request: (
        "no" if request.schema and "Question 5" in request.text else default_script(request)
    )
    cli("run", write_benchmark(tasks=tasks(6), models=models), "--home", elsewhere)
    second = cli("rejudge", "latest", "--judge-model", "openai/second", "--home", elsewhere)

    provider.script, before = default_script, len(provider.requests)
    resume, promote = (command[1:] for command in suggested(second.out)[:2])
    cli(*resume)
    assert [request.model for request in provider.requests[before:]] == ["second"]
    assert "is now the default" in cli(*promote).err


@pytest.mark.parametrize("baseline", ["base", None])
def test_the_commands_after_a_finished_run_work_as_shown(cli, elsewhere, baseline):
    scores = {"base": [[1, 0, 1], [0, 0, 0], [1, 1, 1]] * 2, "-my 'agent'": [[0, 0, 0], [1, 1, 0], [1, 1, 1]] * 2}
    scores["-my 'agent'"][0] = [0, 1, 0]
    record(elsewhere, scored_run(scores, baseline=baseline))
    commands = suggested(cli("report", "--full", "--home", elsewhere).out)
    assert [command[1] for command in commands] == (["plan", "show"] if baseline else ["report"])
    for command in commands:
        cli(*command[1:])


def test_the_default_home_is_left_out_in_a_terminal_but_not_on_a_page(cli, elsewhere):
    home = Path(".worthit").absolute()
    record(home, scored_run({"base": [[0]] * 3, "mine": [[1]] * 3}), "crashed")
    assert suggested(cli("report").out)[0][1:] == ["resume", "run"]
    with serving(home) as web:
        command = web.get("/runs/run").texts("pre[@class='command']")[0]
    assert shlex.split(command)[1:] == ["resume", "run", "--home", str(home)]


def test_no_command_pays_a_broken_judge_again(cli, provider):
    provider.script = lambda request: "no verdict"
    ended = cli("run", write_benchmark(tasks=tasks(6)), "--full", code=3)
    assert {command[1] for command in suggested(ended.out)} == {"show"}
    assert "Resume the run." not in ended.words


def test_losses_are_suggested_only_if_there_are_some(cli, home):
    record(home, scored_run({"base": [[0] * 3] * 4, "mine": [[1] * 3] * 4}))
    assert suggested(cli("report", "--full").out)[-1][1:4] == ["show", "run", "--subject=mine"]


@pytest.mark.slow
def test_an_imported_error_is_not_offered_for_judging_again(cli, provider):
    logs = sorted((Path(__file__).parents[1] / "readers/importers/samples").glob("inspect-*"))
    cli("import", *logs, "--metric", "match")
    ended = cli("rejudge", "latest", "--judge-model", JUDGE, "--full")
    assert "2 trials unscored" in ended.words
    assert "resume" not in [command[1] for command in suggested(ended.out)]
    assert f"The cost of {len(provider.requests)} calls to {JUDGE} is unknown" in ended.words
