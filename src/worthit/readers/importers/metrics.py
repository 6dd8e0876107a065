"""Makes one of the logs' metrics the score."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from worthit.readers.importers.score import PASS_METRIC, LoggedScore, Logs, Metric
from worthit.runtime.progress import current_progress
from worthit.spec.errors import NAMES_SHOWN, InputError
from worthit.spec.listing import first_few


def scored(logs: Logs, given: str | None) -> Logs:
    """A sample that ended in an error has no score. A task to which the metric doesn't apply is left out."""
    samples = [sample for samples in logs.values() for sample in samples]
    offered: dict[str | None, dict[Metric, None]] = {}
    for sample in samples:
        offered.setdefault(_data_set(sample), {}).update(dict.fromkeys(sample.metrics))
    wanted = _wanted(offered.values(), given)
    chosen = {name: metric for name, metrics in offered.items() if (metric := _nearest(wanted, metrics))}
    measured = {
        sample.task_id
        for sample in samples
        if (metric := chosen.get(_data_set(sample)))
        and (metric in sample.metrics or sample.error or all(value is None for value in sample.metrics.values()))
    }
    result = {
        path: [_with_score(it, chosen[_data_set(it)], path) for it in samples if it.task_id in measured]
        for path, samples in logs.items()
    }
    notes = [
        *_on_filters(wanted, chosen, offered),
        *_on_direction(wanted, [sample for sample in samples if sample.task_id in measured]),
        *_on_left_out(wanted, [sample for sample in samples if sample.task_id not in measured]),
    ]
    for note in notes:
        current_progress().note(note)
    return result


def _data_set(sample: LoggedScore) -> str | None:
    return sample.category if sample.log else None


def _wanted(offered: Collection[Collection[Metric]], given: str | None) -> Metric:
    everything = [metric for metrics in offered for metric in metrics]
    if not everything:
        raise InputError("These logs have no scores. Score them with their own tool first.")
    meanings = {metric.name: Metric(metric.name) for metric in everything} | {str(it): it for it in everything}
    if given in meanings:
        return meanings[given]
    # A filter is worth naming only where there is a choice of them.
    known = list(
        dict.fromkeys(
            str(metric) if len(_filters(metric.name, metrics)) > 1 else metric.name
            for metrics in offered
            for metric in metrics
        )
    )
    if not given and len(main := [name for name in known if name != PASS_METRIC] or known) == 1:
        return meanings[main[0]]
    problem = f'no metric "{given}"' if given else "several metrics"
    raise InputError(f"These logs have {problem}. Choose one with --metric: {' '.join(map(shlex.quote, known))}")


def _filters(name: str, metrics: Iterable[Metric]) -> list[Metric]:
    return [metric for metric in metrics if metric.name == name]


def _nearest(wanted: Metric, metrics: Collection[Metric]) -> Metric | None:
    """Each task names its filters as it likes. One that lacks the wanted filter is scored by its first."""
    return wanted if wanted in metrics else next(iter(_filters(wanted.name, metrics)), None)


def _higher_is_better(sample: LoggedScore, name: str) -> bool | None:
    return sample.log.higher_is_better.get(name, True) if sample.log else True


def _with_score(sample: LoggedScore, metric: Metric, path: Path) -> LoggedScore:
    value = None if sample.error else sample.metrics.get(metric)
    if value is not None:
        if not 0 <= value <= 1:
            raise InputError(
                f'{path}: "{metric.name}" is {value:g} on "{sample.task_id}", but a score has to be from 0 to 1.'
            )
        if (higher_is_better := _higher_is_better(sample, metric.name)) is None:
            raise InputError(
                f'{path}: nothing says whether a higher "{metric.name}" is better. Keep the results_*.json of the'
                " same run beside this file, with that metric under `higher_is_better`."
            )
        value = value if higher_is_better else 1 - value
    return sample.model_copy(update={"score": value, "output": sample.outputs.get(metric.name, sample.output)})


def _on_filters(
    wanted: Metric, chosen: dict[str | None, Metric], offered: dict[str | None, dict[Metric, None]]
) -> Iterator[str]:
    firsts = [
        f"{metric.filter} for {name}"
        for name, metric in chosen.items()
        if metric != wanted and len(_filters(wanted.name, offered[name])) > 1
    ]
    if firsts:
        yield f'Where "{wanted.name}" has several filters, the first is used: {_some(firsts)}.'


def _on_direction(wanted: Metric, samples: list[LoggedScore]) -> Iterator[str]:
    if names := [str(it.category) for it in samples if _higher_is_better(it, wanted.name) is False]:
        yield f'A lower "{wanted.name}" is better in {_some(names)}, so the score is 1 minus its value.'


def _on_left_out(wanted: Metric, samples: list[LoggedScore]) -> Iterator[str]:
    counts = Counter({sample.task_id: sample.category or "general" for sample in samples}.values())
    if places := [f"{count:,} in {category}" for category, count in counts.items()]:
        yield f'Tasks that have no "{wanted.name}" are left out: {_some(places)}.'


def _some(names: list[str]) -> str:
    return first_few(list(dict.fromkeys(names)), NAMES_SHOWN)
