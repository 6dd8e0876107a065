# Is the longer prompt, or the bigger model, worth it?
# See what it would cost:  worthit run benchmark.yaml --dry-run
name: my-prompts
judge_model: anthropic/claude-haiku-4-5   # Needs ANTHROPIC_API_KEY. The models below need OPENAI_API_KEY.
grid:                                     # One subject for each combination.
  model: [openai/gpt-5.4-mini, openai/gpt-5.4]
  system:                                 # A text can also come from a file:  {file: prompts/detailed.md}
    short: You answer customers of a web shop.
    detailed: >-
      You answer customers of a web shop. Work out what they need, check any figures step by step, and end with
      what happens next.
baseline: gpt-5.4-mini+short
runs: 3
max_cost_usd: 2

# These only show the format. A verdict usually needs a few dozen of your own tasks, as in:  tasks: tasks.csv
tasks:
  - prompt: My parcel was due on Monday and it is now Thursday. What can you do?
    rubric: [Asks for the order number or offers to trace the parcel, Is polite]
  - prompt: I paid 240 and was promised 15% back. How much is that?
    checks: [{number: 36}]
