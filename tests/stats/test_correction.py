import numpy as np
import pytest

from worthit.stats.correction import Correction, Labelled

JUDGED = np.resize([1.0, 0, 0, -1, 1], 300)


def corrected(people, labelled=50, *, judged=JUDGED, certain=(), skipped=(), group_size=1, leeway=None):
    tasks = np.arange(len(judged))
    is_certain, is_skipped = np.isin(tasks, certain), np.isin(tasks, skipped)
    seen = np.where((tasks < labelled) & ~is_skipped, people, np.nan)
    return Correction(Labelled(judged, seen, judged, is_certain, is_skipped, tasks // group_size), leeway)


def width(correction):
    return correction.high - correction.low


def test_the_estimate_is_the_peoples_mean_moved_by_the_judges_on_the_other_tasks():
    judged, people = np.random.default_rng(0).random((2, 300))
    people = (people + judged) / 2
    found = corrected(people, judged=judged)
    share = np.polyfit(judged[:50], people[:50], 1)[0] * 250 / 300
    assert found.delta == pytest.approx(people[:50].mean() + share * (judged[50:].mean() - judged[:50].mean()))
    assert corrected(people, 300, judged=judged).delta == pytest.approx(people.mean())


def test_labels_that_show_no_difference_still_leave_room_for_one():
    nothing = np.zeros(300)
    found = corrected(nothing, judged=nothing)
    assert (found.delta, found.low, found.high) == pytest.approx((0, -0.071, 0.071), abs=0.001)
    one = corrected(nothing, 1, judged=nothing)
    assert (one.low, one.high) == (-1, 1)


def test_a_judge_that_says_the_opposite_gets_no_weight():
    found = corrected(-JUDGED)
    assert (found.weight, found.delta) == (0, -0.2)


def test_groups_skipped_tasks_and_an_early_stop_widen_the_interval_and_certain_tasks_narrow_it():
    plain = width(corrected(JUDGED))
    for options in ({"group_size": 5}, {"skipped": [3, 4]}, {"leeway": (0.2, 0.2)}):
        assert width(corrected(JUDGED, **options)) > plain + 0.02
    assert width(corrected(JUDGED, certain=range(100, 300))) < plain


def test_the_labels_that_it_asks_for_settle_it():
    more = corrected(JUDGED, 15).more_labels(lambda low, high: low > 0)
    assert corrected(JUDGED, 15 + more).low > 0 >= corrected(JUDGED, 14 + more).low
    assert corrected(JUDGED, 15).more_labels(lambda low, high: low > 0.19) is None


@pytest.mark.parametrize("overlooked", [0.02, 0.06, 0.3])
def test_the_interval_holds_when_the_judge_overlooks_some_losses(overlooked):
    random, truth, held = np.random.default_rng(1), 0.2 * (1 - overlooked) - overlooked, 0
    for _ in range(300):
        judged = random.choice([-1.0, 0, 1], 300, p=[0.1, 0.6, 0.3])
        found = corrected(np.where(random.random(300) < overlooked, -1, judged), judged=judged)
        held += found.low <= truth <= found.high
    assert held >= 0.93 * 300
