import pytest

from worthit.stats.classification import cells_of, classify
from worthit.stats.levels import tarone


def test_an_unreadable_answer_is_wrong_and_no_label_of_its_own():
    found = classify([("a", "a"), ("a", "a"), ("a", "b"), ("a", ""), ("b", "b"), ("b", "c")])
    assert found.share_right == 0.5
    assert {name: (it.precision, it.recall, it.support) for name, it in found.labels.items()} == {
        "a": (1, 0.5, 4),
        "b": (0.5, 0.5, 2),
        "c": (0, 0, 0),
    }
    assert found.macro_f1 == pytest.approx((2 / 3 + 1 / 2 + 0) / 3)
    assert found.weighted_f1 == pytest.approx((4 * 2 / 3 + 2 * 1 / 2) / 6)
    assert found.confusions == [(("a", None), 1), (("a", "b"), 1), (("b", "c"), 1)]


def test_with_several_labels_an_answer_is_right_only_as_a_whole():
    found = classify([("ab", "ab"), ("ab", "a"), ("a", "ac")])
    assert found.share_right == pytest.approx(1 / 3)
    assert [it.f1 for it in found.labels.values()] == pytest.approx([1, 2 / 3, 0])
    assert cells_of("a", "ac") == [("a", "a"), (None, "c")]
    assert cells_of("ab", "c") == [("a", "c"), ("b", "c")]


def test_a_test_that_could_not_have_done_as_well_does_not_count_against_another():
    assert tarone([0.002, 0.5, 1.0], least=[0.002, 0.001, 1.0]) == pytest.approx([0.004, 1, 1])
