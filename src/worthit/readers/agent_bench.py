"""Puts an agent benchmark together from a manifest, the names of its configurations and the options."""

import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from worthit.readers.configurations import Catalogue
from worthit.spec.agents.bench import (
    MAX_NAME_BYTES,
    NOT_IN_FILE_NAMES,
    SIDES,
    AgentBench,
    AgentSettings,
    AgentSetup,
    AgentSubject,
    Kind,
)
from worthit.spec.agents.configuration import Configuration
from worthit.spec.agents.manifest import Suite
from worthit.spec.agents.sections import ablations
from worthit.spec.errors import InputError
from worthit.spec.validation import validate

_TITLE_CHARACTERS = 40


def define_bench(
    suite: Suite,
    names: Sequence[str],
    kind: Kind,
    setup: Mapping[str, Any],
    keys: Mapping[str, Any],
    ablate: str | None,
) -> AgentBench:
    """`ablate` is the file whose sections are left out in turn. If it is empty, the instruction file is found."""
    given = validate(AgentSetup, dict(setup), "The options")
    with contextlib.closing(Catalogue(suite.repository)) as catalogue:
        configurations, project = [catalogue.read(name) for name in names], catalogue.project
    name = NOT_IN_FILE_NAMES.sub("-", "-vs-".join(names)).encode()[: MAX_NAME_BYTES - 10].decode(errors="ignore")
    if ablate is not None:
        configurations, name = configurations + ablations(configurations[0], ablate), f"{name}-ablation"
    changed_models = keys.get("models") or {}
    keys = {**keys, "name": name if keys.get("name") is None else keys["name"], "models": project.models}
    settings = validate(AgentSettings, keys, "The options").with_models(changed_models)
    if not settings.judge_model and (judged := [task.id for task in suite.tasks.values() if task.rubric]):
        raise InputError(f'The task "{judged[0]}" has a rubric, which needs a judge. Name one with --judge-model.')
    labels = _labels(configurations, kind)
    subjects = [AgentSubject(label, own, given.under(own)) for label, own in zip(labels, configurations, strict=True)]
    return AgentBench(suite, subjects, project, settings, kind)


def _labels(configurations: list[Configuration], kind: Kind) -> list[str]:
    """A configuration against itself shows how far chance alone goes, so a name may come twice."""
    names = [
        f"without {own.omission.title[:_TITLE_CHARACTERS]}" if own.omission else own.name for own in configurations
    ]
    counts, endings = Counter(names), SIDES if kind == "arena" else range(1, len(names) + 1)
    return [f"{name}-{ending}" if counts[name] > 1 else name for name, ending in zip(names, endings, strict=True)]
