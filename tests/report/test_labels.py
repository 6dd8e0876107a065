import pytest

from support.labelled_runs import labelled_run
from support.scored_runs import store_of
from worthit.flows.stored_report import read_report


def report_of(expected, answers, by=(), **keys):
    return read_report(store_of(labelled_run(expected, answers, **keys)), "run", "run", by=by)


def with_a_rare_label(labels):
    return ["rare"] * 8 + [f"usual-{n % (labels - 1)}" for n in range(392)]


@pytest.mark.slow
@pytest.mark.parametrize("until_clear", [False, True])
@pytest.mark.parametrize("labels", [21, 77])
def test_a_subject_that_loses_a_rare_label_is_not_good_enough_and_an_equal_one_is(labels, until_clear):
    expected = with_a_rare_label(labels)
    answers = {"base": expected, "equal": expected, "loser": ["usual-0"] * 8 + expected[8:]}
    report = report_of(expected, answers, costs={"base": 0.01, "equal": 0.005, "loser": 0.001}, until_clear=until_clear)
    assert (report.decision.action, report.decision.subject) == ("use", "equal")
    assert "loser" in report.decision.ruled_out
    assert report.slices["label"]["rare"][-1].verdict == "worse"
    assert len(report.to_markdown().splitlines()) < 130


def test_the_report_has_each_subjects_figures_and_confusions():
    report = report_of(list("aaab"), {"base": list("aaab"), "other": ["a", "b", None, "b"]})
    own = report.model_dump()["classification"]["other"]
    assert (own["accuracy"], own["macroF1"], own["weightedF1"]) == pytest.approx((0.5, 7 / 12, 13 / 24))
    assert own["labels"]["b"] == {"precision": 0.5, "recall": 1, "f1": 2 / 3, "support": 1, "given": 2, "right": 1}
    assert "| other | a | (no label) | 1 |" in report.to_markdown()
    assert "By label" not in report.to_markdown()


def test_agreement_is_never_called_accuracy():
    answers = {"logged": list("aab"), "other": list("abb")}
    report = report_of(list("aab"), answers, by=["label"], baseline="logged", is_agreement=True)
    assert report.classification == {}
    assert {name: own.agreement for name, own in report.label_agreement.items()} == {"other": pytest.approx(2 / 3)}
    assert "Agreement with the logged labels" in report.to_markdown() and "By label" in report.to_markdown()
    assert "accuracy" not in (report.to_markdown() + report.model_dump_json()).lower()


def test_a_lost_label_with_too_few_tasks_for_a_verdict_is_named():
    expected = ["rare"] * 3 + ["usual"] * 300
    report = report_of(expected, {"base": expected, "small": ["usual"] * 303}, costs={"base": 0.01, "small": 0.001})
    assert "it missed every task of label=rare (3 tasks), so test more of those first." in report.headline
