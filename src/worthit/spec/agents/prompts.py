"""Turns a commit's message into a prompt that names nobody, and says where a prompt is too thin."""

import re
from collections.abc import Collection

from worthit.spec.listing import first_few

MIN_WORDS = 8
SOMEONE = "someone"

_TRAILER = re.compile(
    r"^[ \t*]*(?:[\w-]+[- ](?:by|with)|[\w-]+-(?:to|id|on)|(?:co-?)?authors?|b?cc|from|reviewers?|thanks|credits?"
    r"|reporter)[ \t]*:.*$",
    re.IGNORECASE | re.MULTILINE,
)
_MERGE = re.compile(
    r"^(?:Merge (?:pull request|branch|remote-tracking|tag|commit|PR|#)|Merged in |See merge request "
    r"|\(cherry picked).*$",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"[ \t]*\([#!]\d+\)|\b[\w.-]+/[\w.-]+(?=#\d+)")
_EMAIL = re.compile(r"[ \t]*<?[\w.%+\[\]-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[^\W\d]{2,}>?")
_URL = re.compile(r"\b(?:https?://|www\.)[^\s<>()]*[^\s<>().,]")
_HANDLE = re.compile(r"(?<![\w@])@[A-Za-z0-9][\w-]*")
_CREDIT = re.compile(
    r"\b((?i:thanks?(?: you)?(?: to)?|kudos to|credits? to|courtesy of|(?:reported|suggested|found|spotted|noticed|"
    r"requested|contributed|reviewed|written|patch|idea) (?:by|from)),? )"
    # A full stop ends the name, unless it follows an initial.
    r"(?:[A-ZÀ-Þ][\w'-]*(?:(?:(?<=\b\w)\.)? (?=[A-ZÀ-Þ]))?)+"
)
_WORD = re.compile(r"[^\W\d][\w-]*")
_DEFINITION = re.compile(r"\b(?:def|class|fn|function|func(?: \([^)]*\))?|struct|enum|trait|type|export const) (\w+)")


def without_people(text: str, people: Collection[str], patch: str) -> str:
    """`people` are the repository's authors. A single word or a link stays if the `patch` has it, as @property may."""

    def unless_in_patch(replacement: str, found: re.Match[str]) -> str:
        return found[0] if re.search(rf"(?<!\w){re.escape(found[0])}(?!\w)", patch) else replacement

    credited = [line.partition(":")[2].partition("<")[0].strip() for line in _TRAILER.findall(text) if "<" in line]
    names = {*people, *credited} - {""}
    text = _EMAIL.sub("", _REFERENCE.sub("", _MERGE.sub("", _TRAILER.sub("", text))))
    text = _URL.sub(lambda found: unless_in_patch("(link removed)", found), text)
    text = _HANDLE.sub(lambda found: unless_in_patch(SOMEONE, found), text)
    text = _CREDIT.sub(rf"\1{SOMEONE}", text)
    for name in sorted((name for name in names if " " in name and name.lower() in text.lower()), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", SOMEONE, text, flags=re.IGNORECASE)
    words = {word for name in names for word in name.split() if len(word) > 2 and (word == name or word.istitle())}
    text = _WORD.sub(lambda found: unless_in_patch(SOMEONE, found) if found[0] in words else found[0], text)
    # A merge often repeats the message of its only commit.
    return "\n\n".join(dict.fromkeys(re.split(r"\s*\n\s*\n", text.strip())))


def doubts_about(prompt: str, code_patch: str, test_patch: str) -> list[str]:
    added, removed, tested = _lines(code_patch, "+"), _lines(code_patch, "-"), "\n".join(_lines(test_patch, "+"))
    new = set(_DEFINITION.findall("\n".join(added))) - set(
        re.findall(r"\w+", "\n".join([*removed, *_lines(code_patch, " ")]))
    )
    unnamed = sorted(new & set(re.findall(r"\w+", tested)) - set(re.findall(r"\w+", prompt)))
    quoted = [
        line for line in {*added} - {*removed} if len(line) > 25 and line in prompt and not _DEFINITION.search(line)
    ]
    doubts = {
        f"The prompt is too vague: it has fewer than {MIN_WORDS} words.": len(prompt.split()) < MIN_WORDS,
        f"The prompt is too vague: it doesn't name {first_few(unnamed)}, which the tests use.": unnamed,
        "The prompt quotes lines of the solution.": len(quoted) > 1,
    }
    return [doubt for doubt, applies in doubts.items() if applies]


def _lines(patch: str, sign: str) -> list[str]:
    return [
        line[1:].strip()
        for line in patch.split("\n")
        if line.startswith(sign) and not line.startswith(("+++ ", "--- "))
    ]
