"""Reads single values, which each logger spells in its own way."""

import json
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json

from worthit.spec.validation import well_formed_value

Json = dict[str, Any]

# Seconds since 1970 stay below this until the year 5138, and milliseconds passed it in 1973.
_MOST_SECONDS = 1e11


def parsed(text: str) -> Any:
    """Raises ValueError or RecursionError if the text is not JSON."""
    try:
        return from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError):  # The fast parser refuses lone surrogates and NaN, and explains less.
        return sendable(json.loads(text))


def sendable(value: Any) -> Any:
    """Without lone surrogates, NaN and infinities, which can be neither stored nor sent."""
    return well_formed_value(value, only_finite=True)


def unpacked(value: Any) -> Any:
    """The object or list that a text holds as JSON. Anything else stays as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return parsed(value)
        except (ValueError, RecursionError):
            pass
    return value


def as_object(value: Any) -> Json:
    """Empty if it is no object, nor one in a text."""
    if isinstance(value, str):
        value = unpacked(value)
    return value if isinstance(value, dict) else {}


def as_id(value: Any) -> str | None:
    return str(value).strip() or None if type(value) in (str, int) else None


def ids_of(*values: Any) -> list[str]:
    return list(dict.fromkeys(filter(None, map(as_id, values))))


def as_amount(value: Any) -> float | None:
    """A finite number that is not negative. OTLP and CSV write numbers as text."""
    if value is None or isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < math.inf else None


def as_count(value: Any) -> int | None:
    return None if (amount := as_amount(value)) is None else int(amount)


def first(mapping: Mapping[str, Any], *names: str) -> Any:
    """The value of the first of these names that has one."""
    for name in names:
        if (value := mapping.get(name)) is not None and value != "":
            return value
    return None


def elapsed_ms(start: Any, end: Any) -> float | None:
    began, ended = _seconds(start), _seconds(end)
    return None if began is None or ended is None or ended < began else round((ended - began) * 1000, 3)


def _seconds(time: Any) -> float | None:
    """Of a time in ISO 8601, or in any unit since 1970."""
    if number := as_amount(time):
        while number > _MOST_SECONDS:
            number /= 1000
        return number
    if not isinstance(time, str):
        return None
    try:
        moment = datetime.fromisoformat(time.strip('" '))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
