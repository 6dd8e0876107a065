"""The final answer is mathematically the same as the reference. math-verify decides, in processes that are kept."""

import queue
import re
import signal
import subprocess
from pathlib import Path
from typing import Any

from worthit.answers import Number, announcements, final_numbers, first_sentence, without_reason
from worthit.processes.helper_process import HelperProcess
from worthit.processes.messages import ChildEnded, ask
from worthit.spec.checks import Check
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision, quoted, references

CPU_S = 5
READ_CHARACTERS = 2000
"""From the end of an output that states no answer."""

_DELIMITER = re.compile(r"(?<!\\)\$|(?<!\\)\\[()\[\]]")
# A stretch of mathematics, with or without delimiters. A word or the end of a sentence ends it.
_FORMULA = re.compile(
    r"""(?: \\\[(?s:.{1,500}?)\\\] | \$\$[^$]++\$\$ | \\\(.{1,500}?\\\) | \$[^$\n]++\$(?!\d)
          | \\(?:text|mbox|mathrm|begin|end)\w*+\{[^{}]*+\} | \\[a-zA-Z]++ | \ (?:or|and)\ (?=[-\d$\\])
          | (?<![^\W\d_])(?!(?i:is|of|to|in|so|we|it|as|at|by|on|be|or|if|an)\b|[aAI]\ [\w$\\])[a-zA-Z]{1,2}(?![^\W\d_])
          | (?![.:;!?](?:\s|$))[^\w\n] | [\d_] )++""",
    re.VERBOSE,
)
_MORE_THAN_A_NUMBER = re.compile(r"[\\^<>]|(?!(?<=\d)e-?\d)[a-zA-Z]|\d\$?(?:, | ?[-+*:] ?)\$?-?\d|\(.*,.*\)")
_BETWEEN_BOXES = re.compile(r"[}\s$\\()]*+(?:,? ?and|,? ?or|,)[\s$\\()]*+(?:[a-z] ?= ?)?")
_PLAIN_NAME = re.compile(r"(?<![\\a-zA-Z])(?:pi|sin|cos|tan|log|ln|exp)(?![a-zA-Z])")
_PLAIN_POWER = re.compile(r"(?<=[\w)])\*\*(?=[\w(])")
_PLAIN_ROOT = re.compile(r"(?:(?<!\\)sqrt|√)(?:\(([^()]*+)\)|(\d++|[a-z]))")
_SPELLINGS = {"π": r"\pi ", "∞": r"\infty ", "−": "-", "×": r"\times ", "·": r"\cdot ", "²": "^2", "³": "^3"}

_idle: queue.SimpleQueue[HelperProcess] = queue.SimpleQueue()


def equivalent(check: Check, task: Task, output: str) -> Decision:
    wanted = [_boxed(text) or _undelimited(_as_latex(text)) for text in references(check, task)]
    seconds = check.timeout_s or CPU_S
    if not (answer := _final_answer(output)):
        return Decision(None, "The output has no mathematical answer.")
    try:
        met = _ask([wanted, answer, seconds])
    except TimeoutError:
        return Decision(None, f"The answer could not be worked out in {seconds:g} s.")
    if met is None:
        return Decision(None, f"The answer {quoted([answer])} can't be read as mathematics.")
    return Decision(met, f"The answer is {quoted([answer])}{'' if met else f', not {quoted(wanted)}'}.", answer)


def _final_answer(output: str) -> str:
    """As LaTeX. Left to search by itself, math-verify would read a bare "x^2 + 1" as its last number."""
    last = next((found for found in announcements(output) if found.answer), None)
    stated = _as_latex(without_reason(first_sentence(last.answer))[:READ_CHARACTERS]) if last else ""
    formulas = _formulas(stated)[:1]
    is_restated = last and not last.is_box and formulas and _undelimited(stated).startswith(formulas[0])
    if (boxed := _boxed(output)) and not is_restated:
        return boxed
    if (word := stated or _as_latex(output[:READ_CHARACTERS])).isalpha():
        return word
    formulas = formulas or _formulas(_as_latex(output[-READ_CHARACTERS:]))[-1:]
    if formulas and not _MORE_THAN_A_NUMBER.search(formulas[0]) and (numbers := final_numbers(output)):
        return ", ".join(map(_in_digits, numbers))
    return "".join(formulas)


def _in_digits(number: Number) -> str:
    if "/" in number.text:
        return number.text
    return (
        f"{number.value:f}%"
        if number.scale < 0
        else f"{number.value:f}" + rf" \cdot 10^{number.scale}" * bool(number.scale)
    )


def _formulas(text: str) -> list[str]:
    return [_undelimited(found) for found in _FORMULA.findall(text) if re.search(r"[\d\\$=+^]", found)]


def _undelimited(formula: str) -> str:
    return " ".join(_DELIMITER.sub(" ", formula).split()).strip(" ,*`")


def _boxed(text: str) -> str:
    """What the last box holds, with those that stand in a list with it."""
    boxes = [found for found in announcements(text) if found.is_box and found.answer]
    listed = boxes[:1]
    for box in boxes[1:]:
        if not _BETWEEN_BOXES.fullmatch(listed[-1].before[len(box.before) + len(box.words) :].partition(box.answer)[2]):
            break
        listed.append(box)
    return ", ".join(dict.fromkeys(box.answer for box in reversed(listed)))


def _as_latex(text: str) -> str:
    """Of "2*sqrt(3)" and "π/2"."""
    text = _PLAIN_POWER.sub("^", text).replace("**", "").strip().removesuffix(".")
    for spelling, latex in _SPELLINGS.items():
        text = text.replace(spelling, latex)
    return _PLAIN_NAME.sub(r"\\\g<0> ", _PLAIN_ROOT.sub(r"\\sqrt{\1\2}", text))


def _ask(request: list[Any]) -> Any:
    try:
        process = _idle.get_nowait()
    except queue.Empty:
        script, pipe = Path(__file__).with_name("math_process.py"), subprocess.PIPE
        process = HelperProcess(script, env={"OMP_NUM_THREADS": "1"}, stdin=pipe, stdout=pipe)
    try:
        reply = ask(process, request)
    except ChildEnded as ended:
        process.stop()
        if ended.code == -signal.SIGPROF:
            raise TimeoutError from None
        raise RuntimeError(f"the process that runs math-verify ended with code {ended.code}.") from None
    _idle.put(process)
    return reply
