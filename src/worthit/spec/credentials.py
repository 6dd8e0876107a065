"""The one rule for what a credential is. It goes by the name that a value has, and by how the value looks."""

import base64
import enum
import functools
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

VARIABLE = re.compile(r"\$\{(\w+)\}")

Span = tuple[int, int]


class Suspicion(enum.IntEnum):
    """What a name says about its value."""

    NONE = 0
    UNKNOWN = 1
    """Such as a header, a query parameter or a ${VARIABLE}. Its value is a credential if it looks generated."""
    POSSIBLE = 2
    """Such as SORT_KEY or STRIPE_KEY. Its value is a credential unless it is mostly made of words."""
    CERTAIN = 3


# These match a name's words, in lower case and joined by underscores.
_STAGE = re.compile(r"(_(prod|production|staging|stage|dev|test|local|live|old|new|base|pem|value))+$")
_BY_NAME = {
    Suspicion.CERTAIN: re.compile(
        r"(pass(word|wd|phrase)|secret|credential|(api|access|secret|private|account|subscription|auth)_?key)s?$"
        r"|token$|_pass$|(^|_)(pwd|pat|jwt|cookie|authorization|basic_auth)$"
    ),
    Suspicion.POSSIBLE: re.compile(r"password|secret|api_?key|(^|_)(keys?|tokens|pass|auth|sig|signature)$"),
    Suspicion.UNKNOWN: re.compile(r"credential|^x_|(^|_)(key|token|auth)_"),
}
_DESCRIPTIVE = re.compile(
    r"(^|_)(header|name|username|user|id|tenant|type|description|env|file|path|dir|url|sock)$"
    r"|(^|_)(referer|title|beta|version|agent|accept)$|(^|_)(sort|primary|foreign|partition|cache|public)_key$"
    r"|(^|_)(eos|bos|pad|unk|stop|start|end|per|page)_token$|(^|_)(first|second|final|single|multi)_pass$|^(no|max)_"
)
_SENT_AS_GIVEN = ("headers", "extra_headers", "extra_query")

_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_WORD = re.compile(r"[a-z]{0,18}|[A-Z]{1,18}|[a-z]{0,18}(?:[A-Z][a-z]{2,18}){1,5}|\d{1,8}")
_SEPARATOR = re.compile(r"[-_.,/\s]")
_RANDOM_RUN = re.compile(
    r"(?<![A-Za-z0-9])(?:(?=(?:[A-Za-z]*+\d){3})[A-Za-z0-9]{10}|(?=(?:[a-z\d]*+[A-Z]){5})[A-Za-z0-9]{20})"
)
_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_SHORTEST_GENERATED, _FEWEST_ODD_CHARACTERS = 16, 8
_FILE = re.compile(r"\S*\.(json|pem|key|txt|ya?ml|env|p12)")
_PLACEHOLDER = re.compile(r"\$\{\w+\}|^\$[A-Z_]+$|\{(prompt|system|trial|messages|history|images|manifestDir)\}")
_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token) +)?", re.IGNORECASE)
_KNOWN_FORM = re.compile(
    r"(?<![\w-])(?:(?:sk[-_]|gsk_|hf_|gh[opsur]_|github_pat_|glpat-|xox[abp]-|AIza|AKIA)[\w-]{8,}"
    r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)|(?<=Bearer )[\w.~+/=-]{8,}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]+?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|\Z)"
)
# In a URL, whose password may have a bare slash, after curl's -u, and in an address of Go's MySQL driver.
_LOGIN = re.compile(
    r"(?:(?<![\w+])(?P<scheme>[\w+]{1,30}+)://|(?<!\S)(?P<flag>-u|--user) [\"']?|^(?=\S{1,300}@(?:tcp|unix)\())"
    r"(?P<login>(?(flag)[^\s:]{1,100}:[^\s\"'\d][^\s\"']{0,300}"
    r"|(?:[^/\s\"]{1,300}|[^/\s\":@]{0,100}:(?!\d+/)[^\s\"@]{1,300})(?=@)))"
)
# As in `--api-key x`, `?api_key=x`, `password=x` and `"token": "x"`.
_NAMING = re.compile(
    r"(?<![\w.-])(?:(?P<flag>--[\w-]{1,64}+) ++(?!-)|(?P<name>[\w.-]{1,64}+)[\"']? ?(?P<sign>[=:]) ?)(?P<quote>[\"']?)"
)
_VALUES = {"": re.compile(r"[^\s\"'&;,]{1,4096}"), '"': re.compile(r'[^"]{1,4096}'), "'": re.compile(r"[^']{1,4096}")}
_FLAG = re.compile(r"--?[\w-]+")


@functools.lru_cache(maxsize=4096)
def suspicion_of(name: str, outer: Suspicion = Suspicion.NONE) -> Suspicion:
    """`outer` is that of the place where the name stands."""
    words = _words_of(name)
    if _DESCRIPTIVE.search(words):
        return Suspicion.NONE
    words = _STAGE.sub("", words)
    return max([outer, *(suspicion for suspicion, names in _BY_NAME.items() if names.search(words))])


def is_made_of_words(text: str) -> bool:
    """As `customer_name`, `acme-support-eu` and `not-needed` are, and `hunter2` is not."""
    return not _odd_characters(text)


def is_setting(value: str) -> bool:
    """A switch, a small number, a tag or a path, which no name makes a credential."""
    is_path = bool(_FILE.fullmatch(value)) or (value.startswith("/") and os.path.lexists(value))
    return (
        value.lower() in ("", "true", "false", "none") or bool(re.fullmatch(r"\d{1,4}|\d\.\d+|<\S+>", value)) or is_path
    )


def spans_in(text: str, suspicion: Suspicion = Suspicion.NONE) -> list[Span]:
    """Where the text has credentials, in order. `suspicion` comes from the name of the whole text."""
    found = [
        *_whole(text, (0, len(text)), suspicion),
        *(match.span() for match in _KNOWN_FORM.finditer(text) if not is_made_of_words(match[0])),
        *(match.span("login") for match in _LOGIN.finditer(text) if _password_of(match)),
        *_named(text),
    ]
    merged: list[Span] = []
    for start, end in sorted(found):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def credentials_in(text: str, suspicion: Suspicion = Suspicion.NONE) -> list[str]:
    """Each in the forms in which it may come back, such as a URL's login in an Authorization header."""
    found = [text[start:end] for start, end in spans_in(text, suspicion) if not _is_only_placeholders(text[start:end])]
    for match in _LOGIN.finditer(text):
        if password := _password_of(match):
            found += [password, basic_login(*match["login"].partition(":")[::2])]
    return [*found, *map(unquote, found)]


def basic_login(user: str, password: str | None) -> str:
    """A URL's user and password, as an Authorization header carries them."""
    return base64.b64encode(unquote(f"{user}:{password or ''}").encode()).decode()


def with_texts_changed(
    value: Any, change: Callable[[str, Suspicion], str], suspicion: Suspicion = Suspicion.NONE
) -> Any:
    """Goes through a definition at every depth, and tells `change` what each text's place says about it."""
    if isinstance(value, Mapping):
        return {key: with_texts_changed(part, change, _of_key(key, value, suspicion)) for key, part in value.items()}
    if isinstance(value, list):
        return [
            with_texts_changed(part, change, max(suspicion, _of_item(value, place))) for place, part in enumerate(value)
        ]
    if (
        type(value) is int
        and suspicion is Suspicion.CERTAIN
        and (changed := change(str(value), suspicion)) != str(value)
    ):
        return changed
    return change(value, suspicion) if isinstance(value, str) else value


def _of_key(key: str, mapping: Mapping[str, Any], outer: Suspicion) -> Suspicion:
    if key in _SENT_AS_GIVEN:
        return max(outer, Suspicion.UNKNOWN)
    if key in ("name", "key") and "value" in mapping:
        return Suspicion.NONE
    if key == "pass" and "user" in mapping:
        return Suspicion.CERTAIN
    name = str(mapping.get("name") or mapping.get("key") or key) if key == "value" else key
    return suspicion_of(name, outer)


def _of_item(items: list[Any], place: int) -> Suspicion:
    """An item is named by a flag before it, or by the first item of a pair."""
    before, item = items[place - 1] if place else None, str(items[place])
    if not isinstance(before, str) or item.startswith("--"):
        return Suspicion.NONE
    if before in ("-u", "--user") and re.fullmatch(r"[^:\s]+:\D\S*", item):
        return Suspicion.CERTAIN
    if _FLAG.fullmatch(before):
        return suspicion_of(before)
    return min(suspicion_of(before), Suspicion.POSSIBLE) if len(items) == 2 else Suspicion.NONE


def _odd_characters(text: str) -> int:
    return sum(len(part) for part in _SEPARATOR.split(text) if not _WORD.fullmatch(part))


def _looks_generated(value: str) -> bool:
    """A UUID does too, but where no name says otherwise, it is an id."""
    return len(value) >= _SHORTEST_GENERATED and bool(_RANDOM_RUN.search(value)) and not _UUID.search(value)


def _words_of(name: str) -> str:
    return "_".join(_NAME_WORD.findall(name)).lower()


def _named(text: str) -> Iterator[Span]:
    for match in _NAMING.finditer(text):
        is_in_query = text[match.start() - 1 : match.start()] in ("?", "&")
        name = match["flag"] or match["name"]
        suspicion = suspicion_of(name, Suspicion.UNKNOWN if is_in_query else Suspicion.NONE)
        # In a sentence, any word may follow "password:".
        if match["sign"] == ":" and not match["quote"] and name.isalpha() and name != "Authorization":
            suspicion = min(suspicion, Suspicion.POSSIBLE)
        if suspicion and (value := _VALUES[match["quote"]].match(text, _after_scheme(text, match.end()))):
            yield from _whole(text, value.span(), suspicion)


def _whole(text: str, span: Span, suspicion: Suspicion) -> Iterator[Span]:
    if not suspicion:
        return
    start, end = _after_scheme(text, span[0]), span[1]  # It may be echoed without its scheme.
    value = text[start:end].strip()
    if is_setting(value) or _is_only_placeholders(value):
        return
    is_one_word = not re.search(r"\s|://", value)
    if (
        suspicion is Suspicion.CERTAIN
        or (suspicion is Suspicion.POSSIBLE and is_one_word and _odd_characters(value) >= _FEWEST_ODD_CHARACTERS)
        or (is_one_word and _looks_generated(value))
    ):
        yield start, end


def _after_scheme(text: str, start: int) -> int:
    return match.end() if (match := _SCHEME.match(text, start)) else start


def _password_of(login: re.Match[str]) -> str:
    """Over HTTP, a user with no password is a token."""
    user, _, password = login["login"].partition(":")
    secret = password or (user if (login["scheme"] or "").endswith(("http", "https")) else "")
    return "" if _is_only_placeholders(secret) else secret


def _is_only_placeholders(text: str) -> bool:
    """As `${KEY}` and `me:${PASSWORD}` are."""
    rest, count = _PLACEHOLDER.subn("", text)
    return bool(count) and is_made_of_words(rest.replace(":", " "))
