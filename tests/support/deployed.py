"""Runs that end in a decision, and the modules that `export --deploy` writes for them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import worthit
from support.benchmarks import PRICE, write_benchmark

CHEAP = {"input": 0.1, "output": 0.5}
MODELS = {f"openai/{name}": {"price": CHEAP} for name in ("small", "other", "big", "judge")} | {
    "openai/worker": {"price": PRICE}
}

_CALLER = """
import json, sys
sys.modules["worthit"] = None  # Importing it now fails.
sys.path.insert(0, sys.argv[1])
module = __import__(sys.argv[2], fromlist=["answer"])
own = [it for name, it in vars(module).items() if name[0] != "_" and getattr(it, "__module__", "") == module.__name__]
assert own == [module.answer], own
answers = [module.answer(**call) for call in json.load(sys.stdin)]
print("\\n" + json.dumps(answers))
"""


def sums(count=30, **keys):
    return [
        {"id": f"t{n}", "prompt": f"Question {n}?", "expected": str(n), "checks": ["number"]} | keys
        for n in range(count)
    ]


def number_in(request):
    return int(re.findall(r"(?:Question|Message) (\d+)", request.text)[-1])


def right_but_for_the_baseline(request):
    return "The answer is 999." if request.model == "worker" else f"The answer is {number_in(request)}."


def decided(cli, subject, **keys):
    """Runs the subject against the baseline, which it has to beat."""
    keys = {"tasks": sums(), "models": MODELS, "subjects": [{"name": "winner"} | subject]} | keys
    report = cli.json("run", write_benchmark(**keys))
    assert (report["decision"]["action"], report["decision"]["subject"]) == ("use", "winner"), report["headline"]
    Path("benchmark.json").unlink()
    return report


def outputs(subject="winner"):
    rows = worthit.query(f"select task_id, output from trials where subject = '{subject}'")
    return dict(rows.iter_rows())


def answers(calls, path="out", module="answer"):
    """From a process that can't import worthit. Each call is the keyword arguments of `answer`."""
    command = [sys.executable, "-I", "-c", _CALLER, path, module]
    ended = subprocess.run(command, input=json.dumps(calls), capture_output=True, text=True, timeout=120)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout.splitlines()[-1])


def taken(provider, without=("worker", "judge")):
    """The requests so far, in a form that ignores their order. The provider then forgets them."""
    headers = ("authorization", "x-api-key", "x-team")
    sent = [[it.path, it.body, *map(it.headers.get, headers)] for it in provider.requests if it.model not in without]
    provider.requests.clear()
    return sorted(json.dumps(request, sort_keys=True) for request in sent)


def guard(cli, code=0):
    return cli.json("run", "out/benchmark.yaml", "--against", "accepted", "--fail-on-regression", code=code)


def written(folder="out"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
