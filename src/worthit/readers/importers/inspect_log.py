"""Reads a log of Inspect AI, as .eval or as JSON. It is one subject, and its epochs are repetitions."""

import contextlib
import itertools
import json
import sys
import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from worthit.readers.document import MAX_DOCUMENT_BYTES
from worthit.readers.importers.inspect_events import has_failed_in_solver, solver_usage
from worthit.readers.importers.score import Log, LoggedScore, Metric, Source, as_number, as_prompt
from worthit.spec.choices import listing
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.groups import ATTACHMENTS
from worthit.spec.validation import as_list

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

Json = dict[str, Any]
_WORDS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_UNSCORED_REASONS = ("grader_failed", "scoring_failed", "excluded")


def read_log(source: Source) -> list[LoggedScore] | None:
    if source.path.suffix.lower() == ".eval":
        parts = _unpacked(source)
        about = next(parts)["eval"]
    elif {"eval", "plan", "status"} <= (whole := source.json_object).keys():
        about, parts = whole["eval"], iter(whole.get("samples") or ())
    else:
        return None
    log = Log(
        task=about["task"].rpartition("/")[2],
        data_set=about["dataset"].get("name") or "",
        arguments=",".join(f"{name}={value}" for name, value in (about.get("task_args") or {}).items()),
        location=about["dataset"].get("location") or "",
        evaluation=about.get("task_id"),
        created=datetime.fromisoformat(about["created"]).astimezone(),
    )
    if not (scores := [_score(sample, about["model"], log) for sample in parts]):
        raise InputError(f"{source.path}: the log has no samples. Run Inspect without --no-log-samples.")
    return scores


def _unpacked(source: Source) -> Iterator[Json]:
    """The header, and then each sample. A log that is unfinished has only the header that it began with."""
    try:
        with zipfile.ZipFile(source.path) as archive:
            names = dict.fromkeys(archive.namelist())
            header = "header.json" if "header.json" in names else "_journal/start.json"
            for name in [header, *(name for name in names if name.startswith("samples/"))]:
                if archive.getinfo(name).file_size > MAX_DOCUMENT_BYTES:
                    raise InputError(f"{source.path}: {name} is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB.")
                yield json.loads(archive.read(name))
    except (OSError, EOFError, KeyError, zipfile.BadZipFile, zlib.error, ZstdError) as error:
        raise InputError(f"{source.path}: not a readable Inspect log: {error}.") from None


def _score(sample: Json, model: str, log: Log) -> LoggedScore:
    def text(content: Any) -> str:
        parts = [content] if isinstance(content, str) else [part.get("text") or "" for part in content]
        attachments = sample.get("attachments") or {}
        return "\n".join(attachments.get(part.removeprefix("attachment://"), part) for part in parts if part)

    def prompt(messages: list[Json]) -> str:
        return as_prompt([{"role": message["role"], "content": text(message["content"])} for message in messages])

    question = text(sample["input"]) if isinstance(sample["input"], str) else prompt(sample["input"])
    options, messages = sample.get("choices") or [], sample.get("messages") or []
    asked = list(itertools.takewhile(lambda message: message.get("source") != "generate", messages))
    expected = "\nor\n".join(as_list(sample.get("target") or [])) or None
    error = _error(sample)
    # What a failed solver left behind is no answer, and a re-judging must not bring an invalid sample back.
    has_answer = not (sample.get("invalidation") or has_failed_in_solver(sample))
    return LoggedScore(
        log=log,
        subject=model.rpartition("/")[2],
        model=model,
        category=log.task,
        task_id=sample["id"],
        repetition=sample["epoch"],
        question=digest(question, sorted(options)),
        content=digest(question, sorted(options) or expected),  # Shuffling the options changes the target's letter.
        prompt=f"{question}\n\n{listing(options)}" if options else question,
        prompt_sent=prompt(asked) if asked else None,
        expected=expected,
        output=text(_answer(sample["output"])) if has_answer else None,
        error=error,
        metrics=dict(_metrics(sample.get("scores") or {})),
        metadata=(sample.get("metadata") or {}) | _attachments(sample),
        **solver_usage(sample),
    )


def _attachments(sample: Json) -> dict[str, str]:
    """Samples may share a prompt, and differ in an image or in the files of their sandbox."""
    messages = [] if isinstance(sample["input"], str) else sample["input"]
    parts = [part for message in messages if isinstance(message["content"], list) for part in message["content"]]
    media = [part for part in parts if part.get("type") != "text"]
    given = [media, *(sample.get(key) for key in ("files", "setup", "sandbox"))]
    return {ATTACHMENTS: digest(given)} if any(given) else {}


def _answer(output: Json) -> Any:
    """Inspect's scorers read `completion`, which a solver may set. Older logs have only the model's message."""
    if output.get("completion"):
        return output["completion"]
    return output["choices"][0]["message"]["content"] if output.get("choices") else ""


def _error(sample: Json) -> str | None:
    if invalidation := sample.get("invalidation"):
        return f"It was invalidated in Inspect. {invalidation.get('reason') or ''}".strip()
    if error := sample.get("error"):
        return error["message"] or "The sample failed."
    return None


def _metrics(scores: Json) -> Iterator[tuple[Metric, float | None]]:
    for scorer, score in scores.items():
        value = score["value"]
        parts = {f"{scorer}/{key}": part for key, part in value.items()} if isinstance(value, dict) else {scorer: value}
        for name, part in parts.items():
            yield Metric(name), None if score.get("reason") in _UNSCORED_REASONS else _value(part)


def _value(value: Any) -> float | None:
    if not isinstance(value, str):
        return as_number(value)
    with contextlib.suppress(ValueError):
        return as_number(float(value))
    return _WORDS.get(value, _WORDS.get(value.lower()))
