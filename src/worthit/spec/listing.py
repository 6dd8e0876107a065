"""Lists of names in messages, which stay short however many names there are."""

from collections.abc import Sequence


def first_few(names: Sequence[str], limit: int = 5, *, separator: str = ", ") -> str:
    """As in "a, b, c and 4 more"."""
    shown = separator.join(names[:limit])
    if len(names) <= limit:
        return shown
    return f"{shown} and {len(names) - limit:,} more"
