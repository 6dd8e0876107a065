"""Every stored trial can be reached and read, whether or not a figure counts it."""

from dataclasses import replace

from support.scored_runs import MISSING, REJECTED, scored_run
from support.web import record
from worthit.spec.secrets import Secrets
from worthit.stages.generate.tool_log import RESULT_CHARACTERS, ToolLog
from worthit.warehouse.details import Details
from worthit.warehouse.records import AttemptRecord


def test_trials_that_no_mean_counts_are_listed_first_and_lead_to_their_pages(web, home):
    scores = {"base": [[1], [1], [0], [1]], "mine": [[1], [None], [MISSING], [REJECTED]]}
    record(home, scored_run(scores, categories=("x", "y")))
    run = web.get("/runs/run")

    listed = web.get(run.link("All trials"))

    assert listed.table("Trials") == [
        ["mine on t1, repetition 1", "unscored", "No, it has no score"],
        ["base on t2, repetition 1", "0.00", "No, another subject lacks this repetition"],
        ["base on t3, repetition 1", "1.00", "No, another subject lacks this repetition"],
        ["mine on t3, repetition 1", "unscored", "No, it did not finish"],
        ["base on t0, repetition 1", "1.00", "Yes"],
        ["mine on t0, repetition 1", "1.00", "Yes"],
        ["base on t1, repetition 1", "1.00", "Yes"],
    ]
    assert "It was rejected." in web.get(listed.link("mine on t3")).text
    of_the_cell = web.get(run.link("mine in y has no score")).table("Trials")
    assert [row[0] for row in of_the_cell] == ["mine on t1, repetition 1", "mine on t3, repetition 1"]
    assert run.link("1 unscored").startswith("/runs/run/trials?subject=mine")


def test_an_arena_that_was_cancelled_in_its_first_pass_leads_to_its_logs(web, home, cli):
    log = f"The first line.\n{'x' * 60_000}\nAssertionError: the last line."
    run = scored_run({"lean": [[1], [MISSING]], "full": [[MISSING]] * 2}, kind="arena", baseline="lean")
    details = Details(exit_code=0, verify_output=log).stored()
    record(home, [replace(it, details=details) if isinstance(it, AttemptRecord) else it for it in run], "stopped")

    page, printed = web.get("/runs/run"), cli("report").words

    assert page.table("Tasks") == [[task, "none counted", "none counted"] for task in ("t0", "t1")]
    assert "0 of 0" not in page.text + printed and "To read every trial" in printed
    assert "No trial is counted." in page.text and "did not pass" not in page.text + printed
    assert "t1" not in page.texts("a")
    for shown in (web.get(page.link("t0")).text, cli("show").words):
        assert "The first line." in shown and "the last line." in shown and "x" * 20_000 not in shown


def test_the_saved_report_has_the_end_of_a_long_output_and_tags_only_the_reference(web, home, cli):
    output = f"The beginning. {'x' * 30_000} The answer."
    run = scored_run({"base": [[1]], "pure-other": [[0]], "pure-unscored": [[None]]})
    record(home, [replace(it, output=output) if isinstance(it, AttemptRecord) else it for it in run])

    saved = web.get("/runs/run/report.html")

    assert {(it[:14], it[-11:]) for it in saved.texts("pre[@aria-label='Output']")} == {(output[:14], "The answer.")}
    assert f"The beginning and the end of {len(output):,} characters." in saved.text
    assert [row[0] for row in saved.table("Scorecard")] == ["base baseline", "pure-other", "pure-unscored"]
    rows = [line.split() for line in cli("report", "--full").out.splitlines()]
    assert {row[0] for row in rows if row[-1:] == ["baseline"] and row[0].startswith(("base", "pure-"))} == {"base"}


def test_a_long_result_of_a_tool_is_stored_with_its_end():
    log = ToolLog(Secrets())
    log.add_streamed("Bash", {"command": "pytest"}, f"collected {'.' * 9000} 1 failed", lambda text: text)
    [use] = log.uses
    assert (use.result[:9], use.result[-8:], len(use.result)) == ("collected", "1 failed", RESULT_CHARACTERS)
