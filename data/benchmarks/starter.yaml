# See what it would cost:  worthit run benchmark.yaml --dry-run
name: my-benchmark
model: openai/gpt-5.4-mini                # Any litellm id. This one needs OPENAI_API_KEY.
judge_model: anthropic/claude-haiku-4-5   # Avoid the model that answers. This one needs ANTHROPIC_API_KEY.
patterns:                                 # `worthit patterns` lists them. One plain call always runs as the baseline.
  - self-refine
  - debate: {rounds: 1}
runs: 3
max_cost_usd: 2

# These three only show the format. A verdict usually needs a few dozen of your own tasks.
# They can also come from a file:  tasks: tasks.csv
tasks:
  - id: rota
    category: reasoning
    prompt: >-
      Three engineers, A, B and C, each take one on-call shift: Monday, Tuesday or Wednesday. A can't do Monday.
      B's shift is earlier than C's. C can't do Wednesday. Give the rota, and show that it is the only one.
    expected: B on Monday, C on Tuesday, A on Wednesday
    rubric:
      - {text: Gives the same rota as the reference, weight: 2}
      - Explains why no other rota fits

  - id: outage-note
    category: writing
    prompt: >-
      In at most 80 words, tell customers that exports failed from 09:10 to 09:55 UTC because a certificate expired,
      that no data was lost, and that they should start failed exports again.
    rubric:
      - States when the outage began and ended
      - Says that no data was lost
      - Tells customers to start failed exports again
      - {text: Claims something that the task does not state, weight: -1}   # Negative: something to avoid.

  - id: discount
    category: reasoning
    prompt: A price of 240 is cut by 15%, and the result is raised by 15%. End your answer with the final price.
    expected: "234.6"
    checks: [number]                      # Decided by code, at no cost.
