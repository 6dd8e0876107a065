from worthit.stats.levels import Claim, shown_together


def test_claims_share_the_level_by_their_weights():
    assert shown_together([Claim(0.018, 3), Claim(0.007, 1)], 0.025) == [True, False]
    assert shown_together([Claim(0.019, 3), Claim(0.006, 1)], 0.025) == [False, True]


def test_a_test_that_could_not_have_reached_its_share_takes_none():
    assert shown_together([Claim(0.02, 1), Claim(1, 1, least_p=0.25)], 0.025) == [True, False]
    assert shown_together([Claim(0.02, 1), Claim(1, 1, least_p=0.01)], 0.025) == [False, False]
