"""A task, and the criteria that it is graded by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, ValidationInfo, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from worthit.spec.answer_key import AnswerKey, Choices, IndexBase, as_letters, positions_of, with_letters
from worthit.spec.check_values import is_stored
from worthit.spec.checks import Check
from worthit.spec.choices import LETTERS, listing, with_options
from worthit.spec.conversation import MAX_TURNS, Message, SimulatedUser, with_conversation
from worthit.spec.digest import digest
from worthit.spec.errors import suggest
from worthit.spec.expected import Expected, expected_text, labels_in, require_fitting
from worthit.spec.fields import INVENTS, name_of, tree_of
from worthit.spec.function import Function
from worthit.spec.image import Image
from worthit.spec.logged import Logged
from worthit.spec.pairs import BASELINE, Pairwise
from worthit.spec.passages import CONTEXT, Context, not_within, passages_of
from worthit.spec.shuffle import order_of
from worthit.spec.solver import Tool
from worthit.spec.validation import Definition, FilledText, Name, Text, as_list, storable

OVERALL = "overall"
NO_PROMPT = "(not given)"
"""Stands for the prompt of a task whose scores were imported without it."""
AGREES_WITH_REFERENCE = "The final answer agrees with the reference answer"
REACHES_THE_GOAL = "By the end of the conversation, the user's goal is met"

# Runs are compared by hashes of these. A new field has to leave the hash of a task that doesn't use it unchanged.
_BRIEF_FIELDS = ("prompt", "system", "tools", "documents", "records")
_CONVERSATION_FIELDS = ("history", "turns", "user")
_ASKED_FIELDS = {*_BRIEF_FIELDS, *_CONVERSATION_FIELDS, "images", "shuffle_choices", "logged"}
_FIRST_GRADING_FIELDS = ("expected", "rubric", "checks")
GRADING_FIELDS = (*_FIRST_GRADING_FIELDS, "pairwise", CONTEXT)

BuiltinTool = Literal["calculator", "search", "read", "lookup"]
OTHER_NAMES = {
    "id": ("task_id", "question_id"),
    "prompt": ("input", "question"),
    "images": ("image",),
    "choices": ("options",),
    "expected": ("target", "answer", "ideal"),
}
"""What task files also call these fields."""


class RubricItem(Definition):
    text: FilledText
    weight: float = 1

    @classmethod
    def _expand(cls, data: Any) -> Any:
        return data if isinstance(data, dict) else {"text": data}

    @classmethod
    def _hint_for(cls, unknown_key: str) -> str | None:
        is_prose = " " in unknown_key or unknown_key[:1].isupper()
        return "In YAML, a criterion with a colon in it needs quotes." if is_prose else None


@dataclass(frozen=True)
class Criterion:
    """`c1`, `c2`, … go to the judge; `k1`, `k2`, … are checks, and `k1.1`, `k1.2`, … the fields of one.

    `p1` and `p2` are the two orders of a pair.
    """

    key: str
    text: str
    weight: float
    grader: Literal["rubric", "check", "verify", "pairwise"] = "rubric"
    check: Check | None = None
    is_scored: bool = True
    field: str | None = None
    """Its name in reports, where the items of a list share one."""

    @property
    def kind(self) -> str:
        return self.check.kind if self.check else self.grader


def _field_criteria(key: str, check: Check, expected: Any) -> list[Criterion]:
    """The last is for invented fields, which can take away all that the others earn."""
    fields = tree_of(expected, check).fields
    parts: list[tuple[str, float, str | None]] = [
        (field.text, field.rule.weight, name_of(field.path, positions=False)) for field in fields
    ]
    parts.append((INVENTS, 0 - sum(field.rule.weight for field in fields), None))
    return [
        Criterion(f"{key}.{n}", text, weight * check.weight, "check", check, field=name)
        for n, (text, weight, name) in enumerate(parts, 1)
    ]


def _one_a_line(rubric: Any) -> Any:
    return [line.strip() for line in rubric.split("\n") if line.strip()] if isinstance(rubric, str) else rubric


def _not_overall(category: str) -> str:
    if category.lower() == OVERALL:
        raise ValueError(f'"{OVERALL}" is the name of all categories together. Choose another')
    return category


def _tool(value: Any) -> Any:
    if isinstance(value, str) and ":" not in value:
        if value not in get_args(BuiltinTool):
            raise ValueError(f'unknown tool "{value}". {suggest(value, get_args(BuiltinTool))}')
        return str(value)
    return Function.of(value.function if isinstance(value, Tool) else value)


_STORABLE = BeforeValidator(storable)
Metadata = Annotated[dict[str, JsonValue], _STORABLE]
Category = Annotated[Name, AfterValidator(_not_overall)]
Rubric = Annotated[list[RubricItem], BeforeValidator(_one_a_line)]
Checks = Annotated[list[Check], BeforeValidator(as_list)]
Tools = Annotated[list[Annotated[BuiltinTool | Function, BeforeValidator(_tool)]], BeforeValidator(as_list)]


def brief_hash_of(stored: Mapping[str, Any]) -> str:
    """Takes a task as it is stored, which is far quicker than making a `Task` of it."""
    images = [image.get("sha256") for image in stored.get("images", ())]
    later = [stored.get("shuffle_choices") and "shuffled", *map(stored.get, _CONVERSATION_FIELDS), images]
    later.append((stored.get("logged") or {}).get("request"))
    return digest([*map(stored.get, _BRIEF_FIELDS), *filter(None, later)])


class Task(Definition):
    """A prompt, its category, and how its answer is graded."""

    id: Name = ""
    category: Category = "general"
    group: Text | None = None
    user: SimulatedUser | None = None
    prompt: Text = Field(None, validate_default=True)
    system: Text | None = None
    history: list[Message] = Field(default_factory=list)
    turns: Annotated[list[FilledText], Field(max_length=MAX_TURNS)] = Field(default_factory=list)
    images: Annotated[list[Image], BeforeValidator(as_list)] = Field(default_factory=list)
    choices: Choices = Field(default_factory=list)
    index_base: IndexBase | None = None
    shuffle_choices: bool | None = None
    expected: Expected | None = None
    rubric: Rubric = Field(default_factory=list)
    checks: Checks = Field(default_factory=list)
    pairwise: Pairwise | None = None
    context: Context | None = None
    tools: Tools = Field(default_factory=list)
    documents: dict[Name, Text] = Field(default_factory=dict)
    records: Annotated[dict[str, list[dict[str, JsonValue]]], _STORABLE] = Field(default_factory=dict)
    metadata: Metadata = Field(default_factory=dict)
    logged: SkipJsonSchema[Logged | None] = None

    @classmethod
    def _expand(cls, data: Any) -> Any:
        return with_conversation(data) if isinstance(data, dict) else data

    @classmethod
    def _hint_for(cls, unknown_key: str) -> str | None:
        return next((f'Did you mean "{key}"?' for key, names in OTHER_NAMES.items() if unknown_key in names), None)

    @model_validator(mode="before")
    @classmethod
    def _read_choices(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        if data.get("choices") in (None, "", [], {}):
            return data | dict.fromkeys(("choices", "index_base", "shuffle_choices"))
        return with_letters(data, (info.context or {}).get("answer_key") or AnswerKey())

    @field_validator("prompt", mode="wrap")
    @classmethod
    def _has_an_opening(cls, given: Any, as_text: Callable[[Any], str], info: ValidationInfo) -> str:
        """A simulated user can write it."""
        prompt = "" if given is None else as_text(given)
        if not prompt.strip() and info.data.get("user", "not valid") is None:
            raise ValueError("is required" if given is None else "is empty")
        return prompt

    @model_validator(mode="after")
    def _goes_on_in_one_way(self) -> Self:
        if self.turns and self.user:
            raise ValueError('both "turns" and "user" say what the user writes next. Keep one')
        if self.turns and not self.prompt.startswith(self.turns[0].rstrip()):
            raise ValueError('the first of "turns" is the prompt. Leave "prompt" out, or put it first in "turns"')
        return self

    @model_validator(mode="after")
    def _list_options(self) -> Self:
        """With the options in the prompt, they reach the subjects, the judge, the id and the hashes alike."""
        if self.choices:
            self.__dict__["prompt"] = with_options(self.prompt, self.choices)
        return self

    @model_validator(mode="after")
    def _checks_can_compare(self, info: ValidationInfo) -> Self:
        if not is_stored(info):
            for check in self.checks:
                check.require_comparable(self.alternatives)
            require_fitting(self.expected, self._checks_in_force)
        return self

    @model_validator(mode="after")
    def _derive_id(self) -> Self:
        if not self.id:
            self.__dict__["id"] = self.derived_id
        return self

    @property
    def derived_id(self) -> str:
        own = [self.user and self.user.goal, *(image.path for image in self.images)]
        return digest(
            self.prompt, self.system, *filter(None, [*self._stored_fields(("history", "turns")), *own]), length=12
        )

    @property
    def place(self) -> str:
        """Where the task was written, for messages. It is neither stored nor compared."""
        return str(self.__dict__.get("_place") or f'task "{self.id}"')

    def found_at(self, place: str) -> Self:
        self.__dict__["_place"] = place  # pydantic would compare a private attribute.
        return self

    @property
    def has_prompt(self) -> bool:
        return self.prompt != NO_PROMPT

    @property
    def alternatives(self) -> list[str]:
        """Each answer that `expected` accepts. With options it is a letter, or several that go together: "B, D"."""
        if isinstance(self.expected, dict):
            return [str(expected_text(self.expected))]
        answers = [answer for answer in as_list(self.expected) if answer and answer.strip()]
        if self.label_check and answers:
            return [", ".join(answers)]
        if not self.choices:
            return answers
        texts = dict(zip(self.option_letters, self.choices, strict=True))
        twins = [letter for answer in answers for letter, text in texts.items() if text == texts.get(answer)]
        return list(dict.fromkeys(answers + twins))

    @property
    def label_check(self) -> Check | None:
        return next((check for check in self.checks if check.kind == "label"), None)

    @property
    def expected_labels(self) -> list[str]:
        """Sorted, and spelled as in the list of its `label` check. Empty if it has no such check."""
        return labels_in(self.expected, self.label_check) if self.label_check else []

    @property
    def option_letters(self) -> list[str]:
        return list(LETTERS[: len(self.choices)])

    def as_asked(self, repetition: int) -> Self:
        """With the options in that repetition's order, and `expected` to match."""
        if not self.shuffle_choices:
            return self
        order = order_of(self.prompt, len(self.choices), repetition)
        choices = [self.choices[position] for position in order]
        before, _, after = self.prompt.rpartition(listing(self.choices))
        moved = [as_letters(map(order.index, positions_of(answer))) for answer in as_list(self.expected or [])]
        expected = moved if len(moved) > 1 else next(iter(moved), None)
        changes = {"prompt": before + listing(choices) + after, "choices": choices, "expected": expected}
        return self.model_copy(update=changes | {"shuffle_choices": None})

    @property
    def _checks_in_force(self) -> list[Check]:
        if self.rubric or self.checks:
            return self.checks
        if isinstance(self.expected, dict):
            return [Check(kind="fields")]
        return [Check(kind="choice")] if self.choices and self.expected else []

    @property
    def is_pairwise(self) -> bool:
        return bool(self.pairwise)

    @property
    def criteria(self) -> list[Criterion]:
        if self.is_pairwise:
            return [Criterion(key, text, 1, "pairwise") for key, text in BASELINE.criteria(self.pairwise).items()]
        judged = [Criterion(f"c{n}", item.text, item.weight) for n, item in enumerate(self.rubric, 1)]
        checked: list[Criterion] = []
        for n, check in enumerate(self._checks_in_force, 1):
            if check.kind == "fields":
                checked += _field_criteria(f"k{n}", check, self.expected)
                continue
            # A Python check's result is found again by its text, which two lambdas would share.
            is_namesake = check.python and any(other.text == check.text for other in checked)
            text = f"{check.text} (k{n})" if is_namesake else check.text
            checked.append(Criterion(f"k{n}", text, check.weight, "check", check))
        if not judged and not checked and self.alternatives:
            return [Criterion("c1", AGREES_WITH_REFERENCE, 1)]
        return judged + checked or [Criterion("c1", REACHES_THE_GOAL, 1)] * bool(self.user)

    def is_agreement(self, criterion: Criterion) -> bool:
        """Whether it compares an output with the logged answer, which may itself be wrong."""
        if not (self.logged and self.logged.is_reference):
            return False
        return criterion.check.uses_expected if criterion.check else criterion.text == AGREES_WITH_REFERENCE

    @property
    def most_turns(self) -> int:
        """How many times a subject may have to reply."""
        return self.user.max_turns if self.user else len(self.turns) or 1

    @property
    def judged_criteria(self) -> list[Criterion]:
        return [criterion for criterion in self.criteria if criterion.grader == "rubric"]

    @property
    def needs_judge(self) -> bool:
        return self.is_pairwise or bool(self.judged_criteria)

    def beyond_the_brief(self, context: str | list[str] | None) -> list[str]:
        """The passages of a context that a judge doesn't get with the task anyway."""
        said = [self.system, *(message.content for message in self.history), self.prompt, *self.turns]
        return not_within(passages_of(context), said)

    @property
    def judged_context(self) -> list[str]:
        """What its own context adds to what a judge sees."""
        return self.beyond_the_brief(self.context) if self.context and self.needs_judge else []

    def judged_text(self, output: str | None, diff: str | None) -> str:
        """What a judge sees of a trial."""
        return output or ""

    @property
    def own_tools(self) -> list[Function]:
        return [tool for tool in self.tools if isinstance(tool, Function)]

    @property
    def own_checks(self) -> list[Function]:
        return [own.python for check in self.checks for own in check.python_checks if own.python]

    @classmethod
    def from_stored(cls, data: Any) -> Self:
        """What an earlier version accepted still opens, even if its checks would now be refused."""
        return cls.model_validate(data, context={"is_stored": True})

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True) | {"id": self.id}

    def brief_hash(self) -> str:
        """Of all that a subject sees."""
        return brief_hash_of(self.model_dump(mode="json", include=_ASKED_FIELDS, exclude_defaults=True))

    def grading(self) -> list[Any]:
        later = {"pairwise": self.pairwise, CONTEXT: self.judged_context}.items()
        return [*self._stored_fields(_FIRST_GRADING_FIELDS), *self.choices, *([name, it] for name, it in later if it)]

    def content_hash(self) -> str:
        return digest(self.id, self.category, self.brief_hash(), self.grading())

    def _stored_fields(self, names: tuple[str, ...]) -> list[Any]:
        stored = self.model_dump(mode="json", include=set(names), exclude_defaults=True)
        return [stored.get(name) for name in names]
