"""A run with several judgings says the same of itself in the app, the terminal, JSON and the saved report."""

import shlex
import shutil
from dataclasses import replace

import pytest

import worthit
from support.benchmarks import CALL_USD, JUDGE, MODEL, PRICE, stat
from support.provider import answering, fair_judge
from support.scored_runs import scored_run
from support.web import Page, record, serving
from support.wire import Refuse
from worthit.spec.benchmark import Benchmark
from worthit.spec.secrets import Secrets
from worthit.warehouse.journal import Execution, Journal
from worthit.warehouse.records import EventRecord, GradingRecord, JudgingRecord, PromotionRecord
from worthit.warehouse.transfer import append

TASKS, JUDGED = 12, 3
SECOND = "openai/second"


def script(request):
    return fair_judge(request) if request.schema else "MEETS-1. The answer is 12"


def benchmark(expected):
    grading = {"expected": expected, "checks": ["number"], "rubric": [f"Explains {expected}"]}
    tasks = [{"id": f"t{n}", "prompt": f"Question {n}?", **grading} for n in range(TASKS)]
    models = {id: {"price": PRICE} for id in (MODEL, JUDGE, SECOND)}
    return Benchmark(name="sums", model=MODEL, judge_model=JUDGE, runs=1, tasks=tasks, models=models)


@pytest.fixture(scope="module")
def promoted(tmp_path_factory):
    """The app over a run that its ceiling stopped. A second judging corrects its tasks, and is promoted."""
    home = tmp_path_factory.mktemp("promoted")
    with answering(script):
        first = worthit.run_benchmark(benchmark("112"), max_cost_usd=2 * JUDGED * CALL_USD, home=home)
        second = worthit.rejudge(benchmark=benchmark("12"), judge_model=SECOND, promote=True, home=home)
    with serving(home) as web:
        web.home, web.first, web.second = home, first, second
        yield web


def test_each_judging_shows_its_own_expected_answer_and_rubric(promoted, cli):
    for report, expected, score in ((promoted.first, "112", 0.5), (promoted.second, "12", 1)):
        judging, of_it = report.judging_id, ("--judging", report.judging_id, "--home", promoted.home)
        [trial] = cli.json("show", "--task", "t0", *of_it)
        assert (trial["expected"], trial["score"]) == (expected, score)
        assert f"Met: Explains {expected} " in cli("show", "--task", "t0", *of_it).words
        for page in ("task", "report.html"):
            keys = {"task": "t0", "subject": "single-generator", "repetition": 1, "judging": judging}
            found = promoted.get(f"/runs/latest/{page}", **keys)
            assert set(found.texts("pre[@aria-label='Expected']")) == {expected}
            assert f"Explains {expected} " in found.text
    changed = cli.json("sql", "select distinct judging_id, expected from changed_tasks", "--home", promoted.home)
    assert changed == [{"judging_id": promoted.second.judging_id, "expected": "12"}]


@pytest.mark.slow
def test_a_corrected_judging_is_graded_like_a_new_run_of_the_corrected_tasks(web, home, cli):
    """A list is written with other spaces in the two places."""
    for name, expected in (("old", "112"), ("new", '["12", "zwölf"]')):
        first, judging, task, *rest = scored_run({"base": [[1]]}, run=name)
        changed = '[{"id":"t0","expected":["12","zwölf"]}]' if name == "old" else "[]"
        record(home, [first, replace(judging, changed_tasks=changed), replace(task, expected=expected), *rest])
    assert cli.json("diff", "old", "new")["changes"] == []


def test_a_stopped_run_is_stopped_under_a_judging_that_finished(promoted, cli):
    home = "--home", promoted.home
    assert promoted.second.status == "stopped"
    assert promoted.second.judging_status == "complete"
    report, [listed] = cli.json("report", *home), cli.json("runs", *home)
    assert report["judgingId"] == promoted.second.judging_id
    assert (report["status"], report["stopReason"]) == (listed["status"], listed["stopReason"]) == ("stopped", "budget")
    assert report["warnings"][0].startswith("Stopped early. The cost ceiling was reached")
    assert f"Run {report['runId']} is stopped." in cli("report", *home).words
    for path in ("/", "/runs/latest/report.html", "/history"):
        words = promoted.get(path).text.split()
        assert "Stopped" in words and "Complete" not in words
    assert "it is not complete" in cli("accept", "latest", *home, code=2).err


def test_a_judging_that_was_just_promoted_suggests_what_its_report_does(promoted):
    assert promoted.second.next_steps == worthit.load_report(home=promoted.home).next_steps
    assert not any(" promote " in step.command for step in promoted.second.next_steps)


@pytest.mark.slow
def test_the_suggested_resume_finishes_the_run_for_the_sum_that_it_names(promoted, cli, provider, home):
    shutil.copytree(promoted.home, home)
    provider.script = script
    [step] = {
        worthit.load_report(judging=report.judging_id).next_steps[0] for report in (promoted.first, promoted.second)
    }
    assert step.purpose == "To raise the ceiling and finish, for about $0.054 in all"

    finished = cli.json(*shlex.split(step.command)[1:])

    assert (finished["status"], finished["judgingId"]) == ("complete", promoted.second.judging_id)
    assert [len(provider.to(model)) for model in ("worker", "second", "judge")] == [TASKS - JUDGED, TASKS - JUDGED, 0]
    assert finished["runSpend"]["costUsd"] == pytest.approx(0.054)
    # The first judging still shares the run's ceiling, and has nine more outputs to judge.
    first = worthit.load_report(judging=promoted.first.judging_id)
    assert first.next_steps[0].purpose.endswith("for about $0.072 in all")


@pytest.mark.slow
def test_under_a_promoted_judging_resume_tries_rejected_trials_again(cli, provider):
    provider.script = lambda request: Refuse(400, "Not this one") if "Question 1?" in request.text else script(request)
    worthit.run_benchmark(benchmark("12"))
    [step, *_] = worthit.rejudge(judge_model=SECOND, promote=True).next_steps
    assert step.purpose == "To run the remaining trials"
    provider.script = script

    assert stat(cli.json(*shlex.split(step.command)[1:]), "single-generator")["scoredTrials"] == TASKS


def rejudged(home, status):
    """A complete run, and a second judging by the same judge that scored one trial. With None its process died."""
    run = scored_run({"base": [[1], [0]], "mine": [[1], [1]]})
    record(home, run, judges=["strict"])
    ids = {"run_id": "run", "judging_id": "again"}
    journal = Journal(Execution(home, "run", "again"), Secrets(), "test")
    event = EventRecord(**ids, execution_id="again", generates=False, status="running", settings="{}")
    grading = next(it for it in run if isinstance(it, GradingRecord))
    journal.write(event, JudgingRecord(**ids, kind="model", judge_models=["strict"]), replace(grading, **ids))
    if status:
        ending = {"status": status, "stop_reason": "interrupt", "message": "It was interrupted."}
        journal.write(EventRecord(**ids, execution_id="again", generates=False, settings="{}", **ending))
    journal.close()


@pytest.mark.parametrize(
    ("ending", "state", "verb"),
    [("stopped", "stopped", "is"), pytest.param(None, "crashed", "has", marks=pytest.mark.slow)],
)
def test_a_rejudging_that_ended_early_is_shown_with_its_state_and_id(web, home, cli, ending, state, verb):
    rejudged(home, ending)
    first, second = web.get("/runs/run").texts("select[@name='judging']/option")
    assert first.startswith("run · strict · ") and first.endswith("· default")
    assert second.startswith("again · strict · ") and second.endswith(f"· {state}")
    note = f"judging again (strict) {verb} {state}"
    assert note in cli("runs").words and note in web.get("/").text
    assert [it["judgingId"] for it in cli.json("runs")[0]["unfinishedRejudgings"]] == ["again"]
    assert f"Judging again of run run {verb} {state}." in cli("report", "--judging", "again").words
    assert f"It {verb} {state}, so" in cli("show", "--judging", "again").words
    assert f"It {verb} {state}, so" in web.get("/runs/run/task", task="t0", judging="again").text


@pytest.mark.slow
def test_a_run_is_as_unfinished_as_its_default_judging(web, home, cli):
    rejudged(home, "stopped")
    assert "Status Complete" in web.get("/runs/run").text

    cli("promote", "again")

    assert cli.json("runs")[0]["status"] == cli.json("report")["status"] == "stopped"
    for path in ("/", "/history", "/runs/run", "/runs/run/report.html"):
        assert "Stopped" in web.get(path).text.split()


@pytest.mark.slow
def test_the_list_and_the_report_agree_when_both_a_run_and_its_judging_ended_early(home, cli):
    rejudged(home, None)
    ending = {"status": "stopped", "stop_reason": "budget", "message": "The cost ceiling was reached."}
    event = EventRecord(run_id="run", judging_id="run", execution_id="late", generates=True, settings="{}", **ending)
    append(home, "run", [event, PromotionRecord(run_id="run", judging_id="again")])

    assert cli.json("runs")[0]["status"] == cli.json("report")["status"] == "crashed"


def links(page: Page, start):
    return [it.get("href") for it in page.all("main//a") if it.get("href").startswith(start)]


@pytest.mark.slow
def test_an_open_page_keeps_its_judging_when_another_is_promoted(web, home):
    record(home, scored_run({"base": [[0], [0]], "mine": [[0], [1]]}, run="before"))
    record(home, scored_run({"left": [[1]], "right": [[1]]}, run="arena", kind="arena", baseline="left"))
    rejudged(home, "stopped")
    keys = {"task": "t0", "subject": "mine", "repetition": 1}
    pages = [web.get(f"/runs/run{path}", **keys) for path in ("", "/tasks", "/task", "/trial")]
    pages += [web.get("/history", name="run"), diff := web.get("/diff", a="before", b="run")]

    append(home, "run", [PromotionRecord(run_id="run", judging_id="again")])

    assert all((found := links(page, "/runs/run")) and all("judging=run" in it for it in found) for page in pages)
    assert all("judging=arena" in it for it in links(web.get("/runs/arena"), "/runs/"))
    assert "judging-run.html" in web.get(pages[0].link("Save as one file")).response.headers["content-disposition"]
    assert web.get(diff.link("Swap them")).table("Subjects")[1][:3] == ["mine", "1.00", "0.50"]
    form = {
        it.get("name"): it.find("option[@selected]").get("value")
        for it in pages[-2].all("form[@action='/diff']//select")
    }
    assert form == {"judging_a": "arena", "judging_b": "run"}
    assert web.get("/diff", **form | {"judging_a": "before"}).table("Subjects") == diff.table("Subjects")
    assert "A diff needs two runs." in web.get("/diff", 404, judging_b="run").text
