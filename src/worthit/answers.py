"""Finds the final answer in a text, be it a model's output or a worked reference.

The text may be hostile, so no pattern here takes more than linear time.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

MAX_STATEMENTS = 5
_CONTEXT = 16

_ANNOUNCEMENT = re.compile(
    r"""(?P<box>\\(?:boxed|fbox)\ ?\{)
    | <answer>
    | \banswer[*_]{0,2}(?:\ to\ [^.:\n]{1,60}?)?\ (?:is|would\ be|should\ be|must\ be)\b(?!\ not\b)[*_]{0,2}:?
    | \b(?:answer|correct\ (?:option|choice))[*_"]{0,2}\ ?[:=\uff1a]
    | \b(?:correct|best|right)\ (?:option|choice)\ is\b:?
    | \b(?:antwort|respuesta|resposta|réponse|risposta|antwoord|odpowiedź|cevap|jawaban|đáp\ án|ответ)
      (?:\ (?:final|finale|correcta|correta|correcte|corretta))?
      (?:[*_]{0,2}\ ?[:\uff1a]|\ (?:ist|lautet|es|é|est|è|is|adalah|là)\b(?!\ (?:nicht|niet)\b)[*_]{0,2}:?)
    | (?:答案|答え|正解|回答|정답|(?<!\w)답|उत्तर|الإجابة|الجواب)
      (?:[*_]{0,2}\ ?[:\uff1a]|(?:(?:应该|應該)?[是为為选選]|[は은])[*_]{0,2}[:\uff1a、]?)
    | ^[#*\ ]{0,8}(?:final\ )?answer\*{0,2}\ ?$
    | (?<!\#)\#{4}(?=[^\n#]{1,200}+\s*+\Z)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_BRACE = re.compile(r"\\.|[{}]")
_NEXT_LINE = re.compile(r"(?:[*_]{1,2}(?=\s))?(?:\s|\\\[|\$\$|```\w*+\n)*+(.*)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?:\*\*)?\s+(?=[A-Z])|。")
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*+)\}")
_LATEX_FRACTION = re.compile(
    r"""(?:(?P<sign>(?<![\w)}])(?<![\w)}]\ )-)\ ?)? (?:(?<![\d.,^/])(?P<whole>\d++)\ {0,3})? \\[dtc]?frac\ ?
    (?:\{\ ?(?P<over>-?[\d.,]++)\ ?\}|(?P<over_digit>\d))\ ?(?:\{\ ?(?P<under>-?[\d.,]++)\ ?\}|(?P<under_digit>\d))""",
    re.VERBOSE,
)
_LATEX_OVER = re.compile(r"(?<=\d) ?\\over ?(?=\d)")
_FRACTION_SIGN = re.compile("[¼-¾⅐-⅞]")
_SPELLINGS = {"{,}": ",", r"\,": " ", r"\!": "", r"\$": "$", r"\%": "%", "−": "-", "–": "-", "\u2011": "-"}
_CURRENCY = "$€£¥₹"
_NUMBER = re.compile(
    rf"""(?P<minus>(?<![A-Za-z\d)%-])-[{_CURRENCY}]?)?
    (?<![A-Za-z\d^])(?<!\^[{{-])(?<!\^\{{-)
    (?: (?:(?P<whole>\d++)\ )?(?P<over>\d++(?:\.\d++)?)/(?P<under>(?=[0.]*+[1-9])\d++(?:\.\d++)?)(?!/|[.,]\d)
      | (?P<grouped>[1-9]\d{{0,2}}(?:(?:,\d\d){{0,8}}(?:,\d{{3}}(?!\d))++
                                   |(?:[\ \xa0\u2009\u202f]\d{{3}}(?![\d/]))++)(?:\.\d++)?)
      | (?<!\d,)(?P<comma>(?:\d{{1,3}}(?:\.\d{{3}}){{1,8}}|\d++),\d++)(?![.,]\d)
      | (?P<plain>\d++(?:\.\d++)?|(?<!\.)\.\d++) )
    (?:(?:e|\ ?(?:[×x*]|\\times|\\cdot)\ ?10\^\{{?)(?P<exponent>[-+]?\d{{1,4}})(?!\d))?
    (?:\ ?(?P<scale>%|(?:percent|thousand|million|billion)\b))?""",
    re.VERBOSE | re.IGNORECASE,
)
# What makes a number a part of a formula, when it stands before or after it.
_FORMULA_BEFORE = re.compile(
    r"""(?: (?:\\?sqrt|√|\\(?:[dtc]?frac|binom|log|ln|sin|cos|tan|pm))(?:\[\d\]|_\d)?\ ?[{(]?\ ? | \}\{ | ± | \^\(
          | (?:[\d)}π]|\\pi|\b[xyzn])\ ?(?:[+×/]|\\times|\\cdot)\ ? | \d\ ?\*\ ?
          | (?:[}π]|\\pi|\^\d|(?<![a-z])[xyzn])\ ?-\ ?
        )\Z""",
    re.VERBOSE,
)
_FORMULA_AFTER = re.compile(
    r"""\ ?(?:\\(?:pi|sqrt|[dtc]?frac|log|ln|sin|cos|tan|theta|pm)(?![a-z])|[π√±]|pi\b|sqrt)
    | \^(?!\ ?\{?(?:\\circ|th|st|nd|rd)) | [²³] | [abenxyzi](?![\w-]|\ [a-z]{2}) | /[xyzn]\b | /\\
    | \ ?(?:[+×]|\\times|\\cdot)\ ?(?:[\d(\\π√]|[a-z]\b) | \ ?-\ ?(?:\d*+[xyzni]\b|\d*+\\(?:pi|sqrt)|[π√])""",
    re.VERBOSE,
)
_SYMBOL = re.compile(r"\\(?!circ|degree|left|right|quad|displaystyle|approx|mbox|boxed|fbox)[a-zA-Z]|[π√∞<>≤≥]|\d!")
_LIST = re.compile(r"\d[^\w=,;:+-]*+[,;:+-][^\w=]*+\d|\d (?:and|to) \d")
_TUPLE = re.compile(r"(?:\\left)?[(\[][^,]*+,")
_CITATION = re.compile(r"(?<!\\)\[\^?\d{1,3}(?: ?[,;-] ?\d{1,3}){0,20}\](?:\([^()\s]*+\))?|【[^【】]*+】|https?://\S++")
_FOOTNOTE = re.compile(r"[-* ]*+\[\^?\d{1,3}\]:? ++\S")
_SCALES = {"%": -2, "percent": -2, "thousand": 3, "million": 6, "billion": 9}
_OPENING = re.compile(rf"(?:[\s*_`\"(\\~≈{_CURRENCY}]|about|approximately|either)*+", re.IGNORECASE)
_OR = re.compile(rf"[\s*,]*+or[\s*{_CURRENCY}]*+")
_REASON = re.compile(r"\b(?:because|since)\b|, as\b|; ", re.IGNORECASE)
_ASIDE = re.compile(r"(?<!\\)\([^()]*+\)")
_ARITHMETIC = re.compile(r"\d ?(?:[-+*x×÷]|/ |\\times|\\cdot) ?\$?\d")
_BOLD = re.compile(r"\*\*([^*\n]++)\*\*")
_EXACT = Context(prec=200, Emax=MAX_EMAX, Emin=MIN_EMIN)


@dataclass(frozen=True)
class Number:
    text: str
    value: Decimal
    scale: int
    """The power of ten of a `%` or `million` after it."""

    def is_near(self, other: "Number", tolerance: float = 0) -> bool:
        """The tolerance is in the other's unit. Where only one names a scale, the other may have left it out."""
        readings = [self.value.scaleb(self.scale - other.scale, _EXACT)]
        if not (self.scale and other.scale):
            readings.append(self.value)
        return any(_EXACT.subtract(value, other.value).copy_abs() <= Decimal(str(tolerance)) for value in readings)


@dataclass(frozen=True)
class Announcement:
    """A "The answer is", "Answer:", `\\boxed{` or the like, and the text around it."""

    before: str
    words: str
    after: str
    is_box: bool

    @property
    def answer(self) -> str:
        if self.is_box:
            return _up_to_closing_brace(self.after).strip()
        stated = _NEXT_LINE.match(self.after)
        return stated[1].strip() if stated else ""


def _up_to_closing_brace(text: str) -> str:
    depth = 1
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return text[: brace.start()]
    return ""


def reference_answer(reference: str) -> str:
    """What follows `####` on the last line of a worked solution, or else the whole reference."""
    last_line = reference.rstrip().rpartition("\n")[2]
    return last_line.partition("####")[2].strip() or reference


def is_one_number(reference: str) -> bool:
    answer = reference_answer(reference)
    if answer.isdecimal():
        return True
    if not any(announcements(answer)) and _is_formula(_in_plain_spelling(answer).strip("$ ")):
        return False
    # "18 eggs in 3 boxes" ends on one number, and would state another.
    return len(numbers := final_numbers(answer)) == 1 and numbers == final_numbers(f"Answer: {answer}")


def without_latex_text(text: str) -> str:
    return _LATEX_TEXT.sub(r"\1", text)


def first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text, maxsplit=1)[0]


def without_reason(answer: str) -> str:
    return _REASON.split(answer, maxsplit=1)[0]


def announcements(text: str) -> Iterator[Announcement]:
    """The last one first."""
    for match in reversed(list(_ANNOUNCEMENT.finditer(text))[-MAX_STATEMENTS:]):
        after = text[match.end() :].partition("</answer>")[0]
        yield Announcement(text[: match.start()], match[0], after, is_box=bool(match["box"]))


def stated_answers(text: str) -> Iterator[str]:
    """The rest of the line after each announcement, the last one first."""
    return filter(None, (announcement.answer for announcement in announcements(text)))


def first_number(text: str) -> Number | None:
    match = _NUMBER.search(text)
    return _number(match) if match else None


def final_numbers(text: str) -> list[Number]:
    """The number that the text settles on, or several if it hedges with "17 or 18". None if it ends on a formula."""
    text = _in_plain_spelling(text)
    for found in announcements(text):
        stated = first_sentence(found.answer)
        if found.is_box and stated:  # No number of the working may stand in for what a box holds.
            return [] if _is_formula(stated) else _conclusion(re.sub(r"^- ", "-", stated), is_stated=True) or []
        if (numbers := _conclusion(stated, is_stated=True)) is not None:
            return numbers
    lines = text.split("\n")[::-1]
    for line in [*map(_without_sources, lines), *lines]:
        if (numbers := _conclusion(line, is_stated=False)) is not None:
            return numbers
    return []


def _in_plain_spelling(text: str) -> str:
    text = without_latex_text(text)
    for spelling, plain in _SPELLINGS.items():
        text = text.replace(spelling, plain)
    text = _FRACTION_SIGN.sub(_latex_fraction, _LATEX_OVER.sub("/", text))
    return _LATEX_FRACTION.sub(_plain_fraction, text)


def _latex_fraction(sign: re.Match[str]) -> str:
    return r"\frac{{{}}}{{{}}}".format(*unicodedata.normalize("NFKC", sign[0]).split("\u2044"))


def _plain_fraction(match: re.Match[str]) -> str:
    over, under = match["over"] or match["over_digit"], match["under"] or match["under_digit"]
    sign = "-" * (match[0].count("-") % 2)
    # A comma is between thousands, or else a decimal point.
    fraction = re.sub(r",(?=\d{3}\b)|-", "", f"{over}/{under}").replace(",", ".")
    space = " " * match.string[match.start() - 1 : match.start()].isalnum()
    return f"{space}{sign}{match['whole'] or ''}{' ' * bool(match['whole'])}{fraction}"


def _is_formula(answer: str) -> bool:
    """Of a text that is all answer: whether it is more than a number and its unit, as a root or a pair is."""
    answer = _result(answer)
    shape = _NUMBER.sub("0", answer)
    return bool(_SYMBOL.search(shape) or _TUPLE.match(answer) or _LIST.search(shape))


def _without_sources(line: str) -> str:
    """Without citations such as [3], unless the brackets hold the answer itself."""
    bare = _CITATION.sub(" ", line)
    if _FOOTNOTE.match(line):
        return ""
    return line if not _NUMBER.search(bare) and (not bare.strip() or re.search(r"(?:\bis|=) \[", line)) else bare


def _conclusion(line: str, *, is_stated: bool) -> list[Number] | None:
    """None if the line has no number."""
    for aside in (_CITATION, _ASIDE):
        if _NUMBER.search(without_asides := aside.sub(" ", line)):
            line = without_asides
    if is_stated and _NUMBER.search(claim := without_reason(line)):
        line = claim
    line = _result(line)
    matches = list(_NUMBER.finditer(line))
    if not matches:
        return None
    stressed = {bold.start(1) + _opening_length(bold[1]) for bold in _BOLD.finditer(line) if ":" not in bold[1]}
    if is_stated and matches[0].start() == _opening_length(line):
        chosen = 0
    else:
        chosen = max((n for n, match in enumerate(matches) if match.start() in stressed), default=len(matches) - 1)
    start, end = matches[chosen].span()
    if _FORMULA_BEFORE.search(line, max(0, start - _CONTEXT), start) or _FORMULA_AFTER.match(line, end):
        return []
    hedges = [
        other
        for other, left in ((chosen - 1, chosen - 1), (chosen + 1, chosen))
        if 0 <= other < len(matches) and _OR.fullmatch(line, matches[left].end(), matches[left + 1].start())
    ]
    return [_number(matches[n]) for n in sorted([chosen, *hedges])]


def _result(line: str) -> str:
    """Of an equation: its last side, unless it reads as "18 = 9 x 2"."""
    first, last = line.partition("=")[0], line.rpartition("=")[2]
    if _ARITHMETIC.search(last) and len(_NUMBER.findall(first)) == 1 < len(_NUMBER.findall(last)):
        return first
    return last if _NUMBER.search(last) else line


def _opening_length(text: str) -> int:
    opening = _OPENING.match(text)
    return opening.end() if opening else 0


def _number(match: re.Match[str]) -> Number:
    if match["over"]:
        value = _EXACT.add(Decimal(match["whole"] or 0), _EXACT.divide(Decimal(match["over"]), Decimal(match["under"])))
    elif match["comma"]:
        value = Decimal(match["comma"].replace(".", "").replace(",", "."))
    else:
        value = Decimal(re.sub(r"[\s,]", "", match["grouped"] or match["plain"]))
    value = value.scaleb(int(match["exponent"] or 0), _EXACT)
    scale = _SCALES.get((match["scale"] or "").lower(), 0)
    return Number(match[0], value.copy_negate() if match["minus"] else value, scale)
