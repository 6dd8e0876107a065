"""A small retrieval system. It hands worthit the passages that it retrieved, so that the judge can check its answer."""

import re

from openai import OpenAI

import worthit

HANDBOOK = [
    "Returns are free within 30 days of delivery, if the item is unused.",
    "A refund reaches your card within 5 working days after the return arrives.",
    "Standard delivery takes 3 to 5 working days. It is free for orders over 50 euros.",
    "Express delivery costs 9 euros, and arrives on the next working day.",
    "Gift cards are valid for 2 years, and can't be exchanged for cash.",
]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def answer(prompt: str, top: int = 1) -> worthit.Answer:
    passages = sorted(HANDBOOK, key=lambda passage: -len(words(passage) & words(prompt)))[:top]
    instructions = "\n".join(["Answer from these passages. If they don't say, say so.", *passages])
    reply = OpenAI().chat.completions.create(
        model="gpt-5.4-mini",
        messages=[{"role": "system", "content": instructions}, {"role": "user", "content": prompt}],
    )
    return worthit.Answer(reply.choices[0].message.content, context=passages)
