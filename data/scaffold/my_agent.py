"""Put your own agent here. This one drafts an answer, and then checks it."""

import sys

from openai import OpenAI

client = OpenAI()


def ask(text: str) -> str:
    reply = client.chat.completions.create(model="gpt-5.4-mini", messages=[{"role": "user", "content": text}])
    return reply.choices[0].message.content or ""


if __name__ == "__main__":
    prompt = sys.stdin.read()
    print(ask(f"{prompt}\n\nHere is a draft. Fix any mistake, and reply with only the answer.\n\n{ask(prompt)}"))
