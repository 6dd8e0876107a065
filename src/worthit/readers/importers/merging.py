"""Makes one run of the results in several files."""

import itertools
from datetime import datetime
from pathlib import Path

from worthit.readers.importers.data_sets import with_categories
from worthit.readers.importers.metrics import scored
from worthit.readers.importers.score import Files, LoggedScore, Logs, ScoreRow
from worthit.readers.importers.spelling import composed, respelled
from worthit.readers.importers.subjects import with_subjects
from worthit.spec.errors import InputError


def merged(files: Files, metric: str | None) -> list[ScoreRow]:
    if not any(files.values()):
        raise InputError("These files contain no results. From lm-evaluation-harness, give the files samples_*.jsonl.")
    logs = {
        path: samples
        for path, scores in files.items()
        if (samples := [score for score in scores if isinstance(score, LoggedScore)])
    }
    if metric and not logs:
        raise InputError("--metric is for the logs of other tools. A table has one column `score`.")
    if logs:
        ready = with_subjects(scored(with_categories(_with_retries(logs)), metric))
        files = {path: ready.get(path, ()) if path in logs else scores for path, scores in files.items()}
    paths = [path for path, scores in files.items() for _ in scores]
    scores = respelled(list(itertools.chain(*files.values())))
    _require_agreement(paths, scores)
    return scores


def _with_retries(logs: Logs) -> Logs:
    """A retry continues a log, so it is no second subject. Its samples replace the earlier ones."""
    evaluations: dict[tuple[str, str | None], dict[datetime, Path]] = {}
    for path, [first, *_] in logs.items():
        if first.log and first.log.evaluation and first.log.created:
            evaluations.setdefault((first.log.evaluation, first.model), {}).setdefault(first.log.created, path)
    result = dict(logs)
    for by_time in evaluations.values():
        paths = [by_time[time] for time in sorted(by_time)]
        newest = {(sample.task_id, sample.repetition): sample for path in paths for sample in logs[path]}
        result[paths[-1]] = list(newest.values())
        for path in paths[:-1]:
            del result[path]
    return result


def _require_agreement(paths: list[Path], scores: list[ScoreRow]) -> None:
    trials: dict[tuple[str, str, int], Path] = {}
    questions: dict[str, str] = {}
    for path, score in zip(paths, scores, strict=True):
        if (first := trials.setdefault((score.subject, score.task_id, score.repetition), path)) != path:
            raise InputError(f'{path}: "{score.subject}" already has a score on "{score.task_id}" in {first}.')
        question = score.question if isinstance(score, LoggedScore) else composed(score.prompt or "")
        if question and questions.setdefault(score.task_id, question) != question:
            raise InputError(
                f'{path}: the task "{score.task_id}" differs from the task with that id in an earlier file, so'
                " their scores can't be compared. Import the files one at a time."
            )
