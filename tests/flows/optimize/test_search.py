import itertools
import json
import re
from pathlib import Path

import pytest

import worthit
from support import logs, wire
from support.benchmarks import check, write_benchmark
from support.judges import pair_in
from support.searches import LABELS, MARGIN, TASKS, is_hard, label, number_in, priced, usual_script, write_search

pytestmark = pytest.mark.slow

CASCADE = "cascade-flash+deep"


@pytest.fixture(autouse=True)
def scripted(provider):
    provider.script = usual_script


def setups(report):
    return {setup["name"]: setup for setup in report["search"]["setups"]}


def tasks_of(cli, subject):
    return {row["task_id"] for row in cli.sql(f"select task_id from trials where subject = '{subject}'")}


def test_a_cascade_is_found_from_stored_outputs_and_then_really_run_on_other_tasks(cli, provider):
    report = cli.json("optimize", write_search("flash", "deep", "tiny"), "--volume", 1_000_000)

    searched, confirming = tasks_of(cli, "flash"), tasks_of(cli, CASCADE)
    hard = {task for task in confirming if is_hard(int(task[1:]))}
    share = len(hard) / len(confirming)
    assert len(searched) == TASKS / 3
    assert not searched & confirming
    assert report["choice"] == f"Use flash and deep, and ask pro when they disagree ({share:.0%} of tasks)."
    saving = report["search"]["saving"]
    assert saving["share"] == pytest.approx(1 - 0.15 - share)
    assert saving["shareLow"] < saving["share"] < saving["shareHigh"]
    assert saving["usdPerTask"] == pytest.approx(0.002 * saving["share"])
    assert re.fullmatch(
        r"On \d+ tasks that played no part in the search, it is shown to be no more than 0.15 below pro\. It costs \d+%"
        r" less \(95% interval \d+% to \d+%\), which saves about \$[\d,]+ per 1,000,000 tasks\.",
        report["headline"],
    )
    assert len(provider.to("pro")) == len(searched) + len(confirming) + len(hard)
    assert len(tasks_of(cli, "tiny")) < len(searched) / 2
    found = setups(report)
    assert (found[CASCADE]["outcome"], found[CASCADE]["isEstimated"]) == ("confirmed", False)
    assert (found["flash"]["outcome"], found["flash"]["isEstimated"]) == ("too-low", False)
    assert found["cascade-flash+tiny"]["isEstimated"]
    assert report["checklist"]["publishable"]

    assert cli.json("report", "--volume", 1_000_000) | {"timing": None} == report | {"timing": None}
    assert {row["name"] for row in cli.sql("from setups")} == found.keys()
    assert cli.sql("select action, subject from decisions") == [{"action": "use", "subject": CASCADE}]
    assert {row["task_id"] for row in cli.sql("from ranked_trials")} == confirming
    full = cli("report", "--format", "markdown").out
    assert "cascade-flash+tiny (estimated)" in full
    assert re.search(r"1\.00 │ +★ +■", full)
    cli("report", "-o", "report.html")
    assert "Each set-up&#39;s score against its cost" in Path("report.html").read_text()
    assert "only against pro" in cli("report", "--baseline", "flash", code=2).err
    assert "nothing to resume" in cli("resume", "latest").err
    cli("export", "latest", "-o", "run.worthit")
    assert cli.json("import", "run.worthit", "--home", "other")["search"] == report["search"]


def test_one_model_is_sampled_twice_if_it_is_unsure_just_where_it_is_wrong(cli, provider):
    turns = {}

    def script(request):
        number = number_in(request)
        if request.model == "pro" or not is_hard(number):
            return label(number)
        return label(number, next(turns.setdefault(number, itertools.cycle([1, 2]))))

    provider.script = script

    report = worthit.optimize(write_search("flash"))

    assert report.choice.startswith("Use two samples of flash, and ask pro when they disagree")
    assert report.decision.subject == "cascade-flash-twice"


def test_the_cheapest_good_candidate_is_used_and_the_others_get_no_fresh_task(cli, provider):
    provider.script = lambda request: label(number_in(request))

    report = cli.json("optimize", write_search("mini", "flash"))

    assert (report["choice"], report["search"]["saving"]["share"]) == ("Use flash.", 0.95)
    assert report["headline"].endswith("It costs 95% less.")
    assert len(tasks_of(cli, "mini")) <= TASKS / 3 < len(tasks_of(cli, "flash")) < TASKS


def test_a_candidate_that_fails_a_rare_slice_is_passed_over_for_the_next(cli, provider):
    def is_rare(number):
        return number % 25 == 0

    def script(request):
        return label(number_in(request), request.model == "flash" and is_rare(number_in(request)))

    provider.script = script
    file = write_search("flash", "mini", count=600, category=lambda n: "legal" if is_rare(n) else "usual", max_calls=1)

    report = cli.json("optimize", file)

    assert report["choice"] == "Use mini."
    assert setups(report)["flash"]["outcome"] in ("weak-slice", "not-confirmed")


@pytest.mark.parametrize("seed", [2, 4])
def test_a_slice_that_neither_half_of_the_tasks_shows_to_fail_still_rules_a_finalist_out(cli, provider, seed):
    def script(request):
        return label(number_in(request), request.model == "flash" and number_in(request) % 25 == 0)

    provider.script = script
    file = write_search("flash", count=300, category=lambda n: "usual" if n % 25 else "legal", order_seed=seed)

    report = cli.json("optimize", file)

    assert (report["choice"], report["decision"]["weakSlices"]) == ("Keep pro.", ["legal"])
    assert report["headline"].endswith("but flash scored 0.00 in legal, where pro scored 1.00.")


def test_a_failure_on_too_few_tasks_to_tell_is_named(cli, provider):
    provider.script = lambda request: label(number_in(request), request.model == "flash" and number_in(request) < 3)

    report = cli.json("optimize", write_search("flash", category=lambda n: "legal" if n < 3 else "usual", max_calls=1))

    assert "But it scored 0.00 in legal, where pro scored 1.00, on too few tasks (3)" in report["headline"]


def test_a_dropped_connection_does_not_end_the_search(cli, provider):
    hangups = [wire.Hangup()]
    provider.script = lambda request: hangups.pop() if hangups and request.model == "pro" else usual_script(request)

    assert cli.json("optimize", write_search("flash", "deep"))["decision"]["subject"] == CASCADE


def test_a_cascade_whose_cheap_calls_fail_is_not_estimated_to_escalate(cli, provider):
    def script(request):
        if request.model == "deep" and is_hard(number_in(request)):
            return wire.Refuse(400, "This model's maximum context length is 8 tokens.", "context_length_exceeded")
        return usual_script(request)

    provider.script = script

    found = setups(cli.json("optimize", write_search("flash", "deep")))

    assert (found[CASCADE]["outcome"], found[CASCADE]["isEstimated"]) == ("too-low", True)


def test_a_key_that_holds_a_reason_is_left_out_when_two_replies_are_compared(cli, provider):
    def script(request):
        reason = f"As {request.model} sees it, case {len(provider.requests)} is plain"
        return json.dumps({"label": usual_script(request), "why": reason})

    provider.script = script
    checks = [[{"json_schema": {"type": "object"}}, {"contains": label(n)}] for n in range(TASKS)]
    tasks = [{"id": f"t{n}", "prompt": f"Message {n}", "checks": checks[n]} for n in range(TASKS)]

    report = cli.json("optimize", write_search("flash", "deep", tasks=tasks, margin=0.12))

    assert report["decision"]["subject"] == CASCADE


def test_nothing_is_confirmed_against_a_baseline_that_scores_nothing(cli, provider):
    provider.script = lambda request: "No idea."

    report = cli.json("optimize", write_search("flash"))

    assert report["choice"] == "Keep pro."
    assert "so any set-up would be within the margin" in report["headline"]
    assert "A cascade finds no answer in many outputs" in check(report, "search")["message"]
    assert len(provider.to("pro")) == TASKS / 3


def test_a_ceiling_does_not_end_a_search_that_has_no_finalist_yet(cli, provider):
    def script(request):
        is_wrong = request.model == "flash" and len(provider.to("flash")) in (1, 2, 3)
        return label(number_in(request), is_wrong)

    provider.script = script

    stopped = cli.json("optimize", write_search("flash", max_calls=1), "--max-cost", 0.03, code=3)

    assert "The run stopped during the search" in stopped["headline"]
    assert cli.json("resume", "latest", "--max-cost", 5)["choice"] == "Use flash."


def test_logged_calls_go_to_no_provider_that_the_file_does_not_name(cli, provider):
    logs.write_log(logs.sorted_messages(TASKS))
    keys = {"tasks": {"logs": "traffic.jsonl"}, "margin": MARGIN, "judge_model": None, "models": {}}

    refused = cli("optimize", write_benchmark(**keys, model=None), code=2)
    allowed = cli.json("optimize", write_benchmark(**keys, model="openai/gpt-5.4"), "--dry-run")

    assert "add `model: openai/gpt-5.4`" in refused.err
    assert not provider.requests
    assert (allowed["problems"], [it["provider"] for it in allowed["recipients"]]) == ([], ["openai"])


def test_with_nothing_confirmed_the_baseline_is_kept_and_the_nearest_is_named(cli, provider):
    provider.script = lambda request: label(number_in(request), request.model != "pro" and number_in(request) % 9 == 0)

    report = cli.json("optimize", write_search("flash", max_calls=1))

    search = report["search"]
    assert (report["choice"], report["decision"]["challenger"], search["saving"]) == ("Keep pro.", "flash", None)
    assert search["moreUsd"] == pytest.approx(search["moreTasks"] * 0.0021)
    assert re.search(
        r"The nearest is flash, .* About [\d,]+ more tasks and \$[\d.]+ would settle whether", report["headline"]
    )


def test_a_search_in_which_all_are_plainly_worse_ends_early(cli, provider):
    report = cli.json("optimize", write_search("tiny"))

    assert (report["status"], report["choice"]) == ("complete", "Keep pro.")
    assert report["headline"].endswith("for 99% less, but that is plainly too low.")
    assert len(provider.to("pro")) < TASKS / 6
    assert {row["status"] for row in report["checklist"]["checks"]} == {"pass"}
    assert "ran only in the search" in cli("show", "latest", "--losses", "tiny", code=2).err
    assert "The nearest is tiny" in cli("report", "--format", "html").out


def test_a_slow_set_up_is_ruled_out(cli, provider):
    def script(request):
        return wire.Say(label(number_in(request)), delay=3 * (request.model == "flash" and number_in(request) % 3 == 0))

    provider.script = script

    report = cli.json("optimize", write_search("flash", "mini", max_calls=1), "--max-latency", 2.5)

    assert report["choice"] == "Use mini."
    assert setups(report)["flash"]["outcome"] == "too-slow"


def test_the_search_leaves_half_of_the_ceiling_and_a_resume_finishes_the_confirmation(cli, provider):
    stopped = cli.json("optimize", write_search("flash", "deep"), "--max-cost", 0.15, code=3)
    paid = len(provider.requests)

    report = cli.json("resume", "latest", "--max-cost", 5)

    assert "The ceiling cut the search short" in stopped["headline"]
    assert stopped["search"]["searchedTasks"] < TASKS / 3
    assert stopped["runSpend"]["costUsd"] <= 0.15 + 0.005
    assert (stopped["choice"], check(stopped, "complete")["status"]) == ("Keep pro.", "warn")
    assert report["decision"]["subject"] == CASCADE
    assert paid < len(provider.requests) == cli.value("select count(*) from calls")


def test_a_run_that_stops_in_its_first_round_decides_nothing_and_resumes(cli, provider):
    provider.script = lambda request: wire.Refuse(401) if len(provider.requests) > 12 else usual_script(request)
    stopped = cli.json("optimize", write_search("flash", "deep"), code=3)
    provider.script = usual_script

    assert (stopped["choice"], stopped["decision"]["action"]) == (None, "undecided")
    assert cli.json("resume", "latest")["decision"]["subject"] == CASCADE


def test_workers_reach_the_same_answer(cli):
    alone, shared = (cli.json("optimize", write_search("flash", "deep"), "--workers", count) for count in (1, 2))

    assert shared["decision"]["subject"] == alone["decision"]["subject"] == CASCADE
    assert setups(shared)[CASCADE]["tasks"] == setups(alone)[CASCADE]["tasks"]


def test_after_new_scores_fail_the_winner_a_resume_tests_the_next_finalist(cli, provider):
    provider.script = lambda request: "Thanks.\n" * (request.model != "flash") + f"Answer: {label(number_in(request))}"
    file = write_search("flash", "mini", max_calls=1)
    assert cli.json("optimize", file)["choice"] == "Use flash."
    stricter = json.loads(Path(file).read_text())
    for task in stricter["tasks"]:
        task["checks"].append({"contains": "Thanks"})
    Path(file).write_text(json.dumps(stricter))

    assert cli.json("rejudge", "latest", "--benchmark", file, "--promote")["choice"] == "Keep pro."
    assert cli.json("resume", "latest")["choice"] == "Use mini."


def test_a_logged_baseline_costs_nothing_and_its_model_takes_the_escalations(cli, provider):
    def script(request):
        return usual_script(request) if request.model != "gpt-5.4" else label(number_in(request))

    provider.script = script
    logs.write_log([logs.pair(f"c{n}", f"Message {n}", label(n), request={"temperature": 0}) for n in range(TASKS)])
    subjects = [{"model": "openai/flash"}, {"model": "openai/deep"}]
    keys = {"subjects": subjects, "models": priced("flash", "deep"), "margin": MARGIN, "model": None}

    report = cli.json("optimize", write_benchmark(tasks={"logs": "traffic.jsonl"}, judge_model=None, **keys))

    assert re.match(r"Use (flash and deep|deep and flash), and ask gpt-5.4 when they disagree", report["choice"])
    assert "no more than 0.15 below the logged answers" in report["headline"]
    assert "agreement with the logged answers" in report["headline"]
    assert report["agreement"]["setApartTasks"] == 0
    assert all(is_hard(number_in(request)) for request in provider.to("gpt-5.4"))
    assert {request.body.get("temperature") for request in provider.to("flash")} == {0}


def test_open_ended_tasks_are_searched_in_pairs_without_cascades(cli, provider):
    def script(request):
        if not request.schema:
            return "A poor reply" if request.model == "tiny" else f"Good, by {request.model:5}"
        a, b = ("Good" in text for text in pair_in(request))
        return json.dumps({"reason": "So.", "winner": "tie" if a == b else "A" if a else "B"})

    provider.script = script
    tasks = [{"id": f"t{n}", "prompt": f"Message {n}"} for n in range(TASKS)]
    models = priced("pro", "flash", "tiny", "mini")

    ended = cli(
        "optimize", write_search("flash", "tiny", tasks=tasks, pairwise=True, judge_model="openai/mini", models=models)
    )

    assert ended.out.startswith("Use flash. On ")
    assert "No cascade is considered, because most tasks have no label" in ended.words


def test_proposed_models_that_the_account_lacks_are_left_out(cli, provider):
    file = write_search(model="openai/gpt-5.5", models={}, max_calls=1)
    planned = cli.json("optimize", file, "--dry-run")
    lacking, *others = dict.fromkeys(row["model"] for row in planned["subjects"][::-1] if row["model"])
    lacking = next(model for model in (lacking, *others) if model != "openai/gpt-5.5").removeprefix("openai/")
    assert not provider.requests

    def script(request):
        return (
            wire.Refuse(404, "No such model.", "model_not_found") if request.model == lacking else usual_script(request)
        )

    provider.script = script

    report = cli.json("optimize", file)

    assert report["decision"]["action"] == "use"
    assert lacking in check(report, "search")["message"]
    assert len(provider.to(lacking)) <= 2
    assert planned["minCalls"] / 2 < len(provider.requests) < planned["maxCalls"]
    assert {request.model for request in provider.requests} <= {
        row["model"][7:] for row in planned["subjects"] if row["model"]
    }


def test_a_dry_run_lists_the_candidates_and_bounds_the_run(cli, provider):
    file = write_search("flash", "deep")
    planned = cli.json("optimize", file, "--dry-run")
    assert not provider.requests

    report = cli.json("optimize", file)

    assert planned["search"].startswith("The baseline is pro. The candidates are flash and deep.")
    assert planned["minCalls"] <= len(provider.requests) <= planned["maxCalls"]
    assert planned["minCostUsd"] <= report["totalCostUsd"] <= planned["maxCostUsd"]


@pytest.mark.parametrize(
    ("keys", "flags", "words"),
    [
        ({"count": 50}, [], "has 50 tasks, which is too few to confirm any saving"),
        ({"margin": None, "count": 150}, [], "within the margin of 0.05"),
        ({}, ["--margin", 0], "Raise `margin`"),
        ({}, ["--max-latency", 0], "must be a number of seconds above 0"),
        ({"model": None}, [], "doesn't say what you run today"),
        ({"baseline": False}, [], "doesn't say what you run today"),
        ({"models": priced("pro")}, [], "openai/flash has no known price"),
        ({}, ["--price", "openai/pro=0,0"], "pro costs nothing"),
        ({"subjects": []}, [], "not on litellm's price list"),
    ],
)
def test_a_search_that_can_show_nothing_is_refused_before_spending(cli, provider, keys, flags, words):
    assert words in cli("optimize", write_search("flash", **keys), *flags, code=2).words
    assert not provider.requests


def test_related_tasks_are_never_split_between_the_search_and_the_confirmation(cli, provider):
    provider.script = lambda request: label(number_in(request))
    tasks = [
        {
            "id": f"t{n}",
            "prompt": f"Message {n}",
            "group": f"g{n // 2}",
            "expected": label(n),
            "checks": [{"label": LABELS}],
        }
        for n in range(2 * TASKS)
    ]

    report = cli.json("optimize", write_search("flash", tasks=tasks))

    searched, ranked = (
        {int(row["task_id"][1:]) // 2 for row in cli.sql(f"from {view}")}
        for view in ("set_apart_tasks", "ranked_trials")
    )
    assert report["choice"] == "Use flash."
    assert searched
    assert not searched & ranked
