name: prompts
grid:
  model:
    small: local/HuggingFaceTB/SmolLM2-135M-Instruct
    large: local/HuggingFaceTB/SmolLM2-360M-Instruct
  system:
    short: Reply with one short sentence.
    steps: Write the calculation first, and then the result.
baseline: small+short
tasks: {path: word-problems.csv, checks: [number]}
concurrency: 24
trial_timeout_s: 3600
models:
  local/HuggingFaceTB/SmolLM2-135M-Instruct: {params: {max_tokens: 250, temperature: 0.5}, timeout_s: 1800}
  local/HuggingFaceTB/SmolLM2-360M-Instruct: {params: {max_tokens: 250, temperature: 0.5}, timeout_s: 1800}
