"""Finds the options that an answer to a multiple-choice question settles on."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase

from worthit.answers import MAX_STATEMENTS, announcements, first_sentence, stated_answers, without_latex_text
from worthit.spec.checks import Check
from worthit.spec.task import Task
from worthit.stages.judge.checks.text import Decision, quoted, references

_DECORATION = re.compile(r"[*_`\"$#]|\\[()]")
_CJK = r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]"
# Chinese, Japanese and Korean put no space around a letter, and have wide letters and marks of their own.
_BESIDE_CJK = re.compile(rf"(?<={_CJK})(?=[A-Za-z(])|(?<=[A-Za-z)])(?={_CJK})")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("。、【】「」", ".,()()")
_LISTED = re.compile(r"^[ \t-]*+\(?([A-Za-z])[).:] ++(.+)", re.MULTILINE)
_ITEM = re.compile(r"(?:- )?\(?([A-Z])(?:[).:] *+(.*))?")
_AND = r"(?:and|und|y|et|e|en|и|&|\+|和|与|と|및|와|과)"
_OR = r"(?:or|oder|o|ou|of|или|或者?|か|または|또는|/)"
_LEADING = re.compile(
    rf"""(?i:(?:either|both|the|la|die|a(?=\ op)|options?|choices?|letters?|opción|opção|选项)\ |l'){{0,3}}
    (?: [(\[]([A-Za-z])[)\]]
      | ([A-Za-z])(?=\)|[.:]?$|[.:]\s|,\ ?[a-z]\.?$|,\ ?[a-z],|\ and\ [a-z]\.?$)
      | ([B-HJ-Z])(?![\w'\u2019+-]|\.\w)
      | ([AI])(?=[,;!/]|\ (?:[-–—(&]|{_CJK}|(?:is|ist|es|est|because|since|as|{_OR}|{_AND})\b)) )""",
    re.VERBOSE,
)
# A space alone parts only "B D" and "(B) (D)". In "(C) A and B", an option's text follows its letter.
_FURTHER = re.compile(
    rf"""(?: \)?(?:,?\ ?(?:(?P<hedge>{_OR})|{_AND})\ ?|[,;]\ ?) | (?<!\))\ (?=[A-Z](?:\ [A-Z])*+$) | \ (?=\([A-Z]\)) )
    (?i:option\ )?[(\[]?(?P<letter>[A-Za-z])
    (?: [)\]] | (?=[.;:]\B|[,/]|$|\ (?:[(&A-Z]|{_CJK}|(?:are|because|since|{_OR}|{_AND})\b)) )""",
    re.VERBOSE,
)
_DISMISSED = re.compile(r"\)? (?:is|are) (?:both |all )?(?:not|wrong|incorrect|false)\b")
_RUN_TOGETHER = re.compile(rf"\(?([A-Z]{{2,}}+)\)?(?:\.?$|\ {_CJK})")
_CONCLUDED = re.compile(
    r"\b(?:conclusion|verdict|decision|selected|selection|chosen|(?:final|my) (?:choice|pick)|(?<!other )answers"
    r"|correct (?:options|choices|ones))(?: ?:| is\b| are\b):?\s*+(?=(.{1,500}))|(?<!不)(?:故选|选择?)(?= ?(.{1,500}))",
    re.IGNORECASE,
)
_RULED_OUT = re.compile(
    r"(?:^|(?<=[.;,(] )|(?<=\())(?:eliminat\w++|rul(?:ed|ing) out|reject\w++|exclud\w++|discard\w++|incorrect|wrong"
    r"|distractors?|not)(?: (?:options?|choices?|answers?))?(?::| (?=\(?[A-Z]\b))[^.\n]*+",
    re.IGNORECASE | re.MULTILINE,
)
_MARKED = re.compile(r"(?<!\w)\(([A-Z])\)|\b(?i:option|choice) ([A-Z])\b|(?<![\w(])([A-Z])\)|\bis ([A-Z])\.?$")
_ENDORSED = re.compile(
    r"(?<![\w(])(\(?[A-Z]\)?(?:(?:,| and|, and| or) \(?[A-Z]\)?){0,9}) (?:is|are) (?:the |both )?"
    r"(?:correct|right|best|answers?)\b"
    r"|\bI(?:'d| would| will)? (?:choose|pick|select|go with) (?:options? )?(?=(\(?[A-Z]\b.{0,60}))"
)
_AFTER_A_LABEL = re.compile(r"[^:]{1,40}: ?(\(?[A-Z]\)?(?:, ?\(?[A-Z]\)?)*+)\.?")
_DENIAL = re.compile(r"\bnot\b|n't\b|\bincorrect\b|\bwrong\b")
_FIRST_CLAUSE = re.compile(r"[,;:!]|\.(?:\s|$)| [-–—(]| because\b")


@dataclass(frozen=True)
class Options:
    letters: frozenset[str]
    """Those that count as a choice."""
    by_text: dict[str, str]


@dataclass(frozen=True)
class Pick:
    """Letters in upper case, or a word such as "yes". It is a hedge if it says "A or B"."""

    labels: frozenset[str]
    is_hedge: bool = False

    def __str__(self) -> str:
        return (" or " if self.is_hedge else ", ").join(sorted(self.labels))


def right_option(check: Check, task: Task, output: str) -> Decision:
    options, wanted = _options_and_answers(check, task)
    accepted = {pick.labels for pick in wanted}
    is_lettered = all(label.isupper() for labels in accepted for label in labels)
    chosen = _chosen_letters(output, options) if is_lettered else _chosen_word(output, accepted)
    if not chosen:
        return Decision(None, "The output does not choose an option.")
    is_each_right = all(frozenset([label]) in accepted for label in chosen.labels)
    met = is_each_right or (chosen.labels in accepted and not chosen.is_hedge)
    miss = "" if met else f", not {quoted(list(map(str, wanted)))}"
    return Decision(met, f"The chosen option is {quoted([str(chosen)])}{miss}.", str(chosen))


def _options_and_answers(check: Check, task: Task) -> tuple[Options, list[Pick]]:
    """A task without `choices` may list options in its prompt. If that list can't be trusted, any letter counts."""
    listed = list(zip(task.option_letters, task.choices, strict=True)) or _LISTED.findall(task.prompt)
    letters = frozenset(letter.upper() for letter, _ in listed)
    folded = [_words(text) for _, text in listed]
    # Where only letter case tells options apart, as with the genotypes Aa and aa, it counts.
    spelling = _words if len(set(folded)) == len({_as_written(text) for _, text in listed}) else _as_written
    unlimited = Options(frozenset(ascii_uppercase), {spelling(text): letter.upper() for letter, text in listed})
    wanted = []
    for text in map(_plain, references(check, task)):
        is_letters = task.choices and check.uses_expected
        pick = Pick(frozenset(text.split(", "))) if is_letters else _opening(text, unlimited, together=letters)
        wanted.append(pick or Pick(frozenset([_words(text)])))
    is_whole = len(letters) > 1 and letters == set(ascii_uppercase[: len(letters)])
    is_trusted = is_whole and all(pick.labels <= letters for pick in wanted)
    return Options(letters, unlimited.by_text) if is_trusted else unlimited, wanted


def _chosen_word(output: str, accepted: set[frozenset[str]]) -> Pick | None:
    stated = _plain(next(stated_answers(output), ""))
    answer = stated or _answering_line(_plain(output))
    is_label = frozenset([_words(answer)]) in accepted
    words = _words(answer if is_label else _FIRST_CLAUSE.split(answer, maxsplit=1)[0]).strip("()")
    longest = max(len(label.split()) for labels in accepted for label in labels)
    return Pick(frozenset([words])) if words and (stated or len(words.split()) <= longest + 1) else None


def _chosen_letters(output: str, options: Options) -> Pick | None:
    output = _with_lists_joined(output, options)
    for stated in _statements(output):
        claim = _RULED_OUT.sub("", stated).strip(" ,(") or stated
        if chosen := _opening(stated, options) or _opening(first_sentence(claim), options):
            return chosen
        if chosen := _only_marked([claim], options):
            return chosen
    lines = [line for line in map(str.strip, _RULED_OUT.sub("", _plain(output)).split("\n")) if line.strip(". ")]
    if not lines:
        return None
    for endorsed in reversed(_ENDORSED.findall("\n".join(lines))[-MAX_STATEMENTS:]):
        letters = re.sub(r"^([A-Z])(?= (?!and |or ))", r"(\1)", "".join(endorsed))
        if chosen := _opening(letters, Options(options.letters, {})):
            return chosen
    # An output that goes through the options in turn has not chosen the first or the last of them.
    by_letter = Options(options.letters, {})
    is_review = len({pick for line in lines if (pick := _opening(line, by_letter))}) > 1
    for line in (lines[-1], lines[0]):
        if (not re.search(r"\w\w", line) or not is_review) and (chosen := _opening(line, options)):
            return chosen
    conclusion = [] if is_review and _opening(lines[-1], by_letter) else lines[-1:]
    # In any language, a last line of "Label: C" gives the answer.
    if conclusion and (labelled := _AFTER_A_LABEL.fullmatch(lines[-1])) and not _DENIAL.search(lines[-1]):
        return _opening(labelled[1], by_letter)
    return _only_marked(conclusion, options) or (None if is_review else _only_marked(lines, options))


def _with_lists_joined(output: str, options: Options) -> str:
    """Some of the options, one a line with nothing but their own text, are one answer."""

    def letter_of(line: str) -> str | None:
        match = _ITEM.fullmatch(_plain(line))
        return match[1] if match and (not match[2] or options.by_text.get(_words(match[2])) == match[1]) else None

    lines = []
    for is_item, group in itertools.groupby(output.split("\n"), lambda line: letter_of(line) in options.letters):
        run = list(group)
        is_list = is_item and 1 < len(run) < len(options.letters)
        lines += [", ".join(str(letter_of(line)) for line in run)] if is_list else run
    return "\n".join(lines)


def _statements(output: str) -> Iterator[str]:
    """What follows each "Answer:", and then each "Conclusion:" and the like. The last comes first."""
    for found in announcements(output):
        if not re.search(r"(?:wrong |incorrect |falsche |错误的?)$", found.before[-12:], re.IGNORECASE):
            yield _plain(found.answer)
    concluded = _CONCLUDED.findall(_RULED_OUT.sub("", _plain(output)))[-MAX_STATEMENTS:]
    yield from ("".join(groups).strip() for groups in reversed(concluded))


def _answering_line(output: str) -> str:
    """The first, unless reasoning comes before a last line of one word."""
    first, last = output.partition("\n")[0], output.rpartition("\n")[2]
    return last if len(last.split()) == 1 < len(first.split()) and not last.endswith("!") else first


def _opening(text: str, options: Options, together: frozenset[str] | None = None) -> Pick | None:
    """The options that the text opens with. Those in `together` may be run together, as in "BD"."""
    is_letter = text.strip("().").upper() in options.letters
    if not is_letter and (letter := options.by_text.get(_as_written(text)) or options.by_text.get(_words(text))):
        return Pick(frozenset([letter]))
    if together is None:
        together = options.letters if len(options.letters) < len(ascii_uppercase) else frozenset()
    if (run := _RUN_TOGETHER.match(text)) and len(set(run[1]) & together) == len(run[1]):
        return Pick(frozenset(run[1]))
    match = _LEADING.match(
        text[1:-1] if re.fullmatch(r"[(\[{][^()]{3,80}[)\]}]", text := text.removesuffix(".")) else text
    )
    if not match or (first := "".join(match.groups("")).upper()) not in options.letters:
        return None
    letters, is_hedge, text, end = {first}, False, match.string, match.end()
    for _ in options.letters:
        further = _FURTHER.match(text, _after_its_text(text, end, letters, options))
        if not further or further["letter"].upper() not in options.letters:
            break
        letters.add(further["letter"].upper())
        is_hedge, end = is_hedge or bool(further["hedge"]), further.end()
    if len(letters) > 1 and _DISMISSED.match(text, end):  # As in "B; C and D are wrong".
        return Pick(frozenset(first)) if ";" in text[:end] else None
    return Pick(frozenset(letters), is_hedge)


def _after_its_text(text: str, end: int, letters: set[str], options: Options) -> int:
    """Where "B) Paris" ends, in "B) Paris and D) Nice"."""
    start = len(text) - len(text[end:].lstrip(").: "))
    own = (words for words, letter in options.by_text.items() if letter in letters)
    return next((start + len(words) for words in own if text[start : start + len(words)].lower() == words), end)


def _only_marked(lines: list[str], options: Options) -> Pick | None:
    """The one letter that stands as "(B)" or "option B", unless it is being ruled out."""
    letters = options.letters & {"".join(groups) for line in lines for groups in _MARKED.findall(line)}
    is_denied = any(_DENIAL.search(line) for line in lines if _MARKED.search(line))
    return Pick(letters) if len(letters) == 1 and not is_denied else None


def _plain(text: str) -> str:
    return _BESIDE_CJK.sub(" ", _DECORATION.sub("", without_latex_text(text).translate(_NARROW))).strip()


def _as_written(text: str) -> str:
    return " ".join(_plain(text).split()).removesuffix(".")


def _words(text: str) -> str:
    return _as_written(text).casefold()
