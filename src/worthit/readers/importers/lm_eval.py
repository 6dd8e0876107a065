"""Reads the files that lm-evaluation-harness writes with --log_samples. Their directory is named for the model."""

import glob
import re
from typing import Any

from worthit.models.reply import json_object
from worthit.readers.document import parse_json
from worthit.readers.importers.lm_eval_answers import answer_of, targets_are_positions
from worthit.readers.importers.score import Log, LoggedScore, Metric, Source, as_number
from worthit.readers.tables import plain_name
from worthit.spec.digest import digest

Json = dict[str, Any]
_FILE_NAME = re.compile(r"samples_(.+?)(?:_(\d{4}-\d\d-\d\dT[\d.-]+))?")
_OF_SUCCESS = re.compile(
    r"(?<![a-z])(acc|accuracy|em|exact|match|f1|pass|precision|recall|verify|bleu|chrf|rouge\w*)(?![a-z])",
    re.IGNORECASE,
)
"""Names whose direction is beyond doubt, for samples that were copied without their summary."""


def read_samples(source: Source) -> list[LoggedScore] | None:
    if _is_summary(source):
        return []  # It is read with the samples that lie beside it.
    if (file := plain_name(source.path)).suffix.lower() != ".jsonl":
        return None
    lines = [(number, line) for number, line in enumerate(source.text().split("\n"), 1) if line.strip()]
    if not lines or not {"doc_id", "resps"} <= json_object(lines[0][1]).keys():
        return None
    samples = [json_object(line) or parse_json(line, source.path.name, number) for number, line in lines]
    named = _FILE_NAME.fullmatch(file.stem)
    model, (task, time) = source.path.resolve().parent.name, named.groups() if named else (file.stem, None)
    stated = _stated_directions(source, task, time)
    names = {name for sample in samples for name in _values(sample)}
    directions = {name: stated.get(name, True if _OF_SUCCESS.search(name) else None) for name in names}
    log = Log(task=task, data_set=task, higher_is_better=directions)
    by_position = targets_are_positions(samples)
    scores: dict[int, LoggedScore] = {}
    for sample in samples:  # Each filter has a line of its own for the same answer.
        if (doc_id := sample["doc_id"]) not in scores:
            scores[doc_id] = LoggedScore(
                log=log,
                subject=model.rpartition("__")[2] or "model",
                model=model.replace("__", "/"),
                category=task,
                task_id=doc_id,
                question=digest(sample["doc"]),
                metadata=sample["doc"] if isinstance(sample["doc"], dict) else {},
                **answer_of(sample, by_position=by_position),
            )
        scores[doc_id].metrics.update({Metric(name, sample.get("filter")): it for name, it in _values(sample).items()})
    return list(scores.values())


def _is_summary(source: Source) -> bool:
    return {"results", "configs", "n-shot"} <= source.json_object.keys()


def _values(sample: Json) -> dict[str, float]:
    names = sample.get("metrics") or [name for name, value in sample.items() if type(value) is float]
    return {name: number for name in names if (number := as_number(sample[name])) is not None}


def _stated_directions(source: Source, task: str, time: str | None) -> dict[str, bool]:
    """Only the summary says whether higher is better. Its name ends in the same time, unless it was renamed."""
    folder = source.path.resolve().parent
    of_the_same_run = sorted(folder.glob(f"*{glob.escape(time)}.json")) if time else []
    for path in [*of_the_same_run, *sorted(folder.glob("results*.json*"), reverse=True)]:
        summary = Source(path, source.encoding)
        if _is_summary(summary) and task in summary.json_object["configs"]:
            stated = summary.json_object.get("higher_is_better", {}).get(task) or {}
            return {name: value for name, value in stated.items() if isinstance(value, bool)}
    return {}
