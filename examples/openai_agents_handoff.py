"""A triage agent that hands questions on orders to a specialist, with the OpenAI Agents SDK."""

import sys

from agents import Agent, Runner, function_tool, set_tracing_disabled

set_tracing_disabled(True)


@function_tool
def order_status(order: str) -> str:
    """Says where an order is."""
    return f"Order {order} was shipped on Monday."


orders = Agent(name="orders", instructions="Answer questions on orders.", model="gpt-5.4-mini", tools=[order_status])
triage = Agent(name="triage", instructions="Hand questions on orders over.", model="gpt-5.4-mini", handoffs=[orders])

if __name__ == "__main__":
    print(Runner.run_sync(triage, sys.stdin.read()).final_output)
