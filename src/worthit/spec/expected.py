"""A task's `expected`: a text, a list of texts, or an object."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, JsonValue

from worthit.spec.checks import Check
from worthit.spec.fields import require_gradable_fields
from worthit.spec.label_names import expected_labels, labels_among
from worthit.spec.validation import Text, as_list, storable


def _answers(expected: Any) -> Any:
    if isinstance(expected, dict):
        try:
            return storable(json.loads(json.dumps(storable(expected), allow_nan=False, default=str)))
        except (TypeError, ValueError) as error:
            raise ValueError(f"is not a JSON object: {error}") from None
    answers = as_list(expected)
    if any(isinstance(answer, dict | list) for answer in answers):
        raise ValueError(
            "should be text, a list of texts or an object. Put a list of objects under a key. In YAML, quote text that"
            " has a colon or starts with {"
        )
    return [answer for answer in answers if answer is not None] if answers is expected else expected


Expected = Annotated[Text | list[Text] | dict[str, JsonValue], BeforeValidator(_answers)]


def expected_text(expected: Expected | None) -> str | None:
    """As it is stored and shown."""
    return json.dumps(expected, ensure_ascii=False) if isinstance(expected, list | dict) else expected


def labels_in(expected: Expected | None, check: Check) -> list[str]:
    if expected is None or isinstance(expected, dict):
        return []
    return expected_labels(expected, check.label or labels_among([expected]))


def require_fitting(expected: Expected | None, checks: list[Check]) -> None:
    """Raises ValueError if a `label` or `fields` check can't work with this value."""
    for kind in ("label", "fields"):
        if sum(check.kind == kind for check in checks) > 1:
            raise ValueError(f'a task takes one "{kind}" check. Merge them')
    for check in checks:
        if check.kind == "fields":
            require_gradable_fields(expected, check)
        elif isinstance(expected, dict) and check.uses_expected and check.kind != "exact":
            raise ValueError(f'"expected" is an object, which the check "{check.kind}" can\'t grade. Use "fields"')
        elif check.kind == "label":
            labels_in(expected, check)
