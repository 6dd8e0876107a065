"""What the regression gate tolerates, and which subjects it pairs."""

import math
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from worthit.spec.validation import Definition, Name, validate

ACCEPTED = "accepted"
"""In place of a run: the accepted reference of the benchmark's name."""
NO_LIMIT = "none"


def _as_percentage(value: Any) -> str:
    text = str(value).strip().lower()
    if text == NO_LIMIT:
        return text
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f'should be a percentage such as 25%, or {NO_LIMIT}, not "{text[:60]}"')
    if text.endswith("%"):
        return f"{number:g}%"
    if number >= 1:  # Taking 25 for 2,500% would turn the limit off unnoticed.
        raise ValueError(f"is {number:g}, which could mean {number:g}% or {100 * number:g}%. Add the percent sign")
    return f"{100 * number:g}%"


Rise = Annotated[str, BeforeValidator(_as_percentage, json_schema_input_type=str | float)]


class GateSettings(Definition):
    max_score_drop: Annotated[float, Field(ge=0, le=1)] = 0
    max_cost_rise: Rise = "25%"
    max_latency_rise: Rise = NO_LIMIT
    match: dict[Name, Name] = Field(default_factory=dict)
    """From a subject's name in the reference to its name now."""

    def changed(self, **changes: Any) -> "GateSettings":
        """None changes nothing."""
        given = {key: value for key, value in changes.items() if value is not None}
        return validate(GateSettings, dict(self) | given, "The options")


def highest_ratio(rise: str) -> float | None:
    return None if rise == NO_LIMIT else 1 + float(rise.removesuffix("%")) / 100
