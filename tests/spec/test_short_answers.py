import pytest

from worthit.spec.short_answers import short_answer

LABELS = ["billing", "billing error", "card_lost"]


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("json", '{"a": 1, "b": "X"}', 'Here it is:\n```json\n{"b":"x","a":1}\n```'),
        ("json", '{"refund": {"id": 7, "why": "late"}}', '{"refund": {"why": "It was late.", "id": 7}}'),
        ("json", "[1, 2]", "```json\n[1,2]\n```"),
        ("label", "Billing.", "This is about **billing**"),
        ("label", "card_lost", "It isn't billing.\nAnswer: Card lost"),
        ("choice", "B", "A is too small. The answer is (B)."),
        ("choice", "**B)** Paris", "Not A.\n\nB."),
        ("choice", "The answer is B because A is too small.", "The correct option is B."),
        ("choice", "B - Paris", "So it must be **B**."),
        ("choice", "The answer is A because it fits.", r"\boxed{\text{A}}"),
        ("number", "The answer is 42 dollars for the 3 days.", "Answer: 6 x 7 = 42"),
        ("number", "-$5", "It is -5.0"),
        ("number", "It is .5", "0.50"),
        ("choice", "B, D", r"So \boxed{D and B}"),
        ("number", "It costs $1,200.50.", "3 boxes.\nAnswer: 1200.5\nHope that helps, 2 you."),
        ("number", "100", "So 98 + 2 = 100.0"),
        ("text", r"So $\boxed{\frac{1}{2}}$.", r"\[ \boxed{\frac{1}{2}} \]"),
        ("text", "Paris.", "I think the answer is  paris"),
    ],
)
def test_two_spellings_of_one_answer_agree(kind, one, other):
    found = [short_answer(reply, [kind], LABELS, ["why"]) for reply in (one, other)]
    assert found[0] is not None
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("json", '{"a": 1}', '{"a": 2}'),
        ("json", '{"refund": {"id": 7}}', '{"cancel": {"id": 7}}'),
        ("label", "billing", "billing error"),
        ("label", "Not billing but card lost", "Not card lost but billing"),
        ("choice", "The answer is B.", "The answer is C."),
        ("number", "-4", "4"),
        ("number", r"\frac{1}{2}", r"\frac{3}{2}"),
        ("text", "Paris", "Rome"),
    ],
)
def test_different_answers_disagree(kind, one, other):
    found = [short_answer(reply, [kind], LABELS) for reply in (one, other)]
    assert None not in found
    assert found[0] != found[1]


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("json", '{"a": '),
        ("json", "See [1]."),
        ("label", "rebilling"),
        ("choice", "A dog"),
        ("choice", "I don't know"),
        ("number", "?"),
        ("text", " "),
    ],
)
def test_a_reply_without_such_an_answer_has_none(kind, reply):
    assert short_answer(reply, [kind], LABELS) is None


def test_the_first_kind_that_is_found_counts():
    assert short_answer("billing 7", ["json", "label", "number"], LABELS) == "billing"
