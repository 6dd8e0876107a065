"""The base of every definition, and errors that name a bad field's place."""

import json
import math
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, JsonValue, ValidationError, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from worthit.spec.errors import InputError, suggest
from worthit.spec.plain_values import typed

ERRORS_SHOWN = 5
MAX_ARGUMENT_BYTES = 100_000

_KEYS_NAMED = 100
_PLAIN_WORDS = {
    "missing": "is required",
    "too_short": "is empty",
    "model_type": "should be a mapping of keys to values",
    "dict_type": "should be a mapping of keys to values",
}
_WANTED = {"int": "a whole number", "float": "a number", "bool": "true or false", "string": "text", "list": "a list"}


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, dict):
        raise ValueError("should be text, but is a mapping. In YAML, quote text that has a colon or starts with {")
    return well_formed(value) if isinstance(value, str) else value


def well_formed(text: str) -> str:
    """The text with each lone surrogate, which no store or terminal takes, replaced by U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def well_formed_value(data: Any, *, only_finite: bool = False) -> Any:
    """With `only_finite`, NaN and the infinities become None."""
    if isinstance(data, dict):
        return {well_formed(key): well_formed_value(value, only_finite=only_finite) for key, value in data.items()}
    if isinstance(data, list):
        return [well_formed_value(value, only_finite=only_finite) for value in data]
    if only_finite and isinstance(data, float) and not math.isfinite(data):
        return None
    return well_formed(data) if isinstance(data, str) else data


def storable(data: Any) -> Any:
    """Free-form data, with its types, that any store takes."""
    return well_formed_value(typed(data))


def as_text(value: Any) -> str:
    """A text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


def _passable(text: str) -> str:
    if "\0" in text:
        raise ValueError("contains a NUL character, which can't be passed to a command")
    if len(text.encode()) > MAX_ARGUMENT_BYTES:
        raise ValueError(f"is over the limit of {MAX_ARGUMENT_BYTES:,} bytes for one argument of a command")
    return text


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


PASSABLE = AfterValidator(_passable)
Text = Annotated[str, BeforeValidator(_as_text)]
FilledText = Annotated[Text, AfterValidator(_not_blank)]
Name = Annotated[FilledText, AfterValidator(str.strip)]
FreeForm = Annotated[dict[str, JsonValue], BeforeValidator(typed)]


class Definition(BaseModel):
    """Refuses unknown keys. A key with no value counts as left out."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        data = data if isinstance(data, cls) else cls._expand(data)
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if unknown := [str(key) for key in data if key not in known]:
            problems = [_unknown_key(key, cls._hint_for(key) or suggest(key, known)) for key in unknown[:_KEYS_NAMED]]
            raise ValidationError.from_exception_data(cls.__name__, problems)
        return {key: value for key, value in data.items() if value is not None}

    @classmethod
    def _hint_for(cls, unknown_key: str) -> str | None:
        """What to do about the key, where the nearest name would not help."""
        return None

    @classmethod
    def _expand(cls, data: Any) -> Any:
        """Turns a short form into the keys of the long one."""
        return data


def _unknown_key(key: str, hint: str) -> InitErrorDetails:
    problem = PydanticCustomError("unknown_key", "unknown key. {hint}", {"hint": hint})
    return InitErrorDetails(type=problem, loc=(well_formed(key),), input=None)


D = TypeVar("D", bound=BaseModel)


def validate(kind: type[D], data: Any, source: str, **context: Any) -> D:
    try:
        return kind.model_validate(data, context=context)
    except ValidationError as error:
        raise explained(error, data, source) from None


def explained(error: ValidationError, data: Any, source: str) -> InputError:
    # A union reports once for each of its members, so the first report of a place stands for it.
    firsts: dict[str, str] = {}
    for problem in error.errors():
        firsts.setdefault(*_describe(problem, data, source))
    problems = [f"{where}: {message}" for where, message in firsts.items()]
    if len(problems) > ERRORS_SHOWN:
        problems[ERRORS_SHOWN:] = [f"And {len(problems) - ERRORS_SHOWN} more."]
    return InputError("\n".join(problems))


def _describe(problem: ErrorDetails, data: Any, source: str) -> tuple[str, str]:
    kind = problem["type"]
    path = tuple(step for step in problem["loc"] if "[" not in str(step))
    message = _PLAIN_WORDS.get(kind) or problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    wanted, _, fault = kind.partition("_")
    if wanted in _WANTED and fault in ("type", "parsing", "from_float"):
        message = f"should be {_WANTED[wanted]}"
    if kind != "value_error" and kind not in _PLAIN_WORDS and isinstance(problem["input"], str | int | float):
        message += f', not "{str(problem["input"])[:60]}"'
    return place(source, data, path), message if message.endswith((".", "?")) else f"{message}."


def place(source: str, data: Any, path: Sequence[str | int]) -> str:
    """Such as `benchmark.yaml, line 7, tasks[2].rubric`."""
    line = None
    for step in path:
        lines = getattr(data, "lines", {})
        if step not in lines:
            break
        line, data = lines[step], data[step]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")
    return ", ".join(part for part in (source, line and f"line {line}", field) if part)
