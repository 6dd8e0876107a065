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
    """A header, a query parameter or a ${VARIABLE}. Its value is a credential if it looks generated."""
    POSSIBLE = 2
    """Such as SORT_KEY or STRIPE_KEY. Its value is a credential unless it is made of words."""
    CERTAIN = 3


# These three match a name's words, in lower case and joined by underscores.
_CERTAIN = re.compile(
    r"(pass(word|wd|phrase)|secret|credential|(api|access|secret|private|account|subscription|auth)_?key)s?$"
    r"|token$|(^|_)(pass|pwd|pat|jwt|cookie|authorization|basic_auth)$"
)
_POSSIBLE = re.compile(
    r"password|secret|credential|apikey|(^|_)(keys?|tokens?|pass|auth|authorization|sig|signature)(_|$)"
)
_DESCRIPTIVE = re.compile(
    r"(^|_)(header|name|username|user|type|env|file|path|dir|url|sock|referer|title|beta|version|agent|accept)$"
    r"|(^|_)(sort|primary|foreign|partition|cache|public)_key$"
    r"|(^|_)(eos|bos|pad|unk|stop|start|end|max|per|page)_token$|(^|_)(first|second|final|single|multi)_pass$|^no_"
)
_SENT_AS_GIVEN = ("headers", "extra_headers", "extra_query")

_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_WORD = re.compile(r"[a-z]{0,18}|[A-Z]{1,18}|[a-z]{0,18}(?:[A-Z][a-z]{2,18}){1,5}|\d{1,8}")
_GENERATED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?=(?:[A-Za-z]*+\d){3})[A-Za-z0-9]{10}|(?=(?:[a-z\d]*+[A-Z]){5})[A-Za-z0-9]{20})"
)
_FILE = re.compile(r"\S*\.(json|pem|key|txt|ya?ml|env|p12)")
_PLACEHOLDER = re.compile(r"\$\{\w+\}|^\$[A-Z_]+$|\{(prompt|system|trial|messages|history|images|manifestDir)\}")
_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token) +)?", re.IGNORECASE)
_KNOWN_FORM = re.compile(
    r"(?<![\w-])(?:(?:sk[-_]|gsk_|hf_|gh[opsur]_|github_pat_|glpat-|xox[abp]-|AIza|AKIA)[\w-]{8,}"
    r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)|(?<=Bearer )[\w.~+/=-]{8,}"
)
_LOGIN = re.compile(r"(?<![\w+])(?P<scheme>[\w+]{1,30}+)://(?P<login>[^/\s\"']{1,1000})@")
# As in `--api-key x`, `?api_key=x`, `password=x` and `"token": "x"`.
_NAMING = re.compile(
    r"(?<![\w.-])(?:(?P<flag>--[\w-]{1,64}+) ++(?!-)|(?P<name>[\w.-]{1,64}+)[\"']? ?(?P<sign>[=:]) ?)(?P<quote>[\"']?)"
)
_VALUES = {"": re.compile(r"[^\s\"'&;,]{1,4096}"), '"': re.compile(r'[^"]{1,4096}'), "'": re.compile(r"[^']{1,4096}")}
_FLAG = re.compile(r"--?[\w-]+")


@functools.lru_cache(maxsize=4096)
def suspicion_of(name: str) -> Suspicion:
    words = _words_of(name)
    if _DESCRIPTIVE.search(words):
        return Suspicion.NONE
    return (
        Suspicion.CERTAIN
        if _CERTAIN.search(words)
        else Suspicion.POSSIBLE
        if _POSSIBLE.search(words)
        else Suspicion.NONE
    )


def is_made_of_words(text: str) -> bool:
    """As `customer_name`, `acme-support-eu` and `not-needed` are, and `hunter2` is not."""
    return all(map(_WORD.fullmatch, re.split(r"[-_.,/\s]", text)))


def is_setting(value: str) -> bool:
    """A switch, a small number or a path, which no name makes a credential."""
    is_path = bool(_FILE.fullmatch(value)) or (value.startswith("/") and os.path.lexists(value))
    return value.lower() in ("", "true", "false", "none") or bool(re.fullmatch(r"\d{1,4}|\d\.\d+", value)) or is_path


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
    name = str(mapping.get("name") or mapping.get("key") or key) if key == "value" else key
    return _within(outer, name)


def _of_item(items: list[Any], place: int) -> Suspicion:
    """An item is named by a flag before it, or by the first item of a pair."""
    before, item = items[place - 1] if place else None, str(items[place])
    if not isinstance(before, str) or item.startswith("--"):
        return Suspicion.NONE
    if before in ("-u", "--user") and re.fullmatch(r"[^:\s]+:\D\S*", item):
        return Suspicion.CERTAIN
    is_name = _FLAG.fullmatch(before) or (len(items) == 2 and re.fullmatch(r"[\w-]+", before))
    return suspicion_of(before) if is_name else Suspicion.NONE


def _within(outer: Suspicion, name: str) -> Suspicion:
    return Suspicion.NONE if _DESCRIPTIVE.search(_words_of(name)) else max(outer, suspicion_of(name))


def _words_of(name: str) -> str:
    return "_".join(_NAME_WORD.findall(name)).lower()


def _named(text: str) -> Iterator[Span]:
    for match in _NAMING.finditer(text):
        is_in_query = text[match.start() - 1 : match.start()] in ("?", "&")
        suspicion = _within(Suspicion.UNKNOWN if is_in_query else Suspicion.NONE, match["flag"] or match["name"])
        if match["sign"] == ":" and not match["quote"]:  # In a sentence, any word may follow "password:".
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
        or (suspicion is Suspicion.POSSIBLE and is_one_word and not is_made_of_words(value))
        or (is_one_word and _GENERATED.search(value))
    ):
        yield start, end


def _after_scheme(text: str, start: int) -> int:
    return match.end() if (match := _SCHEME.match(text, start)) else start


def _password_of(login: re.Match[str]) -> str:
    """Over HTTP, a user with no password is a token."""
    user, _, password = login["login"].partition(":")
    secret = password or (user if login["scheme"].endswith(("http", "https")) else "")
    return "" if _is_only_placeholders(secret) else secret


def _is_only_placeholders(text: str) -> bool:
    """As `${KEY}` and `me:${PASSWORD}` are."""
    rest, count = _PLACEHOLDER.subn("", text)
    return bool(count) and is_made_of_words(rest.replace(":", " "))
