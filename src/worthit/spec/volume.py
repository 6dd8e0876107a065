"""The number of tasks for which a report states costs."""

import contextlib
import re
from decimal import Decimal

from worthit.spec.errors import InputError

MOST_VOLUME = 10**15

_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+")


def as_volume(given: object) -> int:
    """From a number, or from text such as 100000, 100,000 or 1e5."""
    text = str(given).strip()
    with contextlib.suppress(ArithmeticError):
        number = Decimal(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
        if 1 <= number <= MOST_VOLUME and number == int(number):
            return int(number)
    raise InputError(
        f'The volume is "{text[:60]}", but must be a whole number of tasks from 1 to {MOST_VOLUME:,}, such as 100000'
        " or 1e5."
    )
