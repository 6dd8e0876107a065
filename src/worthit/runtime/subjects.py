"""The subjects of a plan. Each is turned into code that can run, or says before any spending why it can't."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from worthit.spec.agents.bench import AgentBench, AgentSubject
from worthit.spec.agents.manifest import PROMPT, Command
from worthit.spec.errors import InputError, suggest
from worthit.spec.function import Function
from worthit.spec.logged import LOGGED
from worthit.spec.registry import (
    Registry,
    checked_options,
    declared_roles,
    default_options,
    require_pattern,
    takes_option,
)
from worthit.spec.secrets import masked
from worthit.spec.subject import CASCADE, OWN_SETTINGS, SINGLE_GENERATOR, Role, Subject
from worthit.spec.task import Task
from worthit.spec.validation import as_list
from worthit.usercode.loading import load_function, require_importable

_BUILT_IN_PACKAGE = "worthit.patterns."


@dataclass(frozen=True, kw_only=True)
class PlannedSubject:
    """A row of `subjects`, and the solver that runs it. One that is only judged has no solver."""

    name: str
    kind: str
    model: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    definition: dict[str, Any] = field(default_factory=dict)
    is_baseline: bool = False
    solver: str | None = None
    concurrency: int | None = None
    is_metered: bool = False
    has_budget: bool = False


@dataclass(frozen=True, kw_only=True)
class PythonSubject(PlannedSubject):
    """A pattern, or a user's agent."""

    function: Callable[..., Any] | None
    """None for an agent that runs in another process."""
    arguments: dict[str, Any]
    spec: Subject
    """With its prompt files read."""

    @property
    def models(self) -> list[tuple[str, dict[str, Any]]]:
        """Those that its calls go to, each with its parameters."""
        if self.spec.use_model:
            return [(self.spec.use_model, {})]
        roles = declared_roles(self.function) if self.spec.roles else {"": None}
        return [self.model_for(role) for role in roles] if self.solver == "pattern" else []

    def model_for(self, role: str) -> tuple[str, dict[str, Any]]:
        return self.spec.model_for(self._named(role))

    def role(self, role: str) -> Role:
        """Its own settings, or those of the role that it follows."""
        return self.spec.roles.get(self._named(role) or "") or Role()

    def _named(self, role: str) -> str | None:
        return role if role in self.spec.roles else declared_roles(self.function).get(role)

    def as_given(self, task: Task, shared_system: object) -> Task:
        """With the subject's own tools and system text."""
        changes: dict[str, Any] = {} if self.spec.tools is None else {"tools": self.spec.tools}
        if self.spec.tools is not None and task.logged:
            changes["logged"] = task.logged.model_copy(update={"request": task.logged.request.without_tools()})
        if self.spec.system is not None:
            changes["system"] = system_for(task, str(self.spec.system), shared_system)
        return task.model_copy(update=changes) if changes else task

    def wrapped(self, prompt: str) -> str:
        return wrapped(prompt, self.spec.template)

    @property
    def is_built_in(self) -> bool:
        return _is_built_in(self.function)


@dataclass(frozen=True, kw_only=True)
class CodingAgent(PlannedSubject):
    bench: AgentBench
    side: AgentSubject


def system_for(task: Task, own: str, shared_system: object) -> str | None:
    """A subject's or a role's own text replaces the benchmark's and a logged one, and precedes a task's own."""
    return (
        "\n\n".join(filter(None, [own, None if task.logged or task.system == shared_system else task.system])) or None
    )


def wrapped(prompt: str, template: object) -> str:
    return str(template).replace(PROMPT, prompt) if template else prompt


def resolve(
    subject: Subject, registry: Registry, read_files: Callable[[Subject], Subject] | None = None
) -> PythonSubject:
    """`read_files` puts their text in the place of prompt files. A stored subject has none."""
    function = None
    if subject.function and subject.is_metered:
        require_importable(subject.function)  # Here it would make its clients with the real keys.
    elif subject.function:
        function = _function_of(subject, subject.function)
    elif not (subject.is_agent or subject.is_logged):
        function = _pattern_of(subject, registry)
        subject = subject.with_settings(
            key for key in OWN_SETTINGS if key in subject.options and not takes_option(function, key)
        )
        _require_roles(subject, function)
        subject = _as_cascade(subject) if subject.pattern == CASCADE else subject
    subject = read_files(subject) if read_files else subject
    stored = subject
    if any(template is not None and PROMPT not in str(template) for _, template in subject.prompts):
        raise InputError(f'The template of "{subject.label}" has no {PROMPT}, so the task would never be sent.')
    options = arguments = subject.options
    if function and not subject.is_agent:
        arguments, options = checked_options(function, subject.label, options), shown_defaults(function) | options
        # A user's pattern is stored by where it can be imported, since their registry won't be at hand.
        source = subject.pattern if isinstance(subject.pattern, Function) else function
        stored = subject.model_copy(
            update={"options": options} if _is_built_in(function) else {"pattern": Function.of(source)}
        )
    return PythonSubject(
        name=subject.label,
        kind=subject.kind,
        model=subject.model,
        options=masked(options),
        definition=stored.masked().model_dump(mode="json", exclude_defaults=True)
        | ({"levels": subject.levels} if subject.levels else {})
        | ({"is_logged": True} if subject.is_logged else {}),
        is_baseline=subject.is_baseline,
        solver=_solver_of(subject),
        is_metered=subject.is_metered,
        concurrency=subject.concurrency,
        function=function,
        arguments=arguments,
        spec=subject,
    )


def shown_defaults(pattern: Callable[..., Any]) -> dict[str, Any]:
    """A built-in pattern's option that is off by default is left out, so that a new one changes no stored subject."""
    defaults = default_options(pattern).items()
    return {name: value for name, value in defaults if value is not None or not _is_built_in(pattern)}


def _as_cascade(subject: Subject) -> Subject:
    """To name the role `first` or `second` is to ask for a pair."""
    options = subject.options
    if "label" in as_list(options.get("compare")) and not options.get("labels"):
        raise InputError(f'"{subject.label}" compares labels, so it needs the option `labels`, which lists them.')
    if subject.roles.keys().isdisjoint(("first", "second")) and not options.get("pair"):
        return subject
    if options.get("n", 2) != 2:
        raise InputError(f'"{subject.label}" asks the roles `first` and `second` once each. Leave out `n`.')
    return subject.model_copy(update={"options": options | {"n": 2, "pair": True}})


def _solver_of(subject: Subject) -> str:
    if subject.is_logged:
        return LOGGED
    return "metered function" if subject.function and subject.is_metered else subject.way_in or "pattern"


def _require_roles(subject: Subject, pattern: Callable[..., Any]) -> None:
    known = declared_roles(pattern)
    for role in subject.roles.keys() - known.keys():
        hint = f"Its roles are: {', '.join(known)}." if known else "Declare its roles with @has_roles."
        raise InputError(f'The pattern of "{subject.label}" has no role "{role}". {hint}')


def coding_agents(bench: AgentBench) -> Iterator[CodingAgent]:
    for side in bench.subjects:
        configuration, agent = side.configuration, side.agent_for(bench.suite)
        options: dict[str, Any] = {"configuration": configuration.name, "digest": configuration.digest}
        options["agent"] = str(agent.masked()) if isinstance(agent, Command) else agent
        if configuration.omission:
            options["without"] = configuration.omission._asdict()
        yield CodingAgent(
            name=side.subject,
            kind="agent",
            model=side.setup.model,
            options=options | side.setup.model_dump(exclude={"model"}),
            definition={
                "origin": configuration.origin,
                "parts": configuration.parts,
                "replaces": configuration.replaces,
            },
            is_baseline=bench.kind != "bench" and side is bench.subjects[0],
            solver="coding agent",
            is_metered=bench.settings.meter,
            has_budget=bool(side.setup.budget_usd),
            bench=bench,
            side=side,
        )


def _function_of(subject: Subject, named: Function) -> Callable[..., Any]:
    function = load_function(named)
    try:
        inspect.signature(function).bind(None, **subject.options)
    except TypeError as error:
        raise InputError(
            f'The function of "{subject.label}" should take the brief, then its options: {error}.'
        ) from None
    return function


def _pattern_of(subject: Subject, registry: Registry) -> Callable[..., Any]:
    if isinstance(subject.pattern, Function):
        pattern = load_function(subject.pattern)
        require_pattern(pattern, subject.pattern.name)
        return pattern
    if (name := subject.pattern or SINGLE_GENERATOR) not in registry:
        raise InputError(f'Unknown pattern "{name}". {suggest(name, registry)}')
    return registry[name]


def _is_built_in(function: Callable[..., Any] | None) -> bool:
    return getattr(function, "__module__", "").startswith(_BUILT_IN_PACKAGE)
