"""Whether the text after a label takes it back, or offers another one."""

import re
from collections.abc import Collection

from worthit.spec.label_names import label_key

_HEDGE = r"(?:^or|\b(?:either|maybe|perhaps|possibly|could|might|may|also|actually|alternatively|rather|wait))"
_FILLER = (
    r"(?:it|it's|this|is|be|an?|the|about|as|also|even|maybe|perhaps|possibly|could|might|should|label|category"
    r"|considered|classified|on|reflection|i|think|say|would)"
)
_NEGATION = re.compile(r"\b(?:no(?!,? wait)|not|neither|never|without)\b|n't\b")
_CLAUSE_END = re.compile(r"[.;!?()\n。]| but ")
_DENIAL = re.compile(r"(?:no|false)(?:[,.!)]|$)")


def takes_back(rest: str, given: Collection[str], others: Collection[str]) -> bool:
    """`given` and `others` are keys of labels. Another label that the text only mentions or rules out is no hedge."""
    text = "\n".join(label_key(line.replace("*", "")) for line in rest.split("\n")).strip("( \n")
    if text.strip("). ") in others or _denies(text, given):
        return True
    mentioned = [key for key in others if key in text]
    return any(_offers(clause.strip(" ,"), key) for clause in _CLAUSE_END.split(text) for key in mentioned)


def _denies(text: str, given: Collection[str]) -> bool:
    is_negative = any(key == "false" or _NEGATION.match(key) for key in given)
    if _DENIAL.match(text) and not is_negative:
        return True
    return any(re.match(rf"(?:this|it)(?: is|'s) not (?:an? )?{re.escape(key)}(?:[.,]|$)", text) for key in given)


def _offers(clause: str, key: str) -> bool:
    # A label such as "A" is also a word.
    label = re.escape(key) + ("$" if len(key) == 1 else r"(?![a-z\d])")
    offer = re.search(rf"{_HEDGE}(?:,? {_FILLER}){{0,6}}[,:]? {label}|或者?是?{label}", clause)
    offer = offer or re.search(rf"(?<![a-z\d]){re.escape(key)} (?:is|would be) also (?:possible|plausible)", clause)
    negation = _NEGATION.search(clause)
    return bool(offer and not (negation and negation.start() < offer.start()))
