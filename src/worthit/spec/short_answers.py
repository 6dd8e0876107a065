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


def stated(reply: str) -> str | None:
    """The line after the last "answer is", "Answer:" or the like."""
    opening = r"(?im)\b(?:answer|(?:correct|best|right) (?:option|choice))(?: is\b:?|:)|\\boxed(?=\{)|^#### "
    *before, after = re.split(opening, reply.replace("**", ""))
    return (after.strip().partition("\n")[0] or None) if before else None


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
    found = re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", words(stated(reply) or reply))
    return ", ".join(dict.fromkeys(found)) or None


def choice_answer(reply: str) -> str | None:
    """The letter, or letters, with which the stated answer or the reply begins, or with which the reply ends."""
    letters, text = r"([A-Z](?:(?:, ?| and )[A-Z])*)\b(?!')", reply.replace("**", "").strip()
    opening = rf"(?:[Oo]ption |\\text|[\s{{(\[$])*(?![AI] (?!because|since|as |and )[a-z]){letters}"
    found = re.match(opening, stated(reply) or "") or re.search(rf"\b{letters}[\s).\]]*\Z", text[-100:])
    found = found or re.match(opening, text)
    return "".join(sorted(re.findall("[A-Z]", found[1]))) if found else None


def number_answer(reply: str) -> str | None:
    """The first number of the stated answer, or else the reply's last."""
    line = stated(reply)
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", line.rpartition("=")[2] if line else reply)
    text = re.sub(r"\\?[$€£]|\{,\}", "", text).replace("\u2212", "-")
    if not (numbers := re.findall(r"(?:(?<![\w)])-)?(?:\d[\d,]*+(?:\.\d+)?|(?<![\w.])\.\d+)(?:/\d+)?", text)):
        return None
    parts = numbers[0 if line else -1].replace(",", "").split("/")
    return "/".join(f"{Decimal(part).normalize():f}" for part in parts)


def text_answer(reply: str) -> str | None:
    """The stated answer, whatever its case, spacing, box and final full stop."""
    text = " ".join((stated(reply) or reply).casefold().split())
    is_boxed = text.startswith("{") and "\\boxed" in reply
    return (text[1:].rpartition("}")[0] if is_boxed else text).strip(" .\"'`$") or None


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
