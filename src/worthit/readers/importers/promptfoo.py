"""Reads the JSON that `promptfoo eval --output` writes. Each pair of a prompt and a provider is a subject."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from worthit.readers.importers.score import PASS_METRIC, LoggedScore, Metric, Source, as_number
from worthit.spec.digest import digest
from worthit.spec.validation import as_text

Json = dict[str, Any]
_ERROR = 2
"""The `failureReason` of a provider's error, as against a failed assertion."""
_LONGEST_LABEL = 30
_MEASURED = re.compile(r"^(Similarity|Distance) -?\d")


def read_output(source: Source) -> list[LoggedScore] | None:
    whole = source.json_object.get("results")
    if not isinstance(whole, dict) or not {"results", "stats"} <= whole.keys():
        return None
    rows = sorted(whole["results"], key=lambda row: (row["promptIdx"], row["testIdx"]))
    subjects = _subjects({row["promptIdx"]: row for row in rows})
    seen: Counter[tuple[str, str]] = Counter()
    scores = []
    for row in rows:
        case = row["testCase"]
        key = subjects[row["promptIdx"]], digest(case.get("vars"), case.get("description"), length=12)
        seen[key] += 1
        scores.append(_score(row, *key, seen[key]))
    return scores


def _subjects(columns: dict[int, Json]) -> dict[int, str]:
    """A prompt with no label of its own has its whole text as one."""
    labels = list(dict.fromkeys(row["prompt"]["label"] for row in columns.values()))
    names: dict[int, str] = {}
    for column, row in columns.items():
        label, provider = row["prompt"]["label"], row["provider"]
        is_text = len(label) > _LONGEST_LABEL or "{{" in label or "\n" in label
        prompt = f"prompt-{labels.index(label) + 1}" if is_text else label
        name = (provider.get("label") or re.split("[:/]", provider["id"])[-1]) + f"+{prompt}" * (len(labels) > 1)
        names[column] = f"{name}-{column + 1}" if name in names.values() else name
    return names


def _score(row: Json, subject: str, task_id: str, repetition: int) -> LoggedScore:
    reply, grading = row.get("response") or {}, row.get("gradingResult")
    used, output = reply.get("tokenUsage") or {}, reply.get("output")
    has_failed = row.get("failureReason") == _ERROR or bool(row.get("error") and not grading)
    metrics = {"score": row["score"], **(row.get("namedScores") or {}), PASS_METRIC: row["success"]}
    failures = [part for part in _parts(grading or {}) if _is_grader_failure(part)]
    if failures:
        intact = _intact_metrics(grading or {})
        metrics = {name: value if name in intact else None for name, value in metrics.items()}
    # An answer from promptfoo's cache has no time or cost of its own.
    is_fresh = not (reply.get("cached") or has_failed)
    metadata = row["testCase"].get("metadata") or {}
    return LoggedScore(
        subject=subject,
        model=row["provider"]["id"],
        task_id=task_id,
        category=metadata.get("category"),
        metadata={key: value for key, value in metadata.items() if key != "category"},
        repetition=repetition,
        prompt=row["prompt"]["raw"],
        prompt_sent=row["prompt"]["raw"],
        expected=_expected(grading or {}),
        output=output
        if isinstance(output, str) or (has_failed and output is None)
        else json.dumps(output, ensure_ascii=False),
        error=(row.get("error") or "The provider failed.") if has_failed else None,
        grader_error=failures[0].get("reason") or "It gave no verdict." if failures else None,
        metrics={Metric(name): as_number(value) for name, value in metrics.items()},
        duration_ms=row.get("latencyMs") if is_fresh else None,
        cost_usd=reply.get("cost") if is_fresh else None,
        input_tokens=used.get("prompt"),
        output_tokens=used.get("completion"),
    )


def _parts(grading: Json) -> Iterator[Json]:
    """The result and those that it is made of, which may be sets of further assertions."""
    yield grading
    for part in grading.get("componentResults") or ():
        yield from _parts(part)


def _is_grader_failure(part: Json) -> bool:
    """promptfoo scores these 0. It marks them, except for `similar`, where the reason then states no measurement."""
    if (part.get("metadata") or {}).get("graderError"):
        return True
    is_similarity = (part.get("assertion") or {}).get("type", "").removeprefix("not-").startswith("similar")
    return is_similarity and not (part.get("pass") or part.get("score") or _MEASURED.search(part.get("reason") or ""))


def _intact_metrics(grading: Json) -> set[str]:
    """The named metrics to which no failed grader has added its 0."""
    intact: set[str] = set()
    affected: set[str] = set()
    for part in _parts(grading):
        assertion = part.get("assertion") or (part.get("metadata") or {}).get("assertionSet") or {}
        if name := assertion.get("metric"):
            (affected if any(map(_is_grader_failure, _parts(part))) else intact).add(name)
    if any("{{" in name for name in affected):  # A template, which could stand for any of them.
        return set()
    return intact - affected - {"score", PASS_METRIC}


def _expected(grading: Json) -> str | None:
    for part in grading.get("componentResults") or ():
        if (assertion := part.get("assertion") or {}).get("type") in ("equals", "factuality", "similar"):
            value = (part.get("metadata") or {}).get("renderedAssertionValue", assertion.get("value"))
            return as_text(value)
    return None
