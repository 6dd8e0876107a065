"""An agent with one tool, with pydantic-ai. It traces only if it is told to."""

import sys

from pydantic_ai import Agent

agent = Agent("openai:gpt-5.4-mini", instructions="Answer questions on orders.")


@agent.tool_plain
def order_status(order: str) -> str:
    """Says where an order is."""
    return f"Order {order} was shipped on Monday."


if __name__ == "__main__":
    print(agent.run_sync(sys.stdin.read()).output)
