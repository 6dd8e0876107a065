"""A run in pairs, in the app and wherever else its trials are read."""

import json
from pathlib import Path

import pytest

from support.benchmarks import write_benchmark
from support.judges import by_merit, scripted_pairs
from support.web import HOSTILE, Page

pytestmark = pytest.mark.slow

NEW, BASE = "pure-new", "single-generator"


def test_a_task_shows_both_outputs_and_the_reasons_of_both_orders(paired):
    won, same, close = (paired.get("/runs/latest/task", task=task) for task in ("won", "same", "close"))
    trial = paired.get(close.link("The full trial"))

    assert won.texts("article/header/h2") == [f"{NEW} won against {BASE}"]
    assert won.texts("article//pre")[1] == f"Swim. {HOSTILE}"
    assert won.texts("div[@class='halves orders']/div") == [
        f"A is {NEW}, B is {BASE} The judge chose A, {NEW}. A reads better. {HOSTILE}",
        f"A is {BASE}, B is {NEW} The judge chose B, {NEW}. B reads better. {HOSTILE}",
    ]
    assert "No judge was asked. The two outputs are the same." in same.text
    assert ["The orders disagree" in page.text for page in (won, same, close, trial)] == [False, False, True, True]


def test_the_run_page_counts_the_pairs_and_history_says_what_their_score_is(paired):
    page = paired.get("/runs/latest")

    [row] = page.table("Wins, ties and losses")
    assert [cell.split()[-1] for cell in row[:5]] == [NEW, "1", "2", "1", "50%"]
    assert paired.get(page.link("The ties")).texts("tbody//a") == ["same", "close"]
    assert "the win rate against the baseline of the same run" in paired.get("/history").text


def test_the_task_list_is_narrowed_to_losses_or_to_orders_that_disagree(paired):
    every = paired.get("/runs/latest/tasks", subject=NEW)
    lost, close = (paired.get(every.link(words)) for words in ("With a loss", "The orders disagree"))

    assert (len(every.table("Tasks")), lost.texts("tbody//a"), close.texts("tbody//a")) == (4, ["lost"], ["close"])
    assert close.table("Tasks")[0][0].endswith("0 wins, 1 tie and 0 losses The orders disagree in 1")


def test_show_puts_the_outputs_side_by_side(paired, cli):
    shown = cli("show", "latest", "--task", "close", "--subject", NEW)
    [pair] = cli.json("show", "latest", "--task", "close", "--subject", NEW)[0]["pairs"]

    assert ["At 09:40.", "At twenty to ten."] in [list(map(str.strip, it.split("│"))) for it in shown.out.split("\n")]
    assert f"{NEW} tied with {BASE}. The orders disagree" in shown.words
    assert f"A is {BASE}, B is {NEW}. The judge chose A, {BASE}. A reads better." in shown.words
    assert (pair["outcome"], pair["ordersDisagree"], pair["rival"]["output"]) == ("tie", True, "At twenty to ten.")
    assert "lost 0.00 0-0-1 0 Question lost" in cli("show", "latest", "--losses", NEW).words


def test_the_report_file_has_pairs_as_its_examples(paired):
    page = Page(paired.client.get("/runs/latest/report.html").text)

    assert page.texts("article/header/h4") == [f"{NEW} lost to {BASE}", f"{NEW} won against {BASE}"]


def test_saved_queries_take_no_pair_for_a_missed_criterion(paired, cli):
    [row] = cli.sql("wins-and-losses")

    assert [row[key] for key in ("subject", "wins", "ties", "losses", "orders_disagreed")] == [NEW, 1, 2, 1, 1]
    assert cli.sql("most-missed-criteria") == cli.sql("hardest-tasks") == cli.sql("judge-disagreement") == []


def test_an_explanation_is_given_the_judges_reasons_with_the_candidates_letter(paired, cli, provider):
    cause = {"cause": "It gave the time.", "cases": [1], "quotation": "09:40 ferry"}
    provider.script = lambda request: json.dumps({"causes": [cause]})

    cli("explain", "latest", NEW)

    won = provider.requests[0].text
    assert "Note on the candidate: a win in a pair, as answer B. B reads better." in won
    assert not any(words in won for words in ("lost points", "Note on the baseline", NEW))


def test_a_gated_trial_is_also_shown_beside_its_output_in_the_reference(web, cli, provider):
    Path("broken.py").write_text("def answer(prompt):\n    raise ValueError('No ferry.')\n")
    file = write_benchmark(pairwise=True, subjects=[{"name": "mine", "function": "broken:answer"}])
    provider.script = scripted_pairs(by_merit(len), lambda request: "Old.")
    reference = cli.json("run", file)["runId"]
    provider.script = scripted_pairs(by_merit(len), lambda request: "Newer.")
    cli("run", file, "--against", reference)

    page = web.get("/runs/latest/task", task="t0", subject="mine")

    assert page.texts("article/header/h2") == [
        f"mine lost to {BASE}",
        "mine tied with the reference run",
        f"{BASE} won against the reference run",
    ]
    assert page.texts("article//pre")[-2:] == ["Newer.", "Old."]
    assert "No ferry." in page.texts("article//pre")[0]
