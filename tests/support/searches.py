"""A benchmark on which a search finds a cascade: two cheap models are right on easy tasks, and differ on hard ones."""

import re

from support.benchmarks import write_benchmark

LABELS = ["billing", "shipping", "returns", "other"]
MARGIN = 0.15
TASKS = 180
RATES = {"pro": 100, "flash": 5, "deep": 10, "tiny": 1, "mini": 30}
"""A call costs a fifty-thousandth of this, in dollars."""


def number_in(request):
    return int(re.search(r"Message (\d+)", request.text)[1])


def label(number, wrong_by=0):
    return LABELS[(number + wrong_by) % len(LABELS)]


def is_hard(number):
    return number % 3 == 0


def usual_script(request):
    number = number_in(request)
    wrong_by = {"flash": is_hard(number), "deep": 2 * is_hard(number), "tiny": 3}.get(request.model, 0)
    return label(number, wrong_by)


def priced(*names):
    return {f"openai/{name}": {"price": {"input": RATES[name] / 10, "output": RATES[name] / 2}} for name in names}


def write_search(*candidates, count=TASKS, category=lambda number: "general", **keys):
    tasks = [
        {"id": f"t{n}", "prompt": f"Message {n}", "category": category(n), "expected": label(n)}
        | {"checks": [{"label": LABELS}]}
        for n in range(count)
    ]
    usual = {"tasks": tasks, "model": "openai/pro", "judge_model": None, "margin": MARGIN, "order_seed": 1}
    usual |= {"subjects": [{"model": f"openai/{name}"} for name in candidates], "models": priced("pro", *candidates)}
    return write_benchmark(**usual | keys)
