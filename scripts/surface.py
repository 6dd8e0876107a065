"""All that a program may rely on, one promise a line."""

import dataclasses
import inspect
import typing
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

import worthit
import worthit.patterns
from worthit.api.sql import saved_queries, schema
from worthit.cli.app import app
from worthit.flows import nightly
from worthit.report.result import Part
from worthit.spec.validation import Definition
from worthit.ui import app as web_app


def public_surface() -> list[str]:
    lines = [*_python(), *_command_line(), *_keys(), *_warehouse(), *_routes()]
    return list(dict.fromkeys(lines))


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in (group or typer.main.get_command(app)).commands.items():
        yield from commands(command, f"{name} ") if hasattr(command, "commands") else [(prefix + name, command)]


def _python() -> Iterator[str]:
    for module in (worthit, worthit.patterns):
        for name in module.__all__:
            yield from _named(f"python {module.__name__}.{name}", getattr(module, name))
    tool = worthit.Tool(lambda: None)
    yield from (f"python worthit.Tool.{name}" for name in vars(tool) if not name.startswith("_"))
    for name, pattern in worthit.patterns.default_registry().items():
        yield from _named(f"pattern {name}", pattern)
    for flow in (nightly.nightly, nightly.rejudge):
        yield from _named(f"flow {flow.name} {flow.fn.__module__}.{flow.fn.__name__}", flow.fn)


def _named(line: str, it: Any) -> Iterator[str]:
    yield line
    if inspect.isfunction(it):
        for position, parameter in enumerate(inspect.signature(it).parameters.values()):
            place = "" if parameter.kind >= parameter.KEYWORD_ONLY else f" at {position}"
            yield f"{line}({parameter.replace(annotation=parameter.empty)}){place}"
    elif inspect.isclass(it) and issubclass(it, Definition):
        yield from (f"{line}.{name}" for name in it.model_fields)  # Its methods are for the package itself.
    elif inspect.isclass(it):
        fields = [field.name for field in dataclasses.fields(it)] if dataclasses.is_dataclass(it) else []
        yield from (f"{line}.{name} at {position}" for position, name in enumerate(fields))
        yield from (f"{line}.{name}" for name in getattr(it, "model_fields", ()))
        for owner in (base for base in it.__mro__ if base.__module__.startswith("worthit")):
            for name, member in vars(owner).items():
                if not name.startswith(("_", "model_")) and name not in fields:
                    yield from _named(f"{line}.{name}", member)


def _command_line() -> Iterator[str]:
    for name, command in commands():
        yield f"command {name}"
        for parameter in command.params:
            for spelling in parameter.opts + parameter.secondary_opts:
                yield f"command {name} {spelling}"
                yield from (f"command {name} {spelling} {it}" for it in parameter.type_descriptor.choices or ())


def _keys() -> Iterator[str]:
    """By the path to each key, since the classes' own names are private."""
    from worthit.report import audit, diff, dry_run, explanation, gaps, patterns, plan, rejudged, runs, trials
    from worthit.report.agents import comparison, mining, preview, run, study
    from worthit.spec.agents import manifest, project
    from worthit.spec.benchmark import Benchmark
    from worthit.spec.task_source import TaskSource

    files = {
        "benchmark": Benchmark,
        "task-source": TaskSource,
        "manifest": manifest.Manifest,
        "project": project.Project,
    }
    results = {"report": worthit.Report, "runs": runs.RunSummary, "show": trials.Trial, "losses": gaps.Gap}
    results |= {"diff": diff.Diff, "dry-run": dry_run.DryRun, "patterns": patterns.PatternSummary}
    results |= {"plan": plan.Plan, "audit": audit.Audit, "bench-preview": preview.Preview}
    results |= {"bench-mine": mining.Mined, "bench-validate": mining.Validation, "explain": explanation.Explanation}
    for name, model in files.items():
        yield from _paths(f"file {name}", model)
    for name, model in results.items():
        yield from _paths(f"json {name}", model)
    yield from _paths("json bench-compare", comparison.Comparison)
    for name, model in {
        "rejudge": rejudged.Rejudged,
        "bench": run.AgentReport,
        "bench-study": study.StudyReport,
    }.items():
        yield from _paths(f"json {name}", model, inherited=worthit.Report.model_fields)


def _paths(line: str, model: type[BaseModel], inherited: Container[str] = ()) -> Iterator[str]:
    model.model_rebuild()
    for name, field in model.model_fields.items():
        if name not in inherited and not field.exclude:
            yield (path := f"{line}.{field.alias or name}")
            for inner in _models_in(field.annotation):
                yield from _paths(path, inner)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if inspect.isclass(annotation) and not typing.get_args(annotation) and issubclass(annotation, Part | Definition):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def _warehouse() -> Iterator[str]:
    for relation in schema():
        yield from (f"column {relation.name}.{column.name} {column.type}" for column in relation.columns)
    yield from (f"query {name}" for name in saved_queries())


def _routes() -> Iterator[str]:
    for path, methods in web_app.create_app(Path(), lambda *_: None, None).openapi()["paths"].items():
        yield from (f"route {method.upper()} {path}" for method in methods)
