"""Great Expectations in a process of its own. Each request is a list of rules with the values to test."""

import os
import sys
import traceback
from typing import Any

from worthit.processes.messages import Parent
from worthit.runtime.garbage import collect_seldom

Rule = tuple[str, dict[str, Any], list[Any]]

# Great Expectations and pandas import these if they are installed, which costs 65 MB and a second. We use none.
_UNUSED = ("boto3", "botocore", "IPython", "pyarrow", "sqlalchemy")


def serve() -> None:
    parent = Parent()
    os.nice(5)  # The run needs its own imports first, and this only at its end.
    collect_seldom()
    sys.modules.update(dict.fromkeys(_UNUSED))  # type: ignore[arg-type]
    _validate([])
    for rules in parent.requests():
        try:
            parent.reply(_validate(rules))
        except Exception:
            parent.reply(traceback.format_exc())


def _validate(rules: list[Rule]) -> list[tuple[bool, int, list[str]]]:
    import great_expectations as gx
    import pandas
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("warehouse").add_dataframe_asset("rows")
    batches = asset.add_batch_definition_whole_dataframe("run")
    results = []
    for rule, arguments, values in rules:
        batch = batches.get_batch({"dataframe": pandas.DataFrame({"value": values})})
        outcome = batch.validate(getattr(gx.expectations, rule)(**arguments))
        if not outcome.success and not outcome.result:  # It catches its own errors, and calls the rule unmet.
            raise RuntimeError(f"{rule} could not be tested: {str(outcome.exception_info)[-300:]}")
        examples = [str(value) for value in outcome.result.get("partial_unexpected_list", [])]
        results.append((bool(outcome.success), int(outcome.result.get("unexpected_count", 0)), examples))
    return results


if __name__ == "__main__":
    serve()
