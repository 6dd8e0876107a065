"""The prompt, the output and the expected answer of a sample of lm-evaluation-harness.

Many of its tasks have the model write nothing. They ask how likely it finds a text after a context.
"""

import json
import os
import re
from typing import Any

from worthit.readers.importers.score import as_prompt

Json = dict[str, Any]


def answer_of(sample: Json, *, by_position: bool) -> Json:
    """`by_position` says whether a target such as 2 is the position of an option or its text."""
    requests, target = _requests(sample), str(sample["target"])
    prompt, [first, *_] = _prompt(requests[0]["arg_0"]), sample["resps"][0]
    if isinstance(first, str) and "arg_1" in requests[0]:
        return {"prompt": prompt, "prompt_sent": prompt, "expected": target, "output": first}
    if len(requests) == 1:  # As in lambada, the log has the target's likelihood, and not what the model would write.
        return {"prompt": prompt, "prompt_sent": prompt, "expected": target.strip()}
    if len({str(request["arg_0"]) for request in requests}) > 1 and len(set(_endings(requests))) == 1:
        return _filled_blank(sample, requests)
    options = _endings(requests)
    picks = _picks(sample, options)
    if by_position:
        target = "\nor\n".join(options[int(n)] for n in re.findall(r"\d+", target) if int(n) < len(options))
    return {"prompt": prompt, "prompt_sent": prompt, "expected": target, "output": picks["acc"], "outputs": picks}


def targets_are_positions(samples: list[Json]) -> bool:
    """The log has both kinds of target as text, so with options that are numbers only the whole task tells."""
    are_numbers = all(re.fullmatch(r"\d+|\[[\d, ]*\]", str(sample["target"])) for sample in samples)
    return are_numbers and not all(str(sample["target"]) in _endings(_requests(sample)) for sample in samples)


def _requests(sample: Json) -> list[Json]:
    """For `acc_mutual_info`, each option is asked for again with no context."""
    requests = list(sample["arguments"].values())
    return requests[: len(requests) // 2 or 1] if "acc_mutual_info" in sample else requests


def _endings(requests: list[Json]) -> list[str]:
    return [str(request.get("arg_1")).strip() for request in requests]


def _picks(sample: Json, options: list[str]) -> dict[str, str]:
    """The option that each metric takes for the model's answer."""
    likelihoods = [float(response[0][0]) for response in sample["resps"]]
    given, alone = likelihoods[: len(options)], likelihoods[len(options) :]
    rankings = {
        "acc": given,
        "acc_norm": [it / (len(option) or 1) for it, option in zip(given, options, strict=True)],
        "acc_bytes": [it / (len(option.encode()) or 1) for it, option in zip(given, options, strict=True)],
        "acc_mutual_info": [it - base for it, base in zip(given, alone, strict=False)],
    }
    return {name: options[values.index(max(values))] for name, values in rankings.items() if values}


def _filled_blank(sample: Json, requests: list[Json]) -> Json:
    """As in winogrande, the options end the contexts, and the target is only the text that follows the blank."""
    contexts = [_prompt(request["arg_0"]) for request in requests]
    shared = os.path.commonprefix([context[:-1] for context in contexts])  # noqa: RUF071 - these are no paths
    start = shared[: shared.rfind(" ") + 1] or shared
    options = [context.removeprefix(start) for context in contexts]
    picks = _picks(sample, options)
    # The right option is not logged, but it may follow from the score.
    possible = [option for option in options if (option == picks["acc"]) == bool(sample.get("acc"))]
    return {
        "prompt": f"{start}_{requests[0]['arg_1']}\n\nFill in the blank with one of: {' / '.join(options)}",
        "expected": possible[0] if "acc" in sample and len(possible) == 1 else None,
        "output": picks["acc"],
        "outputs": picks,
    }


def _prompt(context: Any) -> str:
    """For a chat model, it is a list that holds the messages as JSON."""
    return context if isinstance(context, str) else as_prompt(json.loads(context[0]))
