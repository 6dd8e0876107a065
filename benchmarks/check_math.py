"""How often the `math` and `exact` checks agree with published grades.

    python benchmarks/check_math.py graded.jsonl

Each line of the file has `expected`, `output` and `correct`. Every disagreement of `math` is printed.
"""

import json
import sys
import time
from pathlib import Path

from worthit.spec.task import Task
from worthit.stages.judge.checks import decide


def main(file: Path) -> None:
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    for kind in ("exact", "math"):
        started, agreed = time.perf_counter(), 0
        for number, row in enumerate(rows, 1):
            task = Task(prompt="Solve it.", expected=row["expected"], checks=[kind])
            met, reason = decide(task.checks[0], task, row["output"])[:2]
            agreed += bool(met) == row["correct"]
            if kind == "math" and bool(met) != row["correct"]:
                print(f"Line {number}: published as {row['correct']}, for {row['expected']}. {reason}")
                print(f"    {row['output'][-120:]!r}")
        seconds = time.perf_counter() - started
        print(f"{kind} agrees on {agreed} of {len(rows)} ({agreed / len(rows):.1%}), in {seconds:.1f} s.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
