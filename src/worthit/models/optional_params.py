"""Parameters that a request can do without, such as those of a logged call. A model that rejects one goes without."""

import dataclasses
import re
from collections.abc import Collection
from typing import Any

from worthit.models.faults import Fault, Kind
from worthit.models.request import Request
from worthit.spec.digest import digest

_ONE_SETTING = ({"max_tokens", "max_completion_tokens"}, {"reasoning_effort", "thinking"})
_PROVIDERS_NAMES = {
    "max_tokens": "max_(completion_|output_)?tokens",
    "max_completion_tokens": "max_(completion_|output_)?tokens",
    "stop": "stop(_sequences)?",
    "response_format": r"response_format|output_format|(output_config|text)\.format|json_schema",
    "reasoning_effort": r"reasoning[_.]effort|thinking",
}


class OptionalParams:
    """Remembers what one model has rejected, so that it is not asked again with each request."""

    def __init__(self, own: dict[str, Any]) -> None:
        self._own = own
        """The parameters of the model's settings."""
        self.rejected: set[str] = set()

    def applied_to(self, request: Request, without: Collection[str]) -> Request:
        """With those among its `params` that nothing else sets and the model has not rejected."""
        if not request.optional_params:
            return request
        taken = {name: request.optional_params[name] for name in self._wanted(request) if name not in without}
        taken = {name: value for name, value in taken.items() if self._is_taken(request, name)}
        return dataclasses.replace(request, params=taken | request.params)

    def blamed(self, request: Request, sent: Request, fault: Fault) -> str | None:
        optional = sent.params.keys() - request.params.keys()
        return named_first(optional, fault.message) if fault.kind is Kind.REQUEST else None

    def reject(self, request: Request, name: str) -> None:
        """Once the request was answered without it, which shows that it was the cause."""
        self.rejected.add(_case(request, name))

    def left_out(self, request: Request, sent: Request) -> tuple[str, ...]:
        return tuple(name for name in self._wanted(request) if name not in sent.params)

    def _wanted(self, request: Request) -> list[str]:
        return list(not_set_by(request.optional_params, self._own | request.params))

    def _is_taken(self, request: Request, name: str) -> bool:
        # Claude has no such mode, and litellm would drop it without a word.
        is_json_mode = name == "response_format" and request.optional_params[name] == {"type": "json_object"}
        return _case(request, name) not in self.rejected and not (is_json_mode and "claude" in request.model)


def not_set_by(params: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """The parameters that `own` doesn't set, under either of their names."""
    given = set(own).union(*(names for names in _ONE_SETTING if names & own.keys()))
    return {name: value for name, value in params.items() if name not in given}


def named_first(names: Collection[str], error: str) -> str | None:
    """The parameter that an error names first. It may go on to name others that would make that one valid."""
    places = {
        name: match.start()
        for name in names
        if (match := re.search(rf"\b({_PROVIDERS_NAMES.get(name, name)})\b", error, re.IGNORECASE))
    }
    return min(sorted(places), key=places.__getitem__, default=None)


def _case(request: Request, name: str) -> str:
    """Whether a value is taken can depend on the other parameters and on tools, and a format's on the prompt."""
    opening = request.messages[0] if name == "response_format" else None
    others = sorted(request.params.items()), sorted(request.optional_params)
    shape = bool(request.tools), request.messages[-1]["role"]
    return digest(repr([name, request.optional_params[name], others, shape, opening]))
