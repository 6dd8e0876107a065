"""Keeps credentials out of whatever is stored or shown."""

import functools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from worthit.spec.credentials import (
    VARIABLE,
    Suspicion,
    credentials_in,
    is_made_of_words,
    spans_in,
    suspicion_of,
    with_texts_changed,
)

MASK = "[masked]"
SHORTEST = 5
LONG = 12
"""A shorter credential that is a word, such as `ollama` or `postgres`, may be just a word of an answer."""

_URL = re.compile(r"(?<![\w+])[\w+]{1,30}+://[^\s\"'<>]+")
_BEFORE_A_VALUE = (
    r"(?P<before>(?<![\w-])(?:(?P<flag>--[\w-]{1,64}+) |(?P<name>[\w-]{1,64}+)[\\\"']{0,2} ?[=:] ?)[\\\"']{0,2}"
    r"|://[^/\s:]{0,100}+:)"
)
_URL_SECRET = re.compile(r"(?<=://)[^/]+(?=@)|(?<==)[^&#]+|(?<=/)sk[-_][\w-]{8,}")


class Secrets:
    """The credentials in the environment, and any others given.

    `is_public` says that a value is part of what the run is about, such as a task. An answer may then repeat it.
    """

    def __init__(self, given: Iterable[str] = (), is_public: Callable[[str], bool] = lambda value: False) -> None:
        self._values: dict[str, str] = {}
        """By each form that they may take in a text, the longest first."""
        self._is_public = functools.cache(is_public)
        self.add([*given, *(secret for variable in os.environ.items() for secret in in_variable(*variable))])

    def add(self, values: Iterable[str]) -> None:
        forms = {form: value for value in map(str.strip, values) if len(value) >= SHORTEST for form in _forms(value)}
        self._values = dict(sorted((self._values | forms).items(), key=lambda item: -len(item[0])))

    def mask(self, text: str) -> str:
        """For what a subject or a model wrote."""
        for secret, value in self._values.items():
            if secret not in text or self._is_public(value):
                continue
            if len(value) < LONG and is_made_of_words(value):  # Only where the text itself calls it a credential.
                text = re.sub(_BEFORE_A_VALUE + re.escape(secret) + r"(?![\w-])", _masked_if_named, text)
            else:
                text = text.replace(secret, MASK)
        return text

    def are_in(self, text: str | None) -> bool:
        return text is not None and self.mask(text) != text

    def mask_json(self, text: str) -> str:
        """Only inside its strings, so that it stays valid."""
        if not any(secret in text for secret in self._values):
            return text
        masked = with_texts_changed(value := json.loads(text), lambda part, _: self.mask(part))
        return text if masked == value else json.dumps(masked, ensure_ascii=False)

    def mask_log(self, text: str) -> str:
        """For text that is never scored, where masking an ordinary word does no harm."""
        for secret in self._values:
            text = text.replace(secret, MASK)
        return text

    def mask_error(self, text: str) -> str:
        return mask_urls(self.mask_log(text))


def in_variable(name: str, value: str) -> tuple[str, ...]:
    return _in_text(value, suspicion_of(name))


@functools.lru_cache(maxsize=4096)
def _in_text(text: str, suspicion: Suspicion) -> tuple[str, ...]:
    return tuple(credentials_in(text, suspicion))


def in_definition(definition: Any) -> list[str]:
    """The credentials that are written in it, and those that its ${VARIABLES} stand for."""
    found: list[str] = []

    def collect(text: str, suspicion: Suspicion) -> str:
        found.extend(_in_text(expanded_variables(text, os.environ), suspicion))
        for name in VARIABLE.findall(text):
            found.extend(_in_text(os.environ.get(name, ""), suspicion_of(name, Suspicion.UNKNOWN)))
        return text

    with_texts_changed(definition, collect)
    return [secret for secret in found if secret != MASK]


def masked(definition: Any) -> Any:
    """As it is stored: with a mask for each credential that is written in it, and each ${VARIABLE} as its name."""
    known = Secrets()
    return with_texts_changed(definition, lambda text, suspicion: known.mask(with_credentials_masked(text, suspicion)))


def is_masked(stored: Any) -> bool:
    return MASK in repr(stored)


def restored(stored: Any, given: Any) -> Any:
    """A stored definition, with what `given` has in each place that was masked."""
    if isinstance(stored, Mapping) and isinstance(given, Mapping):
        return {key: restored(part, given.get(key)) for key, part in stored.items()}
    if isinstance(stored, list) and isinstance(given, list) and len(stored) == len(given):
        return list(map(restored, stored, given))
    return given if isinstance(stored, str) and MASK in stored and given is not None else stored


def expanded_variables(text: str, variables: Mapping[str, str]) -> str:
    return VARIABLE.sub(lambda found: variables.get(found[1], ""), text)


def mask_urls(text: str) -> str:
    """For messages: each URL loses its login and the values of its query."""
    return _URL.sub(lambda url: _URL_SECRET.sub(MASK, url[0]), text)


def _masked_if_named(found: re.Match[str]) -> str:
    name = found["flag"] or found["name"]
    return found["before"] + MASK if not name or suspicion_of(name) >= Suspicion.POSSIBLE else found[0]


def with_credentials_masked(text: str, suspicion: Suspicion = Suspicion.NONE) -> str:
    for start, end in reversed(spans_in(text, suspicion)):
        text = text[:start] + MASK + text[end:]
    return text


def _forms(secret: str) -> Iterator[str]:
    """As it is, in a URL, in JSON, and in JSON that is stored inside JSON."""
    yield from (secret, quote(secret, safe="", errors="replace"))
    yield (in_json := json.dumps(secret, ensure_ascii=False)[1:-1])
    yield json.dumps(in_json, ensure_ascii=False)[1:-1]
