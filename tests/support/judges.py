"""Scripted judges, each a function of the answer and a criterion such as "Says fact-1-a"."""

import json
import re

from support.provider import verdict


def answer_in(request):
    return re.search(r"<answer-(\w+)>\n(.*?)\n</answer-\1>", request.text, re.DOTALL)[2]


def honest(answer, criterion):
    return criterion.removeprefix("Says ") in answer


def scripted(judge, worker=lambda request: "An answer."):
    def script(request):
        if not request.schema:
            return worker(request)
        criteria = re.findall(r"^c\d+: (.*)$", request.text, re.MULTILINE)
        return verdict(*(bool(judge(answer_in(request), criterion)) for criterion in criteria))

    return script


def pair_in(request):
    return tuple(
        re.search(rf"<answer-{side}-(\w+)>\n(.*?)\n</answer-{side}-\1>", request.text, re.DOTALL)[2] for side in "AB"
    )


def by_merit(merit):
    """A judge of pairs that prefers the answer of higher merit."""
    return lambda a, b: "tie" if merit(a) == merit(b) else "A" if merit(a) > merit(b) else "B"


def scripted_pairs(judge, worker):
    """`judge` takes the two answers, and gives A, B or tie."""

    def script(request):
        if not request.schema:
            return worker(request)
        winner = judge(*pair_in(request))
        return json.dumps({"reason": f"I pick {winner}.", "winner": winner})

    return script
