# Five agents that know nothing of worthit. First install what they need, in this directory:
#   pip install -r requirements.txt && npm install
name: example-agents
model: openai/gpt-5.4-mini
subjects:
  - {name: openai-agents, command: [python, openai_agents_handoff.py]}
  - {name: langgraph, command: [python, langgraph_tools.py], env: {LANGSMITH_TRACING: "false"}}
  - {name: pydantic-ai, command: [python, pydantic_ai_tools.py]}
  - {name: anthropic, command: [python, anthropic_streaming.py]}
  - {name: node, command: [node, node_openai.mjs]}
max_cost_usd: 0.5
tasks:
  - prompt: Where is order 4411?
    checks:
      - {tool_called: order_status, arguments: {order: 4411}}
      - {contains: Monday}
