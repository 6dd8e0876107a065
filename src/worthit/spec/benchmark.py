"""A benchmark: its settings, its tasks and its subjects."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from worthit.spec.answer_key import AnswerKey
from worthit.spec.errors import InputError, suggest
from worthit.spec.gate import GateSettings
from worthit.spec.grid import Grid
from worthit.spec.log_source import LOGS, LoggedTasks, LogSource, LogSummary
from worthit.spec.logged import LOGGED
from worthit.spec.model_settings import ModelSettings
from worthit.spec.pairs import Pairwise
from worthit.spec.registry import Registry
from worthit.spec.subject import SINGLE_GENERATOR, PromptText, Subject, baseline_subject
from worthit.spec.suite import may_shuffle, open_ended, require_unique_ids, with_one_spelling, with_whole_checks
from worthit.spec.task import Task
from worthit.spec.task_source import TaskSource
from worthit.spec.validation import Definition, Name, as_list, validate

DEFAULT_MODEL = "openai/gpt-5.4-mini"
DEFAULT_MARGIN = 0.05
DEFAULT_MIN_RUNS = 3
MAX_RUNS = 10_000
JUDGING_KEYS = ("judge_sees", "judge_instructions")
"""Beside the judges, the settings that each judging of a run has for itself."""

Names = Annotated[list[Name], BeforeValidator(as_list), AfterValidator(lambda names: list(dict.fromkeys(names)))]
Subjects = Annotated[list[Subject], BeforeValidator(as_list)]
TaskLoader = Callable[[str | Path | TaskSource | LogSource], list[Task]]


class Settings(Definition):
    """What a run stores beside its tasks and subjects."""

    name: Name = "benchmark"
    model: Name = DEFAULT_MODEL
    judge_model: Names = Field(default_factory=list)
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 3
    until_clear: bool = False
    order_seed: NonNegativeInt | None = None
    min_runs: PositiveInt = DEFAULT_MIN_RUNS
    concurrency: PositiveInt = 8
    max_cost_usd: PositiveFloat | None = None
    batch: bool = False
    wait: bool = True
    trial_timeout_s: PositiveFloat = 600
    max_calls: PositiveInt = 50
    margin: Annotated[float, Field(ge=0, le=1)] = DEFAULT_MARGIN
    equal_cost: Literal["best-of-n", "self-consistency"] | None = None
    tags: Names = Field(default_factory=list)
    slices: Names = Field(default_factory=list)
    models: dict[Name, ModelSettings] = Field(default_factory=dict)
    system: PromptText | None = None
    judge_sees: Literal["output", "transcript"] = "output"
    judge_instructions: Name | None = None
    gate: GateSettings = Field(default_factory=GateSettings)
    factors: SkipJsonSchema[dict[str, list[str]]] = Field(default_factory=dict, exclude=True)
    """The grid's factors, with the labels of each."""
    log_summary: SkipJsonSchema[LogSummary | None] = Field(None, exclude=True)

    @model_validator(mode="after")
    def _once_if_until_clear(self) -> Self:
        """A new task tells more than a repetition does. `runs` stays unset, so it follows a later change of mode."""
        if self.until_clear and "runs" not in self.model_fields_set:
            vars(self)["runs"] = 1
        return self

    @property
    def judges(self) -> list[str]:
        return self.judge_model or [self.model]

    def wants_batches_for(self, model: str) -> bool:
        own = self.models.get(model, ModelSettings()).batch
        return self.batch if own is None else own

    def without_batches(self) -> Self:
        """Also for the models whose own settings ask for them."""
        cleared = {id: own.model_copy(update={"batch": None}) for id, own in self.models.items() if own.batch}
        return self.model_copy(update={"batch": False, "models": self.models | cleared})

    def with_models(self, changes: Mapping[str, Any]) -> Self:
        """A copy in which only the given keys of these models' settings differ."""
        models = dict(self.models)
        for id, given in validate(Settings, {"models": dict(changes)}, "The settings").models.items():
            changed = {key: getattr(given, key) for key in given.model_fields_set}
            models[id] = models.get(id, given).model_copy(update=changed)
        return self.model_copy(update={"models": models})

    def stored(self) -> dict[str, Any]:
        masked = self.model_copy(update={"models": {id: settings.masked() for id, settings in self.models.items()}})
        found = {"factors": self.factors} | ({"log_summary": dict(self.log_summary)} if self.log_summary else {})
        return masked.model_dump(mode="json", include=set(Settings.model_fields)) | found


class Benchmark(Settings):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    tasks: Annotated[list[Task], Field(min_length=1)]
    shuffle_choices: bool = False
    pairwise: Pairwise | None = None
    patterns: Subjects = Field(default_factory=list)
    subjects: Subjects = Field(default_factory=list)
    grid: Grid | None = None
    baseline: Annotated[bool | Name, Field(union_mode="left_to_right")] = True
    baseline_models: Names = Field(default_factory=list)
    remote: Annotated[str | None, Field(exclude=True, repr=False)] = None  # Never stored: it may have a credential.
    registry: SkipJsonSchema[Registry | None] = None

    _file: Path | None = None

    @field_validator("tasks", mode="before", json_schema_input_type=list[Task] | str | TaskSource | LogSource)
    @classmethod
    def _read_tasks(cls, tasks: Any, info: ValidationInfo) -> Any:
        if isinstance(tasks, dict):
            tasks = (LogSource if LOGS in tasks else TaskSource).model_validate(tasks)
        if isinstance(tasks, list | tuple) and info.context is not None:
            info.context["answer_key"] = AnswerKey(tasks)
        if not isinstance(tasks, str | Path | TaskSource | LogSource):
            return tasks
        # Whoever reads the benchmark also reads its task files.
        context = info.context or {}
        tasks = context["load_tasks"](tasks)
        context["log_summary"] = tasks.summary if isinstance(tasks, LoggedTasks) else None
        return tasks

    @field_validator("tasks")
    @classmethod
    def _as_one_suite(cls, tasks: list[Task], info: ValidationInfo) -> list[Task]:
        for task, place in zip(tasks, (info.context or {}).get("task_places", ()), strict=False):
            task.found_at(place)
        require_unique_ids(tasks)
        return with_one_spelling(with_whole_checks(tasks))

    @model_validator(mode="after")
    def _with_defaults_for_logs(self, info: ValidationInfo) -> Self:
        if "log_summary" in (context := info.context or {}):
            vars(self)["log_summary"] = context["log_summary"]
            self.model_fields_set.add("log_summary")
        if not any(task.logged for task in self.tasks):
            vars(self)["log_summary"] = None
            return self
        if self.system is not None:
            raise ValueError("a logged call has its own system prompt. To replace it, give `system` to a subject")
        # Production answered each call once, and a further call tells more than a repetition does.
        vars(self).update(dict.fromkeys({"runs", "min_runs"} - self.model_fields_set, 1))
        return self

    @property
    def has_logged_answers(self) -> bool:
        return all(task.logged and task.logged.answer for task in self.tasks)

    @property
    def has_pairs(self) -> bool:
        return any(task.is_pairwise for task in self.briefed_tasks())

    @property
    def folder(self) -> Path:
        """The directory that its relative paths and modules are resolved from."""
        return self._file.parent if self._file else Path.cwd()

    def changed(self, source: str, load_tasks: TaskLoader | None = None, /, **changes: Any) -> "Benchmark":
        """A copy with other values for some keys. None changes nothing."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        given |= {key: value for key, value in changes.items() if value is not None}
        copy = validate(Benchmark, given, source, load_tasks=load_tasks)
        copy._file = self._file
        return copy

    def briefed_tasks(self) -> list[Task]:
        """The tasks, each with the system text that its subjects get, and whether it is shuffled or judged in pairs."""
        is_default = self.pairwise is None and self.has_logged_answers and self.baseline is not False
        in_pairs = open_ended(self.tasks) if is_default else set()
        return [self._briefed(task, self.pairwise or task.id in in_pairs) for task in self.tasks]

    def _briefed(self, task: Task, pairwise: bool | str) -> Task:
        # This is settled once and stored, so that a later rubric or release can't change what was asked.
        wanted = self.shuffle_choices if task.shuffle_choices is None else task.shuffle_choices
        shuffle = (wanted and may_shuffle(task)) or None
        system = self.system if task.system is None and isinstance(self.system, str) else task.system
        user = task.user and task.user.model_copy(update={"model": task.user.model or self.judges[0]})
        is_own = task.pairwise is not None and not (task.pairwise is True and pairwise)
        settled: dict[str, Any] = {"system": system, "shuffle_choices": shuffle, "user": user}
        settled["pairwise"] = (task.pairwise if is_own else pairwise) or None
        return (
            task if all(getattr(task, name) == it for name, it in settled.items()) else task.model_copy(update=settled)
        )

    def all_subjects(self) -> list[Subject]:
        """Every subject, named and with its model. The baselines that the benchmark adds come last."""
        listed = [
            self._named(subject)
            for subject in (*self.patterns, *self.subjects, *(self.grid.subjects() if self.grid else ()))
        ]
        if any(subject.is_logged for subject in listed):
            raise InputError("A subject can't set `is_logged`. With tasks: {logs: FILE}, the logged answers are added.")
        if self.has_logged_answers and self.baseline in (True, LOGGED):
            listed.append(self._logged_subject())
        if isinstance(self.baseline, str):
            if self.baseline not in (names := [subject.label for subject in listed]):
                raise InputError(f'`baseline`: no subject is called "{self.baseline}". {suggest(self.baseline, names)}')
            listed = [subject.model_copy(update={"is_baseline": subject.label == self.baseline}) for subject in listed]
        models = [self.model] * (self.baseline is True and not self.has_logged_answers) + self.baseline_models
        added = [self._named(baseline_subject(model)) for model in dict.fromkeys(models)]
        subjects = listed + [baseline for baseline in added if baseline not in listed]
        if not subjects:
            raise InputError("There is no subject to run. Add a pattern, or keep the baseline.")
        for name, count in Counter(subject.label for subject in subjects).items():
            if count > 1:
                raise InputError(f'{count} subjects are named "{name}". Give one another `name`.')
        return subjects

    def _logged_subject(self) -> Subject:
        [(model, _)] = Counter(task.logged.model for task in self.tasks if task.logged).most_common(1)
        return Subject(name=LOGGED, model=model, is_logged=True, is_baseline=True)

    def _named(self, subject: Subject) -> Subject:
        model = subject.use_model or subject.model or (None if subject.is_agent else self.model)
        is_plain = subject.pattern == SINGLE_GENERATOR and not (subject.name or subject.has_own_settings)
        name = f"pure-{str(model).rpartition('/')[2]}" if is_plain and model != self.model else subject.label
        return subject.model_copy(update={"name": name, "model": model, "is_baseline": subject.is_baseline or is_plain})
