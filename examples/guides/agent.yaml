name: agent
model: local/HuggingFaceTB/SmolLM2-360M-Instruct
subjects:
  - name: calculator-agent
    function: calculator_agent:answer
    meter: true
    use_model: local/HuggingFaceTB/SmolLM2-360M-Instruct
tasks: {path: word-problems.csv, checks: [number]}
system: Reply with one short sentence.
concurrency: 8
trial_timeout_s: 3600
models:
  local/HuggingFaceTB/SmolLM2-360M-Instruct: {params: {max_tokens: 150, temperature: 0.5}, timeout_s: 1800}
