"""Logs that lm-evaluation-harness wrote of a model that is right, `good`, and of one that is wrong, `bad`."""

import shutil
from pathlib import Path

import pytest

from support.benchmarks import stat
from worthit import InputError
from worthit.readers.importers import read_scores

LOGS = Path(__file__).with_name("samples") / "lm-eval-kinds"


def samples(*tasks):
    return [path for model in ("good", "bad") for task in tasks for path in LOGS.glob(f"{model}/samples_{task}_*")]


def test_with_a_metric_that_should_be_low_the_better_model_wins(cli):
    ended = cli("import", *samples("errors"), "--format", "json")

    assert (stat(ended.json, "good")["mean"], stat(ended.json, "bad")["mean"]) == (1, 0)
    assert 'A lower "error_rate" is better in errors, so the score is 1 minus its value.' in ended.err


def test_without_the_summary_only_a_metric_of_known_direction_is_imported(tmp_path):
    [errors, plain, *_] = (Path(shutil.copy(path, tmp_path)) for path in samples("errors", "plain"))

    assert [score.score for score in read_scores(plain)] == [1, 1]
    with pytest.raises(InputError, match=r'whether a higher "error_rate" is better. Keep the results_\*.json'):
        read_scores(errors)


@pytest.mark.parametrize("metric", ["exact_match", "exact_match,flexible", "exact_match,none"])
def test_a_metric_covers_each_task_that_has_it_under_any_filter(metric):
    scores = read_scores(*samples("plain", "sums"), metric=metric)

    assert [score.category for score in scores if score.subject == "good"] == ["plain"] * 2 + ["sums"] * 4


@pytest.mark.parametrize(("metric", "on_the_wordy_answer"), [("exact_match", 0), ("exact_match,flexible", 1)])
def test_the_first_filter_counts_unless_another_is_named(metric, on_the_wordy_answer):
    scores = read_scores(*LOGS.parent.glob("lm-eval/small/*"), metric=metric)

    assert {score.output: score.score for score in scores}["It is 6, I think."] == on_the_wordy_answer


def test_the_import_says_which_filter_it_took_and_which_tasks_lack_the_metric(cli):
    ended = cli("import", *samples("plain", "sums", "word"), "--metric", "exact_match", "--format", "json")

    assert ended.json["categories"] == ["plain", "sums"]
    assert "the first is used: strict for sums." in ended.err
    assert 'Tasks that have no "exact_match" are left out: 2 in word.' in ended.err


def test_for_a_blank_the_output_is_the_option_that_the_model_chose():
    scores = read_scores(*samples("blank"))

    assert [(it.subject, it.output, it.expected, it.score) for it in scores] == [
        ("good", "box", "box", 1),
        ("good", "key", "key", 1),
        ("bad", "key", "box", 0),
        ("bad", "tin", "key", 0),
    ]
    assert scores[0].prompt == (
        "The key fit in the box because the _ was large.\n\nFill in the blank with one of: key / box"
    )


def test_the_likelihood_of_the_target_is_no_output():
    scores = read_scores(*samples("word"), metric="acc")

    assert [(it.output, it.expected, it.score) for it in scores[::2]] == [(None, "butter", 1), (None, "butter", 0)]


@pytest.mark.parametrize(("metric", "output", "score"), [("acc", "a dog", 0), ("acc_norm", "a long-haired cat", 1)])
def test_the_output_is_the_option_that_the_metric_judged(metric, output, score):
    [good, _] = read_scores(*samples("choice"), metric=metric)

    assert (good.output, good.expected, good.score) == (output, "a long-haired cat", score)
