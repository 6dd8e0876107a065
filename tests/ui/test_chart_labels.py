import pytest

from worthit.ui.charts.svg import distinct_labels

LONG = "a-long-name-" * 4


@pytest.mark.parametrize(
    "parts",
    [("0.2", "0.7"), ("a+low", "a+high", "b+low", "b+high"), (f"a{LONG}1", f"a{LONG}2", f"b{LONG}1", f"b{LONG}2")],
)
@pytest.mark.parametrize("form", ["{}", LONG + "{}", "{}" + LONG, LONG + "{}" + LONG])
def test_names_that_differ_have_labels_that_differ(form, parts):
    labels = distinct_labels(map(form.format, parts), 22).values()
    assert len(set(labels)) == len(parts)
    assert max(map(len, labels)) <= 22 + len(" (1)")


def test_a_label_keeps_the_part_that_differs():
    names = [f"claude-sonnet+temperature-{it}+a-long-system-prompt" for it in ("0.2", "0.7")]
    assert list(distinct_labels(names, 22).values()) == ["claud…ture-0.2+a-long…", "claud…ture-0.7+a-long…"]
