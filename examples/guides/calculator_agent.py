"""An agent that has the model write the calculation, and does the arithmetic itself. It knows nothing of worthit."""

import operator
import re

from openai import OpenAI

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
EXAMPLES = {
    "A farm has 31 hens and buys 18 more. How many hens does it have?": "31 + 18",
    "There are 4 rows of 25 seats. How many seats are there?": "4 * 25",
    "A rope of 84 metres is cut into 7 equal parts. How long is each part?": "84 / 7",
    "A tank holds 90 litres, and 35 leak out. How many litres are left?": "90 - 35",
}

client = OpenAI()


def answer(prompt: str) -> str:
    messages = [{"role": "system", "content": "Write only the calculation that answers the question."}]
    for question, calculation in EXAMPLES.items():
        messages += [{"role": "user", "content": question}, {"role": "assistant", "content": calculation}]
    messages.append({"role": "user", "content": prompt})
    reply = client.chat.completions.create(model="gpt-5.4-mini", messages=messages).choices[0].message.content or ""
    if not (found := re.search(r"(\d+) *([-+*/]) *([1-9]\d*)", reply)):
        return reply
    return f"{found[0]} = {OPERATORS[found[2]](int(found[1]), int(found[3])):g}"
