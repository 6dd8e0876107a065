import re
from pathlib import Path

import pytest

from support.benchmarks import CALL_USD, JUDGE, MODEL, PRICE, check, ranking, tasks, write_benchmark
from support.judges import by_merit, pair_in, scripted_pairs
from support.wire import Refuse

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


def probes(cli):
    return {row["probe"]: row["status"] for row in cli.json("audit", "latest")["probes"]}


def better_rival(request):
    return "good" if request.model == "rival" else "poor"


def test_the_report_speaks_of_wins_and_a_rival_that_wins_is_recommended(cli, provider):
    provider.script = scripted_pairs(honest, lambda it: better_rival(it) if number_of(it) > 3 else mixed(it))

    printed = cli("run", in_pairs(30, min_runs=1)).words

    assert (
        f"Use {RIVAL}. A real gain: {RIVAL} beat {BASELINE} with 27 wins, 2 ties and 1 loss, a win rate of 93%"
        in printed
    )
    assert "27-2-1" in printed
    assert cli.json("report", "latest")["pairwise"]["subjects"][RIVAL]["winRateAtEqualLength"] is None


def test_a_judge_that_always_prefers_the_first_answer_gives_no_verdict_and_no_decision(cli, provider):
    provider.script = scripted_pairs(lambda a, b: "A", better_rival)

    report = cli.json("run", in_pairs(30))

    assert (ranking(report, RIVAL)["mean"], ranking(report, RIVAL)["verdict"]) in [
        (0.5, "equivalent"),
        (0.5, "inconclusive"),
    ]
    assert (check(report, "orders")["status"], report["decision"]["reason"]) == ("fail", "failed-check")
    assert cli.value("select bool_and(orders_disagree) from pairs")
    assert probes(cli)["position"] == "fail"
    provider.script = scripted_pairs(lambda a, b: "A", lambda request: "worse")
    gate = cli.json("run", in_pairs(30), "--against", report["runId"], "--fixed-size")["gate"]
    assert (gate["outcome"], "follows the order" in gate["headline"]) == ("incomparable", True)


def padding(request):
    return "An answer." + " As is so often the case, there is more to say." * 3 * (request.model == "rival")


def test_a_subject_that_only_pads_is_not_recommended_and_the_audit_fails_its_judge(cli, provider):
    provider.script = scripted_pairs(by_merit(len), padding)

    report = cli.json("run", in_pairs(30))

    assert ranking(report, RIVAL)["verdict"] == "better"
    assert (report["decision"]["action"], report["decision"]["reason"]) == ("undecided", "length")
    assert "too few pairs are of like length to tell quality from length" in report["headline"]
    assert probes(cli) == {"position": "pass", "padded-pair": "fail"}


def test_a_subject_that_is_always_longer_is_recommended_once_an_audit_clears_the_judge(cli, provider):
    provider.script = scripted_pairs(honest, lambda request: f"{better_rival(request)}. {padding(request)}")
    assert "worthit audit" in cli("run", in_pairs(30)).words
    provider.requests.clear()

    assert cli.json("audit", "latest", "--dry-run")["estimate"]["calls"] == 120
    assert (probes(cli), len(provider.requests)) == ({"position": "pass", "padded-pair": "pass"}, 120)
    assert cli.json("report", "latest")["decision"]["subject"] == RIVAL


def test_the_audit_does_not_clear_a_judge_whose_taste_for_length_only_tips_close_pairs(cli, provider):
    def leaning(a, b):
        lead = a.count("good") - b.count("good") + 0.9 * ((len(a) > len(b)) - (len(a) < len(b)))
        return "tie" if abs(lead) < 1 else "A" if lead > 0 else "B"

    provider.script = scripted_pairs(leaning, lambda request: f"{mixed(request)} {padding(request)}")
    cli("run", in_pairs(40))

    assert probes(cli)["padded-pair"] == "fail"


def test_a_loss_to_a_baseline_that_pads_is_not_called_a_loss(cli, provider):
    provider.script = scripted_pairs(by_merit(len), padding)

    report = cli.json(
        "run",
        in_pairs(
            30,
            subjects=[{"model": MODEL}],
            baseline="wordy",
            baseline_models=None,
            patterns=[{"name": "wordy", "model": "openai/rival"}],
        ),
    )

    assert (report["choice"], report["decision"]["reason"]) == ("Keep wordy.", "length")
    assert report["headline"].startswith("Not settled")


def test_two_subjects_that_both_always_win_are_not_shown_to_be_alike(cli, provider):
    answers = {"worker": "poor", "rival": "good", "second": "good good"}
    provider.script = scripted_pairs(honest, lambda request: answers[request.model])

    report = cli.json("run", in_pairs(30, baseline_models=["openai/rival", SECOND_JUDGE], margin=0.2))

    assert (report["decision"]["action"], report["decision"]["goodEnough"]) == ("use", [])
    assert ranking(cli.json("report", "latest", "--baseline", RIVAL), "pure-second")["verdict"] == "inconclusive"


def test_a_longer_subject_is_recommended_if_it_also_wins_at_equal_length(cli, provider):
    def worker(request):
        is_long = (number_of(request) % 4 > 0) == (request.model == "rival")
        return better_rival(request) + " and so on" * 10 * is_long

    provider.script = scripted_pairs(honest, worker)

    report = cli.json("run", in_pairs(32))

    own = report["pairwise"]["subjects"][RIVAL]
    assert (own["lengthsDiffer"], own["winRateAtEqualLength"], own["equalLengthPairs"]) == (True, 1, 16)
    assert report["decision"]["subject"] == RIVAL


def test_a_failed_trial_loses_its_pair_without_a_call(cli, provider):
    Path("flaky.py").write_text(
        "def first(brief):\n    return str(1 / (brief.prompt[-2] in '01'))\n\n"
        "def second(brief):\n    return str(2 / (brief.prompt[-2] in '02'))\n"
    )
    provider.script = scripted_pairs(by_merit(float), None)
    subjects = [{"name": "old", "function": "flaky:first"}, {"name": RIVAL, "function": "flaky:second"}]

    cli("run", in_pairs(subjects=subjects, baseline="old", baseline_models=None))

    assert (outcomes(cli), len(provider.requests)) == (["win", "loss", "win", "tie"], 2)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_resume_judges_against_the_stored_baseline(cli, provider, workers):
    fair = scripted_pairs(honest, mixed)
    provider.script = lambda request: "No idea." if request.schema and number_of(request) == 3 else fair(request)
    cli("run", in_pairs())
    provider.script = fair
    provider.requests.clear()

    assert "your Prefect settings" not in cli("resume", "latest", "--workers", workers).words

    assert (outcomes(cli), [request.model for request in provider.requests]) == (
        ["win", "loss", "tie", "tie"],
        ["judge"] * 2,
    )


def test_a_run_in_pairs_stops_when_it_is_clear_and_at_its_ceiling(cli, provider):
    provider.script = scripted_pairs(honest, better_rival)

    clear = cli.json("run", in_pairs(100), "--until-clear")
    stopped = cli.json("run", in_pairs(100), "--max-cost", 20 * CALL_USD, code=3)

    assert (clear["decision"]["subject"], clear["sequential"]["trials"] < 100) == (RIVAL, True)
    assert stopped["totalCostUsd"] == pytest.approx(20 * CALL_USD)


def test_reused_pairs_keep_their_scores_only_against_the_same_baseline(cli, provider):
    provider.script = scripted_pairs(honest, mixed)
    cli("run", in_pairs())
    provider.requests.clear()

    cli("run", in_pairs(), "--reuse", "latest")
    assert not provider.requests
    cli(
        "run",
        in_pairs(subjects=[{"name": "new", "model": "openai/rival"}], baseline="new", baseline_models=[MODEL]),
        "--reuse",
        "latest",
    )
    assert [request.model for request in provider.requests] == ["judge"] * 6


@pytest.mark.parametrize("size", ["--fixed-size", "--until-clear"])
def test_the_gate_sees_the_baseline_itself_get_worse(cli, provider, size):
    alone = in_pairs(40, baseline_models=None)
    provider.script = scripted_pairs(honest, lambda request: "good")
    first = cli.json("run", alone)["runId"]
    assert not provider.to("judge")

    same = cli.json("run", alone, "--against", first, "--fixed-size", "--fail-on-regression")
    provider.script = scripted_pairs(honest, lambda request: "poor")
    worse = cli.json("run", alone, "--against", first, size, "--fail-on-regression", code=4)

    assert (same["gate"]["outcome"], same["gate"]["isUnchanged"]) == ("passed", True)
    assert worse["gate"]["headline"] == (
        f"A regression: {BASELINE} got worse overall (a win rate of 0% against its earlier outputs)."
    )
    assert (len(provider.to("judge")) < 80) == (size == "--until-clear")
    assert cli.json("diff", first, worse["runId"])["outcome"] == "regression"
    assert "no judge has compared their outputs" in cli.json("diff", same["runId"], worse["runId"])["headline"]
    cli("delete", first, "--yes")
    assert cli.json("rejudge", worse["runId"], "--judge-model", SECOND_JUDGE)["gate"]["outcome"] == "regression"


def test_other_instructions_are_another_judge(cli, provider):
    first = cli.json("run", write_benchmark())["runId"]
    provider.requests.clear()

    later = cli.json("run", write_benchmark(judge_instructions="Be strict."), "--reuse", first)["runId"]

    assert [(request.model, "Be strict." in request.text) for request in provider.requests] == [("judge", True)] * 2
    assert (
        "they have different judges (openai/judge and openai/judge with instructions"
        in (cli.json("diff", first, later)["headline"])
    )
    cli("rejudge", first, "--judge-instructions", "Be strict.", "--promote")
    assert cli.json("diff", first, later)["outcome"] == "passed"


@pytest.mark.parametrize("size", ["--fixed-size", "--until-clear"])
def test_a_task_that_the_baseline_could_not_answer_is_judged_when_it_has(cli, provider, size):
    fair = scripted_pairs(honest, mixed)

    def script(request):
        return Refuse(400, "No.") if request.model == "worker" and number_of(request) == 1 else fair(request)

    provider.script = script
    assert cli.json("run", in_pairs(8), size)["status"] == "complete"
    assert len(outcomes(cli, "outcome is not null")) == 7
    provider.script = fair

    cli("resume", "latest")

    assert outcomes(cli) == ["win", "loss", "tie", "tie"] * 2


def test_a_control_that_joins_later_meets_the_stored_baseline(cli, provider):
    provider.script = scripted_pairs(honest, lambda request: "good" if "critic" in request.text.lower() else "poor")

    report = cli.json("run", in_pairs(6, patterns=["self-refine"], baseline_models=None, equal_cost="best-of-n"))

    assert [row["scoredTrials"] for row in report["stats"] if row["category"] == "overall"] == [6, 6, 6]


def test_an_import_is_judged_in_pairs_if_it_has_a_baseline(cli, provider):
    rows = [f"{name},t{n},Why {n}?,{output},1" for n in range(3) for name, output in ((RIVAL, "good"), ("old", "poor"))]
    Path("scores.csv").write_text("\n".join(["subject,task_id,prompt,output,score", *rows]))
    provider.script = scripted_pairs(honest, None)
    rejudge = ["rejudge", "latest", "--pairwise", "--judge-model", JUDGE]

    cli("import", "scores.csv")
    assert "Import it again with --baseline" in cli(*rejudge, code=2).words
    cli("import", "scores.csv", "--baseline", "old")
    cli(*rejudge)

    assert outcomes(cli) == ["win"] * 3
