"""A prompt with `{column}` in it. Unlike `str.format`, it has no attributes, conversions or formats."""

import re
from collections.abc import Callable

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*+)\}|[{}]")
LITERAL_BRACES = "For a brace that should stay in the prompt, write {{ or }}"


def names_in(template: str) -> list[str]:
    """Raises ValueError for a stray brace."""
    names = []
    for match in _BRACES.finditer(template):
        if name := (match[1] or "").strip():
            names.append(name)
        elif match[0] not in ("{{", "}}"):
            around = template[max(match.start() - 15, 0) : match.end() + 15]
            raise ValueError(f'the "{match[0]}" in "{around}" does not name a column. {LITERAL_BRACES}')
    if not names:
        raise ValueError(
            'does not name a column, so all prompts would be the same. Write for example "{context} {question}"'
        )
    return list(dict.fromkeys(names))


def filled(template: str, text_of: Callable[[str], str]) -> str:
    """In one pass, so that braces in a value stay as they are."""
    return _BRACES.sub(lambda match: text_of(match[1].strip()) if match[1] else match[0][0], template)
