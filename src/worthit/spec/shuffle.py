"""The order of a task's options in each repetition."""

import re
from collections.abc import Sequence

from worthit.spec.choices import LETTERS
from worthit.spec.digest import digest

_BY_PLACE = re.compile(
    r"\b(?:the|answers?|options?|choices?|statements?|listed|mentioned) (?:above|below|preceding|previous|foregoing)\b"
    r"|\b(?:all|none|both|neither|any|either) (?:of )?(?:above|these|those|them|the (?:others?|options|choices))\b"
    r"|\b(?:first|second|third|last) (?:two |three )?(?:option|choice|answer)|^(?:both|neither)\.?$|以上|上述",
    re.IGNORECASE,
)
_BY_LETTER = re.compile(
    r"\b(?i:options?|choices?|answers?|both|neither|either|only) \(?([A-Z]|[b-z]|a(?= (?:and|n?or|&) ))\b"
    r"|(?<![\w'])\(?([A-Za-z])\)?(?:, ?| (?:and|or|nor|&) )\(?[A-Za-z]\)?(?![\w'])"
    r"|(?<!\w)\(([A-Za-z])\)|\b([A-Z]) only\b"
)


def order_of(prompt: str, count: int, repetition: int) -> list[int]:
    """The written position of each option as it is shown. Stored runs rely on this recipe, so it never changes.

    A seeded ring of the options turns one step in each repetition, so in `count` of them each option takes each place.
    Then the next ring follows, and no order comes twice before all have come.
    """
    rounds, turn = divmod(repetition - 1, count)
    first, *others = sorted(range(count), key=lambda position: digest(prompt, position))
    ring = [first]
    while others:
        rounds, pick = divmod(rounds, len(others))
        ring.append(others.pop(pick))
    return ring[turn:] + ring[:turn]


def refers_to_options(text: str, count: int) -> bool:
    """As "None of the above" and "Both A and B" do. In doubt it says yes, which only leaves a task unshuffled."""
    letters = {"".join(groups).upper() for groups in _BY_LETTER.findall(text)}
    return bool(_BY_PLACE.search(text)) or not letters.isdisjoint(LETTERS[:count])


def names_an_option(prompt: str, letters: Sequence[str]) -> bool:
    """A question's "points A and B" are no options, so it takes the word itself."""
    return not set(re.findall(r"\b(?i:options?|choices?) \(?([A-Z])\b", prompt)).isdisjoint(letters)


def names_a_letter(value: str, letters: Sequence[str]) -> bool:
    """Of a criterion or a check's own value, such as the regular expression "Answer: B"."""
    return value.strip("() ").upper() in letters or not set(re.findall(r"(?:\b|(?<=\\[bs]))[A-Z]\b", value)).isdisjoint(
        letters
    )
