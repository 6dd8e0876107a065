"""Patterns by name, their options, and the bounds that they declare."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from worthit.spec.errors import InputError, suggest

Pattern = Callable[..., Awaitable[str]]
P = TypeVar("P", bound=Pattern)


class Registry(Mapping[str, Pattern]):
    def __init__(self) -> None:
        self._patterns: dict[str, Pattern] = {}

    def add(self, pattern: P, name: str | None = None) -> P:
        """Adds an async function, by default under its own name with hyphens. Also works as a decorator."""
        name = name or pattern.__name__.replace("_", "-")
        if name in self._patterns:
            raise InputError(f'The registry already has a pattern "{name}". Give this one another name.')
        require_pattern(pattern, name)
        self._patterns[name] = pattern
        return pattern

    def __getitem__(self, name: str) -> Pattern:
        return self._patterns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._patterns)

    def __len__(self) -> int:
        return len(self._patterns)


def call_bounds(bounds: Callable[..., tuple[int, int]]) -> Callable[[P], P]:
    """Declares a pattern's fewest and most calls, as a function of its options. Tool rounds don't count."""

    def declare(pattern: P) -> P:
        pattern.call_bounds = bounds  # type: ignore[attr-defined]
        return pattern

    return declare


def step_bounds(bounds: Callable[..., tuple[int, int]]) -> Callable[[P], P]:
    """Declares a pattern's fewest and most steps, as `call_bounds` does its calls. Calls made at once are one step."""

    def declare(pattern: P) -> P:
        pattern.step_bounds = bounds  # type: ignore[attr-defined]
        return pattern

    return declare


def has_roles(*roles: str, **following: str) -> Callable[[P], P]:
    """Declares the roles that a subject may give models of their own. `rework="worker"` follows that other role."""

    def declare(pattern: P) -> P:
        pattern.roles = dict.fromkeys(roles) | following  # type: ignore[attr-defined]
        return pattern

    return declare


def declared_roles(pattern: Pattern | None) -> dict[str, str | None]:
    """Each with the role that it follows, if any."""
    return getattr(pattern, "roles", {})


def takes_option(pattern: Pattern, name: str) -> bool:
    parameters = inspect.signature(pattern).parameters.values()
    return name in _options(pattern) or any(param.kind is param.VAR_KEYWORD for param in parameters)


def declared_calls(pattern: Pattern, options: Mapping[str, Any]) -> tuple[int, int] | None:
    return _declared(pattern, "call_bounds", options)


def declared_steps(pattern: Pattern, options: Mapping[str, Any]) -> tuple[int, int] | None:
    return _declared(pattern, "step_bounds", options)


def _declared(pattern: Pattern, name: str, options: Mapping[str, Any]) -> tuple[int, int] | None:
    bounds = getattr(pattern, name, None)
    return bounds(**{**default_options(pattern), **options}) if bounds else None


def require_pattern(pattern: Callable[..., Any], name: str) -> None:
    if not inspect.iscoroutinefunction(pattern) or len(inspect.signature(pattern).parameters) < 2:
        raise InputError(
            f'The pattern "{name}" should be declared as `async def {name}(brief, model, ...)`. Add an agent that'
            " makes its own calls as {function: module:function}."
        )


def default_options(pattern: Pattern) -> dict[str, Any]:
    return {name: option.default for name, option in _options(pattern).items() if option.default is not option.empty}


def checked_options(pattern: Pattern, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The given options, each converted to the type of its keyword argument."""
    known = _options(pattern)
    for option in given:
        if not takes_option(pattern, option):
            raise InputError(f'The pattern "{name}" has no option "{option}". {suggest(option, known)}')
    checked = dict(given)
    for option, param in known.items():
        if option not in given and param.default is param.empty:
            raise InputError(f'The pattern "{name}" needs the option "{option}".')
        if option in given and param.annotation is not param.empty:
            try:
                checked[option] = TypeAdapter(param.annotation).validate_python(given[option])
            except ValidationError as error:
                problem = error.errors()[0]["msg"].removeprefix("Input ")
                raise InputError(f'The option "{option}" of "{name}" {problem}, not {given[option]!r}.') from None
    return checked


def _options(pattern: Pattern) -> dict[str, inspect.Parameter]:
    try:
        parameters = list(inspect.signature(pattern, eval_str=True).parameters.values())[2:]
    except NameError:  # Annotations imported only for type checkers.
        parameters = [
            param.replace(annotation=param.empty) for param in inspect.signature(pattern).parameters.values()
        ][2:]
    return {param.name: param for param in parameters if param.kind not in (param.VAR_POSITIONAL, param.VAR_KEYWORD)}
