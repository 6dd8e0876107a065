import re

import pytest

from support.benchmarks import JUDGE, MODEL, PRICE, ranking, tasks, write_benchmark
from support.judges import by_merit, pair_in, scripted_pairs

pytestmark = pytest.mark.slow

RIVAL, BASELINE, SECOND_JUDGE = "pure-rival", "single-generator", "openai/second"
MODELS = {model: {"price": PRICE} for model in (MODEL, JUDGE, SECOND_JUDGE, "openai/rival")}
honest = by_merit(lambda answer: answer.count("good"))


def questions(count):
    return [{"id": f"t{n}", "prompt": f"Question {n}?"} for n in range(count)]


def number_of(request):
    return int(re.search(r"Question (\d+)", request.text)[1])


def in_pairs(count=4, **keys):
    usual = {"tasks": questions(count), "pairwise": True, "baseline_models": ["openai/rival"], "models": MODELS}
    return write_benchmark(**usual | keys)


def mixed(request):
    """The rival wins task 0, loses task 1, says the same on task 2, and ties in other words on task 3."""
    answers = ["good", "poor", "same", "fine"] if request.model == "rival" else ["poor", "good", "same", "fair"]
    return answers[number_of(request) % 4]


def outcomes(cli, condition="true"):
    rows = cli.sql(f"select task_id, outcome from pairs where subject = '{RIVAL}' and {condition} order by task_id")
    return [row["outcome"] for row in rows]


def test_each_pair_is_judged_blind_in_both_orders_and_identical_outputs_tie_without_a_call(cli, provider):
    provider.script = scripted_pairs(honest, mixed)

    report = cli.json("run", in_pairs(pairwise="More good, less poor", judge_instructions="Mind the tone."))

    asked = provider.to("judge")
    assert sorted(map(pair_in, asked)) == sorted(
        [("good", "poor"), ("poor", "good")] * 2 + [("fine", "fair"), ("fair", "fine")]
    )
    assert all("More good, less poor" in it.text and "Mind the tone." in it.text for it in asked)
    assert not any(name in it.text.lower() for it in asked for name in ("rival", "baseline", "worker"))
    assert outcomes(cli) == ["win", "loss", "tie", "tie"]
    assert (ranking(report, BASELINE)["mean"], ranking(report, RIVAL)["mean"]) == (0.5, 0.5)


def test_a_panel_is_averaged_and_a_judge_that_fails_in_one_order_counts_in_neither(cli, provider):
    fair = scripted_pairs(honest, lambda request: "good" if request.model == "rival" else "poor")

    def script(request):
        if request.model != "second":
            return fair(request)
        fails = number_of(request) == 1 and pair_in(request)[0] == "good"
        return "No idea." if fails else '{"reason": "It came first.", "winner": "A"}'

    provider.script = script

    cli("run", in_pairs(2, judge_model=[JUDGE, SECOND_JUDGE]))

    assert cli.sql("select score, orders_disagree from pairs order by task_id") == [
        {"score": 0.75, "orders_disagree": True},
        {"score": 1, "orders_disagree": False},
    ]


def test_stored_outputs_are_judged_in_pairs_without_a_subject_being_called(cli, provider):
    cli("run", in_pairs(tasks=tasks(4), pairwise=None, judge_model=None), code=0)
    provider.script = scripted_pairs(honest, None)
    provider.requests.clear()

    report = cli.json("rejudge", "latest", "--pairwise", "--judge-model", JUDGE)

    assert (provider.requests, outcomes(cli), ranking(report, RIVAL)["mean"]) == ([], ["tie"] * 4, 0.5)
