"""Asks Great Expectations, whose import takes seconds and so runs beside the trials."""

import functools
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from worthit.processes.helper_process import HelperProcess
from worthit.processes.messages import ask
from worthit.warehouse.expectations import EXPECTATIONS

_EXAMPLES_SHOWN = 3
_turn = threading.Lock()


@functools.cache
def _process() -> HelperProcess:
    return HelperProcess(
        Path(__file__).with_name("validator_process.py"), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


def start_validator() -> HelperProcess:
    if _process().poll() is not None:
        _process.cache_clear()
    return _process()


def validate(values: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Takes each expectation's values by its name."""
    with _turn:
        reply = ask(start_validator(), [(each.rule, each.arguments, values[each.name]) for each in EXPECTATIONS])
    if isinstance(reply, str):
        raise RuntimeError(reply)
    return [
        {
            "expectation": expectation.name,
            "success": success,
            "checked_rows": len(values[expectation.name]),
            "unexpected_rows": unexpected,
            "examples": ", ".join(examples[:_EXAMPLES_SHOWN]) or None,
        }
        for expectation, (success, unexpected, examples) in zip(EXPECTATIONS, reply, strict=True)
    ]
