"""A tool loop that streams its replies, with the Anthropic SDK."""

import sys

from anthropic import Anthropic

TOOL = {
    "name": "order_status",
    "description": "Says where an order is.",
    "input_schema": {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]},
}
client = Anthropic()


def answer(prompt: str) -> str:
    messages = [{"role": "user", "content": prompt}]
    while True:
        with client.messages.stream(
            model="claude-haiku-4-5", max_tokens=500, messages=messages, tools=[TOOL]
        ) as stream:
            reply = stream.get_final_message()
        uses = [block for block in reply.content if block.type == "tool_use"]
        if not uses:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = [
            {
                "type": "tool_result",
                "tool_use_id": use.id,
                "content": f"Order {use.input['order']} was shipped on Monday.",
            }
            for use in uses
        ]
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


if __name__ == "__main__":
    print(answer(sys.stdin.read()))
