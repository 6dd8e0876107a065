# Is your own agent worth it, against one plain call?
# See what it would cost:  worthit run benchmark.yaml --dry-run
name: my-agent
model: openai/gpt-5.4-mini                # For the plain call. Needs OPENAI_API_KEY.
judge_model: anthropic/claude-haiku-4-5   # Needs ANTHROPIC_API_KEY.
subjects:
  # Any command that reads the prompt on stdin and prints its answer. worthit meters its model calls.
  - {name: my-agent, command: ["{python}", my_agent.py]}
  # - {name: my-function, function: my_module:answer, meter: true}
  # - {name: my-service, url: "http://127.0.0.1:8000/chat", body: {message: "{prompt}"}, output: reply}
runs: 3
max_cost_usd: 2

# These only show the format. A verdict usually needs a few dozen of your own tasks, as in:  tasks: tasks.csv
tasks:
  - prompt: My parcel was due on Monday and it is now Thursday. What can you do?
    rubric: [Asks for the order number or offers to trace the parcel, Is polite]
  - prompt: I paid 240 and was promised 15% back. How much is that?
    checks: [{number: 36}]
