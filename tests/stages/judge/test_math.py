import pytest

from worthit.spec.task import Task
from worthit.stages.judge.checks import decide


def decision(output, expected, **keys):
    task = Task(prompt="Solve it.", expected=expected, checks=[{"kind": "math", **keys}])
    return decide(task.checks[0], task, output)[:2]


@pytest.mark.parametrize(
    ("output", "right", "wrong"),
    [
        (r"\boxed{1 + x^2}", "x^2+1", "x^3+1"),
        (r"\boxed{(x+1)^2}", "$x^2+2x+1$", "x^2+1"),
        (r"\boxed{3\pi}", r"\pi \cdot 3", "3"),
        (r"\boxed{-\frac{3}{4}}", "-0.75", "0.75"),
        (r"\boxed{1\frac{1}{4}}", "5/4", "1/4"),
        (r"\boxed{\frac{\sqrt2}{2}}", r"\frac{1}{\sqrt{2}}", "2"),
        (r"\boxed{(1, 2)}", r"\left(1,2\right)", "(2, 1)"),
        (r"\boxed{1 < x < 2}", "(1, 2)", "[1, 2]"),
        (r"So $x = \boxed{1}$ and $x = \boxed{2}$.", "2, 1", "2"),
        ("First \\boxed{3}. No, that is wrong.\nIt is \\boxed{4}, in 2 steps.", "4", "3"),
        (r"\boxed{\text{Evelyn}}", r"\text{Evelyn}", "Carla"),
        (r"\boxed{90^\circ}", "90", "9"),
        (r"\boxed{\$18.50}", r"\$18.5", "18"),
        (r"\boxed{12}", r"Half of $24$ is $\boxed{12}$, in 1 step.", "24"),
        (r"\boxed{\frac{\sqrt{2^{2^{2}}}}{8}} in 3 steps", "1/2", "3"),
        ("\\boxed{5}\nThis answer is checked in 2 ways.", "5", "2"),
        ("\\boxed{5}\nNo, the answer is 6.", "6", "5"),
        ("x^2 + 1", "1+x^2", "1"),
        (r"Answer: 2\sqrt{3}", r"\sqrt{12}", "2"),
        ("**Answer: 2*sqrt(3)**", r"\sqrt{12}", "2"),
        ("The answer is π/2.", "pi/2", "2"),
        (r"The answer is 3\pi square units.", r"3\pi", "3"),
        (r"So the area is 3\pi.", r"3\pi", "3"),
        ("So we get x^2 + 1.", "x^2+1", "1"),
        (r"The answer is $\frac{1}{2}$, since $2 \cdot 1 = 2$.", "0.5", "2"),
        ("She sells 9 eggs, so she makes 18 dollars.", "9 * 2 = 18\n#### 18", "9"),
        ("She pays $5 for each, so $20 in all.", "20", "5"),
        ("Answer: 1,250", "1250", "250"),
        ("She makes **$18** from 9 eggs.", "18", "9"),
        ("The answer is $abc + 1$.", "1 + cba", "1"),
        ("The answer is (3, -4).", "(3,-4)", "3"),
        ("The roots are 1 and 2.", "2, 1", "2"),
        ("Answer: x**2", "x^2", "2"),
        ("It has 12 [3]", "12", "3"),
        ("The answer is 25%.", "1/4", "2.5"),
        ("The answer is 1.5 million.", "1500000", "15"),
        ("The answer is 12 cm.", "12", "1"),
        ("The answer is 1.5e3.", "1500", "1.5"),
        ("Answer: even", "even", "odd"),
        (r"\boxed{0.0000002}", r"2 \times 10^{-7}", "0.0000003"),
        (r"\boxed{6.626 \times 10^{-34}}", "6.626e-34", "0"),
        (r"\boxed{2e-1}", "2e - 1", "0.2"),
        (r"\boxed{0.000333}", "1/3000", "1/3100"),
        ("The result is\n\\[\n\\frac{1}{2}\n\\]", "0.5", "2"),
        ("The result is\n$$\n\\frac{1}{2}\n$$", "0.5", "2"),
    ],
)
def test_math_compares_by_value(output, right, wrong):
    assert (decision(output, right)[0], decision(output, wrong)[0]) == (True, False)


def test_math_says_what_it_read():
    assert decision(r"\boxed{x^3+1}", ["x^2+1", "2"]) == (False, 'The answer is "x^3+1", not "x^2+1" or "2".')
    assert decision("I give up.", "2") == (None, "The output has no mathematical answer.")


@pytest.mark.parametrize("output", ["The answer is 2 or 3.", r"\boxed{2} or \boxed{3}", r"It is 2, so \boxed{\frac{}}"])
def test_a_hedge_or_a_broken_box_does_not_pass(output):
    assert not decision(output, "2")[0]
    assert not decision(output, "3")[0]


def test_a_comparison_that_hangs_is_ended_and_the_next_one_works():
    assert decision(r"\boxed{9^{9^{9^{9}}}}", "2", timeout_s=0.5) == (
        None,
        "The answer could not be worked out in 0.5 s.",
    )
    assert decision("2", "2")[0]
