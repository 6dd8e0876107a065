import random

import pytest

from support.scored_runs import MISSING, scored_run, store_of
from worthit.flows.stored_report import read_report
from worthit.spec import figures
from worthit.stats.betting import Bet, Unit
from worthit.stats.monitor import Monitor, seeded_order

ALONE = {f"t{n}": f"t{n}" for n in range(400)}
ORDER = [task_id for [task_id] in seeded_order(ALONE)]


def new_test(groups=ALONE):
    test = Monitor(groups, 1, 0.05)
    test.compare([("overall", "new", "base")])
    return test


def trials(new, base):
    return [
        (name, id, 1, own[n]) for name, own in (("new", new), ("base", base)) for n, id in enumerate(ORDER[: len(own)])
    ]


def result(*scores):
    test = new_test()
    test.record(trials(*scores))
    return test.contests[0].bet.outcome()


def test_an_interval_that_only_just_leaves_out_zero_is_not_shown_to_touch_it():
    assert figures.interval(0.00085, 0.73) == "+0.0008 to +0.73"
    assert figures.interval(-1, -0.004) == "-1.00 to -0.004"
    assert figures.interval(-0.06, 0.004) == "-0.06 to +0.00"


def test_the_order_never_changes():
    groups = {id: id.upper() for id in "abcdef"}
    assert seeded_order(groups) == seeded_order(groups, 0) == [[id] for id in "abcedf"]
    assert Monitor(groups, 1, 0.05, seed=7).without_contests().order == [[id] for id in "ebfdac"]


@pytest.mark.parametrize("family_size", [1, 6])
def test_a_verdict_comes_when_the_evidence_reaches_its_threshold(family_size):
    def tasks_until(step, threshold):
        return next(n for n in range(999) if sum((1 + 0.9 * 0.7**k * step) ** n for k in range(12)) / 12 >= threshold)

    gain, tie = Bet(0.05, family_size), Bet(0.05, family_size)
    gain.add([Unit(0.2, 0.2)] * 999)
    tie.add([Unit(0, 0)] * 999)

    assert (gain.verdict, len(gain.units)) == ("better", tasks_until(0.2, 40 * family_size))
    assert (tie.verdict, len(tie.units)) == ("equivalent", tasks_until(0.05 / 1.05, 20 * family_size))
    assert gain.interval(len(gain.units) - 1)[0] < 0 <= gain.interval(len(gain.units))[0]


def test_the_verdict_is_the_same_in_whatever_order_the_scores_come():
    rng = random.Random(0)
    scores = [[float(rng.random() < chance) for _ in ORDER] for chance in (0.7, 0.5)]
    test = new_test()

    for trial in rng.sample(trials(*scores), 2 * len(ORDER)):
        test.record([trial])

    assert test.contests[0].bet.outcome() == result(*scores)
    assert result(*scores).verdict == "better"


def test_nothing_counts_beyond_an_unfinished_task_and_little_starts_there():
    test = new_test()
    test.record(trial for trial in trials([1.0] * 99, [0.0] * 99) if trial[:2] != ("new", ORDER[3]))

    assert (test.contests[0].tasks, test.subjects_for(ORDER[3])) == (3, {"new", "base"})
    assert test.is_near(ORDER[10]) and not test.is_near(ORDER[11])


def test_a_subject_gains_nothing_by_losing_its_bad_answers():
    assert result([0.8, None] * 200, [0.4, 0.4] * 200).verdict == "inconclusive"
    assert result([None, *[1.0] * 99], [None, *[0.0] * 99]) == result([1.0] * 99, [0.0] * 99)


def test_the_tasks_that_an_open_comparison_asks_for_settle_it():
    short, full = Bet(0.05, 1), Bet(0.05, 1)
    short.add([Unit(0, 0)] * 30)
    full.add([Unit(0, 0)] * 999)

    assert 30 + short.more_units() == pytest.approx(len(full.units), abs=3)


def test_raw_means_give_no_order_in_the_report_or_the_views():
    """The first tasks are easy, so `early`, which stops on them, has a higher raw mean than the baseline."""
    places = [ORDER.index(f"t{n}") for n in range(len(ORDER))]
    base = [[1.0 if place < 20 else 0.1] for place in places]
    scores = {"base": base, "early": [[0.4 if place < 20 else MISSING] for place in places], "same": base}
    store = store_of(scored_run(scores, until_clear=True, costs=dict.fromkeys(scores, 0.01)))

    report = read_report(store, "run", "run")

    rows = report.rankings["overall"]
    assert [(row.subject, row.verdict) for row in rows] == [("base", None), ("same", "equivalent"), ("early", "worse")]
    assert (rows[2].delta_vs_baseline, rows[2].mean) == (-0.6, 0)
    assert report.sequential.saved_usd == pytest.approx(380 * 0.01)
    assert store.rows("from rankings where credible or bucket <> 'overall' or (subject = 'early' and mean > 0)") == []


def test_a_group_is_read_whole_and_is_one_bet():
    test = new_test({task_id: str(int(task_id[1:]) // 8) for task_id in ALONE})
    order = [task_id for group in test.order for task_id in group]
    wins = [(name, task_id, 1, float(name == "new")) for task_id in order for name in ("new", "base")]

    test.record(wins[:30])
    assert test.contests[0].tasks == 8
    test.record(wins)
    assert (test.contests[0].tasks, test.contests[0].bet.verdict) == (80, "better")


def test_small_groups_that_win_do_not_outweigh_large_ones_that_lose():
    groups = {task_id: task_id if n < 200 else str(n // 10) for n, task_id in enumerate(ALONE)}
    scores = {task_id: float(group == task_id) for task_id, group in groups.items()}
    test = new_test(groups)

    test.record([*(("new", id, 1, it) for id, it in scores.items()), *(("base", id, 1, 0.5) for id in scores)])

    assert test.contests[0].bet.verdict == "inconclusive"
