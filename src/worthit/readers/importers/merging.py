"""Makes one run of the results in several files."""

import itertools
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from worthit.readers.importers.score import PASS_METRIC, LoggedScore, ScoreRow
from worthit.spec.errors import InputError

Files = Mapping[Path, Sequence[ScoreRow]]


def merged(files: Files, metric: str | None) -> list[ScoreRow]:
    logged = [score for scores in files.values() for score in scores if isinstance(score, LoggedScore)]
    if not any(files.values()):
        raise InputError("These files contain no results. From lm-evaluation-harness, give the files samples_*.jsonl.")
    if metric and not logged:
        raise InputError("--metric is for the logs of other tools. A table has one column `score`.")
    if logged:
        files = _named(
            _scored(files, logged, _chosen_metric(logged, metric)), len({score.suite for score in logged}) > 1
        )
    trials: dict[tuple[str, str, int], Path] = {}
    questions: dict[str, str] = {}
    for path, scores in files.items():
        for score in scores:
            if (first := trials.setdefault((score.subject, score.task_id, score.repetition), path)) != path:
                raise InputError(f'{path}: "{score.subject}" already has a score on "{score.task_id}" in {first}.')
            question = score.question if isinstance(score, LoggedScore) else score.prompt
            if question and questions.setdefault(score.task_id, question) != question:
                raise InputError(
                    f'{path}: the task "{score.task_id}" differs from the task with that id in an earlier file, so'
                    " their scores can't be compared. Import the files one at a time."
                )
    return list(itertools.chain(*files.values()))


def _chosen_metric(scores: Sequence[LoggedScore], given: str | None) -> str:
    known = list(dict.fromkeys(name for score in scores for name in score.metrics))
    if given in known:
        return given
    if not known:
        raise InputError("These logs have no scores. Score them with their own tool first.")
    if not given and len(main := [name for name in known if name != PASS_METRIC] or known) == 1:
        return main[0]
    problem = f'no metric "{given}"' if given else "several metrics"
    raise InputError(f"These logs have {problem}. Choose one with --metric: {' '.join(map(shlex.quote, known))}")


def _scored(files: Files, logged: Sequence[LoggedScore], metric: str) -> Files:
    """A sample that ended in an error has no score. A task to which the metric doesn't apply is left out."""
    measured = {(score.suite, score.task_id) for score in logged if metric in score.metrics or score.error}

    def scored(path: Path) -> Iterator[ScoreRow]:
        for score in files[path]:
            if not isinstance(score, LoggedScore):
                yield score
            elif (score.suite, score.task_id) in measured:
                value = None if score.error else score.metrics.get(metric)
                if value is not None and not 0 <= value <= 1:
                    raise InputError(
                        f'{path}: "{metric}" is {value:g} on "{score.task_id}", but a score has to be from 0 to 1.'
                    )
                yield score.model_copy(update={"score": value})

    return {path: list(scored(path)) for path in files}


def _named(files: Files, has_suites: bool) -> Files:
    """Logs of one model on different tasks are one subject. On the same tasks, each is a subject of its own."""
    taken: set[tuple[str, str]] = set()
    labels: dict[str, str] = {}
    renamed = {}
    for path, scores in files.items():
        names: dict[tuple[str, str], str] = {}
        renamed[path] = list(scores)
        for number, score in enumerate(scores):
            if not isinstance(score, LoggedScore):
                continue
            if (key := (score.suite, score.subject)) not in names:
                variant = [f"{score.subject}+{score.variant}"] * (score.variant not in ("", labels.get(score.suite)))
                candidates = itertools.chain(
                    [score.subject, *variant], (f"{score.subject}-{n}" for n in itertools.count(2))
                )
                names[key] = next(name for name in candidates if (score.suite, name) not in taken)
                taken.add((score.suite, names[key]))
            category = labels.setdefault(score.suite, score.category or "") if score.suite else score.category
            task_id = f"{category}/{score.task_id}" if has_suites and score.suite else score.task_id
            renamed[path][number] = score.model_copy(
                update={"subject": names[key], "task_id": task_id, "category": category}
            )
    return renamed
