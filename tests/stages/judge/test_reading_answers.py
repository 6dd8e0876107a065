"""Numbers and options that are easy to misread, and outputs in which no answer can be read."""

import pytest

from worthit.spec.errors import InputError
from worthit.spec.task import Task
from worthit.spec.validation import validate
from worthit.stages.judge.checks import decide

CITIES = ["Lyon", "Paris", "Nice", "Lille"]


def met(kind, output, expected, **keys):
    task = Task(**{"prompt": "Which?"} | keys, expected=expected, checks=[kind])
    return decide(task.checks[0], task, output)[0]


@pytest.mark.parametrize(
    ("output", "right", "wrong"),
    [
        (r"\boxed{-\frac{3}{4}}", "-0.75", "0.75"),
        (r"So $x = - \dfrac{3}{4}$.", "-0.75", "0.75"),
        (r"\boxed{\frac{3}{-4}}", "-0.75", "3"),
        (r"\boxed{-\frac{-3}{4}}", "0.75", "-0.75"),
        (r"\boxed{- 3}", "-3", "3"),
        (r"\boxed{1\frac{1}{4}}", "1.25", "1"),
        (r"\boxed{-1 \tfrac14}", "-1.25", "-1"),
        (r"The answer is -1\frac{1}{4}.", "-1.25", "1.25"),
        (r"The answer is $1\,\frac{1}{4}$ cups.", "1.25", "1"),
        (r"\boxed{\frac12}", "0.5", "12"),
        (r"\boxed{\frac 1 2}", "0.5", "2"),
        (r"\boxed{\frac1{20}}", "0.05", "20"),
        (r"\boxed{\frac{1.5}{3}}", "0.5", "1.5"),
        (r"\boxed{\frac{1{,}000}{8}}", "125", "0"),
        (r"\boxed{1 \over 2}", "0.5", "1"),
        ("It takes 1½ cups.", "1.5", "1"),
        ("Answer: -¾", "-0.75", "0.75"),
        ("0.75", r"\frac{3}{4}", r"-\frac{3}{4}"),
        (r"\boxed{90^\circ}", "90", "9"),
        (r"\boxed{12 \text{ cm}^2}", "12", "2"),
        (r"\boxed{x = 2 + 3 = 5}", "5", "3"),
        (r"\boxed{\$1,\!250}", "1250", "1"),
        (r"\boxed{1.5 \times 10^{3}}", "1500", "1.5"),
        ("It is 3x faster.", "3", "1"),
        ("The answer is **18** + tax.", "18", "1"),
        ("It has 12 [3]", "12", "3"),
        ("It has 12 [3][4, 5].", "12", "5"),
        ("It has 12[^3].\n\n[^3]: Smith 2020, page 7", "12", "7"),
        ("It has 12.\nSources: [1], https://example.org/2020/7", "12", "1"),
        ("It has 12 【4:0†source】.", "12", "0"),
        ("The answer is about a dozen, 12 [3](https://example.org/7).", "12", "3"),
        ("Add 5 and 7.\nAnswer: [12]", "12", "7"),
        ("Add 5 and 7.\n[12]", "12", "7"),
        ("Antwort: 12 Eier in 3 Kisten", "12", "3"),
        ("答案是12。一共3步。", "12", "3"),
    ],
)
def test_number_reads_signs_fractions_and_citations(output, right, wrong):
    assert (met("number", output, right), met("number", output, wrong)) == (True, False)


FORMULAS = [
    *(r"3\pi", "3π", "3 pi", r"\frac{\pi}{3}", "π/3", r"\sqrt{3}", r"3\sqrt{3}", "√3", "sqrt(3)", r"\sqrt[3]{3}"),
    *("x^2+3", "x - 3", "3 - x", "3x", "3i", "3 + 3i", "3^3", "3²", "3+3", r"\pm 3", r"\frac{3}{x}", r"\log 3"),
]


@pytest.mark.parametrize("formula", [*FORMULAS, "(3, 3)", "(3,3)", "[3, 3)", "3, 3", "3:3", "3!", "x < 3", r"x \le 3"])
def test_a_formula_is_no_reference_for_number_and_no_number_in_a_box(formula):
    with pytest.raises(InputError, match='use the check "math"'):
        validate(Task, {"prompt": "x", "expected": formula, "checks": "number"}, "f")
    assert met("number", rf"It is near 3, and \boxed{{{formula}}}", "3") is None


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_in_prose_does_not_pass_for_a_number_in_it(formula):
    assert not met("number", f"The answer is {formula}.", "3")
    assert not met("number", f"So we get ${formula}$.", "3")


@pytest.mark.parametrize(
    "reference", ["$18", "18 eggs", "12 m^2", r"90^\circ", r"15\%", "x = 18", r"10{,}000", r"$\frac12$", "2 million"]
)
def test_a_number_with_its_unit_is_a_reference(reference):
    assert met("number", reference, reference)


def test_a_stored_task_opens_though_its_reference_is_now_refused_and_gets_no_false_grade():
    for stored in ({"expected": r"3\pi", "checks": ["number"]}, {"checks": [{"number": r"3\pi"}]}):
        task = Task.from_stored({"prompt": "x", **stored})
        with pytest.raises(ValueError, match='use the check "math"'):
            decide(task.checks[0], task, "3")


@pytest.fixture(params=["choices", "in the prompt", "not listed"])
def chooses(request):
    listed = "Which?\n" + "\n".join(f"({letter}) {city}" for letter, city in zip("ABCD", CITIES, strict=True))
    keys = {"choices": {"choices": CITIES}, "in the prompt": {"prompt": listed}}.get(request.param, {})
    return lambda output, expected: met("choice", output, expected, **keys)


@pytest.mark.parametrize(
    "output",
    [
        *("Answer: D, B", "Answer: B and D", "Answer: (B), (D).", "B,D", "b, d", "Answer: B & D", "Answer: [B, D]"),
        *(
            "The correct options are B and D.",
            "B and D are correct.",
            r"\boxed{B, D}",
            "答案\uff1aB、D",
            "Antwort: B und D",
        ),
        *(
            "Answer: B D",
            "Answer: (B) (D)",
            "Answer: B, D because A is small.",
            "Answer: both B and D",
            "I choose B and D.",
        ),
    ],
)
def test_choice_takes_all_of_several_options_in_any_order(chooses, output):
    assert [chooses(output, expected) for expected in ("B, D", "B", "D", "A, B, D")] == [True, False, False, False]


@pytest.mark.parametrize("output", ["Answer: B", "Answer: B or D", "Answer: B/D", "Answer: A, B, D", "Answer: B, D, A"])
def test_choice_fails_a_part_an_excess_or_a_hedge(chooses, output):
    assert chooses(output, "B, D") is False


@pytest.mark.parametrize("output", ["Answer: BD", "答案是DB。", "Answer: B) Paris and D) Lille", "B) Paris\nD) Lille"])
def test_choice_knows_several_options_by_their_list(output):
    assert met("choice", output, "B, D", choices=CITIES)
    assert not met("choice", output, "B", choices=CITIES)


@pytest.mark.parametrize(
    "output",
    [
        *(
            "정답: C",
            "정답은 C입니다.",
            "Antwort: C",
            "Die richtige Antwort ist C.",
            "答案是C",
            "所以答案为\uff08C\uff09。",
            "故选C。",
        ),
        *("La respuesta es C", "La respuesta correcta es la C.", "La réponse est C.", "Réponse : C", "答えはCです。"),
        *(
            "A resposta é C.",
            "Ответ: C",
            "Risposta: C",
            "Lyon on pieni.\nVastaus: C",
            "**Antwort:** C",
            "答案\uff1a\uff23",
        ),
        "Conclusion: (C). Eliminated: (A), (B).",
        "Eliminated: (A), (B). Conclusion: (C).",
        "That leaves (C).\nRuled out: (A), (B).",
        "Verdict: C\nRejected: A",
        "The answer is (C), not (A).",
        "Answer: C\nWrong answer: A",
        "Answer: C, I think.",
        "Answer: C. A and B are too large.",
        "Answer: C, and A is too large.",
        "Answer: C, a port.",
        "Answer: C; A and B are wrong.",
        "Answer: C (A and B are smaller)",
        "Answer: (C) A and B",
        "Answer: C) A Coruña",
        "(C) fits. Incorrect answers: A, B",
    ],
)
def test_choice_reads_other_languages_and_ignores_what_is_ruled_out(chooses, output):
    assert [chooses(output, expected) for expected in "ABC"] == [False, False, True]


@pytest.mark.parametrize(
    "output", ["By rule (X), it is (B).", "(B) fits.\nAnswer: N/A", "Answer: B, X", "I. (B) fits."]
)
def test_choice_considers_only_the_tasks_letters(output):
    assert met("choice", output, "B", choices=CITIES)


def test_choice_tells_options_apart_by_case_where_it_has_to():
    assert [met("choice", text, "(B)", choices=["AA", "Aa", "aa"]) for text in ("AA", "Aa", "aa")] == [0, 1, 0]


@pytest.mark.parametrize(
    ("kind", "expected", "wrong", "unreadable"),
    [
        ("number", "18", "17", "Eighteen."),
        ("choice", "B", "A", "Answer: E"),
        ("choice", "B", "A or B", "Eliminated: (A)."),
        ("exact", "Paris", "Lyon", "The capital of France is called Paris."),
        ("exact", "Paris", "I thought it over, and the answer is Lyon.", "I can't say what the capital is."),
        ("choice", "yes", "No.", "He plays a different sport from that one."),
    ],
)
def test_no_answer_is_not_the_same_as_a_wrong_one(kind, expected, wrong, unreadable):
    keys = {"choices": CITIES} if expected == "B" else {}
    assert (met(kind, wrong, expected, **keys), met(kind, unreadable, expected, **keys)) == (False, None)


@pytest.mark.parametrize(
    "piece",
    [r"\frac", "1 ", "[1", "1, ", "【", "A, ", "not A ", "conclusion: ", "答案", "选", "-", "A is ", "1.", "0."],
)
def test_an_output_that_repeats_itself_is_read_quickly(piece):
    for output in (piece * 10_000, rf"\boxed{{{piece * 10_000}}}"):
        assert not met("number", output, "7")
        assert not met("choice", output, "B", choices=CITIES)
