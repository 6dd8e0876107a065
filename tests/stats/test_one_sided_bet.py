import numpy as np
import pytest

from worthit.stats.betting import OneSidedBet, Unit

MARGIN = 0.05


def units(rng, count, difference, differing=0.2):
    chances = [(differing - difference) / 2, 1 - differing, (differing + difference) / 2]
    return [Unit(each, each) for each in rng.choice([-1, 0, 1], count, p=chances)]


def ended(found, family_size=1, most_units=np.inf, at_once=None):
    bet, at_once = OneSidedBet(MARGIN, family_size, most_units), at_once or len(found)
    for start in range(0, len(found), at_once):
        if bet.is_open:
            bet.add(found[start : start + at_once])
    return bet


def test_a_subject_on_the_margin_is_rarely_confirmed_however_long_it_is_watched():
    rng = np.random.default_rng(0)
    verdicts = [ended(units(rng, 1000, -MARGIN)).verdict for _ in range(100)]
    assert verdicts.count("non-inferior") <= 5


@pytest.mark.parametrize(("difference", "verdict"), [(0.15, "non-inferior"), (0, "non-inferior"), (-0.15, "worse")])
def test_the_verdict_says_on_which_side_of_the_margin_it_is(difference, verdict):
    outcome = ended(units(np.random.default_rng(1), 3000, difference)).outcome()

    assert outcome.verdict == verdict
    assert (outcome.most_below <= MARGIN) == (outcome.ci_low >= -MARGIN - 1e-4) == (verdict == "non-inferior")


def test_a_certain_loss_within_the_margin_is_still_confirmed():
    assert ended([Unit(-0.02, -0.02)] * 1000).verdict == "non-inferior"


def test_a_missing_score_counts_against_the_subject():
    assert ended([Unit(-1, 0), *[Unit(0, 0)] * 9] * 200).verdict == "inconclusive"


def test_it_gives_up_at_the_same_unit_however_the_scores_arrive():
    found = [Unit(-1, -1), *[Unit(0, 0)] * 17] * 100
    whole, in_parts = (ended(found, most_units=len(found), at_once=size) for size in (None, 7))

    assert (whole.verdict, whole.is_open) == ("inconclusive", False)
    assert len(whole.units) == len(in_parts.units) < len(found) / 2
