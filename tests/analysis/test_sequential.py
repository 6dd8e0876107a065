import math
import random

import pytest

from support.scored_runs import MISSING, scored_run, store_of
from worthit.analysis.betting import Bet
from worthit.analysis.fragile import solid_from, unseen_share
from worthit.analysis.sequential import SequentialTest, seeded_order
from worthit.flows.stored_report import read_report
from worthit.report import figures

ORDER = seeded_order(f"t{n}" for n in range(400))


def new_test():
    test = SequentialTest(ORDER, 1, 0.05)
    test.compare([("overall", "new", "base")])
    return test


def trials(new, base):
    return [
        (name, id, 1, own[n]) for name, own in (("new", new), ("base", base)) for n, id in enumerate(ORDER[: len(own)])
    ]


def result(*scores):
    test = new_test()
    test.record(trials(*scores))
    return test.comparisons[0].row()


def test_an_interval_that_only_just_leaves_out_zero_is_not_shown_to_touch_it():
    assert figures.interval(0.00085, 0.73) == "+0.0008 to +0.73"
    assert figures.interval(-1, -0.004) == "-1.00 to -0.004"
    assert figures.interval(-0.06, 0.004) == "-0.06 to +0.00"


def test_the_order_never_changes():
    assert seeded_order("abcdef") == list("abcedf")


@pytest.mark.parametrize("family_size", [1, 6])
def test_a_verdict_comes_when_the_evidence_reaches_its_threshold(family_size):
    def tasks_until(step, threshold):
        return next(n for n in range(999) if sum((1 + 0.9 * 0.7**k * step) ** n for k in range(12)) / 12 >= threshold)

    gain, tie = Bet(0.05, family_size), Bet(0.05, family_size)
    gain.add([(0.2, 0.2)] * 999)
    tie.add([(0, 0)] * 999)

    assert (gain.verdict, len(gain.differences)) == ("better", tasks_until(0.2, 40 * family_size))
    assert (tie.verdict, len(tie.differences)) == ("equivalent", tasks_until(0.05 / 1.05, 20 * family_size))
    assert gain.interval(len(gain.differences) - 1)[0] < 0 <= gain.interval(len(gain.differences))[0]


def test_the_verdict_is_the_same_in_whatever_order_the_scores_come():
    rng = random.Random(0)
    scores = [[float(rng.random() < chance) for _ in ORDER] for chance in (0.7, 0.5)]
    test = new_test()

    for trial in rng.sample(trials(*scores), 2 * len(ORDER)):
        test.record([trial])

    assert test.comparisons[0].row() == result(*scores)
    assert result(*scores)["verdict"] == "better"


def test_nothing_counts_beyond_an_unfinished_task_and_little_starts_there():
    test = new_test()
    test.record(trial for trial in trials([1.0] * 99, [0.0] * 99) if trial[:2] != ("new", ORDER[3]))

    assert (test.comparisons[0].tasks, test.subjects_for(ORDER[3])) == (3, {"new", "base"})
    assert test.is_near(ORDER[10]) and not test.is_near(ORDER[11])


def test_a_subject_gains_nothing_by_losing_its_bad_answers():
    assert result([0.8, None] * 200, [0.4, 0.4] * 200)["verdict"] == "inconclusive"
    assert result([None, *[1.0] * 99], [None, *[0.0] * 99]) == result([1.0] * 99, [0.0] * 99)


def test_the_tasks_that_an_open_comparison_asks_for_settle_it():
    short, full = Bet(0.05, 1), Bet(0.05, 1)
    short.add([(0, 0)] * 30)
    full.add([(0, 0)] * 999)

    assert 30 + short.more_tasks() == pytest.approx(len(full.differences), abs=3)


def test_raw_means_give_no_order_in_the_report_or_the_views():
    """The first tasks are easy, so `early`, which stops on them, has a higher raw mean than the baseline."""
    places = [ORDER.index(f"t{n}") for n in range(len(ORDER))]
    base = [[1.0 if place < 20 else 0.1] for place in places]
    scores = {"base": base, "early": [[0.4 if place < 20 else MISSING] for place in places], "same": base}
    store = store_of(scored_run(scores, until_clear=True, costs=dict.fromkeys(scores, 0.01)))

    report = read_report(store, "run", "run")

    rows = report.rankings["overall"]
    assert [(row.subject, row.verdict) for row in rows] == [("base", None), ("same", "equivalent"), ("early", "worse")]
    assert (rows[2].delta_vs_baseline, rows[2].mean, report.recommendation) == (-0.6, 0, None)
    assert report.sequential.saved_usd == pytest.approx(380 * 0.01)
    assert store.rows("from rankings where credible or bucket <> 'overall' or (subject = 'early' and mean > 0)") == []


@pytest.mark.parametrize(("delta", "mean"), [(0.05, 0.7), (0.3, 0.2), (0.01, 0.99)])
def test_a_win_is_solid_from_the_first_size_at_which_unseen_tasks_cannot_erase_it(delta, mean):
    def left(tasks):
        return (1 - unseen_share(tasks)) * delta - unseen_share(tasks) * mean

    assert left(solid_from(delta, mean) - 1) <= 0 < left(solid_from(delta, mean))
    assert math.isclose(unseen_share(1), 0.95) and solid_from(delta, 0) == 1


@pytest.mark.parametrize(("tasks", "is_fragile"), [(43, True), (44, False)])
def test_the_headline_says_when_a_win_is_fragile(tasks, is_fragile):
    scores = {"base": [[0.7]] * tasks, "new": [[0.75]] * tasks}

    report = read_report(store_of(scored_run(scores)), "run", "run")

    won = report.rankings["overall"][0]
    assert (won.verdict, won.fragile, won.tasks_used) == ("better", is_fragile, tasks)
    assert ("The same gain on 44 tasks would be solid." in report.headline) == is_fragile
