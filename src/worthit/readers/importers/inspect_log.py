"""Reads a log of Inspect AI, as .eval or as JSON. It is one subject, and its epochs are repetitions."""

import contextlib
import itertools
import json
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from worthit.readers.document import MAX_DOCUMENT_BYTES
from worthit.readers.importers.score import LoggedScore, Source, as_number, as_prompt
from worthit.spec.choices import listing
from worthit.spec.digest import digest
from worthit.spec.errors import InputError
from worthit.spec.validation import as_list

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

Json = dict[str, Any]
_WORDS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def read_log(source: Source) -> list[LoggedScore] | None:
    if source.path.suffix.lower() == ".eval":
        parts = _unpacked(source)
        about = next(parts)["eval"]
    elif {"eval", "plan", "status"} <= (log := source.json_object).keys():
        about, parts = log["eval"], iter(log.get("samples") or ())
    else:
        return None
    if not (scores := [_score(sample, about) for sample in parts]):
        raise InputError(f"{source.path}: the log has no samples. Run Inspect without --no-log-samples.")
    # Two of Inspect's tasks that differ only in their solver have the same samples, and are worth comparing.
    suite = about["dataset"].get("name") or min(scores, key=lambda score: score.task_id).question
    return [score.model_copy(update={"suite": suite}) for score in scores]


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


def _score(sample: Json, about: Json) -> LoggedScore:
    def text(content: Any) -> str:
        parts = [content] if isinstance(content, str) else [part.get("text") or "" for part in content]
        attachments = sample.get("attachments") or {}
        return "\n".join(attachments.get(part.removeprefix("attachment://"), part) for part in parts if part)

    def prompt(messages: list[Json]) -> str:
        return as_prompt([{"role": message["role"], "content": text(message["content"])} for message in messages])

    question = text(sample["input"]) if isinstance(sample["input"], str) else prompt(sample["input"])
    options, messages = sample.get("choices") or [], sample.get("messages") or []
    asked = list(itertools.takewhile(lambda message: message.get("source") != "generate", messages))
    used, replies = (sample.get("model_usage") or {}).get(about["model"]), sample["output"].get("choices")
    read = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
    seconds, error = sample.get("working_time") or sample.get("total_time"), sample.get("error")
    return LoggedScore(
        subject=about["model"].rpartition("/")[2],
        model=about["model"],
        variant=about["task"].rpartition("/")[2],
        category=about["task"].rpartition("/")[2],
        task_id=sample["id"],
        repetition=sample["epoch"],
        question=digest(question, sorted(options)),
        prompt=f"{question}\n\n{listing(options)}" if options else question,
        prompt_sent=prompt(asked) if asked else None,
        expected="\nor\n".join(as_list(sample.get("target") or [])) or None,
        output=text(replies[0]["message"]["content"]) if replies else None if error else "",
        error=error and error["message"],
        metrics=dict(_metrics(sample.get("scores") or {})),
        duration_ms=seconds and 1000 * seconds,
        input_tokens=used and sum(used.get(name) or 0 for name in read),
        output_tokens=used and used["output_tokens"],
        cost_usd=used and used.get("total_cost"),
    )


def _metrics(scores: Json) -> Iterator[tuple[str, float | None]]:
    for scorer, score in scores.items():
        value = score["value"]
        for name, part in (
            {f"{scorer}/{key}": part for key, part in value.items()} if isinstance(value, dict) else {scorer: value}
        ).items():
            yield name, _value(part)


def _value(value: Any) -> float | None:
    if not isinstance(value, str):
        return as_number(value)
    with contextlib.suppress(ValueError):
        return as_number(float(value))
    return _WORDS.get(value, _WORDS.get(value.lower()))
