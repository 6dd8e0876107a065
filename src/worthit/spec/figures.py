"""Figures as people read them."""

import math
from datetime import datetime, timedelta
from decimal import Decimal

UNKNOWN = "–"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(wins: int, ties: int, losses: int) -> str:
    return f"{counted(wins, 'win')}, {counted(ties, 'tie')} and {losses:,} {'loss' if losses == 1 else 'losses'}"


def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2f}"


def signed(value: float | None) -> str:
    return UNKNOWN if value is None else f"{round(value, 2) + 0.0:+.2f}"


def interval(low: float | None, high: float | None) -> str:
    """Of a difference between scores. If it leaves out 0, as a sequential one only just does, no end is shown as 0."""
    if low is None or high is None:
        return UNKNOWN
    ends = [low, high]
    return " to ".join(_first_digit(end) if low * high > 0 and not round(end, 2) else signed(end) for end in ends)


def _first_digit(value: float) -> str:
    return f"{Decimal(f'{value:.0e}'):+f}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


def multiple(ratio: float | None, decimals: int = 1) -> str:
    return UNKNOWN if ratio is None else f"{ratio:.{decimals}f}×"


def ratio(value: float | None, low: float | None = None, high: float | None = None) -> str:
    """With its interval, unless that rounds to nothing."""
    if value is None:
        return UNKNOWN
    decimals = 1 if value >= 10 else 2 if value >= 0.1 else 3
    ends = [f"{end:.{decimals}f}" for end in (low, high) if end is not None]
    return multiple(value, decimals) + f" ({'–'.join(ends)})" * (len(set(ends)) > 1)


def rounded_up(value: float) -> str:
    """For a bound, which must not look as if it met a limit that it misses."""
    return score(math.ceil(round(100 * value, 6)) / 100)


def roughly(estimate: float) -> float:
    """Two significant digits, which is all that an estimate has."""
    return float(f"{estimate:.2g}")


def about_usd(amount: float) -> str:
    rounded = roughly(amount)
    return f"about {f'${rounded:,.0f}' if rounded >= 10 else usd(rounded)}" if amount else "nothing"


def usd(amount: float | None, is_partial: bool = False, *, at_least: str = "at least ") -> str:
    """Cents, or three significant digits where that is finer."""
    if amount is None:
        return "unknown"
    decimals = min(8, max(2, 2 - math.floor(math.log10(abs(amount))))) if amount else 2
    whole, _, fraction = f"{abs(amount):,.{decimals}f}".partition(".")
    return f"{at_least * is_partial}{'-' * (amount < 0)}${whole}.{fraction.rstrip('0').ljust(2, '0')}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    return f"{milliseconds / 1000:.1f} s" if milliseconds < 120_000 else f"{milliseconds / 60_000:.0f} min"


def waiting_time(span: timedelta) -> str:
    minutes = int(span.total_seconds() // 60)
    if minutes < 1:
        return "under a minute"
    if minutes < 60:
        return f"{minutes} min"
    return f"{minutes // 60} h {minutes % 60} min" if span.days < 2 else counted(span.days, "day")


def moment(when: datetime) -> str:
    return when.astimezone().strftime("%Y-%m-%d %H:%M %Z")


def excerpt(text: str | None, length: int = 60) -> str:
    line = " ".join((text or "")[: 4 * length].split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def listed(names: list[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
