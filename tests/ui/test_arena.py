import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import worthit
from support.agents import is_held, order_of_trials, task, trial_folders
from support.cli import finish, wait_until
from worthit.spec.errors import InputError


@pytest.fixture
def preview(web, manifest):
    return lambda **form: web.post(
        "/benchmarks/preview", **{"manifest": str(manifest), "left": "lean", "right": "full", "runs": "2"} | form
    )


def ended(web, arena):
    wait_until(lambda: web.client.get(f"{arena.path}/progress").status_code == 204)
    return web.get(arena.path)


def test_the_form_offers_the_manifests_configurations(web, manifest):
    page = web.post("/benchmarks", manifest=str(manifest))
    assert page.texts("select[@name='left']/option") == ["current", "full", "lean", "bare"]
    assert web.get("/benchmarks").texts("select[@name='right']/option[@selected]") == ["full"]


def test_a_mistake_is_named_and_the_form_keeps_what_was_typed(preview):
    mistakes = {
        'The field "Repetitions for each side" should be a whole number, not "2.5"': {"runs": "2.5"},
        'No configuration is called "leen"': {"left": "leen"},
        "missing.json": {"manifest": "missing.json"},
        "Name a manifest": {"manifest": "a\0b"},
        'The field "Budget per trial, in USD" should be greater than 0': {"budget": "-1"},
        'The field "Ceiling on the whole run, in USD" should be': {"max_cost": "nan"},
        'The field "Name" is also the report': {"name": "a/b"},
    }
    for message, form in mistakes.items():
        page = preview(model="my-model", **form)
        assert message in page.texts("p[@role='alert']")[0]
        [model] = page.all("div[@class='field']/input[@name='model']")
        assert model.get("value") == "my-model" and page.texts("select[@name='right']/option[@selected]") == ["full"]


def test_messages_name_fields_in_the_place_of_flags(preview, repository, unsandboxed):
    page = preview(runs="1")
    assert 'Or tick "If there is no sandbox, run with my own permissions" to run them' in page.text
    assert 'accept one repetition with 1 in the field "Minimum repetitions".' in page.text

    repository.manifest(task("--model", rubric=["Is tidy"]))
    assert preview().texts("p[@role='alert']") == [
        'Error The task "--model" has a rubric, which needs a judge. Name one with the field "Judge, for tasks with a'
        ' rubric".'
    ]


@pytest.mark.slow
def test_what_was_previewed_runs_once_and_only_on_confirming(web, preview, repository, home, cli):
    arena = preview(model="m", effort="high", budget="1", max_cv="10", tags="a, b,")
    assert "4 trials" in arena.text and repository.head in arena.text and "cat answer.txt" in arena.text
    web.get(f"{arena.path}/start", 405)
    assert "Confirm and start" in web.get(arena.path).text and not home.exists()

    repository.commit({"full.md": "Changed after the preview.\n"})
    repository.manifest(task("other"))
    with ThreadPoolExecutor(4) as clicks:
        list(clicks.map(lambda _: web.post(f"{arena.path}/start"), range(4)))
    report = ended(web, arena)
    assert web.post(f"{arena.path}/start").path == report.path
    assert len(order_of_trials(cli)) == 4
    assert {json.loads(it["options"])["effort"] for it in cli.sql("from subjects")} == {"high"}
    assert cli.value("select tags from runs") == ["a", "b"]

    assert report.texts("p[@class='sentence']")[0].startswith("Winner: right (full).")
    assert "This win may be chance" in report.text
    assert report.table("Sides")[0] == ["Success rate", "0% 0 of 2", "100% 2 of 2"]
    assert "Warning repetitions" in report.texts("section[@id='checklist']")[0]
    assert web.get("/benchmarks").link("lean-vs-full") == report.path

    lean, full = web.get(report.link("answer")).texts("article")
    assert "It changed no file" in lean and "answer.txt: No such file" in lean
    assert "+<i>42</i>" in full and "<b>working</b>" in full
    assert "+<i>42</i>" in web.get(f"{report.path}/report.html").text


@pytest.mark.slow
def test_an_arena_can_be_cancelled_and_holds_others_back_until_then(web, preview, signals, machine, cli, manifest):
    (signals / "hold").touch()
    arena, second = preview(), preview(name="second")
    web.post(f"{arena.path}/start")
    wait_until(lambda: is_held(signals))
    assert all("Cancel the arena" in web.get(it).text for it in (arena.path, "/benchmarks", "/runs/latest"))
    assert "is still running" in web.post(f"{second.path}/start").text
    for command in (["arena", "--left", "lean", "--right", "full"], ["run"]):
        refused = cli("bench", *command, "--tasks", manifest, "--yes", "--home", "other", code=2)
        assert f'The arena "lean-vs-full" (PID {os.getpid()}) is still running' in refused.err
    with pytest.raises(InputError, match="is still running"):
        worthit.bench_run(manifest, config="full")
    web.post(f"{arena.path}/cancel")
    report = ended(web, arena)
    assert "Status Stopped" in report.text and "No winner" in report.text
    assert len(order_of_trials(cli)) == 1 and not trial_folders(machine)
    assert "Confirm and start" in web.get(second.path).text


def test_a_run_of_one_configuration_has_a_page_too(web, manifest):
    report = worthit.bench_run(manifest, config="full")
    page = web.get(f"/runs/{report.run_id}")
    assert page.table("Sides")[0] == ["Success rate", "100% 1 of 1"]
    trial = web.get(web.get(page.link("answer")).link("The full trial"))
    assert "Exit code 0" in trial.text and "Verify output <i>42</i>" in trial.text


def test_a_preview_with_a_problem_cannot_start(web, preview, repository, home):
    repository.manifest({"id": "a", "prompt": "Do it.", "verify": {"command": "true"}}, agent="claude")
    page = web.post(f"{preview().path}/start")
    assert "It can't start" in page.text and "Confirm and start" not in page.text
    assert not home.exists()


def test_without_a_sandbox_an_arena_needs_to_be_allowed(preview, unsandboxed):
    assert "there is no sandbox" in (refused := preview().text) and "Confirm and start" not in refused
    assert "Confirm and start" in preview(allow_unsandboxed="true").text


def test_an_unknown_preview_starts_nothing(web):
    assert "no longer available" in web.post("/benchmarks/0123/start", 404).text


def test_two_configurations_that_stop_when_it_is_clear_make_a_study_of_one_repetition(web, preview):
    untouched = web.get("/benchmarks").all("input[@name='runs']")[0].get("value")
    page = preview(until_clear="true", runs=untouched)
    assert "Each configuration stops once its verdict is clear" in page.text and "× 1 repetition ×" in page.text
    assert "× 3 repetitions ×" in preview(runs=untouched).text


@pytest.mark.slow
def test_further_configurations_make_a_study_with_the_ordinary_report(web, preview):
    study = preview(more=["current", "full"], jobs="2")
    assert "6 trials" in study.text and "2 at a time" in study.text
    assert [box.get("value") for box in web.get(study.link("Back to the form")).all("input[@checked]")] == [
        "current",
        "full",
    ]
    web.post(f"{study.path}/start")
    report = ended(web, study)
    assert "no other configuration was shown to beat lean" in report.text and "under load" in report.text
    assert web.get("/benchmarks").link("lean-vs-full-vs-current") == report.path


@pytest.mark.slow
def test_an_arena_in_a_terminal_holds_others_back_until_that_closes(web, preview, manifest, signals, machine, cli):
    (signals / "hold").touch()
    command = ["bench", "arena", "--tasks", manifest, "--left", "lean", "--right", "full", "--yes"]
    window, terminal = os.openpty()
    process, arena = cli.start(*command, stdout=terminal, stderr=terminal), preview()
    os.close(terminal)
    wait_until(lambda: is_held(signals), process=process)

    page = web.post(f"{arena.path}/start")
    for text in (page.text, cli(*command, code=2).err):
        assert f"(PID {process.pid}) is still running" in text
    assert "Confirm and start" not in page.text

    os.close(window)
    process.send_signal(signal.SIGHUP)
    assert finish(process).code == 3
    assert [it["status"] for it in cli.json("runs")] == ["stopped"] and not trial_folders(machine)
    assert "Confirm and start" in web.get(arena.path).text


def test_an_arena_that_crashed_holds_nothing_back(preview, machine):
    (left := machine / "tmp" / "worthit-running-arena-crashed").write_text('The arena "old" (PID 1)')
    assert "Confirm and start" in preview().text and not left.exists()
