"""The short answer of a reply in one spelling, so that a cascade can tell whether two replies agree.

A check knows what to expect, and these readers don't. A deployed cascade gets a copy of the ones that it uses, so they
are short, need only the standard library, and call no other function but `stated`. None is no answer.
"""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal

AnswerKind = Literal["json", "label", "choice", "number", "text"]


def stated(reply: str) -> str:
    """The line after the last "answer is", "Answer:" or the like. Without one, the whole reply."""
    *before, after = re.split(r"(?i)\banswer\**(?: is\b:?|:)|\\boxed(?=\{)|^#### ", reply.replace("**", ""), flags=re.M)
    return after.strip().partition("\n")[0] if before else after.strip()


def json_answer(reply: str, ignore: Sequence[str]) -> str | None:
    """The reply's JSON object or tool calls, whatever the order of the keys, and without those in `ignore`."""

    def kept(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in pairs if key not in ignore}

    start = re.search(r"\{|\A\s*(?:```\w*\s*)?(?=\[)", reply)
    text = reply[start.start() if start[0] == "{" else start.end() :] if start else ""
    try:
        found, _ = json.JSONDecoder(object_pairs_hook=kept).raw_decode(text)
    except (ValueError, RecursionError):
        return None
    return json.dumps(found, sort_keys=True, ensure_ascii=False).casefold()


def label_answer(reply: str, labels: Sequence[str]) -> str | None:
    """The labels that the reply names, in its own order."""

    def words(text: str) -> str:
        return " ".join(re.sub(r"[_-]", " ", text).casefold().split())

    longest_first = "|".join(map(re.escape, sorted(map(words, labels), key=len, reverse=True)))
    found = re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", words(stated(reply)))
    return ", ".join(dict.fromkeys(found)) or None


def choice_answer(reply: str) -> str | None:
    """The letter, or letters, with which the stated answer or the last line begins."""
    for text in (stated(reply), reply.replace("**", "").strip().rpartition("\n")[2]):
        if found := re.match(r"(?:[Oo]ption )?[\s{(\[$]*([A-Z](?:(?:, ?| and )[A-Z]\b)*)(?:[).:}\]]|\s*$)", text):
            return "".join(sorted(re.findall("[A-Z]", found[1])))
    return None


def number_answer(reply: str) -> str | None:
    """The last number of the stated answer."""
    numbers = re.findall(r"(?:(?<![\w)])-)?\d[\d,]*+(?:\.\d+)?(?:/\d+)?", stated(reply))
    if not numbers:
        return None
    return "/".join(f"{Decimal(part.replace(',', '')).normalize():f}" for part in numbers[-1].split("/"))


def text_answer(reply: str) -> str | None:
    """The stated answer, whatever its case, spacing, box and final full stop."""
    text = " ".join(stated(reply).casefold().split()).strip(" .\"'`$").removesuffix("\\]").removesuffix("\\)").strip()
    return (text[1:-1] if text.startswith("{") and text.endswith("}") else text) or None


def short_answer(
    reply: str, compare: Sequence[AnswerKind], labels: Sequence[str] | None = None, ignore: Sequence[str] | None = None
) -> str | None:
    """By the first reader in `compare` that finds one."""
    readers = {
        "json": lambda: json_answer(reply, ignore or ()),
        "label": lambda: label_answer(reply, labels or ()),
        "choice": lambda: choice_answer(reply),
        "number": lambda: number_answer(reply),
        "text": lambda: text_answer(reply),
    }
    return next(filter(None, (readers[kind]() for kind in compare)), None)
