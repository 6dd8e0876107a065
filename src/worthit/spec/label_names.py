"""When two spellings are one label, and which labels an expected value names."""

import functools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from worthit.spec.errors import suggest

_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])[\s_\u2010-\u2015-]++(?=[^\W_])|\s++")
_NUMBER = re.compile(r"\+?(-?\d++)(?:\.0++)?")
_EXPONENT = re.compile(r"-?\d(?:\.\d{1,20})?e\+\d\d")
_SPELLINGS = str.maketrans({"\u2019": "'", "\u2212": "-", "\u0307": None})  # The last is the dot of a Turkish İ.
_COMMA = re.compile(r"(?<!\d),|,(?!\d{3}\b)|[;\uff0c、\n]")


@functools.lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Without letter case, and with one space for `_` and hyphens between words. `C++`, `A-` and `-1` keep theirs."""
    text = unicodedata.normalize("NFKC", label).casefold().translate(_SPELLINGS).replace("\\_", "_").strip()
    if _EXPONENT.fullmatch(text):  # As a spreadsheet may write a number.
        text = f"{Decimal(text):f}"
    number = _NUMBER.fullmatch(text)
    return number[1] if number else _BETWEEN_WORDS.sub(" ", text).removesuffix(".")


@functools.lru_cache(maxsize=64)
def by_key(labels: tuple[str, ...]) -> Mapping[str, str]:
    """The first spelling of each label stands for it."""
    return {label_key(label): label for label in reversed(labels)}


def comma_parts(text: str) -> list[str]:
    """A semicolon or a line break does for a comma."""
    return [part.strip() for part in _COMMA.split(text) if part.strip()]


def labels_among(expected_values: Iterable[str | list[str]]) -> list[str]:
    """Sorted, each in its commonest spelling."""
    texts: Counter[str] = Counter()
    spellings: Counter[str] = Counter()
    for value in expected_values:
        if isinstance(value, list):
            spellings.update(label.strip() for label in value)
        else:
            (texts if len(comma_parts(value)) > 1 else spellings)[value.strip()] += 1
    alone = set(map(label_key, spellings))
    shared = Counter(key for text in by_key(tuple(texts)).values() for key in set(map(label_key, comma_parts(text))))
    for text, count in texts.items():
        keys = list(map(label_key, comma_parts(text)))
        # "Food, drink" is one label, unless its parts are labels elsewhere.
        is_several = any(key in alone for key in keys) or all(shared[key] > 1 for key in keys)
        for label in comma_parts(text) if is_several and label_key(text) not in alone else [text]:
            spellings[label] += count
    commonest = sorted(filter(None, spellings), key=lambda label: (-spellings[label], label))
    return sorted(by_key(tuple(commonest)).values())


def expected_labels(expected: str | list[str], labels: Sequence[str]) -> list[str]:
    """Sorted, and spelled as in `labels`. Raises ValueError for one that is not among them."""
    known = by_key(tuple(labels))
    if isinstance(expected, str):
        expected = [expected] if label_key(expected) in known else comma_parts(expected) or [expected]
    named = [label.strip() for label in expected if label.strip()]
    for label in named:
        if label_key(label) not in known:
            raise ValueError(
                f'the expected label "{label[:60]}" is not in the list of the "label" check. Correct it, or add it'
                f" there. {suggest(label, labels)}"
            )
    return sorted({known[label_key(label)] for label in named})


def as_answer(labels: Sequence[str]) -> str:
    """As the warehouse holds them: one label as it is, and several as a JSON list."""
    is_plain = len(labels) == 1 and not labels[0].startswith('["')
    return labels[0] if is_plain else json.dumps(sorted(labels), ensure_ascii=False)


def from_answer(answer: str) -> list[str]:
    return list(json.loads(answer)) if answer.startswith('["') else [answer]
