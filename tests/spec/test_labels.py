import pytest

from worthit.spec.label_names import as_answer, from_answer, labels_among
from worthit.spec.labels import read_labels, stated_label, with_labels
from worthit.spec.task import Task

TEAMS = ["billing", "billing_dispute", "refund", "card-arrival", "Food, drink and tobacco"]


@pytest.mark.parametrize(
    "output",
    [
        "billing",
        " Billing.\n",
        "`billing`",
        "Category: **billing**",
        "**Category:** billing",
        "**Category: billing**",
        "Kategorie: BILLING",
        '{"label": "billing"}',
        '{"team": "billing", "reason": "refund", "confidence": 0.9}',
        '{"route": {"team": "billing"}}',
        'Here it is:\n```json\n{"label": "billing"}\n```',
        '["billing"]',
        'The form says {"topic": "refund"}.\nLabel: billing',
        'Here:\n{\n  "label": "billing",\n  "reason": "refund"\n}',
        '"billing"',
        "<label>billing</label>",
        "It is not about a refund.\n\nAnswer: billing",
        "## Label:\nbilling\n\nThey were charged twice.",
        "billing\n\nThe customer does not want a refund.",
        "billing (they were charged twice)",
        "The category is billing.",
        "Label: refund\nOn second thought:\nLabel: billing",
        r"\boxed{\text{billing}}",
        "billing\nThe customer was charged twice and also asks for a refund.",
        "Billing\n\nThis is about a charge, not a card arrival or refund.",
        "Category: billing\nPriority: high\nSentiment: negative",
        "Category: billing\nAnswer: We will refund you soon.",
        "billing\n\nThe answer is based on the double charge.",
        '{"team": "billing", "topic": "double charge"}',
        "**Billing**: the customer was charged twice.",
        "Label: billing, confidence: 0.9",
        "Based on the message, the category is **billing**.",
        "## Category\nbilling\n## Reason\nCharged twice",
        "{'label': 'billing'}",
    ],
)
def test_a_label_is_read_in_each_shape(output):
    assert read_labels(output, TEAMS) == ["billing"]


@pytest.mark.parametrize(
    "output",
    [
        "",
        "billing or refund",
        "billing/refund",
        "Category: billing (or maybe refund)",
        "billing\nOr it could be refund.",
        "not billing",
        "Not: billing",
        "It is not billing.",
        "I can't tell whether billing is meant.",
        "billings",
        "billing, shipping",
        "billing\nHmm.\nrefund",
        "billing\nLabel: shipping",
        '{"label": "shipping", "other": "billing"}',
        '{"label": null}',
        '{"billing": false}',
        '{"first": "billing", "second": "refund"}',
        '{"label": "billing"',
        "[]",
        "Billing - No",
        "billing (false)",
        "Billing: this is not billing.",
        '{"team": "sales", "runner_up": "billing"}',
        '{"category": "sales", "product": "billing"}',
        "Ruled out: billing",
        "It is hard to say.\nI ruled out:\n- billing",
        "Label: billing\nOr maybe refund.",
        "Label: billing\n\nActually, on reflection it is refund.",
        "billing. No wait, refund.",
        "Category: billing\nAnswer: not billing",
        "If they were charged, the category is billing.",
    ],
)
def test_anything_else_is_unreadable(output):
    assert read_labels(output, TEAMS) is None


@pytest.mark.parametrize(
    ("output", "labels", "read"),
    [
        ("not spam", ["spam", "not spam"], ["not spam"]),
        ("This is NOT_SPAM.", ["spam", "not spam"], ["not spam"]),
        ("This is spam.", ["spam", "not spam"], ["spam"]),
        ("not spam", ["spam", "ham"], None),
        ("Label: not **spam**", ["spam", "ham"], None),
        ("Billing dispute", TEAMS, ["billing_dispute"]),
        (r"card\_arrival", TEAMS, ["card-arrival"]),
        ("food, drink and tobacco, refund", TEAMS, ["Food, drink and tobacco", "refund"]),
        ("Labels: **refund**, **billing**", TEAMS, ["billing", "refund"]),
        ("- refund\n- billing", TEAMS, ["billing", "refund"]),
        ('{"labels": ["refund", "billing"]}', TEAMS, ["billing", "refund"]),
        ("C++", ["C", "C++", "C#"], ["C++"]),
        ("A-", ["A", "A-"], ["A-"]),
        ("-1", ["1", "-1"], ["-1"]),
        ("10", ["0", "1"], None),
        ("10", ["1.00E+00", "1.00E+01"], ["1.00E+01"]),
        ("1.5", ["1", "5"], None),
        ("1-2", ["1", "2"], None),
        ("As the study says [1].", ["0", "1"], None),
        ('{"rating": 2.0, "confidence": 1}', ["1", "2"], ["2"]),
        ('{"is_spam": true}', ["True", "False"], ["True"]),
        ("类别\uff1a退款。", ["退款", "账单"], ["退款"]),
        ("不是退款", ["退款", "账单"], None),
        ("ЖАЛОБА", ["жалоба"], ["жалоба"]),
        ("cafe\u0301", ["café"], ["café"]),
        ("Neutral\n\nIt has no positive or negative emotion.", ["neutral", "positive", "negative"], ["neutral"]),
        ("Not spam\n\nIt has no links or other signs of spam.", ["spam", "not spam"], ["not spam"]),
        ("Yes, the passage supports it.", ["yes", "no"], ["yes"]),
        ("Yes. There is no doubt or ambiguity.", ["yes", "no"], ["yes"]),
        ("B. It could be a cat or a dog.", ["A", "B"], ["B"]),
        ('{"score": 4, "reason": "x"}', ["3", "4"], ["4"]),
        ("4. The review is good", ["3", "4"], ["4"]),
        ("Score: 4", ["3", "4"], ["4"]),
        ('{"toxic": "yes", "id": 1}', ["0", "1"], None),
        ("type: bug", ["type: bug", "bug"], ["type: bug"]),
    ],
)
def test_labels_that_look_alike_are_told_apart(output, labels, read):
    assert read_labels(output, labels) == read


@pytest.mark.parametrize("piece", ["billing, ", "*", "[", "a: ", " ", "_"])
def test_a_long_output_without_a_clear_label_is_unreadable(piece):
    assert read_labels(piece * 50_000 + "?", TEAMS) is None


@pytest.mark.parametrize(
    ("output", "label"),
    [
        ("not spam", "not spam"),
        ("Category: **card_arrival**", "card_arrival"),
        ('{"label": "billing", "confidence": 0.9}', "billing"),
        ('```json\n{"stars": 4}\n```', "4"),
        ('{"vendor": "Acme", "total": 3}', None),
        ("billing or refund", None),
        ("Thank you for writing to us about your order.", None),
        ("a\nb", None),
        ("", None),
    ],
)
def test_a_short_output_states_a_label_without_a_list(output, label):
    assert stated_label(output) == label


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["a", "A ", "a", ["b", "c"]], ["a", "b", "c"]),
        (["a", "a, b"], ["a", "b"]),
        (["1", "1,000"], ["1", "1,000"]),
        (["a", "a; b", "a\nc"], ["a", "b", "c"]),
        (["a, b", "b, c", "c, a"], ["a", "b", "c"]),
        (["Yes, always", "Yes, at times", "No"], ["No", "Yes, always", "Yes, at times"]),
    ],
)
def test_a_comma_parts_labels_only_if_they_are_labels_elsewhere(values, labels):
    assert labels_among(values) == labels


def test_a_new_label_changes_the_list_but_no_criterion():
    tasks = [Task(prompt=f"{n}?", expected=label, checks=["label"]) for n, label in enumerate(["b", "a", ["a", "c"]])]
    [before, _], [after, *_] = with_labels(tasks[:2]), with_labels(tasks)
    assert (before.checks[0].label, before.checks[0].multiple) == (["a", "b"], False)
    assert (after.checks[0].label, after.checks[0].multiple) == (["a", "b", "c"], True)
    assert before.criteria[0].text == after.criteria[0].text
    assert after.checks[0].uses_expected
    assert Task.from_stored(after.stored()) == after


@pytest.mark.parametrize("labels", [["a"], ["a", "b"], ['["a"]']])
def test_a_stored_answer_gives_its_labels_back(labels):
    assert from_answer(as_answer(labels)) == labels
