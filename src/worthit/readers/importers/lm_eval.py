"""Reads the files that lm-evaluation-harness writes with --log_samples. Their directory is named for the model."""

import json
import re
from typing import Any

from worthit.models.reply import json_object
from worthit.readers.document import parse_json
from worthit.readers.importers.score import LoggedScore, Source, as_number, as_prompt
from worthit.readers.tables import plain_name
from worthit.spec.digest import digest

Json = dict[str, Any]
_FILE_NAME = re.compile(r"samples_(.+?)(?:_(\d{4}-\d\d-\d\dT[\d.-]+))?")


def read_samples(source: Source) -> list[LoggedScore] | None:
    if {"results", "configs", "n-shot"} <= source.json_object.keys():
        return []  # The summary that lies beside the samples.
    if (file := plain_name(source.path)).suffix.lower() != ".jsonl":
        return None
    lines = [(number, line) for number, line in enumerate(source.text().split("\n"), 1) if line.strip()]
    if not lines or not {"doc_id", "resps"} <= json_object(lines[0][1]).keys():
        return None
    samples = [json_object(line) or parse_json(line, source.path.name, number) for number, line in lines]
    named = _FILE_NAME.fullmatch(file.stem)
    model, task = source.path.resolve().parent.name, named[1] if named else file.stem
    # Each filter has a line of its own for the same answer.
    has_filters = len({sample.get("filter") for sample in samples}) > 1
    scores: dict[int, LoggedScore] = {}
    for sample in samples:
        score = scores.get(sample["doc_id"]) or scores.setdefault(sample["doc_id"], _score(sample, model, task))
        ending = f",{sample['filter']}" if has_filters else ""
        names = sample.get("metrics") or [name for name, value in sample.items() if type(value) is float]
        score.metrics.update(
            {name + ending: number for name in names if (number := as_number(sample[name])) is not None}
        )
    return list(scores.values())


def _score(sample: Json, model: str, task: str) -> LoggedScore:
    requests, expected = list(sample["arguments"].values()), str(sample["target"])
    prompt, [first, *_] = _prompt(requests[0]["arg_0"]), sample["resps"][0]
    if isinstance(first, list):  # The likelihood of each option. The likeliest is the answer.
        options = [str(request["arg_1"]).strip() for request in requests]
        first = max(zip(options, sample["resps"], strict=True), key=lambda pair: float(pair[1][0][0]))[0]
        expected = options[int(expected)] if expected.isdecimal() and int(expected) < len(options) else expected
    return LoggedScore(
        subject=model.rpartition("__")[2] or "model",
        model=model.replace("__", "/"),
        suite=task,
        category=task,
        task_id=sample["doc_id"],
        question=digest(sample["doc"]),
        prompt=prompt,
        prompt_sent=prompt,
        expected=expected,
        output=first,
    )


def _prompt(context: Any) -> str:
    """For a chat model, it is a list that holds the messages as JSON."""
    return context if isinstance(context, str) else as_prompt(json.loads(context[0]))
