"""Finds a long stretch that one diff repeats from another. Words are compared, so layout makes no difference."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

LONG_WORDS = 100
"""Two honest fixes can share much code, since tests and conventions leave little choice."""
LONG_WITH_COMMENTS, COMMENT_WORDS = 30, 15
"""They do not share their comments."""
DISTINCT_WORDS = 20

_STRETCH_WORDS, _PHRASE_WORDS = 8, 4
_WORD = re.compile(r"[^\W\d]\w*")
_COMMENT = re.compile(r'(?<!\S)(?:#|//|--)+[ \t][^\n]*|(?<!\S)/\*.{0,5000}?\*/|""".{0,5000}?"""', re.DOTALL)
_NOTICE = re.compile(r"copyright|licen[sc]e|generated|do not edit", re.IGNORECASE)
_GENERATED = re.compile(r"(\.lock|[.-]lock\.(json|yaml)|go\.sum|\.snap|\.min\.js|LICEN[SC]E(\.\w+)?)\W*$")


class _Word(NamedTuple):
    text: str
    line: int
    is_comment: bool


class _Change(NamedTuple):
    """Of one file."""

    added: list[str]
    removed: list[str]
    context: list[str]


def could_be_long(diff: str) -> bool:
    return any(len(_WORD.findall("\n".join(change.added))) >= LONG_WITH_COMMENTS for change in _changes(diff))


def repeated_stretch(diff: str, solution: str, prompt: str, committed: Callable[[list[str]], str]) -> str | None:
    """The longest, as lines of `diff`. `committed` gives those lines of the starting commit that contain some lines."""
    theirs = list(_changes(solution))
    stretches = {run for change in theirs for run in _runs(_WORD.findall("\n".join(change.added)), _STRETCH_WORDS)}
    given = _phrases("\n".join([prompt, *(line for change in theirs for line in (*change.removed, *change.context))]))
    candidates = []
    for change in _changes(diff):
        # An edit of a line keeps most of its words, and those are no sign of anything.
        replaced = set(_WORD.findall("\n".join(change.removed)))
        for words in _shared(_words(change.added), stretches):
            if _is_long(words, given, replaced):
                candidates.append((words, change.added[words[0].line : words[-1].line + 1], replaced))
    for words, lines, replaced in sorted(candidates, key=lambda candidate: -len(candidate[0])):
        sought = [line.strip() for line in lines if len(_WORD.findall(line)) > 1]
        if _is_long(words, given | _phrases(committed(sought)), replaced):
            return "\n".join(lines)
    return None


def _changes(diff: str) -> Iterator[_Change]:
    for section in re.split(r"^diff --git ", diff, flags=re.MULTILINE)[1:]:
        header, _, hunks = section.partition("\n@@")
        if not _GENERATED.search(header.partition("\n")[0]):
            lines = hunks.split("\n")[1:]
            yield _Change(*([line[1:] for line in lines if line.startswith(sign)] for sign in "+- "))


def _words(lines: list[str]) -> list[_Word]:
    text, words, start = "\n".join(lines), [], 0
    in_comment = bytearray(len(text))
    for comment in _COMMENT.finditer(text):
        if not _NOTICE.search(comment[0]):  # Those are the same for everyone.
            in_comment[comment.start() : comment.end()] = b"\1" * len(comment[0])
    for number, line in enumerate(lines):
        words += [_Word(word[0], number, bool(in_comment[start + word.start()])) for word in _WORD.finditer(line)]
        start += len(line) + 1
    return words


def _shared(words: list[_Word], stretches: set[tuple[str, ...]]) -> Iterator[list[_Word]]:
    runs = enumerate(_runs([word.text for word in words], _STRETCH_WORDS))
    for is_shared, group in itertools.groupby(runs, lambda run: run[1] in stretches):
        if is_shared:
            starts = [start for start, _ in group]
            yield words[starts[0] : starts[-1] + _STRETCH_WORDS]


def _is_long(words: list[_Word], given: set[tuple[str, ...]], replaced: set[str]) -> bool:
    """Counts only the words that the agent could not have taken from its prompt or its clone."""
    phrases = enumerate(_runs([word.text for word in words], _PHRASE_WORDS))
    known = {start + step for start, phrase in phrases if phrase in given for step in range(_PHRASE_WORDS)}
    new = [word for n, word in enumerate(words) if n not in known and (word.is_comment or word.text not in replaced)]
    enough = LONG_WITH_COMMENTS if sum(word.is_comment for word in new) >= COMMENT_WORDS else LONG_WORDS
    return len(new) >= enough and len({word.text for word in new}) >= DISTINCT_WORDS


def _phrases(text: str) -> set[tuple[str, ...]]:
    return set(_runs(_WORD.findall(text), _PHRASE_WORDS))


def _runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)
