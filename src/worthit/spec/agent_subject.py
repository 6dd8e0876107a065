"""How a user's own agent is reached: as a function, a command or a running service."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, NonNegativeFloat, PositiveInt, model_validator

from worthit.spec.credentials import VARIABLE
from worthit.spec.function import Function
from worthit.spec.plain_values import typed
from worthit.spec.validation import PASSABLE, Definition, FilledText, Name, Text

WAYS_IN = ("function", "command", "url")
_ONLY_FOR = {
    **dict.fromkeys(("concurrency", "cost_per_trial_usd"), WAYS_IN),
    **dict.fromkeys(("meter", "use_model", "env"), ("function", "command")),
    **dict.fromkeys(("headers", "body", "output", "context", "cost_usd"), ("url",)),
}


def _words(command: Any) -> Any:
    if isinstance(command, str):
        raise ValueError("should be a list such as [node, agent.js], because it is not run through a shell")
    # In YAML, a {prompt} with no quotes around it is a mapping.
    return (
        [
            f"{{{next(iter(word))}}}" if isinstance(word, dict) and list(word.values()) == [None] else word
            for word in command
        ]
        if isinstance(command, list)
        else command
    )


def _expression(text: str) -> str:
    import jmespath

    try:
        jmespath.compile(text)
    except ValueError as error:
        raise ValueError(f"is not a JMESPath expression: {str(error).partition(':')[0]}") from None
    return text


Expression = Annotated[FilledText, AfterValidator(_expression)]


class AgentKeys(Definition):
    function: Function | None = None
    command: Annotated[list[Annotated[Text, PASSABLE]], Field(min_length=1), BeforeValidator(_words)] | None = None
    url: Name | None = None
    concurrency: PositiveInt | None = None
    cost_per_trial_usd: NonNegativeFloat | None = None
    meter: bool | None = None
    use_model: Name | None = None
    env: dict[Annotated[Name, Field(pattern=r"^\w+$")], Annotated[Text, PASSABLE]] = Field(default_factory=dict)
    headers: dict[Name, Text] = Field(default_factory=dict)
    body: Annotated[JsonValue, BeforeValidator(typed)] = None
    output: Expression | None = None
    context: Expression | None = None
    cost_usd: Expression | None = None

    @model_validator(mode="after")
    def _has_only_keys_of_its_way(self) -> Self:
        if len([way for way in WAYS_IN if getattr(self, way)]) > 1:
            raise ValueError("give only one of `function`, `command` and `url`")
        for key, ways in _ONLY_FOR.items():
            if getattr(self, key) not in (None, {}) and self.way_in not in ways:
                raise ValueError(f"`{key}` is only for a subject with a {' or a '.join(f'`{way}`' for way in ways)}")
        if not self.is_metered and (self.use_model or (self.env and self.function)):
            raise ValueError(f"`{'use_model' if self.use_model else 'env'}` needs `meter: true`")
        return self

    @property
    def way_in(self) -> str | None:
        return next((way for way in WAYS_IN if getattr(self, way)), None)

    @property
    def is_agent(self) -> bool:
        return bool(self.way_in)

    @property
    def is_metered(self) -> bool:
        return bool(self.command) if self.meter is None else self.meter

    @property
    def variables(self) -> list[str]:
        """The names that stand as ${NAME} in its settings."""
        return VARIABLE.findall(repr([self.url, self.env, self.headers, self.body]))
