"""The output holds the reference, from the start of a word and with each number whole."""

import bisect
import re
import unicodedata

from worthit.spec.checks import Check
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision, folded, quoted, references

# By how the Unicode names of their letters begin.
_SCRIPTS_WITHOUT_SPACES = (
    "CJK",
    "IDEOGRAPHIC",
    "HIRAGANA",
    "KATAKANA",
    "HALFWIDTH",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
    "TIBETAN",
)
_NUMBER = re.compile(
    r"""
    (?:(?<![\w)\]%-])[-−])?                     # A sign, but no hyphen between words or numbers.
    (?: (?<!\d,)\d{1,3}(?:,\d{3})++(?!\d)(?:\.\d+)?  # 1,234.5
      | (?<![,({])\d++,\d++(?!,\d|[)}])         # 1,5, but not a list such as 1,5,7 or (1,5).
      | \d++(?:\.\d+)*+                         # 1.5
      | (?<![\w.])\.\d++                        # .5
    )
    """,
    re.VERBOSE,
)
_LIST = re.compile(r"\[[-\d., ]++\]")


def contains(check: Check, task: Task, output: str) -> Decision:
    wanted = references(check, task)
    readings = {folded(output), folded(output.replace("**", ""))}
    for text in wanted:
        if any(_is_in(folded(text), reading) for reading in readings):
            return Decision(True, f"The output contains {quoted([text])}.")
    return Decision(False, f"The output does not contain {quoted(wanted)}.")


def _is_in(wanted: str, text: str) -> bool:
    if not wanted or (start := text.find(wanted)) < 0:
        return not wanted
    numbers = _numbers_in(text) if re.search(r"^\d|\d$", wanted) else []
    while start >= 0:
        end = start + len(wanted)
        cuts_start = wanted[0].isdecimal() and _number_around(start, numbers)
        cut_end = wanted[-1].isdecimal() and _number_around(end, numbers)
        cuts_end = cut_end and not _are_idle_zeros(text[cut_end[0] : end], text[end : cut_end[1]])
        if not (cuts_start or cuts_end or (start and _is_one_word(text[start - 1], wanted[0]))):
            return True
        start = text.find(wanted, max(start + 1, cuts_start[1] if cuts_start else 0))
    return False


def _numbers_in(text: str) -> list[tuple[int, int]]:
    """In square brackets, as in JSON, a comma is never part of a number."""
    return [match.span() for match in _NUMBER.finditer(_LIST.sub(lambda items: items[0].replace(",", " "), text))]


def _number_around(place: int, numbers: list[tuple[int, int]]) -> tuple[int, int] | None:
    before = bisect.bisect_left(numbers, (place, 0))
    return numbers[before - 1] if before and place < numbers[before - 1][1] else None


def _are_idle_zeros(number: str, rest: str) -> bool:
    """23.00 is 23, and 2.50 is 2.5. But 23.000 may be 23 thousand."""
    return bool(re.fullmatch("0+" if "." in number else r"[.,]00?", rest))


def _is_one_word(before: str, first: str) -> bool:
    """A unit starts a word of its own, as in 5kg."""
    return _is_spaced_letter(before) and (_is_spaced_letter(first) or first.isdecimal())


def _is_spaced_letter(character: str) -> bool:
    is_letter = unicodedata.category(character)[0] in "LM"
    return is_letter and not unicodedata.name(character, "").startswith((*_SCRIPTS_WITHOUT_SPACES, "VARIATION"))
