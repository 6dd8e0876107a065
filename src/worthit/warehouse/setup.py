"""What a run was set up with, as far as that can move its scores, and how two set-ups differ."""

import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from worthit.spec.figures import counted
from worthit.spec.listing import first_few
from worthit.warehouse.facts import Facts

SUBJECT_SETTINGS = ("system", "template", "params", "tools", "roles", "command", "env", "url", "body", "output")
_CHARACTERS_SHOWN = 60

Row = dict[str, Any]
Briefs = Mapping[str, str | None]
Settings = dict[tuple[str, str], Any]
"""By what kind of setting each is, and the words that say whose."""


@dataclass(frozen=True)
class Setup:
    facts: Facts
    briefs: dict[str, str | None]
    """By task. None where an import gave no prompt."""
    rubrics: dict[str, list[Any]]

    @property
    def judge(self) -> str:
        return _judge(self.facts.judging)

    @property
    def settings(self) -> Settings:
        return settings_of(self.facts.run, self.facts.judging, self.facts.subjects.to_dicts(), self.facts.settings)


def shared_tasks(a: Briefs, b: Briefs) -> list[str]:
    """A task whose prompt has changed is another task, whatever its id."""
    both = ((task, brief, b[task]) for task, brief in a.items() if task in b)
    return [task for task, before, after in both if before == after or None in (before, after)]


def differences(a: Setup, b: Setup) -> Iterator[tuple[str, str]]:
    """What changed, and how."""
    shared = shared_tasks(a.briefs, b.briefs)
    yield from changed_settings(a.settings, b.settings)
    groups = [
        ("rubrics", "task", "graded differently", [task for task in shared if a.rubrics[task] != b.rubrics[task]]),
        ("tasks", "task", "asked differently, and left out", sorted((a.briefs.keys() & b.briefs.keys()) - {*shared})),
        ("tasks", "task", "removed", [task for task in a.briefs if task not in b.briefs]),
        ("tasks", "task", "added", [task for task in b.briefs if task not in a.briefs]),
        ("subjects", "subject", "removed", [subject for subject in a.facts.kinds if subject not in b.facts.kinds]),
        ("subjects", "subject", "added", [subject for subject in b.facts.kinds if subject not in a.facts.kinds]),
    ]
    for what, noun, how, names in groups:
        if names:
            yield what, f"{counted(len(names), noun)} {how}: {first_few(names)}"


def changed_settings(before: Settings, after: Settings) -> Iterator[tuple[str, str]]:
    for (what, whose), old in before.items():
        if old != (new := after.get((what, whose), old)):
            yield what, whose + " → ".join(_where_they_differ(_shown(old), _shown(new)))


def _where_they_differ(*texts: str) -> list[str]:
    """Of long texts, such as prompts, the part around their first difference."""
    if max(map(len, texts)) <= 2 * _CHARACTERS_SHOWN:
        return list(texts)
    alike = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(*texts, strict=False))))
    start = max(0, alike - _CHARACTERS_SHOWN // 3)
    end = start + _CHARACTERS_SHOWN
    return ["…" * bool(start) + text[start:end] + "…" * (len(text) > end) for text in texts]


def settings_of(run: Row, judging: Row, subjects: list[Row], stored: Row) -> Settings:
    """It takes plain rows, so that one query can serve a year of runs."""
    found = {("model", ""): run["model"], ("judge", ""): _judge(judging), ("commit", ""): run["git_sha"]}
    found["runs", ""] = run["repetitions"]
    found |= {("limits", f"{key} "): stored.get(key) for key in ("max_calls", "trial_timeout_s")}
    found["judge", "what it sees: "] = stored.get("judge_sees", "output")
    for row in subjects:
        found["options", f"{row['subject']}: "] = json.loads(row["options"])
        found["model", f"{row['subject']}: "] = "the run's" if row["model"] == run["model"] else row["model"]
        definition = json.loads(row["definition"])
        found |= {(key, f"{row['subject']}: "): definition.get(key) for key in SUBJECT_SETTINGS}
    for model in [*(model for row in subjects for model in models_of(row)), *judging["judge_models"]]:
        found["params", f"{model}: "] = stored.get("models", {}).get(model, {}).get("params", {})
    return found


def models_of(subject: Row) -> list[str]:
    """A stored subject's own model, and those of its roles."""
    roles = json.loads(subject["definition"]).get("roles", {}).values()
    return list(filter(None, [subject["model"], *(role.get("model") for role in roles)]))


def _judge(judging: Row) -> str:
    return ", ".join(sorted(judging["judge_models"])) or str(judging["kind"])


def _shown(value: Any) -> str:
    return (
        json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict | list)
        else str("none" if value is None else value)
    )
