import json

import numpy as np
import pytest

from worthit.spec.task import Task
from worthit.stages.judge.checks import decide

QUESTION = "Which city?\nOptions:\n(A) Lyon\n(B) Paris\n(C) Nice\n(D) A Coruña"
PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}


def decision(check, output, expected=None):
    task = Task(prompt=QUESTION, expected=expected, checks=[check])
    return decide(task.checks[0], task, output)[:2]


def met(check, output, expected=None):
    return decision(check, output, expected)[0]


@pytest.mark.parametrize(
    "output",
    [
        "Paris",
        "  paris.\n",
        "**Paris**",
        '"Paris."',
        "```\nParis\n```",
        "It is on the Seine, so the answer is Paris.",
        "The answer is Lyon. No, wait.\nFinal answer: Paris",
        "**Answer: Paris**",
        "**Answer:** Paris",
        "Answer:\n\nParis",
        "The answer is Paris. It lies on the Seine.",
        r"\boxed{\text{Paris}}",
        "<answer>Paris</answer>",
    ],
)
def test_exact_sees_through_case_wrapping_and_working(output):
    assert met("exact", output, "Paris")


@pytest.mark.parametrize(
    "output",
    ["", "Parisian", "Not Paris", "Paris or Lyon", "The answer is not Paris.", "Answer: Paris\nAnswer: Lyon"],
)
def test_exact_refuses_anything_else(output):
    assert not met("exact", output, "Paris")


@pytest.mark.parametrize(("expected", "output"), [("007", "7"), ("1.10", "1.1"), ("-5", "5"), ("C++", "C"), (".", "")])
def test_exact_keeps_signs_and_zeros(expected, output):
    assert met("exact", expected, expected)
    assert not met("exact", output, expected)


@pytest.mark.parametrize("kind", ["exact", "contains", "number"])
def test_any_of_the_alternatives_will_do(kind):
    assert [met(kind, output, ["4", "5"]) for output in "456"] == [True, True, False]


def test_a_checks_own_value_goes_before_expected():
    assert decision({"exact": "Lyon"}, "Paris", "Paris") == (False, 'The answer is "Paris", not "Lyon".')


@pytest.mark.parametrize(
    ("wanted", "output", "is_met"),
    [
        ("lower jaw", "The **Lower**\njaw bone.", True),
        ("café", "CAFE\u0301", True),
        ("it's", "It\u2019s here", True),
        ("a.c", "abc", False),
        ("Paris", "Paris, and a closing </think> tag", True),
        ("safe", "It is unsafe.", False),
        ("safe", "Unsafe? No, _safe_.", True),
        ("refund", "You were refunded.", True),
        ("безопасно", "небезопасно", False),
        ("kg", "5kg", True),
        ("北京", "首都是北京市", True),
        ("python", "使用Python编写", True),
        ("กรุงเทพ", "เมืองหลวงคือกรุงเทพ", True),
        ("$5", "US$5", True),
        ("$5", "$50", False),
        ("2.5", "2.50", True),
        ("200", "[100,200,300]", True),
        ("2", "{1,2}", True),
        ("room 4", "room 41", False),
    ],
)
def test_contains_looks_for_plain_text_from_the_start_of_a_word(wanted, output, is_met):
    assert met({"contains": wanted}, output) is is_met


@pytest.mark.parametrize("output", ["523", "235", "23.5", "1.23", "23,000", "23,5", "-23", ".23", "B23", "23.000"])
def test_contains_finds_no_number_inside_another(output):
    assert met({"contains": 23}, f"It is {output} today.") is False


@pytest.mark.parametrize(
    "output", ["23.", "$23.00", "23%", "(23)", "20-23", "[12,23]", "1,23,45", "是23个", "523 or 23"]
)
def test_contains_finds_a_whole_number(output):
    assert met({"contains": 23}, output) is True


@pytest.mark.parametrize(
    ("output", "is_met"),
    [
        ('{"b": [1, true], "a": "x"}', True),
        ('```json\n{\n  "b": [1.0, true],\n  "a": "\\u0078"\n}\n```', True),
        ('Here it is, with the keys in another order:\n```\n{"b":[1,true],"a":"X"}\n```\nIs there more to do?', True),
        ('Answer: `{"b": [1, true], "a": "x"}`.', True),
        ('{"b": [true, 1], "a": "x"}', False),
        ('{"b": [1, 1], "a": "x"}', False),
        ('{"b": ["1", true], "a": "x"}', False),
        ('{"b": [1, true], "a": "x", "c": null}', False),
    ],
)
def test_exact_compares_json_as_json(output, is_met):
    assert met("exact", output, '{"a": "x", "b": [1, true]}') is is_met


@pytest.mark.parametrize(
    ("output", "right", "wrong"),
    [
        ("She sells 9 eggs at $2, so she makes $18.", "18", "9"),
        ("18.00", "18", "1800"),
        ("The answer is 18 eggs in 3 days.", "18", "3"),
        ("She makes **$18** from 9 eggs.", "18", "9"),
        ("It is 18 (9 times 2).", "18", "2"),
        ("The answer is 9 * 2 = 18.", "18", "9"),
        ("The answer is 18 because she sells 16 - 7 = 9 eggs.", "18", "9"),
        ("Answer: since 9 * 2 = 18", "18", "2"),
        ("Answer: 18 = 9 x 2", "18", "9"),
        ("Answer: 3 boxes = 18 eggs in 2 days", "18", "3"),
        ("Answer: 18\nCheck: 18 / 2 = 9", "18", "9"),
        ("The answer is 17. No, the answer is 18.", "18", "17"),
        ("#### Step 1\nAdd 9 and 9.\nThat gives 18.", "18", "1"),
        ("9 + 9\n#### 18", "18", "9"),
        ("It is 18.\n\nI hope that helps!", "18", "0"),
        (r"So \boxed{1{,}250} in 2 days.", "1250", "2"),
        (r"\boxed{\frac{3}{4}}", "0.75", "4"),
        ("$1,234,567.50", "1234567.5", "567.5"),
        ("1 234 567", "1234567", "567"),
        ("1.234,56", "1234.56", "56"),
        ("3,5", "3.5", "35"),
        ("1,250", "1250", "1.25"),
        ("1.250", "1.25", "1250"),
        ("The change is -$5.", "-5", "5"),
        ("\u22125", "-5", "5"),
        ("10-4", "4", "-4"),
        ("2 1/2 cups", "2.5", "2"),
        (".5", "0.5", "5"),
        ("1.5e3", "1500", "3"),
        ("1.5 × 10^3", "1500", "10"),
        ("The area is 12 m^2.", "12", "2"),
        ("It makes 12 g of CO2.", "12", "2"),
        ("25%", "0.25", "2.5"),
        ("25%", "25", "2500"),
        ("1.2 million", "1200000", "1200"),
        ("0", "0", "1"),
        ("12345678901234567891", "12345678901234567891", "12345678901234567890"),
    ],
)
def test_number_reads_the_final_number(output, right, wrong):
    assert met("number", output, right)
    assert not met("number", output, wrong)


def test_number_reads_a_worked_reference_after_its_marker():
    reference = "She has 2 * 625 = <<2*625=1250>>1250 in 2 boxes.\n#### 1,250"
    assert decision("number", "1250", reference) == (True, 'The final number is "1250".')
    assert decision("number", "2", reference) == (False, 'The final number is "2", not "1,250".')


@pytest.mark.parametrize("output", ["17 or 18", "The answer is 18 or 19.", "eighteen", ""])
def test_number_gives_nothing_for_a_hedge_or_no_digits(output):
    assert not met("number", output, "18")


def test_a_tolerance_is_absolute_and_includes_its_ends():
    check = {"number": 0.3, "tolerance": 0.1}
    assert [met(check, output) for output in ("0.19", "0.2", "0.4", "0.41")] == [False, True, True, False]


@pytest.mark.parametrize("expected", ["B", "(B)", "b", "Paris", "B) Paris"])
@pytest.mark.parametrize(
    "output",
    [
        "B",
        "(b)",
        "**B.** Paris",
        "Paris",
        "The answer is (B).",
        "The answer is Paris.",
        "A good question. The correct option is B, since (A) is smaller.",
        "I would choose B.",
        "(A) is too small.\n(B) is correct.\n(C) is on the coast.",
        "(A) Lyon: no\n(B) Paris: yes\n(C) Nice: no\n\nAnswer: B",
        "B\n\nLyon is smaller.",
        r"\boxed{B}",
    ],
)
def test_choice_finds_the_option_by_letter_or_text(output, expected):
    assert met("choice", output, expected)
    assert not met("choice", output, "A")


@pytest.mark.parametrize(
    "output",
    [
        "",
        "A or B",
        "The answer is (A) or (B).",
        "A city in France.",
        "A Coruña",
        "It is not (B).",
        "(A) Lyon\n(B) Paris",
    ],
)
def test_choice_gives_nothing_for_a_hedge_an_article_or_a_list(output):
    assert not met("choice", output, "A")
    assert not met("choice", output, "B")


@pytest.mark.parametrize(
    ("output", "is_met"),
    [("No", True), ("No, he plays hockey.", True), ("So the answer is no.", True), ("Yes", False), ("Nobody", False)],
)
def test_choice_takes_a_word_as_a_label(output, is_met):
    assert met("choice", output, "no") is is_met


@pytest.mark.parametrize(
    "output", ["He plays hockey.\n\n**Yes**", "No, wait. Let me check.\nYes.", "Yes, he does.\nThanks!", "Yes\nDone."]
)
def test_choice_finds_a_word_after_reasoning(output):
    assert (met("choice", output, "yes"), met("choice", output, "no")) == (True, False)


@pytest.mark.parametrize("expected", ["2", "(B)"])
@pytest.mark.parametrize(("output", "is_met"), [("Answer: B", True), ("Answer: 2", True), ("Answer: 1", False)])
def test_choice_takes_options_of_one_digit(expected, output, is_met):
    task = Task(prompt="How many?\n(A) 1\n(B) 2", expected=expected, checks="choice")
    assert decide(task.checks[0], task, output)[0] is is_met


def test_regex_searches_the_output_as_it_stands():
    assert decision({"regex": r"INV-\d+"}, "See INV-12.") == (True, 'It matches "INV-12".')
    assert not met({"regex": r"INV-\d+"}, "See inv-12.")
    assert met({"regex": r"(?i)INV-\d+"}, "See inv-12.")


@pytest.mark.slow
def test_a_regex_that_runs_away_is_stopped():
    with pytest.raises(TimeoutError, match="Simplify it"):
        met({"regex": r"^(a|aa)+$"}, "a" * 100 + "b")


@pytest.mark.parametrize(
    "output",
    ['{"age": 3}', '```json\n{"age": 3}\n```', 'See [1] and {this}: {"age": 3}. Done.', '{"age": 3, "note": "```"}'],
)
def test_json_schema_finds_the_json_in_an_output(output):
    assert met({"json_schema": PERSON}, output)


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ('{"age": "3"}', "does not fit the schema at /age"),
        ('[{"age": 3}]', "does not fit the schema"),
        ('{"people": [{"age": 3}', "no valid JSON"),
        ('{"age": NaN}', "NaN is not a JSON value"),
        ("{'age': 3}", "no valid JSON"),
        ("", "no valid JSON"),
    ],
)
def test_json_schema_says_what_is_wrong(output, reason):
    is_met, why = decision({"json_schema": PERSON}, output)
    assert not is_met and reason in why


def test_a_python_check_gets_the_task_and_expected_if_it_names_them():
    def mirrors(output, expected, task):
        return output[::-1] == expected and task.prompt == QUESTION

    assert decision(mirrors, "cba", "abc") == (True, "mirrors returned True.")
    assert not met(mirrors, "abc", "abc")


def test_a_python_check_is_found_by_name():
    assert [met({"python": "posixpath:isabs"}, output) for output in ("/a", "a")] == [True, False]


def test_a_python_check_may_be_async_give_a_reason_or_use_numpy():
    async def later(output):
        return False, f"{output} is too short"

    assert decision(later, "x") == (False, "x is too short")
    assert met(lambda output: np.isclose(float(output), 0.3), "0.30") is True


def test_a_python_check_that_fails_or_gives_no_value_raises():
    with pytest.raises(TypeError, match="should return True, False or a number from 0 to 1, not 'no'"):
        met(lambda output: "no", "x")
    with pytest.raises(json.JSONDecodeError):
        met(lambda output: json.loads(output) == 1, "x")


@pytest.mark.parametrize("piece", ["9", "1,", " ", "(", "[", "*", "answer is ", "\\boxed{", "A\n", "1/0 ", "9e9999 "])
def test_an_output_that_repeats_itself_is_just_wrong(piece):
    for check in ({"exact": "x"}, {"contains": "x!"}, {"number": 7}, {"choice": "B"}, {"json_schema": PERSON}):
        assert not met(check, piece * 20_000)
