"""What a run was set up with, as far as that can move its scores, and how two set-ups differ."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.spec.secrets import masked
from worthit.spec.subject import SINGLE_GENERATOR
from worthit.spec.text_changes import in_one_line, line_diff
from worthit.warehouse.facts import Facts
from worthit.warehouse.judge_identity import judge_of
from worthit.warehouse.suites import Suite, is_same_brief

PROMPTS = ("system", "template")
INCIDENTAL = ("commit", "runs")
"""Runs that differ only in these count as the same set-up."""
_SUBJECT_SETTINGS = (
    *PROMPTS,
    "params",
    "tools",
    "roles",
    "function",
    "command",
    "env",
    "url",
    "headers",
    "body",
    "output",
    "context",
)

Row = dict[str, Any]
Briefs = Mapping[str, str | None]
Difference = tuple[str, str]
"""What changed, and how. The first line of `how` stands alone. Any further ones are a prompt's line diff."""
Settings = dict[tuple[str, str], Any]
"""By what kind of setting each is, and the words that say whose."""


@dataclass(frozen=True)
class Outline:
    """A set-up without the run's results, so that a year of them is quick to read."""

    settings: Settings
    subjects: dict[str, Row]
    """Each one's settings, and whether it `has_runs_model`."""
    models: dict[str, Row]
    """The settings of those that it calls."""
    suite: Suite
    controls: set[str]

    @classmethod
    def of(cls, run: Row, judging: Row, subjects: list[Row], suite: Suite, **more: Any) -> Self:
        stored = json.loads(run["settings"])
        settings = {("model", ""): run["model"], ("judge", ""): judge_of(judging), ("commit", ""): run["git_sha"]}
        settings["runs", ""] = run["repetitions"]
        settings |= {("limits", f"{key} "): stored.get(key) for key in ("max_calls", "trial_timeout_s")}
        settings["judge", "what it sees: "] = stored.get("judge_sees", "output")
        settings["system", "the benchmark: "] = suite.system
        used = [*(model for row in subjects for model in models_of(row)), *judging["judge_models"]]
        models = {model: _model_settings(stored.get("models", {}).get(model, {})) for model in used}
        own = {row["subject"]: _subject_settings(row, run) for row in subjects}
        return cls(
            settings, own, models, suite, {row["subject"] for row in subjects if row["kind"] == "control"}, **more
        )


@dataclass(frozen=True)
class Setup(Outline):
    facts: Facts
    outputs: pl.DataFrame | None = None
    """Read only for a reference that a new run is compared with in pairs."""

    @property
    def briefs(self) -> dict[str, str | None]:
        """By task, for `shared_tasks`. None where an import gave no prompt."""
        return self.suite.briefs

    @property
    def judge(self) -> str:
        return judge_of(self.facts.judging)


def shared_tasks(a: Briefs, b: Briefs) -> list[str]:
    """A task whose own prompt has changed is another task, whatever its id. The top-level `system` is no part of it."""
    return [task for task, brief in a.items() if task in b and is_same_brief(brief, b[task])]


def replacement(removed: list[str], added: list[str]) -> dict[str, str]:
    """If exactly one subject gave way to one other, the old name by the new."""
    return {added[0]: removed[0]} if len(removed) == len(added) == 1 else {}


def differences(
    a: Outline, b: Outline, renamed: Mapping[str, str] | None = None, earlier: Outline | None = None
) -> Iterator[Difference]:
    """`renamed` has a subject's name in A by its name in B.

    `earlier` has the subjects and models of runs before A, for those of B that A lacks.
    """
    renamed = renamed or {}
    old_names = {name: name for name in b.subjects if name not in renamed.values()} | dict(renamed)
    subjects = (earlier.subjects if earlier else {}) | a.subjects
    models = (earlier.models if earlier else {}) | a.models
    for (what, whose), before in a.settings.items():
        yield from _changed(whose, {what: before}, {what: b.settings[what, whose]})
    for name, after in b.subjects.items():
        if before := subjects.get(old_names.get(name, "")):
            yield from _changed(f"{name}: ", _comparable(before, after), after)
            # Two models have no line of their own below, so what differs in their settings is told here.
            if old_names[name] != name and before["model"] != after["model"]:
                old, new = models.get(before["model"], {}), b.models.get(after["model"], {})
                yield from _changed(f"the model of {name}: ", old, new)
    for model, after in b.models.items():
        yield from _changed(f"{model}: ", models.get(model, {}), after)
    if a.suite is not b.suite:
        yield from _changed_tasks(a.suite, b.suite)
    yield from (("subjects", f"{old} is now {new}") for new, old in renamed.items() if old != new)
    yield from _listed("subjects", "subject", "removed", [it for it in a.subjects if it not in old_names.values()])
    yield from _listed("subjects", "subject", "added", [it for it in b.subjects if old_names.get(it) not in a.subjects])


def is_unchanged(earlier: Setup, later: Setup) -> bool:
    """Whether they differ in nothing that can move a score, apart from the commit and the number of repetitions."""
    return all(what in INCIDENTAL for what, _ in differences(without_controls(earlier), without_controls(later)))


def models_of(subject: Row) -> list[str]:
    """A stored subject's own model, and those of its roles."""
    roles = json.loads(subject["definition"]).get("roles", {}).values()
    return list(filter(None, [subject["model"], *(role.get("model") for role in roles)]))


def without_controls(setup: Setup) -> Setup:
    """Each run sizes its own from what it measured, and a run with `--against` has none."""
    return replace(setup, subjects={name: own for name, own in setup.subjects.items() if name not in setup.controls})


def _subject_settings(subject: Row, run: Row) -> Row:
    definition = json.loads(subject["definition"])
    is_agent = any(key in definition for key in ("function", "command", "url"))
    return {
        "options": json.loads(subject["options"]),
        "model": subject["model"],
        "has_runs_model": subject["model"] == run["model"],
        "pattern": None if is_agent else definition.get("pattern", SINGLE_GENERATOR),
        **{key: definition.get(key) for key in _SUBJECT_SETTINGS},
    }


def _model_settings(stored: Row) -> Row:
    return {"params": stored.get("params", {}), "api_base": stored.get("api_base")}


def _comparable(before: Row, after: Row) -> Row:
    """A change of the run's model is listed once, and not again for each subject that follows it."""
    follows = before["has_runs_model"] and after["has_runs_model"]
    left_out = ("has_runs_model", "model") if follows else ("has_runs_model",)
    return {key: value for key, value in before.items() if key not in left_out}


def _changed(whose: str, before: Row, after: Row) -> Iterator[Difference]:
    for what, old in before.items():
        if old == (new := after.get(what, old)):
            continue
        # This is stored again and goes to CI. A prompt is stored as it is, and version 0.2.0 left some keys unmasked.
        old, new = (masked({what: value})[what] for value in (old, new))
        if what in PROMPTS:
            yield what, "\n".join([whose + in_one_line(_shown(old), _shown(new)), *line_diff(old or "", new or "")])
        elif old != new:
            if what == "options":
                old, new = _unlike(old, new), _unlike(new, old)
            yield what, whose + in_one_line(_shown(old), _shown(new))


def _unlike(options: Row, others: Row) -> Row:
    """A coding agent has many options, among which the changed ones would be lost."""
    return {key: value for key, value in options.items() if key not in others or others[key] != value}


def _changed_tasks(a: Suite, b: Suite) -> Iterator[Difference]:
    shared = shared_tasks(a.briefs, b.briefs)

    def differing(before: Briefs, after: Briefs) -> list[str]:
        return [task for task in shared if before[task] != after[task]]

    reworded = sorted((a.briefs.keys() & b.briefs.keys()) - {*shared})
    yield from _listed("rubrics", "task", "graded differently", differing(a.rubrics, b.rubrics))
    yield from _listed("tasks", "task", "asked differently, and left out", reworded)
    yield from _listed("tasks", "task", "in another category", differing(a.categories, b.categories))
    yield from _listed("tasks", "task", "edited in the manifest", differing(a.manifest_entries, b.manifest_entries))
    yield from _listed("tasks", "task", "removed", (task for task in a.briefs if task not in b.briefs))
    yield from _listed("tasks", "task", "added", (task for task in b.briefs if task not in a.briefs))


def _listed(what: str, noun: str, how: str, names: Iterable[str]) -> Iterator[Difference]:
    if found := list(names):
        yield what, f"{counted(len(found), noun)} {how}: {first_few(found)}"


def _shown(value: Any) -> str:
    return (
        json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict | list)
        else str("none" if value is None else value)
    )
