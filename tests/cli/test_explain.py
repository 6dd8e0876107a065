import json
import re
import shutil

import pytest

import worthit
from support import wire
from support.benchmarks import JUDGE, MODEL, PRICE
from support.provider import answering, default_script, in_turn
from support.web import HOSTILE, serving

CASE = re.compile(r"<case-\w+ number=(\d+)>\nTask: Question (\d+)")


def answer(request):
    """The careful prompt wins tasks 0 to 7, and loses task 8."""
    if request.schema:
        return default_script(request)
    number, is_careful = int(re.search(r"Question (\d+)", request.text)[1]), "careful" in request.text
    if is_careful:
        return f"I checked\nmy   work twice. {HOSTILE} MEETS-1" if number < 8 else "I refuse to guess."
    return "A quick guess." + " MEETS-1" * (number == 8)


@pytest.fixture(scope="module")
def stored_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("explained")
    with answering(answer):
        worthit.run_benchmark(
            home=home,
            model=MODEL,
            judge_model=JUDGE,
            runs=2,
            baseline=True,
            tasks=[{"id": f"t{n}", "prompt": f"Question {n}?", "rubric": ["Is right"]} for n in range(10)],
            subjects=[{"name": "careful", "system": "Be careful."}],
            models={model: {"price": PRICE} for model in (MODEL, JUDGE)},
        )
    return home


@pytest.fixture(autouse=True)
def own_copy(stored_run, home):
    shutil.copytree(stored_run, home)


def causes(*groups):
    return json.dumps(
        {"causes": [{"cause": cause, "cases": cases, "quotation": words} for cause, cases, words in groups]}
    )


def explainer(request):
    cases = [int(number) for number, _ in CASE.findall(request.text)]
    if "scored lower" in request.text:
        return causes(("It refuses.", cases, "refuse to guess"))
    return causes((f"It checks. {HOSTILE}", cases[:5], "checked my work"), ("No guess.", cases[4:], "A quick guess"))


@pytest.mark.slow
def test_causes_are_counted_stored_labelled_and_shown_in_the_app(cli, provider, home):
    provider.script, before = explainer, cli.json("report")
    command = re.search(r"worthit (explain .*)", cli("report").out)[1].split()
    found = cli.json(*command)

    assert [(row["outcome"], row["count"], row["taskIds"], row["quotedSubject"]) for row in found["causes"]] == [
        ("won", 5, ["t0", "t1", "t2", "t3", "t4"], "careful"),
        ("won", 3, ["t5", "t6", "t7"], "single-generator"),
        ("lost", 1, ["t8"], "careful"),
    ]
    assert found["causes"][0]["quotation"] == "checked\nmy   work"
    assert (found["isModelWritten"], found["model"], found["costUsd"]) == (True, JUDGE, 0.004)
    assert not any("careful" in request.text for request in provider.requests)

    after = cli.json("report")
    assert after["runSpend"]["parts"][-1] == {
        "purpose": "explain",
        "calls": 2,
        "costUsd": 0.004,
        "isCostPartial": False,
        "savedUsd": None,
    }
    assert (after["totalCostUsd"], after["rankings"]) == (before["totalCostUsd"], before["rankings"])

    assert "Model-written: openai/judge read" in cli("explain", "latest", "careful").words
    assert cli.value("select count(*) from explanations") == 3
    with serving(home) as web:
        for page in (web.get("/runs/latest"), web.get("/runs/latest/report.html")):
            [card] = page.texts("section[@class='card explanation']")
            assert "model-written" in card
            assert f"5 tasks: It checks. {HOSTILE} checked my work" in card
        assert "refuse to guess" in web.get(web.get("/runs/latest").link("t8")).text


def test_a_quotation_that_is_in_no_output_of_its_tasks_is_asked_for_again_and_then_left_out(cli, provider):
    invented = causes(
        ("Real.", [1, 1, 99], "checked my work"),
        ("Invented.", [2], "I used a calculator"),
        ("From the task.", [3], "Question 2?"),
        ("Too short.", [4], "I"),
        ("Of no case.", [], "checked my work"),
    )
    provider.script = in_turn(
        invented, invented, "No JSON.", f"<think>{{</think>```json\n{causes(('Refuses.', [1], 'I refuse to'))}```"
    )
    found = cli.json("explain", "latest", "careful")

    assert [(row["cause"], row["taskIds"]) for row in found["causes"]] == [("Real.", ["t0"]), ("Refuses.", ["t8"])]
    assert len(found["warnings"]) == 4
    assert 'the quotation for "Invented." is in no output' in provider.requests[1].text


@pytest.mark.parametrize("ceiling", [0.12, 0.15, 0.3, 1])
@pytest.mark.slow
def test_the_ceiling_holds_even_if_every_byte_is_a_token_and_every_reply_is_as_long_as_allowed(cli, provider, ceiling):
    def costly(request):
        limit = request.body.get("max_tokens") or request.body["max_completion_tokens"]
        reply = json.loads(explainer(request))
        reply["causes"].append({"cause": "Invented.", "cases": [1], "quotation": "not in the output"})
        return wire.Say(json.dumps(reply), usage=wire.Usage(len(request.text.encode()), limit))

    provider.script = costly
    found = cli.json("explain", "latest", "careful", "--max-cost", ceiling)
    assert {cause["outcome"] for cause in found["causes"]} == {"won", "lost"}
    assert 0 < cli.value("select sum(cost_usd) from calls where kind = 'explain'") <= ceiling


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["careful", "--max-cost", 0.001], "--max-cost is too low"),
        (["careful", "--model", "openai/unpriced", "--max-cost", 1], "price"),
        (["careful", "--model", "local/tiny"], "too small"),
        (["single-generator"], "single-generator is the baseline"),
        (["carefull"], 'no subject "carefull"'),
    ],
)
def test_what_cannot_be_explained_is_refused_before_any_call(cli, provider, arguments, message):
    assert message in cli("explain", "latest", *arguments, code=2).err
    assert not provider.requests


@pytest.mark.slow
def test_a_failed_explanation_keeps_the_earlier_one_and_its_calls(cli, provider):
    provider.script = explainer
    cli("explain", "latest", "careful")
    provider.script = lambda request: "I don't know."
    assert "no cause that could be checked" in cli("explain", "latest", "careful", code=3).words
    assert cli.value("select count(*) from explanations") == 3
    assert cli.value("select count(*) from calls where kind = 'explain'") == 6


def test_with_no_judge_the_default_is_a_model_that_the_run_used(cli, provider):
    provider.script = answer
    tasks = [{"prompt": f"Question {n}?", "checks": [{"contains": "MEETS-1"}]} for n in range(2)]
    subjects = [{"name": "plain", "model": MODEL}, {"name": "careful", "model": MODEL, "system": "Be careful."}]
    worthit.run_benchmark(tasks=tasks, subjects=subjects, baseline="plain", runs=1)
    provider.script = explainer
    assert cli.json("explain", "latest", "careful")["model"] == MODEL


@pytest.mark.slow
def test_an_explanation_is_pushed(cli, provider):
    provider.script = explainer
    cli("explain", "latest", "careful", "--remote", "shared")
    cli("pull", "--remote", "shared", "--home", "other")
    assert cli.json("sql", "from explanations", "--home", "other") == cli.sql("from explanations") != []
