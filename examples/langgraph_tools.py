"""A model and a tool in a loop, with LangGraph. It traces only if LANGSMITH_TRACING is true."""

import sys

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def order_status(order: str) -> str:
    """Says where an order is."""
    return f"Order {order} was shipped on Monday."


model = ChatOpenAI(model="gpt-5.4-mini").bind_tools([order_status])
graph = StateGraph(MessagesState)
graph.add_node("think", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([order_status]))
graph.add_edge(START, "think")
graph.add_conditional_edges("think", tools_condition)
graph.add_edge("tools", "think")

if __name__ == "__main__":
    print(graph.compile().invoke({"messages": [("user", sys.stdin.read())]})["messages"][-1].text)
