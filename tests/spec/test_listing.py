from worthit.spec.listing import first_few


def test_names_up_to_the_limit_are_all_shown():
    assert first_few([]) == ""
    assert first_few(["a", "b"], 2) == "a, b"


def test_the_names_past_the_limit_are_counted():
    assert first_few(["a", "b", "c"], 2, separator="; ") == "a; b and 1 more"
    assert first_few(["a"] * 1205) == "a, a, a, a, a and 1,200 more"
