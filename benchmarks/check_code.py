"""Whether the `code` check passes the reference solutions of HumanEval and MBPP, and fails empty ones.

python benchmarks/check_code.py HumanEval.jsonl.gz mbpp.jsonl
"""

import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worthit.readers.task_file import load_tasks
from worthit.stages.judge.checks import decide

HUMAN_EVAL = {"checks": [{"code": "{test}\ncheck({entry_point})", "starter": "{prompt}"}]}
MBPP = {"template": "{text}\n{test_list}", "checks": [{"code": "{test_setup_code}\n{test_list}"}]}


def fenced(code):
    return f"Here it is:\n\n```python\n{code}\n```\n\nThat should do."


def whole_function(task):
    """Without the imports and helpers that the prompt has."""
    return task.prompt[task.prompt.index(f"def {task.metadata['entry_point']}(") :] + body(task)


def body(task):
    return task.metadata["canonical_solution"]


def stubs(task):
    return "\n".join(f"def {name}(*args): pass" for name in re.findall(r"def\s+(\w+)", task.metadata["code"]))


def measure(name, tasks, output_of, should_pass):
    started = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        decisions = list(pool.map(lambda task: decide(task.checks[0], task, output_of(task))[:2], tasks))
    passed = sum(bool(met) for met, _ in decisions)
    print(f"{name}: {passed} of {len(tasks)} pass, in {time.perf_counter() - started:.0f} s.", flush=True)
    for task, (met, reason) in zip(tasks, decisions, strict=True):
        if bool(met) != should_pass:
            print(f"    {task.id}: {reason}")


def main(human_eval_file, mbpp_file):
    tasks = load_tasks({"path": human_eval_file} | HUMAN_EVAL, Path())
    measure("HumanEval, the body", tasks, body, True)
    measure("HumanEval, the body, stripped", tasks, lambda task: body(task).strip(), True)
    measure("HumanEval, the function in a fence", tasks, lambda task: fenced(whole_function(task)), True)
    measure("HumanEval, an empty body", tasks, lambda task: "    pass", False)
    tasks = load_tasks({"path": mbpp_file} | MBPP, Path())
    measure("MBPP, bare", tasks, lambda task: task.metadata["code"], True)
    measure("MBPP, in a fence", tasks, lambda task: fenced(task.metadata["code"]), True)
    measure("MBPP, empty functions", tasks, stubs, False)


if __name__ == "__main__":
    main(*sys.argv[1:])
