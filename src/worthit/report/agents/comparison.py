"""Two runs of `bench run`, side by side."""

import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from worthit.report.agents.parts import configuration_parts
from worthit.report.agents.run import agent_warnings
from worthit.report.agents.standing import Standing, standing, task_warnings
from worthit.report.document import Block, Heading, Paragraph
from worthit.report.result import Result
from worthit.report.run.data import Checklist
from worthit.spec.errors import InputError
from worthit.spec.listing import first_few
from worthit.stages.checklist.arena import AGENT_CHECKS, Evidence
from worthit.stages.checklist.finding import run_checks
from worthit.stages.checklist.leaks import LEAK_CHECKS
from worthit.stages.rank.arena import Side, on_common_ground, sides_of
from worthit.stages.rank.diff import between_runs
from worthit.warehouse.facts import AGENT_KINDS, Facts
from worthit.warehouse.store import Store
from worthit.warehouse.tasks import task_rows

_TASK_PARTS = {"prompt": "prompt", "run": "run command", "verifier_digest": "verifier", "timeoutMs": "time limit"}
_TASK_PARTS |= {key: key for key in ("revision", "setup", "solution", "category", "rubric")}
_TASK_PARTS |= {"files": "set of hidden files", "protect": "set of protected files"}


class Comparison(Standing, Result):
    warnings: list[str]

    def _document(self) -> list[Block]:
        left, right = self.sides
        runs = [f"{side.label} is run {side.run_id}, of {side.configuration}" for side in self.sides]
        return [
            Heading(f"{left.label} against {right.label}"),
            Paragraph(" · ".join([f"revision {self.revision[:12]}", *runs])),
            *self._standing(),
            *(Paragraph(f"Warning: {warning}") for warning in self.warnings),
            *self._checks(),
        ]


def compare(store: Store, left: Facts, right: Facts, min_runs: int, max_cv: float) -> Comparison:
    _require_comparable(store, left, right)
    is_one_name = left.run["name"] == right.run["name"]
    runs = [(facts.run["run_id" if is_one_name else "name"], facts) for facts in (left, right)]
    sides = on_common_ground(*(dataclasses.replace(sides_of(facts)[0], label=label) for label, facts in runs))
    evidence = Evidence(sides, min_runs, max_cv)
    whole = [dataclasses.replace(facts, trials=side.trials) for facts, side in zip((left, right), sides, strict=True)]
    test = between_runs(whole[0], whole[1], sides[0].tasks)
    attempts = [row | {"subject": label} for label, facts in runs for row in facts.agent_trials.attempts]
    checklist = Checklist._of(run_checks(AGENT_CHECKS, evidence) | run_checks(LEAK_CHECKS, attempts))
    parts = [part.model_copy(update={"subject": label}) for label, facts in runs for part in configuration_parts(facts)]
    found = standing(evidence, checklist, left.run["git_sha"], test, parts)
    return Comparison(**dict(found), warnings=[*_warnings(sides, [left, right]), *store.notes])


def _require_comparable(store: Store, left: Facts, right: Facts) -> None:
    a, b = left.run, right.run
    for run in (a, b):
        if run["kind"] != "bench":
            hint = (
                "the `report` command shows its sides"
                if run["kind"] in AGENT_KINDS
                else "compare it with the `diff` command"
            )
            raise InputError(
                f'"{run["name"]}" is a run of the kind {run["kind"]}, and was not made by `bench run`: {hint}.'
            )
    both = f'"{a["name"]}" and "{b["name"]}"'
    if a["git_sha"] != b["git_sha"]:
        raise InputError(
            f"{both} ran on different revisions, {a['git_sha'][:12]} and {b['git_sha'][:12]}, so they can't be"
            " compared. Pin the manifest's revision to one commit, and run one of them again."
        )
    if a["suite_hash"] != b["suite_hash"]:
        shown = first_few(list(_task_changes(_tasks(store, a), _tasks(store, b), a["name"], b["name"])), separator="; ")
        raise InputError(
            f"{both} have different task sets, so they can't be compared: {shown or 'a command differs'}."
            " Run one of them again on the other's manifest."
        )


def _tasks(store: Store, run: dict[str, Any]) -> dict[str, dict[str, Any]]:
    rows = task_rows(store, run["run_id"])
    return {row["task_id"]: json.loads(row["definition"]) | json.loads(row["metadata"]) for row in rows}


def _task_changes(a: dict[str, Any], b: dict[str, Any], a_name: str, b_name: str) -> Iterator[str]:
    for task in sorted(a | b):
        if task not in a or task not in b:
            yield f'only "{a_name if task in a else b_name}" has {task}'
        elif parts := [words for key, words in _TASK_PARTS.items() if a[task].get(key) != b[task].get(key)]:
            yield f"{task} has a different {' and '.join(parts)}"


def _warnings(sides: list[Side], runs: list[Facts]) -> Iterator[str]:
    left, right = (side.options for side in sides)
    if left["agent"] != right["agent"]:
        yield f"The sides ran different agents: {left['agent']} and {right['agent']}."
    elif left["digest"] == right["digest"]:
        yield "Both sides applied the same files and variables, so no difference is caused by the configuration."
    yield from task_warnings(sides)
    for side, facts in zip(sides, runs, strict=True):
        if not facts.ending.is_complete:
            yield f"{side.label} is {facts.ending.status}, and only its complete repetitions count."
        yield from (f"{side.label}: {warning}" for warning in agent_warnings(facts))
