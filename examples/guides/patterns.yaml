name: patterns
model: local/HuggingFaceTB/SmolLM2-360M-Instruct
patterns:
  - self-consistency: {n: 3}
  - self-refine: {rounds: 1}
tasks: {path: word-problems.csv, checks: [number], sample: 30}
system: Reply with one short sentence.
concurrency: 24
trial_timeout_s: 3600
models:
  local/HuggingFaceTB/SmolLM2-360M-Instruct: {params: {max_tokens: 150, temperature: 0.5}, timeout_s: 1800}
