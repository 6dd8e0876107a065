"""Reading plans, verdicts and choices out of whatever a model replied, in time linear in its length."""

import re
from collections.abc import Collection

from worthit.spec.json_in_text import ANY_BRACKET, find_json


def steps(reply: str, limit: int) -> list[str]:
    """The first distinct steps of a JSON, numbered or bulleted list. Empty if the reply holds none."""
    # JSON inside a line comes last, since a numbered step may quote some.
    found = _json_steps(reply, _JSON_OPENING_A_LINE) or _listed_steps(reply) or _json_steps(reply, ANY_BRACKET)
    return list(dict.fromkeys(step for step in found if re.search(r"\w", step) and not _says(step, "done")))[:limit]


def approves(reply: str) -> bool:
    """Whether a review says APPROVED, as a verdict of its own, with no denial or condition."""
    text = reply.lower().replace("\u2019", "'")
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if "approve" in sentence]
    is_hedged = any(_DENIAL.search(sentence) or _CONDITION.search(sentence) for sentence in sentences)
    if is_hedged or _RETRACTION.search(text):
        return False
    return any(_says(clause, "approved", "approve") for sentence in sentences for clause in _CLAUSE_END.split(sentence))


def asks_for_changes(reply: str) -> bool:
    """Whether a review gives something to act on. An empty one doesn't."""
    return bool(reply.strip()) and not approves(reply)


def finished(reply: str) -> bool:
    """Whether a planner says DONE: at the start, or at the end of a reply that lists no further step."""
    text = reply.strip()
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if _WORD.search(sentence)]
    if not sentences:
        return "[]" in text
    if not _NUMBERED.match(text) and _says(_CLAUSE_END.split(sentences[0])[0], "done"):
        return True
    return _says(_CLAUSE_END.split(sentences[-1])[-1], "done") and not steps(text, 1)


def picked(reply: str, count: int) -> int | None:
    """The index of the one of `count` candidates, numbered from 1, that a reply picks."""
    text = re.sub(r"[*_`#\"]", "", reply).strip().lower()
    for form in _PICKS:
        if numbers := form.findall(text):
            break
    else:
        numbers = list(set(_NUMBER_ALONE.findall(text) or _MENTION.findall(text)))
        if len(numbers) != 1:
            return None
    return int(numbers[-1]) - 1 if 1 <= int(numbers[-1]) <= count else None


def addressed(reply: str, names: Collection[str]) -> str | None:
    """Which of the names a reply turns to: the first that a colon follows, else the only one that it mentions."""
    mentions = re.findall(rf"\b({'|'.join(map(re.escape, names))})\b[*`]{{0,2}}(:?)", reply.lower())
    called = [name for name, colon in mentions if colon][:1] or list({name for name, _ in mentions})
    return called[0] if len(called) == 1 else None


def _says(text: str, *verdicts: str) -> bool:
    words = [word for word in _WORD.findall(text.lower()) if word not in _FILLER]
    return len(words) == 1 and words[0] in verdicts


def _json_steps(reply: str, opening: re.Pattern[str]) -> list[str]:
    for candidate in find_json(reply, opening, limit=_MOST_JSON_TRIES, inside_valid=True):
        if candidate.error:
            continue
        value = candidate.value
        if isinstance(value, dict):
            lists = {key.lower(): member for key, member in value.items() if isinstance(member, list)}
            value = next((lists[key] for key in ("steps", "subtasks", "plan", "tasks", *lists) if key in lists), [])
        if found := [step for item in value if (step := _json_step(item))]:
            return found
    return []


def _json_step(item: object) -> str:
    parts = item.values() if isinstance(item, dict) else [item]
    return ": ".join(part.strip() for part in parts if isinstance(part, str))


def _listed_steps(reply: str) -> list[str]:
    lines = [line for line in reply.splitlines() if line.strip() and not line.lstrip().startswith("```")]
    marker = _NUMBERED if any(map(_NUMBERED.match, lines)) else _BULLETED
    margin = min((_indent(line) for line in lines if marker.match(line)), default=0)
    items: list[list[str]] = []
    is_open = False
    for line in lines:
        if (match := marker.match(line)) and _indent(line) <= margin + 1:
            title = line[match.end() :].strip()
            items.append([title] if title else [])
            is_open = True
        elif is_open and (_indent(line) > margin or _BULLETED.match(line) or not items[-1]):
            items[-1].append(line.strip())
        else:
            is_open = False
    return [" ".join(item) for item in items]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


_MOST_JSON_TRIES = 20
_JSON_OPENING_A_LINE = re.compile(r"^[ \t]*+[\[{]", re.MULTILINE)
_NUMBERED = re.compile(r"[\s#*(]*+(?:(?:step|subtask|task) )?\d{1,4}[.):](?!\d)(?:\*\*(?=\s|$))?", re.IGNORECASE)
_BULLETED = re.compile(r"\s*+[-*+•]\s")

_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_END = re.compile(r"[\n.!]")
_CLAUSE_END = re.compile(r"[:;,(–—]| - ")
_FILLER = frozenset({"the", "this", "it", "i", "is", "s", "so", "and", "all", "work", "answer", "result", "task"})
_DENIAL = re.compile(r"(?:\b(?:not|never|cannot|unable)|n't)\b[^:;,–—]{0,40}?approve|(?:un|dis)approve")
_CONDITION = re.compile(r"\b(?:but|however|if|once|unless|until|except|pending|provided that)\b")
_RETRACTION = re.compile(r"approved?\W{0,5}(?:\?|(?:no(?! \w)|not yet|false|but|however)\b)")

_NUMBER = r"(\d{1,6})(?!\d|[.,]\d)"
_MENTION = re.compile(rf"\b(?:candidate|answer|option|response) {_NUMBER}")
_NUMBER_ALONE = re.compile(rf"^[\[(]?(?:candidate )?{_NUMBER}[\]).]?[ \r]*+$", re.MULTILINE)
# From the most explicit form to the least.
_PICKS = (
    re.compile(rf"\bbest:\s{{0,3}}[\[<(]?(?:candidate )?{_NUMBER}"),
    re.compile(rf"(?<![\d.]){_NUMBER}\]? is (?:the )?(?:best|most consistent)"),
    re.compile(
        r"\b(?:best|consistent|choice|choose|pick|select|selected|winner)"
        rf"(?:[\s:\[(]{{1,4}}(?:is|one|candidate|answer|option|response|number)){{0,4}}[\s:\[(]{{1,4}}{_NUMBER}"
    ),
    re.compile(rf"\A{_NUMBER}(?:[.,:)]| -| because)(?![\s\S]*\n\d)"),
)
